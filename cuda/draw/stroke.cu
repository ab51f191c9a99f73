/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/stroke.h"

#include "cuda/core/launch.cuh"
#include "cuda/draw/stages.h"

/* A block for each shape. */
static __global__ void
stroke_shapes (const __grid_constant__ GcvStrokes strokes, const __grid_constant__ GcvCanvas canvas)
{
  gcv_stroke_shape (&strokes, &canvas, (gint) blockIdx.x, (gint) threadIdx.x, (gint) blockDim.x);
}

void
gcv_draw_stroke_cuda (GcvStream *stream, const GcvStrokes *strokes, const GcvCanvas *canvas)
{
  /* Every warp works out the whole shape, which pays only if that is long. */
  const gint warps = strokes->kind == GCV_LAYER_BOXES ? 4
      : strokes->kind == GCV_LAYER_SEGMENTS           ? 1
                                                      : 2;

  gcv_launch (stream, stroke_shapes, strokes->count, warps * GCV_WARP, 0, *strokes, *canvas);
}
