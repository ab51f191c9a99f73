/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which regions touch, and the result. */
#include "cuda/superpixel/survey.h"

#include "cuda/pixel.h"
#include "cuda/superpixel/items.cuh"
#include "cuda/superpixel/stages.h"

#define SURVEY_WARPS 4
#define SURVEY_THREADS (SURVEY_WARPS * GCV_WARP)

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
find_border_starts (const GcvSpWork &work, const guint (&labels)[LANE_PIXELS], gint x, gint y)
{
  const gint *row = work.labels + gcv_sp_index (&work, x, min (y, work.height - 1));
  const gint rows[3] = { y > 0 ? -work.stride : 0, 0, y + 1 < work.height ? work.stride : 0 };
  const int4 top = *(const int4 *) (row + rows[0]);
  gint around[3][6] = { { 0, top.x, top.y, top.z, top.w } };
  guint starts = 0;

  /* Rows beyond the frame repeat the nearest, so every border in the first row is a start. */
  GCV_UNROLL
  for (gint i = 0; i < 3; i++) {
    around[i][0] = x > 0 ? row[rows[i] - 1] : GCV_SP_OUTSIDE;
    around[i][5] = x + 4 < work.width ? row[rows[i] + 4] : GCV_SP_OUTSIDE;
  }
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++)
    around[i / 4 + 1][i % 4 + 1] = (gint) labels[i];
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++) {
    const gint *above = &around[i / 4][i % 4 + 1], *own = &around[i / 4 + 1][i % 4 + 1];
    const GcvSpCorner corner = { above[-1], above[0], above[1], own[-1], own[0], own[1] };
    const gboolean on_top = i < 4 && y == 0 && own[0] != own[-1] && own[-1] != GCV_SP_OUTSIDE;

    starts |= (on_top | gcv_sp_starts_left_border (&corner) ? 1u << 2 * i : 0) |
        (gcv_sp_starts_top_border (&corner) ? 2u << 2 * i : 0);
  }

  const guint columns = (1u << 2 * gcv_clamp (work.width - x, 0, 4)) - 1;
  return starts & ((y < work.height ? columns : 0) | (y + 1 < work.height ? columns << 8 : 0));
}

/* A ragged border starts many times in one place, so the block shares the starts out. */
struct BorderStarts
{
  /* Each is a thread's number times 16, plus the bit of find_border_starts(). */
  guint16 items[SURVEY_THREADS * 2 * LANE_PIXELS];
  gint count;

  __device__ void add_edges (const GcvSpWork &work) const
  {
    for (gint i = (gint) threadIdx.x; i < count; i += SURVEY_THREADS) {
      const gint thread = items[i] / 16, lane = thread % GCV_WARP, bit = items[i] % 16;
      const gint left = ((gint) blockIdx.x * SURVEY_WARPS + thread / GCV_WARP) * PATCH;
      const gint *at = work.labels +
          gcv_sp_index (&work, left + pixel_x (bit / 2, lane),
              (gint) blockIdx.y * PATCH + pixel_y (bit / 2, lane));

      add_edge (work, *at, at[bit % 2 ? -work.stride : -1]);
    }
  }
};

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
    const GcvSpWork &work, const guint (&labels)[LANE_PIXELS], gint x, gint y, gint *result)
{
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i += 4) {
    gint *at = result + (gsize) (y + i / 4) * work.width + x;

    if (!gcv_sp_is_inside (&work, x, y + i / 4))
      continue;
    if (work.width % 4 == 0) {
      *(uint4 *) at = make_uint4 (labels[i], labels[i + 1], labels[i + 2], labels[i + 3]);
      continue;
    }
    GCV_UNROLL
    for (gint j = 0; j < 4; j++) {
      if (x + j < work.width)
        at[j] = (gint) labels[i + j];
    }
  }
}

static __device__ __forceinline__ void
add_colours (const GcvSpWork &work, const guint (&labels)[LANE_PIXELS], const LaneRgb &rgb)
{
  sum_by_key<2> (
      labels,
      [&] (gint i, guint *sums) {
        sums[0] += rgb.red_green[i];
        sums[1] += rgb.blue[i];
      },
      [&] (guint label, const guint *sums) {
        const guint channels[] = { sums[0] & 0xffff, sums[0] >> 16, sums[1] };

        warp_add_row (work.rgb_sums + 3 * label, channels);
      });
}

/* Only the @LAST survey of a frame has a @frame and a @result. */
template <bool LAST>
static __global__ void
__launch_bounds__ (SURVEY_THREADS, 8) survey_patches (GcvSpWork work, GcvFrame frame, gint *result)
{
  __shared__ BorderStarts starts;
  const gint left = ((gint) blockIdx.x * SURVEY_WARPS + warp_index ()) * PATCH;
  const gint top = (gint) blockIdx.y * PATCH, x = left + pixel_x (0), y = top + pixel_y (0);
  guint labels[LANE_PIXELS];
  LaneRgb rgb;

  if (threadIdx.x == 0)
    starts.count = 0;
  __syncthreads ();
  if (left < work.width) {
    load_patch (work, work.labels, left, top, labels);
    append_bits (starts.items, &starts.count, find_border_starts (work, labels, x, y),
        [] (gint bit) { return threadIdx.x * 16 + bit; });
  }
  if (LAST && left < work.width) {
    store_labels (work, labels, x, y, result);
    load_rgb (frame, x, y, rgb);
    GCV_UNROLL
    for (gint i = 0; i < LANE_PIXELS; i++)
      labels[i] = y + i / 4 < work.height ? labels[i] : NO_KEY;
    add_colours (work, labels, rgb);
  }
  __syncthreads ();
  starts.add_edges (work);
}

void
gcv_sp_survey_cuda (GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, gint *labels)
{
  static const GcvFrame no_frame = {};

  gcv_launch (context, frame ? survey_patches<true> : survey_patches<false>,
      gcv_grid (work->width, work->height, dim3 (SURVEY_WARPS * PATCH, PATCH)), SURVEY_THREADS, 0,
      *work, frame ? *frame : no_frame, labels);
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
