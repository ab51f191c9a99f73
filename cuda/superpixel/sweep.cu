/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the borders. A block sweeps its tile several times in shared memory, and its threads
 * share out only the pixels that may want another label. */
#include "cuda/superpixel/model.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums.cuh"

#include <cuda_pipeline_primitives.h>

#define TILE GCV_SP_TILE
#define THREADS 256
/* A tile and the first row and column of the next ones, in whole quads. */
#define ROWS (TILE + 1)
#define STRIDE (TILE + 4)
#define WARP_ROWS (TILE * GCV_WARP / THREADS)

/* Pixels whose x and y have the same parities are not neighbours, and form a class. A phase does
 * the class whose parities are its two low bits. */
#define CLASSES 4
/* The regions whose sums a tile holds back. Those that find their place taken go straight out. */
#define HELD_REGIONS 64
/* In a colour: the pixel is among the tile's changes. */
#define CHANGED 0x80000000u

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
gcv_sp_estimate_cuda (GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights)
{
  gcv_launch (stream, estimate_models, gcv_div_up (work->capacity, ESTIMATE_THREADS),
      ESTIMATE_THREADS, 0, *work, *weights);
}

struct HeldSums
{
  gint region;
  gint moments[GCV_SP_MOMENTS];
};

/* Lists hold a pixel's row times TILE, plus its column. */
struct __align__ (16) Tile
{
  gint labels[ROWS * STRIDE];
  guint32 colours[TILE * TILE];
  /* For a class and a row of it, a bit for each pixel that is on a border, and has not been looked
   * at since its neighbours last changed. The last row takes marks that fall outside. */
  guint pending[CLASSES][TILE / 2 + 1];
  guint16 changes[TILE * TILE];
  union
  {
    guint16 visits[TILE * TILE / CLASSES];
    HeldSums held[HELD_REGIONS];
  };
  gint visit_counts[CLASSES], change_count;
};

static __device__ __forceinline__ void
load_tile (const GcvSpWork &work, Tile &tile, gint left, gint top)
{
  GCV_UNROLL
  for (gint first = 0; first < ROWS * STRIDE / 4; first += THREADS) {
    const gint quad = first + (gint) threadIdx.x;
    const gint row = quad / (STRIDE / 4), column = quad % (STRIDE / 4) * 4;
    const gint index = gcv_sp_index (&work, left + column, top + row);

    if (row >= ROWS)
      break;
    /* The labels in the padding of a row are GCV_SP_OUTSIDE. */
    if (!gcv_sp_is_inside (&work, left + column, top + row)) {
      *(int4 *) &tile.labels[4 * quad] =
          make_int4 (GCV_SP_OUTSIDE, GCV_SP_OUTSIDE, GCV_SP_OUTSIDE, GCV_SP_OUTSIDE);
      continue;
    }
    __pipeline_memcpy_async (&tile.labels[4 * quad], work.labels + index, sizeof (int4));
    if (row < TILE && column < TILE)
      __pipeline_memcpy_async (
          &tile.colours[row * TILE + column], work.colours + index, sizeof (uint4));
  }
  __pipeline_commit ();
  if (threadIdx.x < CLASSES)
    tile.visit_counts[threadIdx.x] = 0;
  if (threadIdx.x == 0)
    tile.change_count = 0;
  __pipeline_wait_prior (0);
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

static __device__ __forceinline__ void
mark_neighbours (Tile &tile, guint own_class, guint column, guint row)
{
  const guint same = 1u << column / 2, beside = 3u << (column - 1) / 2;

  atomicOr (&tile.pending[own_class ^ 1][row / 2], beside);
  GCV_UNROLL
  for (guint other = row - 1, i = 0; i < 2; other += 2, i++) {
    atomicOr (&tile.pending[own_class ^ 2][other / 2], same);
    atomicOr (&tile.pending[own_class ^ 3][other / 2], beside);
  }
}

/* In place of find_borders(), in a pass with a @seam. A lane has two columns. */
static __device__ __forceinline__ void
find_dirty (Tile &tile, GcvSpPoint corner, gint width, gint height, gint seam)
{
  const gint x = 2 * lane_index (), top = warp_index () * WARP_ROWS;
  const auto may_change = [] (gint at, gint start, gint end) {
    return at > 0 && at < TILE && (guint) (start + at) < (guint) end;
  };
  const guint32 flags[2] = { may_change (x, corner.x, width) ? GCV_SP_DIRTY : 0,
    may_change (x + 1, corner.x, width) ? GCV_SP_DIRTY : 0 };
  uint2 rows[WARP_ROWS + 2];

  GCV_UNROLL
  for (gint i = 0; i < WARP_ROWS + 2; i++) {
    const gint row = top + i - 1;

    rows[i] = may_change (row, corner.y, height) ? *(const uint2 *) &tile.colours[row * TILE + x]
                                                 : make_uint2 (0, 0);
  }
  GCV_UNROLL
  for (gint i = 0; i < WARP_ROWS; i++) {
    const guint even =
        __ballot_sync (GCV_ALL_LANES, (rows[i].x | rows[i + 1].x | rows[i + 2].x) & flags[0]);
    const guint odd =
        __ballot_sync (GCV_ALL_LANES, (rows[i].y | rows[i + 1].y | rows[i + 2].y) & flags[1]);
    const guint beside = lane_index () ? even >> 1 : odd << 1 | 1u << seam / 2;

    if (lane_index () < 2)
      tile.pending[i % 2 * 2 + lane_index ()][(top + i) / 2] =
          top + i == seam ? G_MAXUINT : even | odd | beside;
  }
}

/* Moves a class's pending pixels to the visits. A thread has eight of a row. */
static __device__ __forceinline__ void
list_visits (Tile &tile, guint own_class)
{
  guint8 &pending = ((guint8 *) tile.pending[own_class])[threadIdx.x];
  const guint bits = pending;

  if (!bits)
    return;
  pending = 0;

  const guint first =
      (threadIdx.x / 4 * 2 + own_class / 2) * TILE + threadIdx.x % 4 * 16 + own_class % 2;
  guint16 *visit = tile.visits + atomicAdd (&tile.visit_counts[own_class], __popc (bits));
  GCV_UNROLL
  for (guint i = 0; i < 8; i++) {
    if (bits >> i & 1)
      *visit++ = (guint16) (first + 2 * i);
  }
}

static __device__ __forceinline__ void
visit_pixel (const GcvSpWork &work, const GcvSpWeights &weights, Tile &tile, GcvSpPoint corner,
    guint own_class, guint pixel)
{
  const guint column = pixel % TILE, row = pixel / TILE;
  const guint32 colour = tile.colours[pixel];
  gint *at = &tile.labels[row * STRIDE + column];
  const gint old = *at;

  if (old == GCV_SP_OUTSIDE || column == 0 || row == 0)
    return;

  const gint label =
      gcv_sp_choose (work.models, &weights, at, STRIDE, colour, corner.x + column, corner.y + row);
  if (label == old)
    return;
  *at = label;
  mark_neighbours (tile, own_class, column, row);
  if (!(colour & CHANGED)) {
    tile.colours[pixel] = colour | CHANGED;
    tile.changes[atomicAdd (&tile.change_count, 1)] = (guint16) pixel;
  }
}

/* From sums whose positions count from (@left, @top). */
static __device__ __forceinline__ GcvSpMoments
moments_in_frame (const gint (&local)[GCV_SP_MOMENTS], gint left, gint top)
{
  const gint x = local[GCV_SP_X] + local[GCV_SP_AREA] * left;
  const gint y = local[GCV_SP_Y] + local[GCV_SP_AREA] * top;

  return { { local[GCV_SP_AREA], x, y, local[GCV_SP_L], local[GCV_SP_A], local[GCV_SP_B],
      (gint64) left * (x + local[GCV_SP_X]) + local[GCV_SP_XX],
      (gint64) left * y + (top * local[GCV_SP_X] + local[GCV_SP_XY]),
      (gint64) top * (y + local[GCV_SP_Y]) + local[GCV_SP_YY] } };
}

static __device__ __forceinline__ void
add_to_region (
    const GcvSpWork &work, gint region, const gint (&local)[GCV_SP_MOMENTS], GcvSpPoint corner)
{
  const GcvSpMoments moments = moments_in_frame (local, corner.x, corner.y);

  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_MOMENTS; i++)
    atomic_add (&work.moments[region].of[i], moments.of[i]);
}

static __device__ __forceinline__ void
hold_pixel (
    const GcvSpWork &work, Tile &tile, GcvSpPoint corner, guint pixel, gint region, gint sign)
{
  HeldSums &held = tile.held[(guint) region * 0x9e3779b1u / (G_MAXUINT / HELD_REGIONS + 1)];
  const gint holder = atomicCAS (&held.region, GCV_SP_OUTSIDE, region);
  gint moments[GCV_SP_MOMENTS];

  gcv_sp_pixel_moments (pixel % TILE, pixel / TILE, tile.colours[pixel], moments);
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_MOMENTS; i++)
    moments[i] *= sign;
  if (holder != GCV_SP_OUTSIDE && holder != region) {
    add_to_region (work, region, moments, corner);
    return;
  }
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_MOMENTS; i++)
    atomicAdd (&held.moments[i], moments[i]);
}

static __device__ __forceinline__ void
store_changes (const GcvSpWork &work, Tile &tile, GcvSpPoint corner)
{
  if (threadIdx.x < HELD_REGIONS)
    tile.held[threadIdx.x] = { GCV_SP_OUTSIDE };
  __syncthreads ();
  for (gint i = (gint) threadIdx.x; i < tile.change_count; i += THREADS) {
    const guint pixel = tile.changes[i], column = pixel % TILE, row = pixel / TILE;
    const gint index = gcv_sp_index (&work, corner.x + column, corner.y + row);
    const gint old = work.labels[index], label = tile.labels[row * STRIDE + column];

    hold_pixel (work, tile, corner, pixel, label, 1);
    hold_pixel (work, tile, corner, pixel, old, -1);
    work.labels[index] = label;
    work.colours[index] = (tile.colours[pixel] & ~CHANGED) | GCV_SP_DIRTY;
  }
  __syncthreads ();
  if (threadIdx.x < HELD_REGIONS && tile.held[threadIdx.x].region != GCV_SP_OUTSIDE)
    add_to_region (work, tile.held[threadIdx.x].region, tile.held[threadIdx.x].moments, corner);
}

static __global__ void
__launch_bounds__ (THREADS, RESIDENT_TILES)
    sweep_tiles (GcvSpWork work, GcvSpWeights weights, GcvSpPass pass)
{
  __shared__ Tile tile;
  const GcvSpPoint corner = { (gint) blockIdx.x * TILE - pass.offset,
    (gint) blockIdx.y * TILE - pass.offset };
  /* Blocks differ in which warp is first, which spreads short lists over the schedulers. */
  const gint place = (gint) ((threadIdx.x + (blockIdx.x + blockIdx.y) * GCV_WARP) % THREADS);

  load_tile (work, tile, corner.x, corner.y);
  __syncthreads ();
  if (pass.seam)
    find_dirty (tile, corner, work.width, work.height, pass.seam);
  else
    find_borders (tile);
  __syncthreads ();
  for (gint phase = 0, idle = 0; phase < CLASSES * pass.sweeps && idle < CLASSES; phase++) {
    const guint own_class = phase % CLASSES;

    if (threadIdx.x < TILE * TILE / CLASSES / 8)
      list_visits (tile, own_class);
    else if (threadIdx.x == THREADS - 1)
      tile.visit_counts[own_class ^ 2] = 0;
    __syncthreads ();

    const gint count = tile.visit_counts[own_class];
    idle = count ? 0 : idle + 1;
    for (gint i = place; i < count; i += THREADS)
      visit_pixel (work, weights, tile, corner, own_class, tile.visits[i]);
    if (count)
      __syncthreads ();
  }
  if (tile.change_count)
    store_changes (work, tile, corner);
}

void
gcv_sp_sweep_cuda (
    GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights, const GcvSpPass *pass)
{
  gcv_launch (stream, sweep_tiles,
      gcv_grid (work->width + pass->offset, work->height + pass->offset, dim3 (TILE, TILE)),
      THREADS, 0, *work, *weights, *pass);
}
