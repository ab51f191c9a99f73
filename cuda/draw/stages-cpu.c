/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/draw/composite.h"
#include "cuda/draw/stroke.h"

#define CELL_ROWS_GRAIN 8

GCV_VECTORISED static void
stroke (GcvStream *stream, const GcvStrokes *strokes, const GcvCanvas *canvas)
{
  for (gint i = 0; i < strokes->count; i++)
    gcv_stroke_shape (strokes, canvas, i, 0, 1);
}

GCV_VECTORISED static void
composite_rows (gpointer data, gint begin, gint end, gint worker)
{
  /* A copy that no pixel written can alias. */
  const GcvComposite pass = *(const GcvComposite *) data;

  for (gint y = 2 * begin; y < 2 * end; y += 2) {
    for (gint x = 0; x < pass.frame.width; x += 2)
      gcv_composite_cell (&pass, x, y);
  }
}

static void
composite (GcvStream *stream, const GcvComposite *pass)
{
  gcv_parallel_for (
      gcv_div_up (pass->frame.height, 2), CELL_ROWS_GRAIN, composite_rows, (gpointer) pass);
}

const GcvDrawStages gcv_draw_stages_cpu = { stroke, composite };
