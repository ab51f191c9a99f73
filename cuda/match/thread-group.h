/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets one function serve a GPU's warp or block, and the CPU, where either is a single thread. All
 * threads of the group make each call. Sums are of integers, so both back ends get the same. */
#pragma once

#include "cuda/core/common.h"

#ifdef __CUDACC__
#include "cuda/core/reduce.cuh"
#endif

/* The threads of a kernel that calls the gcv_block_ functions. */
#define GCV_BLOCK_THREADS 1024

#ifdef __CUDA_ARCH__
#define GCV_LANES GCV_WARP
#define GCV_BLOCK GCV_BLOCK_THREADS
#define GCV_THREAD ((gint) threadIdx.x)
/* A CPU's compiler vectorises the loop over a lane's items only if it is left whole. */
#define GCV_UNROLL_LANE GCV_UNROLL
#else
#define GCV_LANES 1
#define GCV_BLOCK 1
#define GCV_THREAD 0
#define GCV_UNROLL_LANE
#endif

#define GCV_LANE (GCV_THREAD & (GCV_LANES - 1))

GCV_INLINE gint
gcv_lanes_sum (gint value)
{
#ifdef __CUDA_ARCH__
  return gcv_warp_sum (value);
#else
  return value;
#endif
}

GCV_INLINE guint
gcv_lanes_min (guint value)
{
#ifdef __CUDA_ARCH__
  return gcv_warp_min (value);
#else
  return value;
#endif
}

GCV_INLINE void
gcv_atomic_increment (gint *counter)
{
#ifdef __CUDA_ARCH__
  atomicAdd (counter, 1);
#else
  __atomic_fetch_add (counter, 1, __ATOMIC_RELAXED);
#endif
}

GCV_INLINE void
gcv_atomic_min (guint64 *least, guint64 value)
{
#ifdef __CUDA_ARCH__
  atomicMin ((unsigned long long *) least, value);
#else
  guint64 old = __atomic_load_n (least, __ATOMIC_RELAXED);

  while (value < old &&
      !__atomic_compare_exchange_n (least, &old, value, TRUE, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
#endif
}

GCV_INLINE void
gcv_block_sync (void)
{
#ifdef __CUDA_ARCH__
  __syncthreads ();
#endif
}

/* Returns @total plus the values of the threads before this one, and adds all to @total. It is also
 * a barrier. */
GCV_INLINE gint
gcv_block_scan (gint value, gint *total)
{
  gint before = *total;

#ifdef __CUDA_ARCH__
  __shared__ gint warp_sums[GCV_BLOCK / GCV_WARP];
  const gint warp = GCV_THREAD / GCV_WARP;
  gint sum = value;

  GCV_UNROLL
  for (gint distance = 1; distance < GCV_WARP; distance *= 2) {
    const gint other = __shfl_up_sync (GCV_ALL_LANES, sum, distance);

    sum += GCV_LANE >= distance ? other : 0;
  }
  if (GCV_LANE == GCV_WARP - 1)
    warp_sums[warp] = sum;
  __syncthreads ();
  before += sum - value + gcv_warp_sum (GCV_LANE < warp ? warp_sums[GCV_LANE] : 0);
  value = gcv_warp_sum (warp_sums[GCV_LANE]);
  __syncthreads ();
#endif
  *total += value;
  return before;
}

GCV_INLINE gint
gcv_block_sum (gint value)
{
  gint total = 0;

  gcv_block_scan (value, &total);
  return total;
}
