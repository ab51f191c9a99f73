/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/draw/composite.h"
#include "cuda/draw/stages.h"

template <bool GENERAL>
static __global__ void
composite_cells (const __grid_constant__ GcvComposite pass)
{
  const gint column = (gint) (blockIdx.x * blockDim.x + threadIdx.x);
  const gint row = (gint) (blockIdx.y * blockDim.y + threadIdx.y);

  if (column < gcv_cell_columns (&pass.frame) && row < gcv_cell_rows (&pass.frame) &&
      !gcv_is_vetoed (&pass.vetoes))
    gcv_composite_cell (&pass, column, row, GENERAL);
}

void
gcv_draw_composite_cuda (GcvStream *stream, const GcvComposite *pass)
{
  const dim3 block (32, 4);
  const dim3 grid = gcv_grid (gcv_cell_columns (&pass->frame), gcv_cell_rows (&pass->frame), block);

  gcv_launch (stream, pass->general ? composite_cells<true> : composite_cells<false>, grid, block,
      0, *pass);
}
