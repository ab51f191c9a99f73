/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/nn/stages.h"

#include <cuda_fp16.h>

#define THREADS 128
/* The channels that a thread makes. */
#define SHARE 4

static __global__ void
__launch_bounds__ (THREADS)
    run_stem (const gfloat *__restrict__ picture, const GcvNnLayer layer, const GcvFeatures out)
{
  const gint index = blockIdx.x * THREADS + threadIdx.x, parts = layer.outputs / SHARE;
  const gint part = index % parts, pixel = index / parts;
  const gint width = out.width * layer.stride, height = out.height * layer.stride;
  const gint x = pixel % out.width * layer.stride, y = pixel / out.width * layer.stride;

  if (y >= height)
    return;

  float4 sums = __ldg ((const float4 *) layer.biases + part);
  GCV_UNROLL
  for (gint i = 0; i < GCV_NN_TAPS * GCV_NN_COLOURS; i++) {
    const gint tap = i / GCV_NN_COLOURS;
    const gint u = x + (tap % 3 - 1) * layer.dilation, v = y + (tap / 3 - 1) * layer.dilation;
    const gint column = gcv_clamp (u, 0, width - 1), row = gcv_clamp (v, 0, height - 1);
    const gfloat value = __ldg (&picture[(i % GCV_NN_COLOURS * height + row) * width + column]);
    const gfloat input = u == column && v == row ? gcv_nn_input (value) : 0;
    const float4 weights = __ldg ((const float4 *) layer.filters + i * parts + part);

    sums = make_float4 (fmaf (weights.x, input, sums.x), fmaf (weights.y, input, sums.y),
        fmaf (weights.z, input, sums.z), fmaf (weights.w, input, sums.w));
  }

  __half2 *pairs = (__half2 *) out.values + 2 * index;
  pairs[0] = __floats2half2_rn (fmaxf (sums.x, 0), fmaxf (sums.y, 0));
  pairs[1] = __floats2half2_rn (fmaxf (sums.z, 0), fmaxf (sums.w, 0));
}

void
gcv_nn_stem_cuda (const GcvNetwork *network)
{
  const GcvFeatures out = network->features[1];

  gcv_launch (network->stream, run_stem, gcv_div_up (out.stride * out.height / SHARE, THREADS),
      THREADS, 0, network->picture, network->layers[0], out);
}
