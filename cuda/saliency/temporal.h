/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds scene cuts and still scenes, and smooths the map over time. */
#pragma once

#include "cuda/saliency/work.h"

G_BEGIN_DECLS

GCV_INLINE gint
gcv_thumbnail_cell (const GcvPlane *picture, gint cell)
{
  const GcvSpan columns =
      gcv_span_of_part (cell % GCV_THUMBNAIL_WIDTH, GCV_THUMBNAIL_WIDTH, picture->width);
  const GcvSpan rows =
      gcv_span_of_part (cell / GCV_THUMBNAIL_WIDTH, GCV_THUMBNAIL_HEIGHT, picture->height);
  gfloat sum = 0;

  for (gint y = rows.begin; y < rows.end; y++) {
    for (gint x = columns.begin; x < columns.end; x++)
      sum += picture->values[y * picture->stride + x];
  }
  return (gint) (sum * GCV_THUMBNAIL_UNIT) /
      ((rows.end - rows.begin) * (columns.end - columns.begin));
}

/* Whether @cell, which now holds @value, differs from the earlier thumbnail at @shift. The cells
 * along the edge never do. */
GCV_INLINE gboolean
gcv_cell_changed (const gint *earlier, gint cell, gint value, gint shift, gint both_spreads)
{
  const gint x = cell % GCV_THUMBNAIL_WIDTH, y = cell / GCV_THUMBNAIL_WIDTH;
  const gint side = 2 * GCV_CUT_SEARCH + 1;
  const gint offset =
      (shift / side - GCV_CUT_SEARCH) * GCV_THUMBNAIL_WIDTH + shift % side - GCV_CUT_SEARCH;
  /* A third of the pictures' contrast, and more than noise. */
  const gint tolerance = MAX (both_spreads / 6, 3 * GCV_THUMBNAIL_UNIT);

  return MIN (x, GCV_THUMBNAIL_WIDTH - 1 - x) >= GCV_CUT_SEARCH &&
      MIN (y, GCV_THUMBNAIL_HEIGHT - 1 - y) >= GCV_CUT_SEARCH &&
      ABS (value - earlier[cell + offset]) > tolerance;
}

/* From the count of changed cells at the best shift. Unrelated photographs differ in over half of
 * their cells, and frames of one shot in under a fifth unless it pans fast. */
GCV_INLINE gboolean
gcv_is_cut (gint changed)
{
  const gint compared =
      (GCV_THUMBNAIL_WIDTH - 2 * GCV_CUT_SEARCH) * (GCV_THUMBNAIL_HEIGHT - 2 * GCV_CUT_SEARCH);

  return 100 * changed > 45 * compared;
}

/* Returns the new value. */
GCV_INLINE gfloat
gcv_smooth_cell (const GcvSmoothing *smoothing, gint x, gint y)
{
  /* Otherwise a map would never quite fade, and its last trace would still give regions. */
  const gfloat faintest = 1e-9f;
  const gint cell = y * smoothing->map.width + x;
  const gboolean cut = smoothing->scene->cut;
  const gfloat now = smoothing->map.values[y * smoothing->map.stride + x];
  const gfloat blend = gcv_lerp (smoothing->smoothed[cell], now, smoothing->share);
  const gfloat value = cut || smoothing->share >= 1 || blend < faintest ? now : blend;

  smoothing->smoothed[cell] = smoothing->result[cell] = smoothing->pinned[cell] = value;
  if (cell == 0)
    *smoothing->pinned_cut = cut;
  return value;
}

G_END_DECLS
