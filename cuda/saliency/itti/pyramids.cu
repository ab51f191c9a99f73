/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The coarser levels, orientation and motion, and the centre-surround maps. */
#include "cuda/saliency/itti/channels.h"
#include "cuda/saliency/itti/ranges.cuh"
#include "cuda/saliency/itti/stages.h"

#define HALVE_THREADS 128
#define COLUMNS_IN_FLIGHT 4
#define TAPS_IN_FLIGHT 9
/* The coarse levels have few outputs and up to 121 taps, so several lanes share an output. */
#define COARSE_LANES 8
#define COARSE_THREADS 512

#define DERIVE_WIDTH 32
#define DERIVE_HEIGHT 16
#define DERIVE_THREADS 256

#define CONTRAST_THREADS 512
#define CONTRAST_ROWS 4
/* Of two halvings with B9. */
#define CONTRAST_TAPS (6 * GCV_BINOMIAL_9 + 1)
#define CONTRAST_WIDTH ((CONTRAST_THREADS - CONTRAST_TAPS) / 4 + 1)
#define CONTRAST_SOURCE_ROWS (4 * (CONTRAST_ROWS - 1) + CONTRAST_TAPS)

/* gcv_taps_apply() by groups of @LANES lanes, in whole warps. */
template <gint LANES>
static __device__ __forceinline__ gfloat
apply_taps (const GcvTaps *taps, gint output, const gfloat *sources, gint stride)
{
  gfloat sum = 0;

  for (gint first = threadIdx.x % LANES; first < taps->count; first += LANES * TAPS_IN_FLIGHT) {
    gfloat weights[TAPS_IN_FLIGHT], values[TAPS_IN_FLIGHT];

    GCV_UNROLL
    for (gint i = 0; i < TAPS_IN_FLIGHT; i++) {
      const gint tap = first + i * LANES;

      weights[i] = tap < taps->count ? __ldg (&taps->weights[tap * taps->size + output]) : 0;
      values[i] = tap < taps->count ? sources[tap * stride] : 0;
    }
    GCV_UNROLL
    for (gint i = 0; i < TAPS_IN_FLIGHT; i++)
      sum = fmaf (weights[i], values[i], sum);
  }
  for (gint distance = LANES / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync (GCV_ALL_LANES, sum, distance);
  return sum;
}

/* Puts @make (x) in each of @width places of @out. All lanes of a warp call it, or none. */
template <gint LANES, typename Make>
static __device__ __forceinline__ void
fill_row (gfloat *out, gint width, Make make)
{
  for (gint i = threadIdx.x; i / GCV_WARP * GCV_WARP < width * LANES; i += blockDim.x) {
    const gfloat value = make (min (i / LANES, width - 1));

    if (i % LANES == 0 && i / LANES < width)
      out[i / LANES] = value;
  }
}

/* The same sums as apply_taps<1>() makes for each of @width columns, which share their weights. */
static __device__ __forceinline__ void
filter_columns (const GcvTaps *taps, gint output, const gfloat *sources, gint width, gfloat *out)
{
  for (gint x = threadIdx.x; x < width; x += COLUMNS_IN_FLIGHT * HALVE_THREADS) {
    const gfloat *values = sources + x, *weight = taps->weights + output;
    gfloat sums[COLUMNS_IN_FLIGHT] = {};

#pragma unroll 4
    for (gint tap = 0; tap < taps->count; tap++, values += width, weight += taps->size) {
      GCV_UNROLL
      for (gint i = 0; i < COLUMNS_IN_FLIGHT; i++) {
        if (x + i * HALVE_THREADS < width)
          sums[i] = fmaf (*weight, values[i * HALVE_THREADS], sums[i]);
      }
    }
    GCV_UNROLL
    for (gint i = 0; i < COLUMNS_IN_FLIGHT; i++) {
      if (x + i * HALVE_THREADS < width)
        out[x + i * HALVE_THREADS] = sums[i];
    }
  }
}

/* A block makes one row: first down the parent's columns, then across. */
template <gint LANES>
static __global__ void
halve_rows (const __grid_constant__ GcvPyramids pyramids, gint level)
{
  extern __shared__ gfloat row[];
  gint y = blockIdx.x;

  while (y >= pyramids.levels[level].height)
    y -= pyramids.levels[level++].height;

  const GcvResize resize = *gcv_source_resize (&pyramids, blockIdx.y, level);
  const gint width = resize.x.source_size;
  const gfloat *from = gcv_source_level (&pyramids, blockIdx.y, pyramids.levels[level].parent) +
      gcv_taps_first (&resize.y, y) * width;
  gfloat *to = gcv_source_level (&pyramids, blockIdx.y, level) + y * resize.x.size;

  if (LANES == 1) {
    filter_columns (&resize.y, y, from, width, row);
  } else {
    fill_row<LANES> (
        row, width, [&] (gint x) { return apply_taps<LANES> (&resize.y, y, from + x, width); });
  }
  __syncthreads ();
  fill_row<LANES> (to, resize.x.size, [&] (gint x) {
    return apply_taps<LANES> (&resize.x, x, row + gcv_taps_first (&resize.x, x), 1);
  });
}

void
gcv_itti_halve_cuda (
    GcvStream *stream, const GcvPyramids *pyramids, gint first, gint last, gfloat *scratch)
{
  const GcvLevel *parent = &pyramids->levels[pyramids->levels[first].parent];
  const gboolean coarse = first > GCV_MAP_LEVEL;
  gint rows = 0;

  for (gint level = first; level <= last; level++)
    rows += pyramids->levels[level].height;
  gcv_launch (stream, coarse ? halve_rows<COARSE_LANES> : halve_rows<1>, dim3 (rows, GCV_SOURCES),
      coarse ? COARSE_THREADS : HALVE_THREADS, sizeof (gfloat) * parent->width, *pyramids, first);
}

static __host__ __device__ gint
count_tiles (const GcvLevel *level)
{
  return gcv_div_up (level->width, DERIVE_WIDTH) * gcv_div_up (level->height, DERIVE_HEIGHT);
}

/* Shares out the cells of a tile with a margin among the threads, as positions in the tile. */
template <gint MARGIN_X, gint MARGIN_Y, typename Visit>
static __device__ __forceinline__ void
for_tile (Visit visit)
{
  constexpr gint WIDTH = DERIVE_WIDTH + 2 * MARGIN_X;
  constexpr gint CELLS = WIDTH * (DERIVE_HEIGHT + 2 * MARGIN_Y);

  GCV_UNROLL
  for (gint first = 0; first < CELLS; first += DERIVE_THREADS) {
    const guint i = first + threadIdx.x;

    if (i < CELLS)
      visit ((gint) (i % WIDTH) - MARGIN_X, (gint) (i / WIDTH) - MARGIN_Y);
  }
}

static __device__ __forceinline__ void
derive_orientation (const GcvPyramids *pyramids, gint level_index, gint left, gint top)
{
  constexpr gint R = GCV_B9_RADIUS, STRIDE = DERIVE_WIDTH + 4 * R;
  constexpr gint WAVE_SIZE = (DERIVE_HEIGHT + 2 * R) * DERIVE_WIDTH;
  __shared__ gfloat planes[2][(DERIVE_HEIGHT + 4 * R) * STRIDE];
  __shared__ gfloat wave_planes[GCV_WAVES * WAVE_SIZE];
  __shared__ gfloat column_gains[DERIVE_WIDTH + 2 * R], row_gains[DERIVE_HEIGHT + 2 * R];
  gfloat *picture = planes[0] + 2 * R * STRIDE + 2 * R, *blurred = planes[1] + 2 * R * STRIDE + R;
  gfloat *waves = wave_planes + R * DERIVE_WIDTH;
  const GcvLevel *level = &pyramids->levels[level_index];
  const gint width = level->width, height = level->height;
  const gfloat *smooth = gcv_pyramid_level (pyramids, GCV_PYRAMID_SMOOTH, level_index);
  gfloat *out = gcv_pyramid_level (pyramids, GCV_PYRAMID_ORIENTATION, level_index);
  const auto inside = [&] (gint x, gint y) {
    return (guint) (left + x) < (guint) width && (guint) (top + y) < (guint) height;
  };

  if (threadIdx.x < DERIVE_WIDTH + 2 * R)
    column_gains[threadIdx.x] = gcv_b9_border_gain (left - R + threadIdx.x, width);
  if (threadIdx.x < DERIVE_HEIGHT + 2 * R)
    row_gains[threadIdx.x] = gcv_b9_border_gain (top - R + threadIdx.x, height);
  for_tile<2 * R, 2 * R> ([&] (gint x, gint y) {
    picture[y * STRIDE + x] = inside (x, y) ? __ldg (&smooth[(top + y) * width + left + x]) : 0;
  });
  __syncthreads ();
  for_tile<R, 2 * R> ([&] (gint x, gint y) {
    blurred[y * STRIDE + x] =
        gcv_wave_filter (GCV_WAVE_NONE, &picture[y * STRIDE + x], 1) * column_gains[R + x];
  });
  __syncthreads ();
  for_tile<R, R> ([&] (gint x, gint y) {
    if (inside (x, y)) {
      picture[y * STRIDE + x] -=
          gcv_wave_filter (GCV_WAVE_NONE, &blurred[y * STRIDE + x], STRIDE) * row_gains[R + y];
    }
  });
  __syncthreads ();
  for_tile<0, R> ([&] (gint x, gint y) {
    GCV_UNROLL
    for (gint wave = 0; wave < GCV_WAVES; wave++) {
      waves[wave * WAVE_SIZE + y * DERIVE_WIDTH + x] =
          gcv_wave_filter ((GcvWave) wave, &picture[y * STRIDE + x], 1);
    }
  });
  __syncthreads ();
  for_tile<0, 0> ([&] (gint x, gint y) {
    const gfloat gain = gcv_orientation_fade (level, left + x, width) * column_gains[R + x] *
        (gcv_orientation_fade (level, top + y, height) * row_gains[R + y]);
    gfloat energy[GCV_DIRECTIONS];

    gcv_orientations (&waves[y * DERIVE_WIDTH + x], WAVE_SIZE, DERIVE_WIDTH, energy);
    for (gint i = 0; i < GCV_DIRECTIONS && inside (x, y); i++)
      out[i * pyramids->pyramid_size + (top + y) * width + left + x] = energy[i] * gain;
  });
}

/* The grid's first row does orientation, and its second motion. */
static __global__ void
__launch_bounds__ (DERIVE_THREADS)
    derive_tiles (const __grid_constant__ GcvPyramids pyramids, GcvMotionHistory history)
{
  gint level = GCV_FIRST_LEVEL, tile = blockIdx.x;

  while (tile >= count_tiles (&pyramids.levels[level]))
    tile -= count_tiles (&pyramids.levels[level++]);

  const gint width = pyramids.levels[level].width, height = pyramids.levels[level].height;
  const gint across = gcv_div_up (width, DERIVE_WIDTH);
  const gint left = tile % across * DERIVE_WIDTH, top = tile / across * DERIVE_HEIGHT;

  if (blockIdx.y == 0) {
    derive_orientation (&pyramids, level, left, top);
    return;
  }
  for_tile<0, 0> ([&] (gint x, gint y) {
    if (left + x < width && top + y < height)
      gcv_derive_motion (&pyramids, history, level, left + x, top + y);
  });
}

void
gcv_itti_derive_cuda (
    GcvStream *stream, const GcvPyramids *pyramids, GcvMotionHistory history, gfloat *scratch)
{
  gint tiles = 0;

  for (gint level = GCV_FIRST_LEVEL; level < GCV_LEVELS; level++)
    tiles += count_tiles (&pyramids->levels[level]);
  gcv_launch (stream, derive_tiles, dim3 (tiles, 2), DERIVE_THREADS, 0, *pyramids, history);
}

/* A block's part of the two maps of one centre. */
struct ContrastTile
{
  gint pyramid, level;
  gint left, top;
  GcvResize resize;
  /* The first source column, and the first source row and their number. */
  gint source_left, source_top, source_rows;
};

struct ContrastRow
{
  float4 weights;
  int2 surround_offsets;
};

/* Spreads columns that are 4 apart over the banks. */
static __device__ __forceinline__ gint
column_slot (gint column)
{
  return (column + column / 4) * CONTRAST_ROWS;
}

static __device__ __forceinline__ ContrastRow
describe_row (const GcvPyramids *pyramids, const ContrastTile *tile, gint y)
{
  const GcvTaps *taps = &tile->resize.y;
  const auto surround_offset = [&] (gint i) {
    const GcvLevel *surround = &pyramids->levels[tile->level + GCV_NEAREST_SURROUND + i];

    return surround->offset +
        gcv_surround_index (y, taps->source_size, surround->height) * surround->width;
  };

  return { make_float4 (gcv_taps_weight (taps, tile->top, y),
               gcv_taps_weight (taps, tile->top + 1, y), gcv_taps_weight (taps, tile->top + 2, y),
               gcv_taps_weight (taps, tile->top + 3, y)),
    make_int2 (surround_offset (0), surround_offset (1)) };
}

static __device__ __forceinline__ void
contrast_down (const GcvPyramids *pyramids, const ContrastTile *tile, const ContrastRow *rows,
    gint x, float2 *out)
{
  const gint width = tile->resize.x.source_size;
  const GcvLevel *surround = &pyramids->levels[tile->level + GCV_NEAREST_SURROUND];
  const gfloat *pyramid = gcv_pyramid_level (pyramids, tile->pyramid, GCV_FIRST_LEVEL);
  const gfloat *centre =
      pyramid + pyramids->levels[tile->level].offset + tile->source_top * width + x;
  const gfloat *near = pyramid + gcv_surround_index (x, width, surround[0].width);
  const gfloat *far = pyramid + gcv_surround_index (x, width, surround[1].width);
  const gfloat sign = gcv_surround_sign (tile->pyramid);
  float2 sums[CONTRAST_ROWS] = {};

#pragma unroll 8
  for (gint i = 0; i < tile->source_rows; i++) {
    const ContrastRow row = rows[i];
    const gfloat weights[CONTRAST_ROWS] = { row.weights.x, row.weights.y, row.weights.z,
      row.weights.w };
    const gfloat value = __ldg (centre + i * width);
    const gfloat first = gcv_contrast (value, __ldg (near + row.surround_offsets.x), sign);
    const gfloat second = gcv_contrast (value, __ldg (far + row.surround_offsets.y), sign);

    GCV_UNROLL
    for (gint j = 0; j < CONTRAST_ROWS; j++) {
      sums[j].x = fmaf (weights[j], first, sums[j].x);
      sums[j].y = fmaf (weights[j], second, sums[j].y);
    }
  }
  GCV_UNROLL
  for (gint j = 0; j < CONTRAST_ROWS; j++)
    out[j] = sums[j];
}

static __device__ __forceinline__ float2
contrast_across (const ContrastTile *tile, const float2 *columns, gint x)
{
  const GcvTaps *taps = &tile->resize.x;
  const gint first = gcv_taps_first (taps, x) - tile->source_left;
  float2 sum = {};

#pragma unroll 9
  for (gint tap = 0; tap < taps->count; tap++) {
    const gfloat weight = __ldg (&taps->weights[tap * taps->size + x]);
    const float2 value = columns[column_slot (first + tap)];

    sum.x = fmaf (weight, value.x, sum.x);
    sum.y = fmaf (weight, value.y, sum.y);
  }
  return sum;
}

static __global__ void
__launch_bounds__ (CONTRAST_THREADS)
    contrast_tiles (const __grid_constant__ GcvPyramids pyramids, const GcvMaps maps)
{
  __shared__ ContrastRow rows[CONTRAST_SOURCE_ROWS];
  __shared__ float2 columns[CONTRAST_THREADS / 4 * 5 * CONTRAST_ROWS];
  /* The finest centres are the most work, and start first. */
  const gint centre = blockIdx.z / GCV_FEATURE_PYRAMIDS;
  ContrastTile tile = { (gint) blockIdx.z % GCV_FEATURE_PYRAMIDS, GCV_FIRST_LEVEL + centre,
    (gint) blockIdx.x * CONTRAST_WIDTH, (gint) blockIdx.y * CONTRAST_ROWS,
    pyramids.to_map[centre] };
  const gint first_map = tile.pyramid * GCV_MAPS_PER_PYRAMID + centre * GCV_SURROUNDS;
  GcvRange ranges[GCV_SURROUNDS] = {};

  tile.source_left = gcv_taps_first (&tile.resize.x, tile.left);
  tile.source_top = gcv_taps_first (&tile.resize.y, tile.top);
  tile.source_rows = gcv_taps_first (&tile.resize.y, tile.top + CONTRAST_ROWS - 1) +
      tile.resize.y.count - tile.source_top;
  if (threadIdx.x < tile.source_rows)
    rows[threadIdx.x] = describe_row (&pyramids, &tile, tile.source_top + threadIdx.x);
  __syncthreads ();

  const gint source_x = tile.source_left + threadIdx.x;
  if (source_x <
      gcv_taps_first (&tile.resize.x, tile.left + CONTRAST_WIDTH - 1) + tile.resize.x.count)
    contrast_down (&pyramids, &tile, rows, source_x, &columns[column_slot (threadIdx.x)]);
  __syncthreads ();

  const gint row = threadIdx.x % CONTRAST_ROWS, column = threadIdx.x / CONTRAST_ROWS;
  const gint x = tile.left + column, y = tile.top + row;
  if (column < CONTRAST_WIDTH && x < maps.width && y < maps.height) {
    const float2 contrasts = contrast_across (&tile, columns + row, x);

    gcv_map_at (&maps, first_map)[y * maps.stride + x] = contrasts.x;
    gcv_map_at (&maps, first_map + 1)[y * maps.stride + x] = contrasts.y;
    gcv_range_include (&ranges[0], contrasts.x);
    gcv_range_include (&ranges[1], contrasts.y);
  }
  gcv_publish_ranges (ranges, maps.ranges + first_map);
}

void
gcv_itti_centre_surround_cuda (
    GcvStream *stream, const GcvPyramids *pyramids, const GcvMaps *maps, gfloat *scratch)
{
  dim3 grid = gcv_grid (maps->width, maps->height, dim3 (CONTRAST_WIDTH, CONTRAST_ROWS));

  grid.z = GCV_FEATURE_PYRAMIDS * GCV_CENTRE_LEVELS;
  gcv_launch (stream, contrast_tiles, grid, CONTRAST_THREADS, 0, *pyramids, *maps);
}

gsize
gcv_itti_get_pyramid_scratch_cuda (GcvStream *stream, const GcvPyramids *pyramids)
{
  return 0;
}
