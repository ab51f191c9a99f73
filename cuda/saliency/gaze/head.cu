/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/saliency/gaze/head.h"
#include "cuda/saliency/gaze/stages.h"

#include <cuda_fp16.h>

#define HEAD_THREADS 128
#define SOFTMAX_THREADS 1024

static __global__ void
__launch_bounds__ (HEAD_THREADS) run_head (const GcvGazeHead head)
{
  const uint4 *features = (const uint4 *) head.features.values;
  const gint channels = head.features.channels, loads = channels * sizeof (__half) / sizeof (uint4);
  const gint cell = blockIdx.x * HEAD_THREADS + threadIdx.x;
  const gint x = cell % head.map.width, y = cell / head.map.width;
  const float2 *weights = (const float2 *) (head.weights + (y % 2 * 2 + x % 2) * channels);
  gfloat response = 0;

  if (y >= head.map.height)
    return;

#pragma unroll 4
  for (gint i = 0; i < loads; i++) {
    const uint4 loaded = features[(y / 2 * (head.map.width / 2) + x / 2) * loads + i];
    __half2 pairs[4];

    memcpy (pairs, &loaded, sizeof pairs);
    GCV_UNROLL
    for (gint j = 0; j < 4; j++) {
      const float2 inputs = __half22float2 (pairs[j]), pair = __ldg (&weights[4 * i + j]);

      response = fmaf (pair.y, inputs.y, fmaf (pair.x, inputs.x, response));
    }
  }
  head.map.values[cell] = gcv_gaze_logit (&head, response, x, y);
}

/* In a fixed order. Every thread gets the result. */
template <typename Combine>
static __device__ __forceinline__ gfloat
reduce_block (gfloat value, gfloat *of_warps, Combine combine)
{
  static_assert (SOFTMAX_THREADS == GCV_WARP * GCV_WARP, "a lane for each warp");
  const auto reduce_warp = [&] (gfloat own) {
    for (gint distance = GCV_WARP / 2; distance > 0; distance /= 2)
      own = combine (own, __shfl_xor_sync (GCV_ALL_LANES, own, distance));
    return own;
  };

  value = reduce_warp (value);
  if (threadIdx.x % GCV_WARP == 0)
    of_warps[threadIdx.x / GCV_WARP] = value;
  __syncthreads ();
  return reduce_warp (of_warps[threadIdx.x % GCV_WARP]);
}

static __global__ void
__launch_bounds__ (SOFTMAX_THREADS) run_softmax (gfloat *values, gint count)
{
  __shared__ gfloat highs[GCV_WARP], totals[GCV_WARP];
  gfloat highest = -GCV_LARGEST_LOGIT, total = 0;

  for (gint i = threadIdx.x; i < count; i += SOFTMAX_THREADS)
    highest = fmaxf (highest, values[i]);
  highest = reduce_block (highest, highs, [] (gfloat a, gfloat b) { return fmaxf (a, b); });
  for (gint i = threadIdx.x; i < count; i += SOFTMAX_THREADS)
    total += expf (values[i] - highest);
  total = reduce_block (total, totals, [] (gfloat a, gfloat b) { return a + b; });
  for (gint i = threadIdx.x; i < count; i += SOFTMAX_THREADS)
    values[i] = expf (values[i] - highest) / total;
}

void
gcv_gaze_head_cuda (GcvStream *stream, const GcvGazeHead *head)
{
  const gint cells = head->map.width * head->map.height;

  gcv_launch (stream, run_head, gcv_div_up (cells, HEAD_THREADS), HEAD_THREADS, 0, *head);
  gcv_launch (stream, run_softmax, 1, SOFTMAX_THREADS, 0, head->map.values, cells);
}
