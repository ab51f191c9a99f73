/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a mask adds to making the regions connected.
 *
 * Excluded pixels share a tag after all others, which never becomes a region, and so get the label
 * GCV_SP_OUTSIDE. That can cut an orphan off from all that it might join. Such an island becomes a
 * region, after the others and in the order of the pixels. */
#pragma once

#include "cuda/superpixel/components.h"

/* @count is the number of old regions. */
GCV_INLINE void
gcv_sp_exclude_pixel (const GcvSpWork *work, const GcvSpSeedGrid *seeds, gint count, gint x, gint y)
{
  if (gcv_mask_excludes (&work->mask, x, y))
    work->claims[gcv_sp_index (work, x, y)] = (guint32) gcv_sp_tag_count (seeds, count);
}

GCV_INLINE gboolean
gcv_sp_is_excluded (const GcvSpWork *work, gint x, gint y)
{
  return gcv_sp_is_inside (work, x, y) && gcv_mask_excludes (&work->mask, x, y);
}

/* A region that fills a gap at the mask's edge takes in newly visible area, as at the frame's. So
 * it is not static, or it would grow on and never split. */
GCV_INLINE void
gcv_sp_note_growth (const GcvSpWork *work, const GcvSpSeedGrid *seeds, gint count, gint x, gint y)
{
  if (work->claims[gcv_sp_index (work, x, y)] ||
      !(gcv_sp_is_excluded (work, x - 1, y) || gcv_sp_is_excluded (work, x + 1, y) ||
          gcv_sp_is_excluded (work, x, y - 1) || gcv_sp_is_excluded (work, x, y + 1)))
    return;

  const gint tag = gcv_sp_gap_tag (work, seeds, count, x, y);
  if (tag < 2 * count)
    work->past[tag / 2].static_score = 0;
}

/* Whether an island has its root here. Any other root has an earlier component beside it. */
GCV_INLINE gboolean
gcv_sp_is_island (const GcvSpWork *work, gint x, gint y)
{
  const guint32 pixel = gcv_sp_index (work, x, y);

  return !gcv_mask_excludes (&work->mask, x, y) &&
      (x == 0 || gcv_mask_excludes (&work->mask, x - 1, y)) &&
      (y == 0 || gcv_mask_excludes (&work->mask, x, y - 1)) &&
      gcv_sp_component_at (work, x, y) == pixel && gcv_sp_adopter (work, pixel, TRUE) == pixel;
}

/* Where the roots of row @y's islands are listed. The claims have served by then. */
GCV_INLINE guint32 *
gcv_sp_islands_of_row (const GcvSpWork *work, gint y)
{
  return work->claims + gcv_sp_index (work, 0, y);
}

/* Gives them the labels from @first on, as far as there is room. */
GCV_INLINE void
gcv_sp_keep_islands (const GcvSpWork *work, gint y, gint first)
{
  for (gint i = 0; i < MIN (work->island_counts[y], work->capacity - first); i++)
    gcv_sp_keep (work, 0, 0, gcv_sp_islands_of_row (work, y)[i], first + i);
}
