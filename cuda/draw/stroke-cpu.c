/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/stages.h"
#include "cuda/draw/stroke.h"

GCV_VECTORISED void
gcv_draw_stroke_cpu (GcvStream *stream, const GcvStrokes *strokes, const GcvCanvas *canvas)
{
  for (gint i = 0; i < strokes->count; i++)
    gcv_stroke_shape (strokes, canvas, i, 0, 1);
}
