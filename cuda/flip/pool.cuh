/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling within the filter kernel. Each block bins its errors in shared memory, and
 * flushes those bins to the frame's. The last block to do so pools them. */
#pragma once

#include "cuda/core/reduce.cuh"
#include "cuda/flip/pool.h"
#include "cuda/flip/stages.h"

#include <cub/block/block_scan.cuh>

/* So that two neighbouring threads make up one bin of the histogram. */
#define BINS_PER_THREAD (GCV_FLIP_FINE_PER_BIN / 2)

/* More would overflow the sum of offsets. */
#define BLOCK_HISTOGRAM_PIXELS (1 << (32 - GCV_FLIP_OFFSET_BITS))

struct alignas (16) BlockHistogram
{
  guint32 counts[GCV_FLIP_FINE_BINS];
  guint32 offsets[GCV_FLIP_FINE_BINS];
  guint32 lowest_inverted, highest;
};

/* Of one thread's errors. */
struct Extremes
{
  gfloat lowest = 1, highest = 0;
};

/* A barrier must follow. */
static __device__ __forceinline__ void
clear_histogram (BlockHistogram &block)
{
  for (guint i = threadIdx.x; i < sizeof block / sizeof (uint4); i += blockDim.x)
    ((uint4 *) &block)[i] = make_uint4 (0, 0, 0, 0);
}

static __device__ __forceinline__ void
bin_error (BlockHistogram &block, Extremes &extremes, gfloat error)
{
  const guint32 level = gcv_flip_level (error);

  atomicAdd (&block.counts[level >> GCV_FLIP_OFFSET_BITS], 1);
  if (level != 0)
    atomicAdd (&block.offsets[level >> GCV_FLIP_OFFSET_BITS], level & GCV_FLIP_OFFSET_MASK);
  extremes.lowest = fminf (extremes.lowest, error);
  extremes.highest = fmaxf (extremes.highest, error);
}

/* Returns whether this block is the last. */
template <gint THREADS>
static __device__ __forceinline__ bool
flush_histogram (BlockHistogram &block, const Extremes &extremes, GcvFlipHistogram *fine_histogram)
{
  bool last = false;

  atomicMax (&block.lowest_inverted, ~__float_as_uint (extremes.lowest));
  atomicMax (&block.highest, __float_as_uint (extremes.highest));
  __syncthreads ();

  GCV_UNROLL
  for (gint first = 0; first < GCV_FLIP_FINE_BINS; first += THREADS) {
    const gint i = first + threadIdx.x;

    if (i < GCV_FLIP_FINE_BINS && block.counts[i] != 0) {
      atomicAdd ((unsigned long long *) &fine_histogram->bins[i],
          (unsigned long long) gcv_flip_bin_new (block.counts[i], block.offsets[i]));
    }
  }
  if (threadIdx.x == 0) {
    atomicMax (&fine_histogram->lowest_inverted, block.lowest_inverted);
    atomicMax (&fine_histogram->highest, block.highest);
  }
  __syncthreads ();

  if (threadIdx.x == 0) {
    __threadfence ();
    last = atomicAdd (&fine_histogram->blocks_done, 1) == gridDim.x * gridDim.y - 1;
    __threadfence ();
  }
  return __syncthreads_or (last);
}

/* Moves the frame's bins into @bins, in shared memory, and leaves them zeroed for the next frame.
 */
template <gint THREADS>
static __device__ __forceinline__ void
take_bins (GcvFlipHistogram *fine_histogram, guint64 *bins)
{
  constexpr gint quads = sizeof fine_histogram->bins / sizeof (uint4);
  uint4 *from = (uint4 *) fine_histogram->bins;
  uint4 taken[(quads + THREADS - 1) / THREADS];

  GCV_UNROLL
  for (gint first = 0; first < quads; first += THREADS)
    taken[first / THREADS] = __ldcg (from + min (first + (gint) threadIdx.x, quads - 1));
  GCV_UNROLL
  for (gint first = 0; first < quads; first += THREADS) {
    if (first + threadIdx.x < quads) {
      ((uint4 *) bins)[first + threadIdx.x] = taken[first / THREADS];
      from[first + threadIdx.x] = make_uint4 (0, 0, 0, 0);
    }
  }
  __syncthreads ();
}

template <gint THREADS>
static __device__ __forceinline__ void
pool_histogram (BlockHistogram &block, const GcvFlipPooling &pooling)
{
  static_assert (THREADS * BINS_PER_THREAD >= GCV_FLIP_FINE_BINS, "a thread for every bin");
  using Scan = cub::BlockScan<guint64, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan;
  __shared__ guint32 warp_counts[THREADS / GCV_WARP];
  GcvFlipHistogram *fine_histogram = pooling.fine_histogram;
  const guint32 lowest = ~__ldcg (&fine_histogram->lowest_inverted),
                highest = __ldcg (&fine_histogram->highest);
  const gint first = threadIdx.x * BINS_PER_THREAD;
  guint64 *bins = (guint64 *) &block;
  guint64 sum = 0, before, total;
  guint32 count = 0;

  take_bins<THREADS> (fine_histogram, bins);
  if (first < GCV_FLIP_FINE_BINS) {
    GCV_UNROLL
    for (gint i = 0; i < BINS_PER_THREAD; i++) {
      sum += gcv_flip_bin_sum (bins[first + i], first + i);
      count += gcv_flip_bin_count (bins[first + i]);
    }
  }
  const guint32 warp_count = gcv_warp_sum (count);
  if (threadIdx.x % GCV_WARP == 0)
    warp_counts[threadIdx.x / GCV_WARP] = warp_count;
  __syncthreads ();
  count += __shfl_xor_sync (GCV_ALL_LANES, count, 1);
  if (first < GCV_FLIP_FINE_BINS && threadIdx.x % 2 == 0)
    pooling.histogram[threadIdx.x / 2] = count;

  Scan (scan).ExclusiveSum (sum, before, total);
  if (threadIdx.x == 0) {
    guint32 pixels = 0;

    for (const guint32 part : warp_counts)
      pixels += part;
    pooling.pooled->pixels = pixels;
    pooling.pooled->sum = total;
    pooling.pooled->min = __uint_as_float (lowest);
    pooling.pooled->max = __uint_as_float (highest);
    fine_histogram->lowest_inverted = fine_histogram->highest = fine_histogram->blocks_done = 0;
  }
  gcv_flip_find_quartiles (bins, first, before, sum, total, pooling.pooled);
}
