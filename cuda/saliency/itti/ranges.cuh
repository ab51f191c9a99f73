/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gathers a map's range from the threads that write it. */
#pragma once

#include "cuda/core/reduce.cuh"
#include "cuda/saliency/itti/work.h"

/* Every thread of the block calls this, in whole warps. Global atomics on one address are slow, so
 * each block makes only one of each kind. */
template <gint COUNT>
static __device__ __forceinline__ void
gcv_publish_ranges (const GcvRange (&own)[COUNT], GcvRange *ranges)
{
  __shared__ GcvRange of_warps[COUNT][GCV_WARP];
  const gint thread = threadIdx.y * blockDim.x + threadIdx.x;
  const gint warps = blockDim.x * blockDim.y / GCV_WARP;
  const gint warp = thread / GCV_WARP, lane = thread % GCV_WARP;

  GCV_UNROLL
  for (gint i = 0; i < COUNT; i++) {
    const GcvRange range = { gcv_warp_max (own[i].high), gcv_warp_max (own[i].inverted_low) };

    if (lane == 0)
      of_warps[i][warp] = range;
  }
  __syncthreads ();
  if (warp < COUNT) {
    const GcvRange part = of_warps[warp][lane < warps ? lane : 0];
    const GcvRange range = { gcv_warp_max (part.high), gcv_warp_max (part.inverted_low) };

    if (lane == 0) {
      atomicMax (&ranges[warp].high, range.high);
      atomicMax (&ranges[warp].inverted_low, range.inverted_low);
    }
  }
}
