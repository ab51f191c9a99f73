/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/draw/composite.h"
#include "cuda/draw/stages.h"

#define WARPS 4
/* Of cells, for each warp of composite_lines(). */
#define WARP_ROWS 4

template <bool GENERAL, bool NV12>
static __global__ void
composite_cells (const __grid_constant__ GcvComposite pass)
{
  const GcvFrame frame = NV12 ? gcv_frame_as_nv12 (pass.frame) : pass.frame;
  const gint column = (gint) (blockIdx.x * GCV_WARP + threadIdx.x);
  const gint row = (gint) (blockIdx.y * WARPS + threadIdx.y);

  if (column < gcv_cell_columns (&frame) && row < gcv_cell_rows (&frame) &&
      !gcv_is_vetoed (&pass.vetoes))
    gcv_composite_cell (
        &pass, &frame, pass.fills, pass.fill_count, gcv_draw_cell (&frame, column, row), GENERAL);
}

static __device__ __forceinline__ bool
has_ink (const GcvComposite &pass, const GcvFill &borders, GcvDrawCell cell)
{
  guint found = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    found |= pass.lines ? pass.lines[cell.ys[i / 2] * pass.frame.width + cell.xs[i % 2]] : 0;
  if (pass.fill_count > 0) {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      found |= gcv_fill_on_border (&borders, cell.xs[i % 2], cell.ys[i / 2], FALSE);
  }
  return found;
}

/* For lines and thin borders, which leave most cells alone but hardly any warp's row of them. So
 * the block first lists the cells that have ink, and then shares those out. */
template <bool NV12>
static __global__ void
__launch_bounds__ (WARPS *GCV_WARP) composite_lines (const __grid_constant__ GcvComposite pass)
{
  __shared__ guint16 inked[WARPS * WARP_ROWS * GCV_WARP];
  __shared__ gint count;
  const GcvFrame frame = NV12 ? gcv_frame_as_nv12 (pass.frame) : pass.frame;
  const gint thread = threadIdx.y * GCV_WARP + threadIdx.x;
  const gint left = blockIdx.x * GCV_WARP, top = blockIdx.y * WARPS * WARP_ROWS;
  const gint columns = gcv_cell_columns (&frame), rows = gcv_cell_rows (&frame);
  const bool vetoes = thread < pass.vetoes.count && *pass.vetoes.flags[thread];
  GcvFill borders = pass.fills[0];
  bool found[WARP_ROWS];

  borders.kind = GCV_LAYER_BORDERS;
  borders.scale_x = borders.scale_y = 1;
  borders.line_width = 1;
  if (thread == 0)
    count = 0;
  GCV_UNROLL
  for (gint i = 0; i < WARP_ROWS; i++) {
    const gint column = left + threadIdx.x, row = top + threadIdx.y * WARP_ROWS + i;
    const GcvDrawCell cell = gcv_draw_cell (&frame, min (column, columns - 1), min (row, rows - 1));

    found[i] = has_ink (pass, borders, cell) & (column < columns) & (row < rows);
  }
  if (__syncthreads_or (vetoes))
    return;
  GCV_UNROLL
  for (gint i = 0; i < WARP_ROWS; i++) {
    const gint row = threadIdx.y * WARP_ROWS + i;

    if (found[i]) {
      const GcvDrawCell cell = gcv_draw_cell (&frame, left + threadIdx.x, top + row);

      gcv_frame_prefetch (&frame, cell.xs[0], cell.ys[0]);
      gcv_frame_prefetch (&frame, cell.xs[0], cell.ys[1]);
      inked[atomicAdd (&count, 1)] = row * GCV_WARP + threadIdx.x;
    }
  }
  __syncthreads ();

  for (gint i = thread; i < count; i += WARPS * GCV_WARP) {
    gcv_composite_cell (&pass, &frame, &borders, pass.fill_count > 0,
        gcv_draw_cell (&frame, left + inked[i] % GCV_WARP, top + inked[i] / GCV_WARP), FALSE);
  }
}

static gboolean
has_only_lines (const GcvComposite *pass)
{
  const GcvFill *fill = pass->fills;

  return !pass->general &&
      (pass->fill_count == 0 ||
          (pass->fill_count == 1 && fill->kind == GCV_LAYER_BORDERS && fill->line_width == 1 &&
              fill->scale_x == 1 && fill->scale_y == 1));
}

void
gcv_draw_composite_cuda (GcvStream *stream, const GcvComposite *pass)
{
  const gboolean nv12 = pass->frame.packing == GCV_PACKING_NV12, lines = has_only_lines (pass);
  const auto kernel = pass->general ? composite_cells<true, false>
      : lines                       ? (nv12 ? composite_lines<true> : composite_lines<false>)
              : (nv12 ? composite_cells<false, true> : composite_cells<false, false>);

  gcv_launch (stream, kernel,
      gcv_grid (gcv_cell_columns (&pass->frame), gcv_cell_rows (&pass->frame),
          dim3 (GCV_WARP, lines ? WARPS * WARP_ROWS : WARPS)),
      dim3 (GCV_WARP, WARPS), 0, *pass);
}
