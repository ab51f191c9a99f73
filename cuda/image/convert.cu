/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/image/convert.h"
#include "cuda/image/stages.h"

static __global__ void
convert_to_srgb (const __grid_constant__ GcvConversion conversion)
{
  const gint x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;

  if (x < conversion.from.width && y < conversion.from.height)
    gcv_convert_pixel (&conversion, x, y);
}

void
gcv_image_convert_cuda (GcvStream *stream, const GcvConversion *conversion)
{
  const dim3 block (64, 4);

  gcv_launch (stream, convert_to_srgb,
      gcv_grid (conversion->from.width, conversion->from.height, block), block, 0, *conversion);
}
