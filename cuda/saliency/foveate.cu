/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/reduce.cuh"
#include "cuda/saliency/foveate.h"
#include "cuda/saliency/stages.h"

static __global__ void
__launch_bounds__ (GCV_FOCUS_CELLS) find_focus (const GcvFoveation foveation, const GcvPlane map)
{
  __shared__ gfloat pooled[GCV_FOCUS_CELLS], across[GCV_FOCUS_CELLS];
  __shared__ guint row_peaks[GCV_FOCUS_SIDE];
  const gint cell = threadIdx.x;

  static_assert (GCV_FOCUS_SIDE == GCV_WARP, "a warp for each row");
  pooled[cell] = gcv_focus_pool (&foveation, &map, cell);
  const guint row_peak = gcv_warp_max (__float_as_uint (pooled[cell]));
  if (cell % GCV_WARP == 0)
    row_peaks[cell / GCV_WARP] = row_peak;
  __syncthreads ();
  across[cell] = gcv_focus_widen (&foveation, pooled, cell, 0);
  __syncthreads ();

  const gfloat peak = __uint_as_float (gcv_warp_max (row_peaks[cell % GCV_WARP]));
  foveation.focus.values[cell] =
      gcv_focus_opacity (gcv_focus_widen (&foveation, across, cell, 1), peak);
}

static __global__ void
paint_picture (const GcvFoveation foveation, guint8 *rgba)
{
  const gint x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;

  if (x < foveation.picture.width && y < foveation.picture.height)
    gcv_foveate_pixel (&foveation, x, y, rgba);
}

void
gcv_saliency_foveate_cuda (
    GcvStream *stream, const GcvFoveation *foveation, const GcvPlane *map, guint8 *rgba)
{
  const dim3 block (GCV_WARP, 4);

  gcv_launch (stream, find_focus, 1, GCV_FOCUS_CELLS, 0, *foveation, *map);
  gcv_launch (stream, paint_picture,
      gcv_grid (foveation->picture.width, foveation->picture.height, block), block, 0, *foveation,
      rgba);
}
