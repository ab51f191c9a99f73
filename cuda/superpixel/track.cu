/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracking the regions. */
#include "cuda/superpixel/track.h"

#include "cuda/superpixel/items.cuh"
#include "cuda/superpixel/stages.h"

/* A lane finds one candidate, and then the lanes share the samples out for each. */
static __device__ __forceinline__ void
track_region (const GcvSpWork &work, const GcvSpMotion &motion, gint region)
{
  const GcvSpLattice lattice = work.lattices[region];
  const GcvSpEllipse &ellipse = lattice.ellipse;
  const gint count = __popcll (lattice.inside), index = min (lane_index (), GCV_SP_CANDIDATES - 1);
  GcvSpSample samples[LANE_SAMPLES];
  gint inside[LANE_SAMPLES], own_sum = 0, change = 0;

  GCV_UNROLL
  for (gint s = 0; s < LANE_SAMPLES; s++) {
    inside[s] = (gint) (lattice.inside >> (s * GCV_WARP + lane_index ()) & 1);
    samples[s] = gcv_sp_sample (&motion, &ellipse, s * GCV_WARP + lane_index ());
  }

  const GcvVector vector = gcv_sp_candidate (&motion, &ellipse, work.past[region].motion, index);
  const GcvSpShift own_shift = gcv_sp_shift (vector);
  const gfloat penalty = gcv_sp_candidate_penalty (
      &motion, &ellipse, vector, index, gcv_sp_distinct_samples (&work, region, count));

  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_CANDIDATES; i++) {
    const GcvSpShift shift = { (gint16) __shfl_sync (GCV_ALL_LANES, (gint) own_shift.x, i),
      (gint16) __shfl_sync (GCV_ALL_LANES, (gint) own_shift.y, i) };
    gint sum = 0;

    GCV_UNROLL
    for (gint s = 0; s < LANE_SAMPLES; s++) {
      sum += inside[s] * gcv_sp_difference (&work, &motion, samples[s], shift, i);
      if (i == GCV_SP_WITH_CAMERA)
        change += inside[s] * gcv_sp_change (&motion, samples[s], shift);
    }
    sum = gcv_warp_sum (sum);
    own_sum = i == index ? sum : own_sum;
  }

  const gfloat difference = gcv_sp_per_sample (own_sum, count);
  const gint vote = gcv_sp_light_vote (gcv_sp_per_sample (gcv_warp_sum (change), count));
  const guint best = gcv_warp_min (gcv_sp_candidate_score (index, difference + penalty));

  __syncwarp ();
  if (lane_index () != gcv_sp_chosen_index (best))
    return;
  gcv_sp_update_history (&work, &motion, &ellipse, vector, difference, &work.past[region]);
  if (vote)
    atomicAdd (&work.state->light_votes, vote);
}

static __global__ void
track_regions (GcvSpWork work, GcvSpMotion motion)
{
  for_region (work, [&] (gint region) { track_region (work, motion, region); });
}

void
gcv_sp_track_cuda (GcvStream *stream, const GcvSpWork *work, const GcvSpMotion *motion)
{
  gcv_launch (
      stream, track_regions, region_blocks (stream, work), REGION_THREADS, 0, *work, *motion);
}
