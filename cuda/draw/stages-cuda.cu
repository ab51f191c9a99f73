/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/composite.h"
#include "cuda/draw/stroke.h"
#include "cuda/core/launch.cuh"

#define STROKE_THREADS 128

/* A block for each shape. */
static __global__ void
stroke_shapes (const __grid_constant__ GcvStrokes strokes, const __grid_constant__ GcvCanvas canvas)
{
  gcv_stroke_shape (&strokes, &canvas, (gint) blockIdx.x, (gint) threadIdx.x, STROKE_THREADS);
}

static __global__ void
composite_cells (const __grid_constant__ GcvComposite pass)
{
  const gint x = 2 * (gint) (blockIdx.x * blockDim.x + threadIdx.x);
  const gint y = 2 * (gint) (blockIdx.y * blockDim.y + threadIdx.y);

  if (x < pass.frame.width && y < pass.frame.height)
    gcv_composite_cell (&pass, x, y);
}

static void
stroke (GcvStream *stream, const GcvStrokes *strokes, const GcvCanvas *canvas)
{
  gcv_launch (stream, stroke_shapes, strokes->count, STROKE_THREADS, 0, *strokes, *canvas);
}

static void
composite (GcvStream *stream, const GcvComposite *pass)
{
  const dim3 block (32, 4);
  const dim3 grid =
      gcv_grid (gcv_div_up (pass->frame.width, 2), gcv_div_up (pass->frame.height, 2), block);

  gcv_launch (stream, composite_cells, grid, block, 0, *pass);
}

const GcvDrawStages gcv_draw_stages_cuda = { stroke, composite };
