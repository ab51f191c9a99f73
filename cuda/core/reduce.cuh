/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reductions that give every lane of a whole warp the result. */
#pragma once

#include "cuda/core/launch.cuh"

template <typename T, typename Combine>
static __device__ __forceinline__ T
gcv_over_warp (T value, Combine combine)
{
  GCV_UNROLL
  for (gint distance = GCV_WARP / 2; distance > 0; distance /= 2)
    value = combine (value, __shfl_xor_sync (GCV_ALL_LANES, value, distance));
  return value;
}

template <typename T>
static __device__ __forceinline__ T
gcv_warp_sum (T value)
{
  return gcv_over_warp (value, [] (T a, T b) { return a + b; });
}

#if __CUDA_ARCH__ >= 800
static __device__ __forceinline__ guint
gcv_warp_sum (guint value)
{
  return __reduce_add_sync (GCV_ALL_LANES, value);
}

static __device__ __forceinline__ gint
gcv_warp_sum (gint value)
{
  return __reduce_add_sync (GCV_ALL_LANES, value);
}
#endif

static __device__ __forceinline__ guint
gcv_warp_min (guint value)
{
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync (GCV_ALL_LANES, value);
#else
  return gcv_over_warp (value, [] (guint a, guint b) { return min (a, b); });
#endif
}

static __device__ __forceinline__ guint
gcv_warp_max (guint value)
{
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync (GCV_ALL_LANES, value);
#else
  return gcv_over_warp (value, [] (guint a, guint b) { return max (a, b); });
#endif
}
