/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the CPU goes through keypoints, and samples their patches. */
#include "cuda/sift/cpu.h"

#define BANDS 32
#define SAMPLES (GCV_SIFT_PATCH * GCV_SIFT_PATCH)

typedef struct
{
  const GcvSiftPoints *points;
  gfloat bands_per_row;
  GcvSiftPointFunc func;
  gpointer data;
} Job;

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
gcv_sift_cpu_for_points (
    const GcvSiftWork *work, GcvSiftPoints points, GcvSiftPointFunc func, gpointer data)
{
  Job job = { &points, (gfloat) BANDS / (gfloat) work->pyramid.frame_height, func, data };

  gcv_context_for_rows (work->context, BANDS, 1, visit_bands, &job);
}

/* In three loops, because the first and last vectorise and the reads between them do not. */
GCV_VECTORISED void
gcv_sift_cpu_sample_patch (
    const GcvSiftSpot *spot, gfloat step_x, gfloat step_y, GcvSiftPatch *restrict patch)
{
  const GcvSiftSpot local = *spot;
  const gfloat *data = local.plane.data;
  gfloat across[SAMPLES], down[SAMPLES], upper[SAMPLES][2], lower[SAMPLES][2];
  gint offsets[SAMPLES];

  for (gint i = 0; i < SAMPLES; i++) {
    offsets[i] = gcv_sift_patch_place (
        &local, step_x, step_y, i % GCV_SIFT_PATCH, i / GCV_SIFT_PATCH, &across[i], &down[i]);
  }
  for (gint i = 0; i < SAMPLES; i++) {
    memcpy (upper[i], &data[offsets[i]], sizeof upper[i]);
    memcpy (lower[i], &data[offsets[i]] + local.plane.stride, sizeof lower[i]);
  }
  for (gint i = 0; i < SAMPLES; i++)
    patch->samples[i] = gcv_sift_interpolate (upper[i], lower[i], across[i], down[i]);
  patch->samples[SAMPLES] = 0;
}
