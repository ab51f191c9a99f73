/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the CPU collects keypoints, goes through them, and samples their patches. */
#include "cuda/sift/common-cpu.h"

#include "cuda/core/threads.h"
#include "cuda/sift/stages.h"

#define BANDS 32
#define SAMPLES (GCV_SIFT_PATCH * GCV_SIFT_PATCH)

typedef struct
{
  const GcvSiftPoints *points;
  gfloat bands_per_row;
  GcvSiftPointFunc func;
  gpointer data;
} Job;

void
gcv_sift_clear_search_cpu (const GcvSiftWork *work)
{
  memset (work->search.counters, 0, sizeof (GcvSiftCounters));
  memset (work->search.claimed, 0, gcv_sift_claimed_words (&work->pyramid) * sizeof (guint32));
}

void
gcv_sift_add_candidate_cpu (const GcvSiftSearch *search, const GcvSiftCandidate *candidate)
{
  const gint index = g_atomic_int_add (&search->counters->found, 1);

  if (index < search->capacity)
    search->candidates[index] = *candidate;
}

static void
visit_bands (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSiftPoints points = *job->points;

  for (gint band = begin; band < end; band++) {
    for (gint i = 0; i < points.count; i++) {
      const GcvSiftKeypoint *point =
          (gconstpointer) ((const gchar *) points.first + i * points.step);

      if ((gint) gcv_clampf (point->y * job->bands_per_row, 0, BANDS - 1) == band)
        job->func (job->data, i);
    }
  }
}

void
gcv_sift_for_points_cpu (
    const GcvSiftWork *work, GcvSiftPoints points, GcvSiftPointFunc func, gpointer data)
{
  Job job = { &points, (gfloat) BANDS / (gfloat) work->pyramid.frame_height, func, data };

  gcv_parallel_for (BANDS, 1, visit_bands, &job);
}

/* In three loops, because the first and last vectorise and the reads between them do not. */
GCV_VECTORISED void
gcv_sift_sample_patch_cpu (
    const GcvSiftKeypointFrame *frame, gfloat step_x, gfloat step_y, GcvSiftPatch *restrict patch)
{
  const GcvSiftLattice local = gcv_sift_lattice (frame, step_x, step_y);
  const guint16 *data = local.plane.levels;
  guint16 upper[SAMPLES][2], lower[SAMPLES][2];
  gint offsets[SAMPLES], across[SAMPLES], down[SAMPLES];

  for (gint i = 0; i < SAMPLES; i++) {
    offsets[i] =
        gcv_sift_patch_place (&local, i % GCV_SIFT_PATCH, i / GCV_SIFT_PATCH, &across[i], &down[i]);
  }
  for (gint i = 0; i < SAMPLES; i++) {
    memcpy (upper[i], &data[offsets[i]], sizeof upper[i]);
    memcpy (lower[i], &data[offsets[i]] + local.plane.stride, sizeof lower[i]);
  }
  for (gint i = 0; i < SAMPLES; i++)
    patch->samples[i] = gcv_sift_interpolate (upper[i], lower[i], across[i], down[i]);
  patch->samples[SAMPLES] = 0;
}
