/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracking the regions, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/track.h"

#define REGION_GRAIN 32

typedef struct
{
  const GcvSpWork *work;
  const GcvSpMotion *motion;
} Job;

GCV_VECTORISED static void
track_region (const GcvSpWork *work, const GcvSpMotion *motion, gint region)
{
  const GcvSpEllipse ellipse = work->lattices[region].ellipse;
  GcvSpHistory *history = &work->past[region];
  GcvSpSample samples[GCV_SP_SAMPLES];
  GcvVector vectors[GCV_SP_CANDIDATES];
  gfloat differences[GCV_SP_CANDIDATES];
  guint best = G_MAXUINT;
  gint count = 0, change = 0;

  for (guint64 bits = work->lattices[region].inside; bits; bits &= bits - 1)
    samples[count++] = gcv_sp_sample (motion, &ellipse, __builtin_ctzll (bits));

  for (gint i = 0; i < GCV_SP_CANDIDATES; i++) {
    vectors[i] = gcv_sp_candidate (motion, &ellipse, history->motion, i);

    const GcvSpShift shift = gcv_sp_shift (vectors[i]);
    const gfloat penalty = gcv_sp_candidate_penalty (
        motion, &ellipse, vectors[i], i, gcv_sp_distinct_samples (work, region, count));
    gint sum = 0;

    for (gint s = 0; s < count; s++)
      sum += gcv_sp_difference (work, motion, samples[s], shift, i);
    differences[i] = gcv_sp_per_sample (sum, count);
    best = MIN (best, gcv_sp_candidate_score (i, differences[i] + penalty));
  }

  const gint chosen = gcv_sp_chosen_index (best);
  gcv_sp_update_history (work, motion, &ellipse, vectors[chosen], differences[chosen], history);
  for (gint s = 0; s < count; s++)
    change += gcv_sp_change (motion, samples[s], gcv_sp_shift (vectors[GCV_SP_WITH_CAMERA]));
  g_atomic_int_add (
      &work->state->light_votes, gcv_sp_light_vote (gcv_sp_per_sample (change, count)));
}

static void
track_regions (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;

  for (gint region = begin; region < end; region++)
    track_region (job->work, job->motion, region);
}

void
gcv_sp_track_cpu (GcvStream *stream, const GcvSpWork *work, const GcvSpMotion *motion)
{
  Job job = { work, motion };

  gcv_parallel_for (work->state->count, REGION_GRAIN, track_regions, &job);
}
