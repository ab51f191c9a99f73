/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/stroke.h"

#include "cuda/core/launch.cuh"
#include "cuda/draw/stages.h"

#define STROKE_THREADS 128

/* A block for each shape. */
static __global__ void
stroke_shapes (const __grid_constant__ GcvStrokes strokes, const __grid_constant__ GcvCanvas canvas)
{
  gcv_stroke_shape (&strokes, &canvas, (gint) blockIdx.x, (gint) threadIdx.x, STROKE_THREADS);
}

void
gcv_draw_stroke_cuda (GcvStream *stream, const GcvStrokes *strokes, const GcvCanvas *canvas)
{
  gcv_launch (stream, stroke_shapes, strokes->count, STROKE_THREADS, 0, *strokes, *canvas);
}
