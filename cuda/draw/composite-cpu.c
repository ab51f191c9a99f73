/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/draw/composite.h"
#include "cuda/draw/stages.h"

#define CELL_ROWS_GRAIN 8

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

void
gcv_draw_composite_cpu (GcvStream *stream, const GcvComposite *pass)
{
  if (!gcv_is_vetoed (&pass->vetoes))
    gcv_parallel_for (
        gcv_div_up (pass->frame.height, 2), CELL_ROWS_GRAIN, composite_rows, (gpointer) pass);
}
