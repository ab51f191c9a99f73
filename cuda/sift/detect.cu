/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Extrema. A block puts a tile of every difference layer into shared memory, queues the pixels
 * that look like extrema, and then examines those with all its threads. A warp spans the tile's
 * width, with four pixels to a lane. */
#include "cuda/launch.cuh"
#include "cuda/sift/extremum.h"

#define WARPS 8
#define THREADS (WARPS * GCV_WARP)
#define COLUMNS (4 * GCV_WARP)
#define ROWS_PER_WARP 2
#define ROWS (WARPS * ROWS_PER_WARP)
#define SEARCHED_ROWS (ROWS - 2)
#define BASE_ROWS (ROWS + 2 * GCV_SIFT_FAST_RADIUS)
#define BLOCKS_PER_MULTIPROCESSOR 4

template <GcvSiftProfile PROFILE>
struct Tile
{
  static constexpr bool STORED = PROFILE == GCV_SIFT_PROFILE_OPENCV;
  static constexpr gint LAYERS = STORED ? GCV_SIFT_OPENCV_LAYERS : GCV_SIFT_FAST_LAYERS;
  /* The columns on either side that have no difference, because their filter would leave the warp.
   */
  static constexpr gint MARGIN = STORED ? 0 : GCV_SIFT_FAST_RADIUS;
  static constexpr gint SEARCHED_COLUMNS = COLUMNS - 2 * MARGIN - 4;

  float4 differences[LAYERS + 2][ROWS][GCV_WARP];
  union
  {
    float4 base[STORED ? 1 : BASE_ROWS][GCV_WARP];
    /* On a plateau every pixel looks like an extremum. */
    guint16 queue[LAYERS * SEARCHED_ROWS * SEARCHED_COLUMNS];
  };
  gint queued;
};

/* The tiles of several octaves, numbered in one run. */
struct Tiling
{
  gint first_octave;
  struct
  {
    gint end, columns;
    gfloat least_difference;
  } octaves[GCV_SIFT_MAX_OCTAVES];
};

/* Where a block's tile lies. */
struct Place
{
  gint octave, left, top;
};

template <typename T>
static __device__ __forceinline__ Place
find_place (const Tiling &tiling)
{
  Place place = { tiling.first_octave, 0, 0 };
  gint tile = blockIdx.x;

  while ((gint) blockIdx.x >= tiling.octaves[place.octave].end)
    tile = blockIdx.x - tiling.octaves[place.octave++].end;

  const gint columns = tiling.octaves[place.octave].columns;
  place.left = GCV_SIFT_BORDER - 1 - T::MARGIN + tile % columns * T::SEARCHED_COLUMNS;
  place.top = GCV_SIFT_BORDER - 1 + tile / columns * SEARCHED_ROWS;
  return place;
}

static __device__ __forceinline__ float4
subtract (float4 a, float4 b)
{
  return make_float4 (a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
}

template <typename T>
static __device__ __forceinline__ void
load_differences (T &tile, const GcvSiftOctave &octave, Place place)
{
  const gint x = min (place.left + 4 * (gint) threadIdx.x, octave.base.stride - 4);

  GCV_UNROLL
  for (gint i = 0; i < ROWS_PER_WARP; i++) {
    const gint row = ROWS_PER_WARP * threadIdx.y + i;
    const gfloat *at =
        gcv_sift_plane_row (&octave.base, min (place.top + row, octave.base.height - 1)) + x;
    float4 below = __ldg ((const float4 *) at);

    GCV_UNROLL
    for (gint layer = 0; layer < T::LAYERS + 2; layer++) {
      at += octave.layer_step;
      const float4 above = __ldg ((const float4 *) at);

      tile.differences[layer][row][threadIdx.x] = subtract (above, below);
      below = above;
    }
  }
}

/* The base's pixels under the tile and its filters. */
template <typename T>
static __device__ __forceinline__ void
load_base (T &tile, const GcvSiftPlane &plane, Place place)
{
  const gint x = place.left + 4 * (gint) threadIdx.x;
  const gint top = place.top - GCV_SIFT_FAST_RADIUS + (gint) threadIdx.y;
  const gfloat *rows[BASE_ROWS / WARPS];
  float4 quads[BASE_ROWS / WARPS];

  GCV_UNROLL
  for (gint i = 0; i < BASE_ROWS / WARPS; i++) {
    rows[i] = &plane.data[gcv_sift_mirror (top + WARPS * i, plane.height) * plane.stride];
    if (x >= 0 && x + 4 <= plane.width)
      quads[i] = __ldg ((const float4 *) &rows[i][x]);
  }
  if (x < 0 || x + 4 > plane.width) {
    GCV_UNROLL
    for (gint i = 0; i < BASE_ROWS / WARPS; i++) {
      const auto at = [&] (gint dx) {
        return __ldg (&rows[i][gcv_sift_mirror (x + dx, plane.width)]);
      };

      quads[i] = make_float4 (at (0), at (1), at (2), at (3));
    }
  }
  GCV_UNROLL
  for (gint i = 0; i < BASE_ROWS / WARPS; i++)
    tile.base[threadIdx.y + WARPS * i][threadIdx.x] = quads[i];
}

/* One step of gcv_sift_convolve(). */
static __device__ __forceinline__ float4
add_tap (float4 sum, gfloat tap, float4 a, float4 b)
{
  return make_float4 (fmaf (tap, a.x + b.x, sum.x), fmaf (tap, a.y + b.y, sum.y),
      fmaf (tap, a.z + b.z, sum.z), fmaf (tap, a.w + b.w, sum.w));
}

/* All filters advance together from @centre outwards, so that few rows are held at a time. */
template <gint FILTERS>
static __device__ __forceinline__ void
filter_columns (
    const float4 *centre, const GcvSiftFilter *filters, float4 (&sums)[ROWS_PER_WARP][FILTERS])
{
  GCV_UNROLL
  for (gint distance = 0; distance <= GCV_SIFT_FAST_RADIUS; distance++) {
    GCV_UNROLL
    for (gint i = 0; i < ROWS_PER_WARP * FILTERS; i++) {
      const gint row = i / FILTERS, filter = 1 + i % FILTERS;
      const float4 a = centre[(row - distance) * GCV_WARP], b = centre[(row + distance) * GCV_WARP];
      const gfloat tap = filters[filter].taps[distance];
      float4 &sum = sums[row][i % FILTERS];

      if (distance == 0)
        sum = make_float4 (tap * a.x, tap * a.y, tap * a.z, tap * a.w);
      else if (distance <= gcv_sift_fast_radius (filter))
        sum = add_tap (sum, tap, a, b);
    }
  }
}

/* Filters the lane's four pixels along the row, with those of the lanes beside it. */
static __device__ __forceinline__ float4
filter_across_lanes (float4 quad, const gfloat *taps, gint radius)
{
  gfloat values[4 + 2 * GCV_SIFT_FAST_RADIUS];
  gfloat *own = &values[GCV_SIFT_FAST_RADIUS];

  memcpy (own, &quad, sizeof quad);
  GCV_UNROLL
  for (gint i = 0; i < radius; i++) {
    own[-1 - i] = __shfl_up_sync (GCV_ALL_LANES, own[3 - i % 4], 1 + i / 4);
    own[4 + i] = __shfl_down_sync (GCV_ALL_LANES, own[i % 4], 1 + i / 4);
  }
  return make_float4 (gcv_sift_convolve (&own[0], taps, radius),
      gcv_sift_convolve (&own[1], taps, radius), gcv_sift_convolve (&own[2], taps, radius),
      gcv_sift_convolve (&own[3], taps, radius));
}

template <typename T>
static __device__ __forceinline__ void
compute_differences (T &tile, const GcvSiftPyramid &pyramid, Place place)
{
  const gint first_row = ROWS_PER_WARP * threadIdx.y;
  const float4 *centre = &tile.base[GCV_SIFT_FAST_RADIUS + first_row][threadIdx.x];
  float4 columns[ROWS_PER_WARP][T::LAYERS + 2];

  load_base (tile, pyramid.octaves[place.octave].base, place);
  __syncthreads ();
  filter_columns (centre, pyramid.filters, columns);

  GCV_UNROLL
  for (gint row = 0; row < ROWS_PER_WARP; row++) {
    float4 below = centre[row * GCV_WARP];

    GCV_UNROLL
    for (gint layer = 0; layer < T::LAYERS + 2; layer++) {
      const float4 above = filter_across_lanes (
          columns[row][layer], pyramid.filters[layer + 1].taps, gcv_sift_fast_radius (layer + 1));

      tile.differences[layer][first_row + row][threadIdx.x] = subtract (above, below);
      below = above;
    }
  }
}

/* Shifts four bits into @beaten, the last pixel's first. A bit is set if its pixel is plainly under
 * @least, or beaten by one of its four nearest neighbours. */
static __device__ __forceinline__ guint
rule_out (const float4 *quad, gfloat least, guint beaten)
{
  const float4 own = *quad, up = quad[-GCV_WARP], down = quad[GCV_WARP];
  const gfloat row[6] = { __shfl_up_sync (GCV_ALL_LANES, own.w, 1), own.x, own.y, own.z, own.w,
    __shfl_down_sync (GCV_ALL_LANES, own.x, 1) };
  const gfloat ups[4] = { up.x, up.y, up.z, up.w }, downs[4] = { down.x, down.y, down.z, down.w };

  /* Multiplying by the value makes one test do for maxima and minima. The square is rounded up, so
   * that a tie is not ruled out. */
  GCV_UNROLL
  for (gint i = 3; i >= 0; i--) {
    const gfloat value = row[i + 1], square = __fmul_ru (value, value);
    const auto lead = [&] (gfloat a, gfloat b) { return __float_as_uint (fmaf (-a, b, square)); };

    beaten = __funnelshift_l (lead (least, least) | lead (value, row[i]) |
            lead (value, row[i + 2]) | lead (value, ups[i]) | lead (value, downs[i]),
        beaten, 1);
  }
  return beaten;
}

/* A bit for each of @lane's pixels that this tile searches. */
template <typename T>
static __device__ __forceinline__ guint
searched_pixels (gint lane)
{
  constexpr gint FIRST = T::MARGIN / 4, LAST = FIRST + T::SEARCHED_COLUMNS / 4;

  return lane == FIRST ? 0xe : lane == LAST ? 0x1 : lane > FIRST && lane < LAST ? 0xf : 0;
}

/* Queues the numbers of floats in the tile's differences. */
template <typename T>
static __device__ __forceinline__ void
queue_promising (T &tile, gfloat least)
{
  const gint first_row = 1 + ROWS_PER_WARP * threadIdx.y;
  guint beaten = ~0u;

  if (first_row > SEARCHED_ROWS)
    return;

  /* Four bits for each of the warp's rows in each layer. */
  GCV_UNROLL
  for (gint i = ROWS_PER_WARP * T::LAYERS - 1; i >= 0; i--) {
    beaten = rule_out (
        &tile.differences[1 + i / ROWS_PER_WARP][first_row + i % ROWS_PER_WARP][threadIdx.x], least,
        beaten);
  }

  guint found = ~beaten & (searched_pixels<T> (threadIdx.x) * 0x11111111u);
  if (!found)
    return;

  guint16 *entry = &tile.queue[atomicAdd (&tile.queued, __popc (found))];
  for (; found; found &= found - 1) {
    const guint bit = __ffs (found) - 1;
    const guint layer = 1 + bit / 4 / ROWS_PER_WARP, row = first_row + bit / 4 % ROWS_PER_WARP;

    *entry++ = (layer * ROWS + row) * COLUMNS + 4 * threadIdx.x + bit % 4;
  }
}

static __device__ __forceinline__ void
add_candidate (const GcvSiftSearch &search, const GcvSiftCandidate &candidate)
{
  const gint index = atomicAdd (&search.tally->found, 1);

  if (index < search.room) {
    search.candidates[index] = candidate;
    atomicAdd (&search.tally->buckets[gcv_sift_bucket (candidate.key)], 1);
  }
}

template <GcvSiftProfile PROFILE>
static __global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR)
    detect (const __grid_constant__ GcvSiftPyramid pyramid,
        const __grid_constant__ GcvSiftSearch search, const __grid_constant__ Tiling tiling)
{
  using T = Tile<PROFILE>;
  extern __shared__ float4 memory[];
  T &tile = *(T *) memory;
  const Place place = find_place<T> (tiling);
  const gint thread = threadIdx.y * GCV_WARP + threadIdx.x;

  if (thread == 0)
    tile.queued = 0;
  if constexpr (T::STORED)
    load_differences (tile, pyramid.octaves[place.octave], place);
  else
    compute_differences (tile, pyramid, place);
  __syncthreads ();

  const gfloat least = tiling.octaves[place.octave].least_difference;
  queue_promising (tile, least);
  __syncthreads ();

  for (gint i = thread; i < tile.queued; i += THREADS) {
    const gint number = tile.queue[i];
    const GcvSiftSite site = { place.octave, number / (ROWS * COLUMNS),
      place.left + number % COLUMNS, place.top + number / COLUMNS % ROWS };
    const gfloat *corner = (const gfloat *) memory + number - (ROWS + 1) * COLUMNS - 1;
    GcvSiftCandidate candidate;
    GcvSiftCube cube;

    GCV_UNROLL
    for (gint j = 0; j < 27; j++)
      cube.at[j / 9][j / 3 % 3][j % 3] = corner[(j / 9 * ROWS + j / 3 % 3) * COLUMNS + j % 3];
    if (fabsf (cube.at[1][1][1]) > least &&
        gcv_sift_is_inside (&pyramid.octaves[place.octave].base, site.x, site.y) &&
        gcv_sift_examine (PROFILE, &pyramid, &search, site, &cube, &candidate))
      add_candidate (search, candidate);
  }
}

template <GcvSiftProfile PROFILE>
static void
launch_detect (const GcvSiftWork *work, gint first, gint end)
{
  Tiling tiling = {};
  gint tiles = 0;

  tiling.first_octave = first;
  for (gint octave = first; octave < end; octave++) {
    const GcvSiftPlane *base = &work->pyramid.octaves[octave].base;
    const dim3 grid = gcv_grid (MAX (base->width - 2 * GCV_SIFT_BORDER, 0),
        MAX (base->height - 2 * GCV_SIFT_BORDER, 0),
        dim3 (Tile<PROFILE>::SEARCHED_COLUMNS, SEARCHED_ROWS));

    tiles += grid.x * grid.y;
    tiling.octaves[octave] = { tiles, (gint) grid.x,
      gcv_sift_least_difference (&work->search.params, octave) };
  }
  gcv_launch (work->context, detect<PROFILE>, tiles, dim3 (GCV_WARP, WARPS), sizeof (Tile<PROFILE>),
      work->pyramid, work->search, tiling);
}

void
gcv_sift_cuda_detect (const GcvSiftWork *work, gint first, gint end)
{
  if (work->pyramid.profile == GCV_SIFT_PROFILE_OPENCV)
    launch_detect<GCV_SIFT_PROFILE_OPENCV> (work, first, end);
  else
    launch_detect<GCV_SIFT_PROFILE_FAST> (work, first, end);
}
