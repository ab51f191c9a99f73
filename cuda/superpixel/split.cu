/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Proposing splits, and choosing among splits and merges. */
#include "cuda/superpixel/split.h"

#include "cuda/superpixel/items.cuh"
#include "cuda/superpixel/stages.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

struct LanePoints
{
  GcvSpPoint points[LANE_SAMPLES];
  guint32 colours[LANE_SAMPLES];
  gboolean inside[LANE_SAMPLES];

  /* Over the warp's points that are in the region and @chosen (point). */
  template <typename Chosen>
  __device__ GcvSpPointSums sum (Chosen chosen) const
  {
    GcvSpPointSums sums = {};

    GCV_UNROLL
    for (gint s = 0; s < LANE_SAMPLES; s++)
      gcv_sp_add_point (&sums, points[s], colours[s], inside[s] & chosen (points[s]));
    GCV_UNROLL
    for (gint i = 0; i < GCV_SP_POINT_SUMS; i++)
      sums.of[i] = (gint) gcv_warp_sum (sums.of[i]);
    return sums;
  }
};

/* The lanes share out the points, and then the directions. */
static __device__ __forceinline__ void
propose_split (const GcvSpWork &work, const GcvSpObjective &objective, gint region)
{
  const GcvSpMoments moments = work.moments[region];
  const GcvSpShift shift = work.present[region].shift;
  const gint direction = lane_index () % GCV_SP_DIRECTIONS;
  GcvSpLattice lattice = { 0, gcv_sp_ellipse (moments.of) };
  GcvSpPointSums leaving = {};
  LanePoints lane;

  GCV_UNROLL
  for (gint s = 0; s < LANE_SAMPLES; s++) {
    const GcvSpPoint point = gcv_sp_lattice_point (&lattice.ellipse, s * GCV_WARP + lane_index ());
    const gboolean in_frame = gcv_sp_is_inside (&work, point.x, point.y);
    const gint index = in_frame ? gcv_sp_index (&work, point.x, point.y) : 0;

    lane.points[s] = point;
    lane.colours[s] = work.colours[index];
    lane.inside[s] = in_frame & (work.labels[index] == region);
  }
  GCV_UNROLL
  for (gint s = 0; s < LANE_SAMPLES; s++)
    lattice.inside |= (guint64) __ballot_sync (GCV_ALL_LANES, lane.inside[s]) << s * GCV_WARP;

  const GcvSpPointSums all = lane.sum ([] (GcvSpPoint point) { return 1; });
  GCV_UNROLL
  for (gint d = 0; d < GCV_SP_DIRECTIONS; d++) {
    const GcvSpCut line = gcv_sp_line (&lattice.ellipse, shift, d);
    const GcvSpPointSums sums =
        lane.sum ([&] (GcvSpPoint point) { return gcv_sp_side (line, point.x, point.y); });

    if (direction == d)
      leaving = sums;
  }

  const gfloat gain =
      gcv_sp_split_gain (&all, &leaving, gcv_sp_point_weight (moments.of, &all), &objective);
  const guint lack = ~gcv_float_bits (gain);
  if (lane_index () ==
      __ffs ((gint) __ballot_sync (GCV_ALL_LANES, lack == gcv_warp_min (lack))) - 1) {
    work.splits[region] = { gcv_sp_line (&lattice.ellipse, shift, direction), gain };
    work.lattices[region] = lattice;
    work.wholes[region] = gcv_sp_whole (moments.of, &all);
  }
}

static __global__ void
propose_splits (GcvSpWork work, GcvSpObjective objective)
{
  for_region (work, [&] (gint region) { propose_split (work, objective, region); });
}

void
gcv_sp_propose_cuda (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective)
{
  gcv_launch (
      stream, propose_splits, region_blocks (stream, work), REGION_THREADS, 0, *work, *objective);
}

static __global__ void
rate_moves (GcvSpWork work, GcvSpObjective objective)
{
  for_item (
      work,
      [&] (gint region) { work.split_keys[region] = gcv_sp_split_key (&work, &objective, region); },
      [&] (gint edge) {
        gint from;
        const guint64 offer = gcv_sp_offer (&work, &objective, work.edges[edge], &from);

        atomic_max (&work.offers[from], offer);
      });
}

/* The lowest threshold with @rank keys at or below it, a digit at a time. */
static __device__ __forceinline__ guint32
find_threshold (const GcvSpWork &work, gint count, gint rank)
{
  __shared__ gint histogram[DIGITS];
  const gint digit = (gint) threadIdx.x;
  guint32 threshold = 0;
  gint below = 0;

  for (gint shift = 32 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
    const auto accumulator = [&] (guint32 key) {
      if (key >= threshold && (key - threshold) >> shift < DIGITS)
        atomicAdd (&histogram[(key - threshold) >> shift], 1);
    };

    if (digit < DIGITS)
      histogram[digit] = 0;
    __syncthreads ();
    for (gint region = (gint) threadIdx.x; region < count; region += TABLE_THREADS) {
      accumulator (work.split_keys[region]);
      accumulator (gcv_sp_merge_key (&work, region));
    }
    __syncthreads ();

    const gint keys = digit < DIGITS ? histogram[digit] : 0;
    gint total = below;
    const gboolean too_few = block_place (keys, &total) + keys < rank;
    threshold += (guint32) __syncthreads_count (too_few) << shift;
    block_place (too_few ? keys : 0, &below);
  }
  return threshold;
}

static __global__ void
__launch_bounds__ (TABLE_THREADS) choose_moves (GcvSpWork work, GcvSpObjective objective)
{
  const gint count = work.state->count;
  const guint32 threshold = find_threshold (work, count, gcv_sp_threshold_rank (count, &objective));

  for (gint region = (gint) threadIdx.x; region < count; region += TABLE_THREADS)
    work.assignments[region] = gcv_sp_assignment (&work, threshold, region);
}

void
gcv_sp_plan_cuda (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective)
{
  gcv_launch (stream, rate_moves, item_grid (work), ITEM_THREADS, 0, *work, *objective);
  gcv_launch (stream, choose_moves, 1, TABLE_THREADS, 0, *work, *objective);
}
