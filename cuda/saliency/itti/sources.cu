/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the frame straight to level 2 of the five source pyramids.
 *
 * A warp takes one row at a time, four pixels to a lane, and filters it across in registers. Only
 * the quarter that is left goes through shared memory, to be filtered down. */
#include "cuda/core/launch.cuh"
#include "cuda/image/pixel.h"
#include "cuda/saliency/itti/channels.h"
#include "cuda/saliency/itti/stages.h"

/* Of two halvings in a row, in pixels. */
#define NARROW_RADIUS (3 * GCV_BINOMIAL_5)
#define WIDE_RADIUS (3 * GCV_BINOMIAL_9)
#define MARGIN_LANES (WIDE_RADIUS / 4)
/* In cells of level 2. */
#define TILE_WIDTH (GCV_WARP - 2 * MARGIN_LANES)
#define TILE_HEIGHT 16
#define TILE_ROWS(radius) (4 * (TILE_HEIGHT - 1) + 2 * (radius) + 1)
#define WARPS 8

struct Outputs
{
  gfloat *levels[GCV_SOURCES];
  GcvResize narrow, wide;
};

/* What a lane's four pixels add to the outputs of the lanes around it. */
template <gint RADIUS>
struct LaneFilter
{
  static constexpr gint REACH = (RADIUS + 3) / 4;
  gfloat weights[2 * REACH + 1][4];

  static __device__ __forceinline__ bool reaches (gint distance, gint pixel)
  {
    return abs (pixel - 4 * distance) <= RADIUS;
  }

  __device__ __forceinline__ LaneFilter (const GcvTaps *taps, gint output)
  {
    GCV_UNROLL
    for (gint distance = -REACH; distance <= REACH; distance++) {
      GCV_UNROLL
      for (gint i = 0; i < 4; i++) {
        if (reaches (distance, i))
          weights[REACH + distance][i] = gcv_taps_weight (taps, output + distance, 4 * output + i);
      }
    }
  }

  __device__ __forceinline__ gfloat apply (const gfloat (&pixels)[4]) const
  {
    gfloat sum = 0;

    GCV_UNROLL
    for (gint distance = -REACH; distance <= REACH; distance++) {
      if (distance == 0 || !(reaches (distance, 0) || reaches (distance, 3)))
        continue;

      const gfloat share = weigh (distance, pixels, 0);
      sum += distance > 0 ? __shfl_up_sync (GCV_ALL_LANES, share, distance)
                          : __shfl_down_sync (GCV_ALL_LANES, share, -distance);
    }
    return weigh (0, pixels, sum);
  }

  __device__ __forceinline__ gfloat weigh (
      gint distance, const gfloat (&pixels)[4], gfloat sum) const
  {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      if (reaches (distance, i))
        sum = fmaf (weights[REACH + distance][i], pixels[i], sum);
    }
    return sum;
  }
};

struct Tile
{
  gfloat narrow[GCV_SOURCE_SMOOTH][TILE_ROWS (NARROW_RADIUS)][TILE_WIDTH];
  gfloat wide[TILE_ROWS (WIDE_RADIUS)][TILE_WIDTH];
  /* For the pass down, by the output's row. */
  gfloat narrow_weights[TILE_HEIGHT][2 * NARROW_RADIUS + 1];
  gfloat wide_weights[TILE_HEIGHT][2 * WIDE_RADIUS + 1];
};

/* The weights of rows outside the frame are 0. */
template <gint TAPS>
static __device__ __forceinline__ void
load_weights (const GcvTaps *taps, gfloat (&weights)[TILE_HEIGHT][TAPS])
{
  for (gint i = threadIdx.y * GCV_WARP + threadIdx.x; i < TILE_HEIGHT * TAPS;
       i += WARPS * GCV_WARP) {
    const gint y = blockIdx.y * TILE_HEIGHT + i / TAPS;

    weights[i / TAPS][i % TAPS] = gcv_taps_weight (taps, y, 4 * y - TAPS / 2 + i % TAPS);
  }
}

static __device__ __forceinline__ void
filter_across (
    const GcvFrame *frame, const GcvRunningMean *running_mean, const Outputs *outputs, Tile *tile)
{
  const gint column = (gint) threadIdx.x - MARGIN_LANES;
  const gint cell = blockIdx.x * TILE_WIDTH + column, top = blockIdx.y * 4 * TILE_HEIGHT;
  /* Lanes outside the frame have weights of 0. */
  const gint x = gcv_clamp (4 * cell, 0, running_mean->stride - 4);
  const gboolean owns_column = (guint) column < TILE_WIDTH && x == 4 * cell;
  const LaneFilter<NARROW_RADIUS> narrow (&outputs->narrow.x, cell);
  const LaneFilter<WIDE_RADIUS> wide (&outputs->wide.x, cell);
  const gint end = min (top - WIDE_RADIUS + TILE_ROWS (WIDE_RADIUS), frame->height);

  for (gint y = max (top - WIDE_RADIUS, 0) + threadIdx.y; y < end; y += WARPS) {
    const gint narrow_row = y - top + NARROW_RADIUS, at = y * running_mean->stride + x;
    const gboolean is_narrow = (guint) narrow_row < TILE_ROWS (NARROW_RADIUS);
    gfloat sources[GCV_SOURCE_SMOOTH][4];
    gfloat (&intensity)[4] = sources[GCV_SOURCE_INTENSITY];
    float4 earlier = {};
    GcvRgb rgb[4];

    if (is_narrow && running_mean->before)
      earlier = __ldg ((const float4 *) (running_mean->before + at));
    gcv_frame_rgb4 (frame, x, y, rgb);
    gcv_frame_prefetch (frame, min (x, frame->width - 1), min (y + WARPS, frame->height - 1));
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      intensity[i] = gcv_intensity (rgb[i]);

    const gfloat smooth = wide.apply (intensity);
    if (owns_column)
      tile->wide[y - top + WIDE_RADIUS][column] = smooth;
    if (!is_narrow)
      continue;

    gfloat after[4] = { earlier.x, earlier.y, earlier.z, earlier.w };
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      after[i] = running_mean->before ? after[i] : intensity[i];
      sources[GCV_SOURCE_FLICKER][i] = gcv_flicker (intensity[i], running_mean->lag, &after[i]);
      gcv_opponent_colours (
          rgb[i], &sources[GCV_SOURCE_RED_GREEN][i], &sources[GCV_SOURCE_BLUE_YELLOW][i]);
    }
    if (owns_column && (guint) (y - top) < 4 * TILE_HEIGHT)
      *(float4 *) (running_mean->after + at) = make_float4 (after[0], after[1], after[2], after[3]);

    GCV_UNROLL
    for (gint source = 0; source < GCV_SOURCE_SMOOTH; source++) {
      const gfloat value = narrow.apply (sources[source]);

      if (owns_column)
        tile->narrow[source][narrow_row][column] = value;
    }
  }
}

/* @rows holds @PLANES planes that start @RADIUS rows above the tile. */
template <gint RADIUS, gint PLANES>
static __device__ __forceinline__ void
filter_down (const GcvResize *resize, const gfloat *weights, const gfloat *rows, gint x, gint y,
    gfloat *const *levels)
{
  gfloat sums[PLANES] = {};

  rows += 4 * (y % TILE_HEIGHT) * TILE_WIDTH + x % TILE_WIDTH;
  /* Rows outside the frame were never written. */
  GCV_UNROLL
  for (gint tap = 0; tap <= 2 * RADIUS; tap++) {
    const gint source = 4 * y - RADIUS + tap;

    if ((guint) source >= (guint) resize->y.source_size)
      continue;
    GCV_UNROLL
    for (gint i = 0; i < PLANES; i++)
      sums[i] = fmaf (weights[tap], rows[(i * TILE_ROWS (RADIUS) + tap) * TILE_WIDTH], sums[i]);
  }
  GCV_UNROLL
  for (gint i = 0; i < PLANES; i++)
    levels[i][y * resize->x.size + x] = sums[i];
}

template <bool NV12>
static __global__ void
__launch_bounds__ (GCV_WARP *WARPS, 3) read_sources (const __grid_constant__ GcvFrame given,
    const GcvRunningMean running_mean, const Outputs outputs)
{
  __shared__ Tile tile;
  const GcvFrame frame = NV12 ? gcv_frame_as_nv12 (given) : given;

  load_weights (&outputs.narrow.y, tile.narrow_weights);
  load_weights (&outputs.wide.y, tile.wide_weights);
  filter_across (&frame, &running_mean, &outputs, &tile);
  __syncthreads ();
  for (gint i = threadIdx.y * GCV_WARP + threadIdx.x; i < TILE_WIDTH * TILE_HEIGHT;
       i += GCV_WARP * WARPS) {
    const gint x = blockIdx.x * TILE_WIDTH + i % TILE_WIDTH;
    const gint y = blockIdx.y * TILE_HEIGHT + i / TILE_WIDTH;

    if (x < outputs.wide.x.size && y < outputs.wide.y.size) {
      filter_down<NARROW_RADIUS, GCV_SOURCE_SMOOTH> (&outputs.narrow,
          tile.narrow_weights[i / TILE_WIDTH], tile.narrow[0][0], x, y, outputs.levels);
      filter_down<WIDE_RADIUS, 1> (&outputs.wide, tile.wide_weights[i / TILE_WIDTH], tile.wide[0],
          x, y, outputs.levels + GCV_SOURCE_SMOOTH);
    }
  }
}

void
gcv_itti_read_frame_cuda (GcvStream *stream, const GcvPyramids *pyramids, const GcvFrame *frame,
    const GcvRunningMean *running_mean, gfloat *scratch)
{
  Outputs outputs = {};

  for (gint source = 0; source < GCV_SOURCES; source++)
    outputs.levels[source] = gcv_source_level (pyramids, source, GCV_FIRST_LEVEL);
  outputs.narrow = *gcv_source_resize (pyramids, GCV_SOURCE_INTENSITY, GCV_FIRST_LEVEL);
  outputs.wide = *gcv_source_resize (pyramids, GCV_SOURCE_SMOOTH, GCV_FIRST_LEVEL);
  gcv_launch (stream, frame->packing == GCV_PACKING_NV12 ? read_sources<true> : read_sources<false>,
      gcv_grid (frame->width, frame->height, dim3 (4 * TILE_WIDTH, 4 * TILE_HEIGHT)),
      dim3 (GCV_WARP, WARPS), 0, *frame, *running_mean, outputs);
}
