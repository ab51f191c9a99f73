/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/stages.h"
#include "cuda/flip/window.h"

GCV_VECTORISED static void
sum_cells (const GcvFlipWindows *windows, gint row, guint32 *cells)
{
  for (gint left = 0; left < windows->width; left += windows->cell, cells++) {
    for (gint x = left; x < MIN (left + windows->cell, windows->width); x++)
      *cells += gcv_flip_sum_cell_column (windows, x, row);
  }
}

void
gcv_flip_find_worst_window_cpu (GcvStream *stream, const GcvFlipWindows *windows)
{
  const gint columns = gcv_flip_count_windows (windows->width, windows->cell);
  const gint rows = gcv_flip_count_windows (windows->height, windows->cell);
  const gint stride = columns + GCV_FLIP_WINDOW_CELLS - 1;
  g_autofree guint32 *cells = g_new0 (guint32, (gsize) stride * (rows + GCV_FLIP_WINDOW_CELLS - 1));
  guint64 worst = 0;

  for (gint row = 0; row * windows->cell < windows->height; row++)
    sum_cells (windows, row, cells + (gsize) row * stride);
  for (gint row = 0; row < rows; row++) {
    for (gint column = 0; column < columns; column++) {
      const guint64 key =
          gcv_flip_window_key (windows, cells + (gsize) row * stride + column, stride, column, row);

      worst = MAX (worst, key);
    }
  }
  windows->worst[0] = worst;
}
