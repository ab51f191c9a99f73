/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measuring the regions, planning their splits and merges, and the result. */
#include "cuda/superpixel/survey.h"

#include "cuda/pixel.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums.cuh"

#define SURVEY_WARPS 4
#define ITEM_THREADS 128
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static __device__ __forceinline__ void
add_edge (const GcvSpWork &work, gint first, gint second)
{
  const guint64 key = gcv_sp_edge_key (first, second);

  for (guint place = gcv_sp_edge_place (&work, key);; place = (place + 1) & work.edge_mask) {
    const guint64 found =
        atomicCAS ((unsigned long long *) &work.edge_set[place], 0ull, (unsigned long long) key);

    if (found == key)
      return;
    if (found == 0)
      break;
  }

  const gint low = min (first, second), index = atomicAdd (work.edge_count, 1);
  work.edges[index] = { low, max (first, second), atomicExch (&work.edge_heads[low], index + 1) };
  atomicAdd (&work.degrees[low], 1);
}

/* Two bits for each of the lane's pixels, which start at (@x, @y): for its left and its top. */
static __device__ __forceinline__ guint
find_border_starts (const GcvSpWork &work, const gint (&labels)[LANE_PIXELS], gint x, gint y)
{
  gint around[3][6];
  guint starts = 0;

  GCV_UNROLL
  for (gint row = 0; row < 3; row++) {
    GCV_UNROLL
    for (gint column = 0; column < 6; column++) {
      around[row][column] = row > 0 && column % 5
          ? labels[4 * row + column - 5]
          : gcv_sp_label_at (&work, x + column - 1, y + row - 1);
    }
  }
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++) {
    const gint *above = &around[i / 4][i % 4 + 1], *own = &around[i / 4 + 1][i % 4 + 1];
    const GcvSpCorner corner = { above[-1], above[0], above[1], own[-1], own[0] };

    if (gcv_sp_is_inside (&work, x + i % 4, y + i / 4)) {
      starts |= (gcv_sp_starts_border (&corner, corner.left) ? 1u << 2 * i : 0) |
          (gcv_sp_starts_border (&corner, corner.above) ? 2u << 2 * i : 0);
    }
  }
  return starts;
}

static __global__ void
find_edges (GcvSpWork work)
{
  const gint left = ((gint) blockIdx.x * SURVEY_WARPS + warp_index ()) * PATCH;
  const gint top = (gint) blockIdx.y * PATCH, x = left + pixel_x (0), y = top + pixel_y (0);
  gint labels[LANE_PIXELS];

  if (left >= work.width)
    return;
  load_patch (work, work.labels, left, top, labels);
  for (guint starts = find_border_starts (work, labels, x, y); starts; starts &= starts - 1) {
    const gint bit = __ffs ((gint) starts) - 1;
    const gint *at = work.labels + gcv_sp_index (&work, x + bit / 2 % 4, y + bit / 8);

    add_edge (work, *at, at[bit % 2 ? -work.stride : -1]);
  }
}

/* Red and green share a word, which has room for their sums over a patch. */
struct LaneRgb
{
  guint red_green[LANE_PIXELS], blue[LANE_PIXELS];
};

static __device__ __forceinline__ void
load_rgb (const GcvFrame &frame, gint x, gint y, LaneRgb &lane)
{
  GCV_UNROLL
  for (gint row = 0; row < LANE_PIXELS / 4; row++) {
    GcvRgb rgb[4];

    gcv_frame_rgb4 (&frame, min (x, (frame.width - 1) & ~3), min (y + row, frame.height - 1), rgb);
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      lane.red_green[4 * row + i] = gcv_sp_round (rgb[i].r) | gcv_sp_round (rgb[i].g) << 16;
      lane.blue[4 * row + i] = gcv_sp_round (rgb[i].b);
    }
  }
}

static __device__ __forceinline__ void
store_labels (
    const GcvSpWork &work, const gint (&labels)[LANE_PIXELS], gint x, gint y, gint *result)
{
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++) {
    gint *at = result + (gsize) (y + i / 4) * work.width + x + i % 4;

    if (!gcv_sp_is_inside (&work, x + i % 4, y + i / 4))
      continue;
    if (work.width % 4 != 0)
      *at = labels[i];
    else if (i % 4 == 0)
      *(int4 *) at = make_int4 (labels[i], labels[i + 1], labels[i + 2], labels[i + 3]);
  }
}

template <bool WITH_RGB>
static __device__ __forceinline__ void
add_halves (const GcvSpWork &work, const guint (&halves)[LANE_PIXELS],
    const guint32 (&colours)[LANE_PIXELS], const LaneRgb &rgb, gint left, gint top)
{
  sum_by_key<WITH_RGB ? 9 : 7> (
      halves,
      [&] (gint i, guint *sums) {
        sums[0] += pack_position (i);
        GCV_UNROLL
        for (gint c = 0; c < 3; c++) {
          const guint value = gcv_sp_channel (colours[i], c);

          sums[1 + c] += value;
          sums[4 + c] += value * value;
        }
        if constexpr (WITH_RGB) {
          sums[7] += rgb.red_green[i];
          sums[8] += rgb.blue[i];
        }
      },
      [&] (guint half, const guint *sums) {
        const PositionSums local = unpack_positions (sums[0]);
        const guint totals[GCV_SP_TOTALS] = { (guint) local.area,
          (guint) (local.x + local.area * left), (guint) (local.y + local.area * top), sums[1],
          sums[2], sums[3], sums[4], sums[5], sums[6], WITH_RGB ? sums[7] & 0xffff : 0,
          WITH_RGB ? sums[7] >> 16 : 0, WITH_RGB ? sums[8] : 0 };

        warp_add_row (work.halves[half].of, totals);
      });
}

/* Only the @LAST survey of a frame has a @frame and a @result. */
template <bool LAST>
static __global__ void
survey_patches (GcvSpWork work, GcvFrame frame, gint *result)
{
  const gint left = ((gint) blockIdx.x * SURVEY_WARPS + warp_index ()) * PATCH;
  const gint top = (gint) blockIdx.y * PATCH, x = left + pixel_x (0), y = top + pixel_y (0);
  gint labels[LANE_PIXELS];
  guint32 colours[LANE_PIXELS];
  guint halves[LANE_PIXELS];
  LaneRgb rgb;

  if (left >= work.width)
    return;
  load_patch (work, work.labels, left, top, labels);
  load_patch (work, work.colours, left, top, colours);

  if (LAST) {
    load_rgb (frame, x, y, rgb);
    store_labels (work, labels, x, y, result);
  }
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++) {
    const gint side = gcv_sp_side (work.cuts[max (labels[i], 0)], x + i % 4, y + i / 4);

    halves[i] = gcv_sp_is_inside (&work, x + i % 4, y + i / 4) ? 2 * labels[i] + side : NO_KEY;
  }
  add_halves<LAST> (work, halves, colours, rgb, left, top);
}

void
gcv_sp_survey_cuda (GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, gint *labels)
{
  static const GcvFrame no_frame = {};
  const dim3 grid = gcv_grid (work->width, work->height, dim3 (SURVEY_WARPS * PATCH, PATCH));

  gcv_context_fork (context, GCV_SP_SIDE_LANE);
  gcv_launch (context, find_edges, grid, SURVEY_WARPS * GCV_WARP, 0, *work);
  gcv_context_resume (context, 0);
  gcv_launch (context, frame ? survey_patches<true> : survey_patches<false>, grid,
      SURVEY_WARPS * GCV_WARP, 0, *work, frame ? *frame : no_frame, labels);
  gcv_context_join (context, GCV_SP_SIDE_LANE);
}

/* The first row of blocks has a thread for each region, and the other three one for each edge. */
static dim3
item_grid (const GcvSpWork *work)
{
  return dim3 (gcv_div_up (work->capacity, ITEM_THREADS), 4);
}

template <typename OnRegion, typename OnEdge>
static __device__ __forceinline__ void
for_item (const GcvSpWork &work, OnRegion on_region, OnEdge on_edge)
{
  const gint region = (gint) (blockIdx.x * ITEM_THREADS + threadIdx.x);
  const gint edge = region + ((gint) blockIdx.y - 1) * (gint) gridDim.x * ITEM_THREADS;

  if (blockIdx.y == 0 && region < work.state->count)
    on_region (region);
  if (blockIdx.y > 0 && edge < *work.edge_count)
    on_edge (edge);
}

static __global__ void
rate_moves (GcvSpWork work, GcvSpGoal goal)
{
  for_item (
      work,
      [&] (gint region) { work.split_keys[region] = gcv_sp_split_key (&work, &goal, region); },
      [&] (gint edge) {
        gint from;
        const guint64 offer = gcv_sp_offer (&work, &goal, work.edges[edge], &from);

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
    const auto tally = [&] (guint32 key) {
      if (key >= threshold && (key - threshold) >> shift < DIGITS)
        atomicAdd (&histogram[(key - threshold) >> shift], 1);
    };

    if (digit < DIGITS)
      histogram[digit] = 0;
    __syncthreads ();
    for (gint region = (gint) threadIdx.x; region < count; region += TABLE_THREADS) {
      tally (work.split_keys[region]);
      tally (gcv_sp_merge_key (&work, region));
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
__launch_bounds__ (TABLE_THREADS) choose_moves (GcvSpWork work, GcvSpGoal goal)
{
  const gint count = work.state->count;
  const guint32 threshold = find_threshold (work, count, gcv_sp_threshold_rank (count, &goal));

  for (gint region = (gint) threadIdx.x; region < count; region += TABLE_THREADS)
    work.routes[region] = gcv_sp_route (&work, threshold, region);
}

void
gcv_sp_plan_cuda (GcvContext *context, const GcvSpWork *work, const GcvSpGoal *goal)
{
  gcv_launch (context, rate_moves, item_grid (work), ITEM_THREADS, 0, *work, *goal);
  gcv_launch (context, choose_moves, 1, TABLE_THREADS, 0, *work, *goal);
}

/* The first row of blocks gives out the ids, and the second the places of the edges. */
static __global__ void
number_rows (GcvSpWork work, GcvSpOutput output)
{
  const gint count = work.state->count;

  if (blockIdx.y == 1) {
    place_rows (
        count, [&] (gint region) { return work.degrees[region]; },
        [&] (gint region, gint degree, gint place) { work.edge_starts[region] = place; });
    return;
  }

  const gint new_ids = place_rows (
      count, [&] (gint region) { return gcv_sp_needs_id (&work, &output, region); },
      [&] (gint region, gboolean is_new, gint place) {
        gcv_sp_publish_id (&work, &output, region, is_new ? output.next_id + place : GCV_SP_NO_ID);
      });
  if (threadIdx.x == 0 && new_ids >= 0)
    *work.report = { *work.state, *work.edge_count, output.next_id + new_ids };
}

static __global__ void
publish_rows (GcvSpWork work, GcvSpOutput output)
{
  for_item (
      work, [&] (gint region) { gcv_sp_publish_region (&work, &output, region); },
      [&] (gint edge) { gcv_sp_publish_edge (&work, &output, edge); });
}

void
gcv_sp_publish_cuda (GcvContext *context, const GcvSpWork *work, const GcvSpOutput *output)
{
  gcv_launch (context, number_rows, dim3 (table_blocks (work->capacity), 2), TABLE_THREADS, 0,
      *work, *output);
  gcv_launch (context, publish_rows, item_grid (work), ITEM_THREADS, 0, *work, *output);
}
