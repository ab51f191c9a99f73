/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drawing has two stages. Lines are stroked into a canvas, where the nearest line wins each pixel
 * whatever the order. Then one pass lays the fills and the canvas over the frame. */
#pragma once

#include "cuda/draw/work.h"

G_BEGIN_DECLS

typedef void GcvDrawStrokeFunc (
    GcvStream *stream, const GcvStrokes *strokes, const GcvCanvas *canvas);
typedef void GcvDrawCompositeFunc (GcvStream *stream, const GcvComposite *pass);

typedef struct
{
  GcvDrawStrokeFunc *stroke;
  GcvDrawCompositeFunc *composite;
} GcvDrawStages;

extern const GcvDrawStages gcv_draw_stages_cpu, gcv_draw_stages_cuda;

GcvDrawStrokeFunc gcv_draw_stroke_cpu, gcv_draw_stroke_cuda;
GcvDrawCompositeFunc gcv_draw_composite_cpu, gcv_draw_composite_cuda;

G_END_DECLS
