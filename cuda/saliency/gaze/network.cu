/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two ends of the gaze network, whose few channels do not suit tensor cores. */
#include "cuda/core/launch.cuh"
#include "cuda/saliency/gaze/network.h"

#include <cuda_fp16.h>

#define STEM_THREADS 128
/* The channels that a thread makes. */
#define STEM_SHARE 4
#define STEM_PARTS (GCV_GAZE_STEM_CHANNELS / STEM_SHARE)
#define HEAD_THREADS 128
#define SOFTMAX_THREADS 1024

static __global__ void
__launch_bounds__ (STEM_THREADS) run_stem (const GcvDownscaler picture,
    const float4 *__restrict__ filters, const float4 *__restrict__ biases, __half2 *features)
{
  const gint index = blockIdx.x * STEM_THREADS + threadIdx.x;
  const gint part = index % STEM_PARTS, pixel = index / STEM_PARTS;
  const gint x = 2 * (pixel % (picture.width / 2)), y = 2 * (pixel / (picture.width / 2));

  if (y >= picture.height)
    return;

  float4 sums = biases[part];
  GCV_UNROLL
  for (gint i = 0; i < GCV_GAZE_TAPS * GCV_GAZE_COLOURS; i++) {
    const gint tap = i / GCV_GAZE_COLOURS, u = x + tap % 3 - 1, v = y + tap / 3 - 1;
    const gfloat *plane = gcv_downscaler_plane (&picture, i % GCV_GAZE_COLOURS);
    const gfloat value = __ldg (&plane[max (v, 0) * picture.width + max (u, 0)]);
    const gfloat input = u >= 0 && v >= 0 ? gcv_gaze_input (value) : 0;
    const float4 weights = filters[i * STEM_PARTS + part];

    sums = make_float4 (fmaf (weights.x, input, sums.x), fmaf (weights.y, input, sums.y),
        fmaf (weights.z, input, sums.z), fmaf (weights.w, input, sums.w));
  }
  features[2 * index] = __floats2half2_rn (fmaxf (sums.x, 0), fmaxf (sums.y, 0));
  features[2 * index + 1] = __floats2half2_rn (fmaxf (sums.z, 0), fmaxf (sums.w, 0));
}

void
gcv_gaze_stem_cuda (GcvStream *stream, const GcvDownscaler *picture, const gfloat *filters,
    const gfloat *biases, gpointer features)
{
  const gint pixels = picture->width / 2 * (picture->height / 2);

  gcv_launch (stream, run_stem, gcv_div_up (pixels * STEM_PARTS, STEM_THREADS), STEM_THREADS, 0,
      *picture, (const float4 *) filters, (const float4 *) biases, (__half2 *) features);
}

static __global__ void
__launch_bounds__ (HEAD_THREADS)
    run_head (const uint4 *__restrict__ features, const GcvGazeHead head)
{
  constexpr gint LOADS = GCV_GAZE_FEATURES * sizeof (__half) / sizeof (uint4);
  const gint cell = blockIdx.x * HEAD_THREADS + threadIdx.x;
  const gint x = cell % head.map.width, y = cell / head.map.width;
  const float2 *weights = (const float2 *) (head.weights + (y % 2 * 2 + x % 2) * GCV_GAZE_FEATURES);
  gfloat response = 0;

  if (y >= head.map.height)
    return;

  GCV_UNROLL
  for (gint i = 0; i < LOADS; i++) {
    const uint4 loaded = features[(y / 2 * (head.map.width / 2) + x / 2) * LOADS + i];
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
gcv_gaze_head_cuda (GcvStream *stream, gconstpointer features, const GcvGazeHead *head)
{
  const gint cells = head->map.width * head->map.height;

  gcv_launch (stream, run_head, gcv_div_up (cells, HEAD_THREADS), HEAD_THREADS, 0,
      (const uint4 *) features, *head);
  gcv_launch (stream, run_softmax, 1, SOFTMAX_THREADS, 0, head->map.values, cells);
}
