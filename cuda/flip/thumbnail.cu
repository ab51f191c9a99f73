/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/reduce.cuh"
#include "cuda/flip/stages.h"
#include "cuda/flip/thumbnail.h"

#include <cub/block/block_reduce.cuh>

#define THREADS 256

/* A warp for each cell, with a lane for each column of pixels. */
template <bool NV12>
static __global__ void
__launch_bounds__ (THREADS)
    flip_make_thumbnail (const __grid_constant__ GcvFrame given, GcvThumbnail *thumbnail)
{
  const GcvFrame frame = NV12 ? gcv_frame_as_nv12 (given) : given;
  const gint cell = (blockIdx.x * THREADS + threadIdx.x) / GCV_WARP, lane = threadIdx.x % GCV_WARP;
  const gint column = cell % GCV_THUMBNAIL_WIDTH;
  const gint right = gcv_thumbnail_end (frame.width, GCV_THUMBNAIL_WIDTH, column);
  guint64 sum = 0;

  for (gint x = gcv_thumbnail_first (frame.width, GCV_THUMBNAIL_WIDTH, column) + lane; x < right;
       x += GCV_WARP)
    sum += gcv_thumbnail_sum_column (&frame, column, cell / GCV_THUMBNAIL_WIDTH, x);
  sum = gcv_warp_sum (sum);
  if (lane == 0)
    thumbnail->cells[cell] = gcv_thumbnail_average (&frame, sum);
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
  gcv_launch (stream,
      frame->packing == GCV_PACKING_NV12 ? flip_make_thumbnail<true> : flip_make_thumbnail<false>,
      GCV_THUMBNAIL_CELLS * GCV_WARP / THREADS, THREADS, 0, *frame, thumbnail);
}

void
gcv_flip_correlate_cuda (GcvStream *stream, const GcvThumbnail *thumbnails, gint count, gint other,
    GcvThumbnailSums *sums)
{
  gcv_launch (stream, flip_correlate, count, THREADS, 0, thumbnails, other, sums);
}
