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
  /* On a plateau every pixel looks like an extremum. */
  guint16 queue[LAYERS * SEARCHED_ROWS * SEARCHED_COLUMNS];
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

#define READ_ROWS (ROWS_PER_WARP + 2 * GCV_SIFT_FAST_RADIUS)

static __device__ __forceinline__ void
load_columns (const GcvSiftPlane &plane, gint x, gint top, gfloat (&columns)[4][READ_ROWS])
{
  if (x >= 0 && x + 4 <= plane.width && top >= 0 && top + READ_ROWS <= plane.height) {
    GCV_UNROLL
    for (gint row = 0; row < READ_ROWS; row++) {
      const float4 quad = __ldg ((const float4 *) &plane.data[(top + row) * plane.stride + x]);

      columns[0][row] = quad.x;
      columns[1][row] = quad.y;
      columns[2][row] = quad.z;
      columns[3][row] = quad.w;
    }
    return;
  }

  GCV_UNROLL
  for (gint row = 0; row < READ_ROWS; row++) {
    const gint start = gcv_sift_mirror (top + row, plane.height) * plane.stride;

    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      columns[i][row] = __ldg (&plane.data[start + gcv_sift_mirror (x + i, plane.width)]);
  }
}

/* Blurs @row of the lane's four columns, with those of the lanes beside it. */
static __device__ __forceinline__ float4
blur_quad (const gfloat (&columns)[4][READ_ROWS], gint row, const gfloat *taps, gint radius)
{
  gfloat values[4 + 2 * GCV_SIFT_FAST_RADIUS];
  gfloat *own = &values[GCV_SIFT_FAST_RADIUS];

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    own[i] = gcv_sift_convolve (&columns[i][GCV_SIFT_FAST_RADIUS + row], taps, radius);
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
  gfloat columns[4][READ_ROWS];

  load_columns (pyramid.octaves[place.octave].base, place.left + 4 * (gint) threadIdx.x,
      place.top + first_row - GCV_SIFT_FAST_RADIUS, columns);
  GCV_UNROLL
  for (gint row = 0; row < ROWS_PER_WARP; row++) {
    const gint middle = GCV_SIFT_FAST_RADIUS + row;
    float4 below = make_float4 (
        columns[0][middle], columns[1][middle], columns[2][middle], columns[3][middle]);

    GCV_UNROLL
    for (gint layer = 0; layer < T::LAYERS + 2; layer++) {
      const float4 above = blur_quad (
          columns, row, pyramid.filters[layer + 1].taps, gcv_sift_fast_radius (layer + 1));

      tile.differences[layer][first_row + row][threadIdx.x] = subtract (above, below);
      below = above;
    }
  }
}

/* A bit for each of the lane's pixels that exceeds @least and that its four nearest neighbours do
 * not beat. */
static __device__ __forceinline__ guint
find_promising (const float4 *quad, gfloat least)
{
  const float4 own = *quad;
  const gfloat strongest =
      fmaxf (fmaxf (fabsf (own.x), fabsf (own.y)), fmaxf (fabsf (own.z), fabsf (own.w)));

  if (!__any_sync (GCV_ALL_LANES, strongest > least))
    return 0;

  const float4 up = quad[-GCV_WARP], down = quad[GCV_WARP];
  const gfloat row[6] = { __shfl_up_sync (GCV_ALL_LANES, own.w, 1), own.x, own.y, own.z, own.w,
    __shfl_down_sync (GCV_ALL_LANES, own.x, 1) };
  const gfloat ups[4] = { up.x, up.y, up.z, up.w }, downs[4] = { down.x, down.y, down.z, down.w };
  guint found = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const gfloat value = row[i + 1];

    if ((value > least & value >= row[i] & value >= row[i + 2] & value >= ups[i] &
            value >= downs[i]) |
        (value < -least & value <= row[i] & value <= row[i + 2] & value <= ups[i] &
            value <= downs[i]))
      found |= 1u << i;
  }
  return found;
}

/* Queues the numbers of floats in the tile's differences. */
template <typename T>
static __device__ __forceinline__ void
queue_promising (T &tile, gfloat least)
{
  const gint lane = threadIdx.x;
  guint found = 0;

  /* Four bits for each layer of each of the warp's rows. */
  GCV_UNROLL
  for (gint i = 0; i < ROWS_PER_WARP * T::LAYERS; i++) {
    const gint layer = 1 + i % T::LAYERS, row = 1 + threadIdx.y + WARPS * (i / T::LAYERS);

    if (row <= SEARCHED_ROWS)
      found |= find_promising (&tile.differences[layer][row][lane], least) << 4 * i;
  }

  for (; found; found &= found - 1) {
    const gint bit = __ffs (found) - 1;
    const gint layer = 1 + bit / 4 % T::LAYERS,
               row = 1 + threadIdx.y + WARPS * (bit / 4 / T::LAYERS);
    const gint column = 4 * lane + bit % 4;

    if (column > T::MARGIN && column <= T::MARGIN + T::SEARCHED_COLUMNS)
      tile.queue[atomicAdd (&tile.queued, 1)] = (layer * ROWS + row) * COLUMNS + column;
  }
}

static __device__ __forceinline__ void
add_candidate (const GcvSiftSearch &search, const GcvSiftCandidate &candidate)
{
  const gint index = atomicAdd (&search.tally->found, 1);

  if (index < search.room) {
    search.candidates[index] = candidate;
    search.places[index] = atomicAdd (&search.tally->buckets[gcv_sift_bucket (candidate.key)], 1);
  }
}

template <GcvSiftProfile PROFILE>
static __global__ void
__launch_bounds__ (THREADS, 2) detect (const __grid_constant__ GcvSiftPyramid pyramid,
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
  queue_promising (tile, tiling.octaves[place.octave].least_difference);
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
    if (gcv_sift_is_inside (&pyramid.octaves[place.octave].base, site.x, site.y) &&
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
