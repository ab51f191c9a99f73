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

  for (gint row = begin; row < end; row++) {
    for (gint column = 0; column < gcv_cell_columns (&pass.frame); column++) {
      const GcvDrawCell cell = gcv_draw_cell (&pass.frame, column, row);

      if (pass.general)
        gcv_composite_cell (&pass, &pass.frame, pass.fills, pass.fill_count, cell, TRUE);
      else
        gcv_composite_cell (&pass, &pass.frame, pass.fills, pass.fill_count, cell, FALSE);
    }
  }
}

void
gcv_draw_composite_cpu (GcvStream *stream, const GcvComposite *pass)
{
  if (!gcv_is_vetoed (&pass->vetoes))
    gcv_parallel_for (
        gcv_cell_rows (&pass->frame), CELL_ROWS_GRAIN, composite_rows, (gpointer) pass);
}
