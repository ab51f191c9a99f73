/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast profile's bases. One pass over the frame makes the first two. */
#include "cuda/image/pixel.h"
#include "cuda/sift/fast-filter.cuh"
#include "cuda/sift/search.cuh"
#include "cuda/sift/stages.h"

#define RADIUS GCV_SIFT_FAST_RADIUS
#define COLUMNS GCV_SIFT_FAST_TILE_WIDTH
#define WARPS (COLUMNS / GCV_SIFT_STRIP)
#define THREADS (WARPS * GCV_WARP)
#define BLOCKS_PER_MULTIPROCESSOR 4
#define BASE_ROWS GCV_SIFT_FAST_TILE_HEIGHT
#define BASE_BLOCKS (BASE_ROWS / GCV_SIFT_BLOCK_ROWS)
#define HALVING_WARPS 4
#define HALVING_THREADS (HALVING_WARPS * GCV_WARP)
#define HALVING_BLOCKS 2

static __device__ __forceinline__ uint2
read_levels (const GcvFrame *frame, gint x, gint y)
{
  gfloat grey[4];

  gcv_frame_grey4 (frame, x, y, grey);
  return make_uint2 (gcv_sift_pack (gcv_sift_level (grey[0]), gcv_sift_level (grey[1])),
      gcv_sift_pack (gcv_sift_level (grey[2]), gcv_sift_level (grey[3])));
}

/* The frame's levels under a tile and its filters, from (@left, @top) on. */
struct Window
{
  static constexpr gint WIDTH = COLUMNS + 2 * RADIUS, HEIGHT = BASE_ROWS + 2 * RADIUS;
  static constexpr gint QUADS = WIDTH / 4, THREAD_ROWS = 8;
  static_assert (QUADS * HEIGHT <= THREADS * THREAD_ROWS, "one pass loads it");

  /* Padded, so that two rows of a strip lie in different banks. */
  alignas (16) guint16 levels[HEIGHT][WIDTH + GCV_SIFT_STRIP];

  __device__ __forceinline__ void load (const GcvFrame *frame, gint left, gint top)
  {
    const gint thread = threadIdx.y * GCV_WARP + threadIdx.x;
    const gint column = thread % QUADS * 4, first_row = thread / QUADS * THREAD_ROWS;
    const gint x = gcv_clamp (left + column, 0, (frame->width - 1) & ~3), y = top + first_row;
    const auto clamp_row = [&] (gint i) { return gcv_clamp (y + i, 0, frame->height - 1); };
    const auto quad = [&] (gint i) -> uint2 & { return *(uint2 *) &levels[first_row + i][column]; };

    if (first_row >= HEIGHT)
      return;

    if (GcvFrame plain; gcv_sift_is_aligned_nv12 (frame, x, &plain)) {
      uint2 loaded[THREAD_ROWS];

      /* A row that is seen to be even shares the work on its chroma with the next. */
      if (y >= 0 && y + THREAD_ROWS <= frame->height) {
        GCV_UNROLL
        for (gint i = 0; i < THREAD_ROWS; i++)
          loaded[i] = read_levels (&plain, x, 2 * ((y >> 1) + i / 2) + i % 2);
      } else {
        GCV_UNROLL
        for (gint i = 0; i < THREAD_ROWS; i++)
          loaded[i] = read_levels (&plain, x, clamp_row (i));
      }
      GCV_UNROLL
      for (gint i = 0; i < THREAD_ROWS; i++)
        quad (i) = loaded[i];
    } else {
#pragma unroll 1
      for (gint i = 0; i < THREAD_ROWS; i++)
        quad (i) = read_levels (frame, x, clamp_row (i));
    }

    /* Beside the frame, its outermost pixel repeats. */
    if (x != left + column) {
      GCV_UNROLL
      for (gint i = 0; i < THREAD_ROWS; i++) {
        const guint edge =
            __byte_perm (quad (i).x, quad (i).y, left + column < 0 ? 0x1010 : 0x7676);

        quad (i) = make_uint2 (edge, edge);
      }
    }
  }
};

/* Writes the even pixels of the filtered @strip, whose corner is (@left, @top). */
template <gint BLOCKS>
static __device__ __forceinline__ void
store_half (const GcvSiftWeights &weights, const GcvSiftStrip<BLOCKS> &strip, gint left, gint top,
    const GcvSiftPlane &half)
{
  guint16 *first =
      &half.levels[(top + strip.row ()) / 2 * half.stride + (left + strip.column ()) / 2];

  weights.filter<GCV_SIFT_TO_LEVELS> (strip, [&] (gint block, guint upper, guint) {
    first[block * (GCV_SIFT_BLOCK_ROWS / 2) * half.stride] = (guint16) upper;
  });
}

static __global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR)
    make_bases (const __grid_constant__ GcvFrame frame, const GcvSiftBand *bands,
        const GcvSiftPlane base, const GcvSiftPlane half, GcvSiftCounters *counters)
{
  __shared__ Window window;
  const gint tile_left = blockIdx.x * COLUMNS, top = blockIdx.y * BASE_ROWS;
  const gint column = threadIdx.y * GCV_SIFT_STRIP;
  GcvSiftStrip<BASE_BLOCKS> strip;

  window.load (&frame, tile_left - RADIUS, top - RADIUS);
  const GcvSiftWeights base_weights (&bands[0]), half_weights (&bands[GCV_SIFT_FAST_FRAME_HALVING]);
  gcv_sift_clear (counters, 1);
  __syncthreads ();

  GCV_UNROLL
  for (gint i = 0; i < BASE_BLOCKS + 2; i++) {
    const guint16 *row = window.levels[RADIUS + strip.read_row (i)];

    strip.levels[i] = *(const uint4 *) &row[RADIUS + column + strip.read_column ()];
  }

  guint16 *first =
      &base.levels[(top + strip.row ()) * base.stride + tile_left + column + strip.column ()];
  base_weights.filter<GCV_SIFT_TO_LEVELS> (strip, [&] (gint block, guint upper, guint lower) {
    *(guint *) &first[block * GCV_SIFT_BLOCK_ROWS * base.stride] = upper;
    *(guint *) &first[(block * GCV_SIFT_BLOCK_ROWS + 1) * base.stride] = lower;
  });
  if (half.levels)
    store_half (half_weights, strip, tile_left + column, top, half);
}

static __global__ void
__launch_bounds__ (HALVING_THREADS)
    halve (const GcvSiftBand *band, const GcvSiftPlane from, const GcvSiftPlane half)
{
  const GcvSiftWeights weights (band);
  const gint left = (blockIdx.x * HALVING_WARPS + threadIdx.y) * GCV_SIFT_STRIP;
  const gint top = blockIdx.y * HALVING_BLOCKS * GCV_SIFT_BLOCK_ROWS;
  GcvSiftStrip<HALVING_BLOCKS> strip;

  strip.load (from, left, top);
  store_half (weights, strip, left, top, half);
}

void
gcv_sift_fast_make_bases_cuda (const GcvSiftWork *work, const GcvFrame *frame)
{
  const GcvSiftPyramid *pyramid = &work->pyramid;

  gcv_launch (work->stream, make_bases,
      gcv_grid (frame->width, frame->height, dim3 (COLUMNS, BASE_ROWS)), dim3 (GCV_WARP, WARPS), 0,
      *frame, pyramid->bands, pyramid->octaves[0].base, pyramid->octaves[1].base,
      work->search.counters);
}

void
gcv_sift_fast_halve_cuda (const GcvSiftWork *work, gint octave)
{
  const GcvSiftPyramid *pyramid = &work->pyramid;
  const GcvSiftPlane from = pyramid->octaves[octave - 1].base;
  const dim3 tile (HALVING_WARPS * GCV_SIFT_STRIP, HALVING_BLOCKS * GCV_SIFT_BLOCK_ROWS);

  gcv_launch (work->stream, halve, gcv_grid (from.width, from.height, tile),
      dim3 (GCV_WARP, HALVING_WARPS), 0, &pyramid->bands[GCV_SIFT_FAST_LAYERS], from,
      pyramid->octaves[octave].base);
}
