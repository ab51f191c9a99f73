/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which regions touch, and the rows of the result. */
#pragma once

#include "cuda/superpixel/evidence.h"

#define GCV_SP_REGION_COLUMNS 6
/* A region whose colour jumps by this many steps from one frame to the next shows something else.
 */
#define GCV_SP_MAX_COLOUR_JUMP (22 * GCV_SP_LAB_STEPS)

/* Which labels around a pixel are equal, with a bit for each of several pixels. "Left to above"
 * compares the pixel on the left with the one above that. */
typedef struct
{
  guint own_to_left, own_to_above;
  guint left_to_above, above_to_left;
  /* The pixel on the right, with the one above that and with this one. */
  guint right_to_both;
} GcvSpEquality;

/* Whether the border on a pixel's left may be the first between its two regions. Most only continue
 * another that is above or further left. */
GCV_INLINE guint
gcv_sp_left_starts (const GcvSpEquality *equal)
{
  return ~(equal->own_to_left | (equal->left_to_above & equal->own_to_above) |
      (equal->above_to_left & (equal->left_to_above | equal->own_to_above)));
}

GCV_INLINE guint
gcv_sp_top_starts (const GcvSpEquality *equal)
{
  return ~(equal->own_to_above | equal->right_to_both |
      (equal->own_to_left & (equal->above_to_left | equal->left_to_above)));
}

/* Never 0, which marks a free place in the set. */
GCV_INLINE guint64
gcv_sp_edge_key (gint first, gint second)
{
  return (guint64) MIN (first, second) << 32 | (guint32) MAX (first, second);
}

GCV_INLINE guint
gcv_sp_edge_place (const GcvSpWork *work, guint64 key)
{
  const guint32 hash = gcv_sp_hash ((guint32) (key >> 32), (guint32) key);

  return (hash ^ hash >> 16) & work->edge_mask;
}

/* Writes edge @index in its place in the sorted list. */
GCV_INLINE void
gcv_sp_publish_edge (const GcvSpWork *work, const GcvSpOutput *output, gint index)
{
  const GcvSpEdge edge = work->edges[index];
  gsize row = work->edge_starts[edge.low];

  for (gint other = work->edge_heads[edge.low]; other; other = work->edges[other - 1].next)
    row += work->edges[other - 1].high < edge.high;
  output->neighbours[2 * row] = edge.low;
  output->neighbours[2 * row + 1] = edge.high;
}

GCV_INLINE gboolean
gcv_sp_needs_id (const GcvSpWork *work, const GcvSpOutput *output, gint region)
{
  const GcvSpHistory *history = &work->present[region];
  const gint jump = gcv_sp_distance (history->colour, gcv_sp_region_colour (work, region));

  return output->all_new | (history->id == GCV_SP_NO_ID) |
      (jump > GCV_SP_MAX_COLOUR_JUMP * GCV_SP_MAX_COLOUR_JUMP);
}

/* @id is GCV_SP_NO_ID for a region that keeps its own. */
GCV_INLINE void
gcv_sp_publish_id (const GcvSpWork *work, const GcvSpOutput *output, gint region, gint64 id)
{
  GcvSpHistory history = work->present[region];

  history.id = id == GCV_SP_NO_ID ? history.id : id;
  history.colour = gcv_sp_region_colour (work, region);
  if (output->all_new) {
    history.shift.x = history.shift.y = 0;
    history.static_score = 1;
  }
  work->past[region] = history;
  work->present[region].static_score = history.static_score;
  output->ids[region] = history.id;
}

GCV_INLINE void
gcv_sp_publish_region (const GcvSpWork *work, const GcvSpOutput *output, gint region)
{
  const gint64 *sums = work->moments[region].of;
  const gdouble per_pixel = 1 / (gdouble) sums[GCV_SP_AREA];
  gfloat *row = output->regions + (gsize) GCV_SP_REGION_COLUMNS * region;

  row[0] = (gfloat) ((gdouble) sums[GCV_SP_X] * per_pixel);
  row[1] = (gfloat) ((gdouble) sums[GCV_SP_Y] * per_pixel);
  row[2] = (gfloat) sums[GCV_SP_AREA];
  GCV_UNROLL
  for (gint c = 0; c < 3; c++)
    row[3 + c] = (gfloat) ((gdouble) work->rgb_sums[3 * region + c] * per_pixel);
}
