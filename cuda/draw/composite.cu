/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/draw/composite.h"
#include "cuda/draw/stages.h"

static __global__ void
composite_cells (const __grid_constant__ GcvComposite pass)
{
  const gint x = 2 * (gint) (blockIdx.x * blockDim.x + threadIdx.x);
  const gint y = 2 * (gint) (blockIdx.y * blockDim.y + threadIdx.y);

  if (x < pass.frame.width && y < pass.frame.height && !gcv_is_vetoed (&pass.vetoes))
    gcv_composite_cell (&pass, x, y);
}

void
gcv_draw_composite_cuda (GcvStream *stream, const GcvComposite *pass)
{
  const dim3 block (32, 4);
  const dim3 grid =
      gcv_grid (gcv_div_up (pass->frame.width, 2), gcv_div_up (pass->frame.height, 2), block);

  gcv_launch (stream, composite_cells, grid, block, 0, *pass);
}
