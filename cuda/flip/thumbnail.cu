/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/reduce.cuh"
#include "cuda/flip/stages.h"
#include "cuda/flip/thumbnail.h"

#include <cub/block/block_reduce.cuh>

#define THREADS 256

#define CELL_LANES 8
#define BLOCK_CELLS (THREADS / CELL_LANES)

static_assert (GCV_THUMBNAIL_WIDTH % BLOCK_CELLS == 0, "blocks make whole rows");

/* A block makes a run of cells. Threads first add down four columns each, and then across. */
template <bool NV12>
static __global__ void
__launch_bounds__ (THREADS)
    flip_make_thumbnail (const __grid_constant__ GcvFrame given, GcvThumbnail *thumbnail)
{
  extern __shared__ uint4 column_sums[];
  const GcvFrame frame = NV12 ? gcv_frame_as_nv12 (given) : given;
  const gint first_cell = blockIdx.x * BLOCK_CELLS, row = blockIdx.y;
  const gint left = gcv_thumbnail_first (frame.width, GCV_THUMBNAIL_WIDTH, first_cell) & ~3;
  const gint right =
      gcv_thumbnail_end (frame.width, GCV_THUMBNAIL_WIDTH, first_cell + BLOCK_CELLS - 1);
  const gint top = gcv_thumbnail_first (frame.height, GCV_THUMBNAIL_HEIGHT, row);
  const gint bottom = gcv_thumbnail_end (frame.height, GCV_THUMBNAIL_HEIGHT, row);

  for (gint x = left + 4 * threadIdx.x; x < right; x += 4 * THREADS) {
    guint sums[4] = {};

    for (gint y = top; y < bottom; y++)
      gcv_frame_prefetch (&frame, x, y);
    for (gint y = top; y < bottom; y++) {
      const guint weight = gcv_thumbnail_weight (frame.height, GCV_THUMBNAIL_HEIGHT, row, y);
      gfloat samples[4][3];

      gcv_frame_samples4 (&frame, x, y, samples);
      GCV_UNROLL
      for (gint i = 0; i < 4; i++)
        sums[i] += weight * gcv_thumbnail_luma (&frame, samples[i]);
    }
    column_sums[(x - left) / 4] = make_uint4 (sums[0], sums[1], sums[2], sums[3]);
  }
  __syncthreads ();

  const gint cell = first_cell + threadIdx.x / CELL_LANES, lane = threadIdx.x % CELL_LANES;
  guint64 sum = 0;
  for (gint x = gcv_thumbnail_first (frame.width, GCV_THUMBNAIL_WIDTH, cell) + lane;
       x < gcv_thumbnail_end (frame.width, GCV_THUMBNAIL_WIDTH, cell); x += CELL_LANES) {
    sum += (guint64) ((const guint *) column_sums)[x - left] *
        gcv_thumbnail_weight (frame.width, GCV_THUMBNAIL_WIDTH, cell, x);
  }
  GCV_UNROLL
  for (gint distance = CELL_LANES / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync (GCV_ALL_LANES, sum, distance);
  if (lane == 0)
    thumbnail->cells[row * GCV_THUMBNAIL_WIDTH + cell] = gcv_thumbnail_average (&frame, sum);
}

struct AddSums
{
  __device__ GcvThumbnailSums operator() (
      const GcvThumbnailSums &a, const GcvThumbnailSums &b) const
  {
    return { a.values + b.values, a.squares + b.squares, a.products + b.products };
  }
};

/* A block for each thumbnail. */
static __global__ void
__launch_bounds__ (THREADS)
    flip_correlate (const GcvThumbnail *thumbnails, gint other, GcvThumbnailSums *all_sums)
{
  using Reduce = cub::BlockReduce<GcvThumbnailSums, THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  GcvThumbnailSums sums = {};

  GCV_UNROLL
  for (gint first = 0; first < GCV_THUMBNAIL_CELLS; first += THREADS) {
    gcv_thumbnail_accumulate (&sums, thumbnails[blockIdx.x].cells[first + threadIdx.x],
        thumbnails[other].cells[first + threadIdx.x]);
  }
  sums = Reduce (storage).Reduce (sums, AddSums ());
  if (threadIdx.x == 0)
    all_sums[blockIdx.x] = sums;
}

void
gcv_flip_make_thumbnail_cuda (GcvStream *stream, const GcvFrame *frame, GcvThumbnail *thumbnail)
{
  const gint across = GCV_THUMBNAIL_WIDTH / BLOCK_CELLS;

  gcv_launch (stream,
      frame->packing == GCV_PACKING_NV12 ? flip_make_thumbnail<true> : flip_make_thumbnail<false>,
      dim3 (across, GCV_THUMBNAIL_HEIGHT), THREADS, sizeof (guint) * (frame->width / across + 12),
      *frame, thumbnail);
}

void
gcv_flip_correlate_cuda (GcvStream *stream, const GcvThumbnail *thumbnails, gint count, gint other,
    GcvThumbnailSums *sums)
{
  gcv_launch (stream, flip_correlate, count, THREADS, 0, thumbnails, other, sums);
}
