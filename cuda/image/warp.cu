/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/image/stages.h"
#include "cuda/image/warp.h"

#define ROWS 8

/* A thread takes two neighbours, so that every lane of a warp has a chroma sample to make. */
template <gboolean is_plain>
static __global__ void
__launch_bounds__ (GCV_WARP *ROWS) warp_pixels (const GcvWarp warp)
{
  const gint x = 2 * (blockIdx.x * GCV_WARP + threadIdx.x), y = blockIdx.y * ROWS + threadIdx.y;

#pragma unroll 1
  for (gint i = x; i < min (x + 2, warp.to.width) && y < warp.to.height; i++)
    gcv_warp_pixel (&warp, is_plain, i, y);
}

void
gcv_image_warp_cuda (GcvStream *stream, const GcvWarp *warp)
{
  gcv_launch (stream, warp->is_plain ? warp_pixels<TRUE> : warp_pixels<FALSE>,
      gcv_grid (warp->to.width, warp->to.height, dim3 (2 * GCV_WARP, ROWS)), dim3 (GCV_WARP, ROWS),
      0, *warp);
}
