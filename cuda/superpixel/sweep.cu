/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the borders. A block sweeps its tile several times in shared memory, and its threads
 * share out only the pixels that may want another label. */
#include "cuda/superpixel/model.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums.cuh"

#define TILE GCV_SP_TILE
#define THREADS 256
/* A tile and the first row and column of the next ones, in whole quads. */
#define ROWS (TILE + 1)
#define STRIDE (TILE + 4)
#define WARP_ROWS (TILE * GCV_WARP / THREADS)

/* Pixels whose x and y have the same parities are not neighbours, and form a class. A phase does
 * the class whose parities are its two low bits. */
#define CLASSES 4
/* A phase's masks are cleared during the next, while those of the three after that are filled. */
#define MASK_SETS 8

/* With five, an H100 holds all the tiles of a 1080p frame at once. */
#if __CUDA_ARCH__ >= 800
#define RESIDENT_TILES 5
#else
#define RESIDENT_TILES 1
#endif

#define ESTIMATE_THREADS 128

static __global__ void
estimate_models (GcvSpWork work, GcvSpWeights weights)
{
  const gint region = (gint) (blockIdx.x * ESTIMATE_THREADS + threadIdx.x);

  if (region < work.state->count)
    gcv_sp_estimate (&work, &weights, region);
}

void
gcv_sp_estimate_cuda (GcvContext *context, const GcvSpWork *work, const GcvSpWeights *weights)
{
  gcv_launch (context, estimate_models, gcv_div_up (work->capacity, ESTIMATE_THREADS),
      ESTIMATE_THREADS, 0, *work, *weights);
}

struct __align__ (16) Tile
{
  gint labels[ROWS * STRIDE];
  guint32 colours[TILE * TILE];
  /* For a phase and a row of its class, a bit for each pixel that is on a border, and has not been
   * looked at since its neighbours last changed. The last row takes marks that fall outside. */
  guint pending[MASK_SETS][TILE / 2 + 1];
};

static __device__ __forceinline__ void
load_tile (const GcvSpWork &work, Tile &tile, gint left, gint top)
{
  GCV_UNROLL
  for (gint first = 0; first < ROWS * STRIDE / 4; first += THREADS) {
    const gint quad = first + (gint) threadIdx.x;
    const gint row = quad / (STRIDE / 4), column = quad % (STRIDE / 4) * 4;
    const gint index = gcv_sp_index (&work, left + column, top + row);
    int4 labels = make_int4 (GCV_SP_OUTSIDE, GCV_SP_OUTSIDE, GCV_SP_OUTSIDE, GCV_SP_OUTSIDE);

    /* The labels in the padding of a row are GCV_SP_OUTSIDE. */
    if (row < ROWS && gcv_sp_is_inside (&work, left + column, top + row)) {
      labels = *(const int4 *) (work.labels + index);
      if (row < TILE && column < TILE)
        *(uint4 *) &tile.colours[row * TILE + column] = *(const uint4 *) (work.colours + index);
    }
    if (row < ROWS)
      *(int4 *) &tile.labels[4 * quad] = labels;
  }
  for (gint i = (gint) threadIdx.x; i < CLASSES * (TILE / 2 + 1); i += THREADS)
    tile.pending[CLASSES + i % CLASSES][i / CLASSES] = 0;
}

/* A lane has two columns. What this finds for the tile's first row and column is never used. */
static __device__ __forceinline__ void
find_borders (Tile &tile)
{
  const gint x = 2 * lane_index (), top = warp_index () * WARP_ROWS;
  int2 above = *(const int2 *) &tile.labels[max (top - 1, 0) * STRIDE + x];
  int2 own = *(const int2 *) &tile.labels[top * STRIDE + x];

  GCV_UNROLL
  for (gint i = 0; i < WARP_ROWS; i++) {
    const gint *row = tile.labels + (top + i) * STRIDE;
    const int2 below = *(const int2 *) &row[STRIDE + x];
    const gint before = row[max (x - 1, 0)], after = row[x + 2];
    const guint even = __ballot_sync (GCV_ALL_LANES,
        (own.x != own.y) | (own.x != before) | (own.x != above.x) | (own.x != below.x));
    const guint odd = __ballot_sync (GCV_ALL_LANES,
        (own.x != own.y) | (own.y != after) | (own.y != above.y) | (own.y != below.y));

    if (lane_index () < 2)
      tile.pending[i % 2 * 2 + lane_index ()][(top + i) / 2] = lane_index () ? odd : even;
    above = own;
    own = below;
  }
}

/* Marks the eight neighbours of a pixel of this @phase, for the next phases of their classes. */
static __device__ __forceinline__ void
mark_neighbours (Tile &tile, gint phase, gint column, gint row)
{
  const guint same = 1u << column / 2, beside = 3u << (column - 1) / 2;
  const auto masks = [&] (gint flip) {
    return tile.pending[(phase + ((phase ^ flip) - phase & (CLASSES - 1))) % MASK_SETS];
  };

  atomicOr (&masks (1)[row / 2], beside);
  GCV_UNROLL
  for (gint dy = -1; dy <= 1; dy += 2) {
    atomicOr (&masks (2)[(row + dy) / 2], same);
    atomicOr (&masks (3)[(row + dy) / 2], beside);
  }
}

static __device__ __forceinline__ void
move_moments (const GcvSpWork &work, gint from, gint to, gint x, gint y, guint32 colour)
{
  gint moments[GCV_SP_MOMENTS];

  gcv_sp_pixel_moments (x, y, colour, moments);
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_MOMENTS; i++) {
    atomic_add (&work.moments[from].of[i], -moments[i]);
    atomic_add (&work.moments[to].of[i], moments[i]);
  }
}

/* The position of set bit number @rank, counted from 0. */
static __device__ __forceinline__ gint
select_bit (guint bits, gint rank)
{
  gint position = 0;

  GCV_UNROLL
  for (gint width = 16; width > 0; width /= 2) {
    const gint below = __popc (bits >> position & ((1u << width) - 1));

    position += rank >= below ? width : 0;
    rank -= rank >= below ? below : 0;
  }
  return position;
}

/* Where pending pixel number @item is in its class. Each lane holds a row: its @bits, and the @end
 * of its items. */
static __device__ __forceinline__ int2
locate (gint item, guint bits, gint end)
{
  gint row = 0;

  GCV_UNROLL
  for (gint step = GCV_WARP / 2; step > 0; step /= 2)
    row += __shfl_sync (GCV_ALL_LANES, end, row + step - 1) <= item ? step : 0;
  bits = __shfl_sync (GCV_ALL_LANES, bits, row);
  end = __shfl_sync (GCV_ALL_LANES, end, row);
  return make_int2 (select_bit (bits, item - end + __popc (bits)), row);
}

static __device__ __forceinline__ void
sweep_class (
    const GcvSpWork &work, const GcvSpWeights &weights, Tile &tile, gint left, gint top, gint phase)
{
  const gint odd_x = phase & 1, odd_y = phase >> 1 & 1;
  const guint bits = lane_index () + odd_y == 0
      ? 0
      : tile.pending[phase % MASK_SETS][lane_index ()] & ~(guint) !odd_x;
  const gint total = (gint) warp_sum (__popc (bits));
  /* The warps take turns to be first, which spreads the work over the schedulers. */
  const gint turn = (warp_index () + phase + (gint) blockIdx.x) % (THREADS / GCV_WARP);

  if (turn == THREADS / GCV_WARP - 1)
    tile.pending[(phase + MASK_SETS - 1) % MASK_SETS][lane_index ()] = 0;
  for (gint first = turn * GCV_WARP; first < total; first += THREADS) {
    const gint item = first + lane_index ();
    const int2 place = locate (item, bits, warp_running_sum (__popc (bits)));
    const gint column = 2 * place.x + odd_x, row = 2 * place.y + odd_y;
    gint *at = &tile.labels[row * STRIDE + column];

    if (item >= total || *at == GCV_SP_OUTSIDE)
      continue;

    const guint32 colour = tile.colours[row * TILE + column];
    const gint x = left + column, y = top + row, old = *at;
    const gint label = gcv_sp_choose (work.models, &weights, at, STRIDE, colour, x, y);
    if (label != old) {
      *at = work.labels[gcv_sp_index (&work, x, y)] = label;
      mark_neighbours (tile, phase, column, row);
      move_moments (work, old, label, x, y, colour);
    }
  }
}

static __global__ void
__launch_bounds__ (THREADS, RESIDENT_TILES)
    sweep_tiles (GcvSpWork work, GcvSpWeights weights, gint offset, gint sweeps)
{
  __shared__ Tile tile;
  const gint left = (gint) blockIdx.x * TILE - offset, top = (gint) blockIdx.y * TILE - offset;

  load_tile (work, tile, left, top);
  __syncthreads ();
  find_borders (tile);
  for (gint phase = 0; phase < CLASSES * sweeps; phase++) {
    __syncthreads ();
    sweep_class (work, weights, tile, left, top, phase);
  }
}

void
gcv_sp_sweep_cuda (GcvContext *context, const GcvSpWork *work, const GcvSpWeights *weights,
    gint offset, gint sweeps)
{
  gcv_launch (context, sweep_tiles,
      gcv_grid (work->width + offset, work->height + offset, dim3 (TILE, TILE)), THREADS, 0, *work,
      *weights, offset, sweeps);
}
