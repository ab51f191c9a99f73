/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Means of the map in square windows. Sums are integers, so their order does not matter. */
#pragma once

#include "cuda/flip/work.h"

/* A window's side, in cells. */
#define GCV_FLIP_WINDOW_CELLS 4
/* An error of 1. The largest window's sum fits in 32 bits. */
#define GCV_FLIP_WINDOW_UNIT 131072

/* How many windows fit along a side of @pixels. The last may be cut off by the edge. */
GCV_INLINE gint
gcv_flip_count_windows (gint pixels, gint cell)
{
  return MAX (gcv_div_up (pixels, cell) - GCV_FLIP_WINDOW_CELLS + 1, 1);
}

/* In pixels, of window @index along a side of @pixels. */
GCV_INLINE gint
gcv_flip_window_side (gint pixels, gint cell, gint index)
{
  return MIN (GCV_FLIP_WINDOW_CELLS * cell, pixels - index * cell);
}

GCV_INLINE guint32
gcv_flip_window_units (gfloat error)
{
  return (guint32) fmaf (error, GCV_FLIP_WINDOW_UNIT, 0.5f);
}

/* Of column @x within the cells of @row. */
GCV_INLINE guint32
gcv_flip_sum_cell_column (const GcvFlipWindows *windows, gint x, gint row)
{
  const gint top = row * windows->cell, bottom = MIN (top + windows->cell, windows->height);
  guint32 sum = 0;

  for (gint y = top; y < bottom; y++)
    sum += gcv_flip_window_units (windows->map[y * windows->width + x]);
  return sum;
}

/* The bits of the mean, then the inverted row and column: the first of equal windows is highest.
 * @cells is the window's first, in rows of @stride. */
GCV_INLINE guint64
gcv_flip_window_key (
    const GcvFlipWindows *windows, const guint32 *cells, gint stride, gint column, gint row)
{
  const gint area = gcv_flip_window_side (windows->width, windows->cell, column) *
      gcv_flip_window_side (windows->height, windows->cell, row);
  guint32 sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < GCV_FLIP_WINDOW_CELLS * GCV_FLIP_WINDOW_CELLS; i++)
    sum += cells[i / GCV_FLIP_WINDOW_CELLS * stride + i % GCV_FLIP_WINDOW_CELLS];
  return (guint64) gcv_float_bits ((gfloat) sum / ((gfloat) area * GCV_FLIP_WINDOW_UNIT)) << 32 |
      ~(guint32) (row << 16 | column);
}
