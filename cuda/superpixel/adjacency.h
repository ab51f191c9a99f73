/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which regions touch, and the rows of the result. */
#pragma once

#include "cuda/superpixel/evidence.h"

#define GCV_SP_REGION_COLUMNS 6
/* A region whose colour is this many steps from the one it remembers shows something else, unless
 * the light has changed. */
#define GCV_SP_MAX_COLOUR_JUMP (40 * GCV_SP_LAB_STEPS)
/* A frame's share in the remembered colour. */
#define GCV_SP_COLOUR_RATE 0.12f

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

  return output->all_new | (history->id < 0) |
      (!gcv_sp_is_relit (work) & (jump > GCV_SP_MAX_COLOUR_JUMP * GCV_SP_MAX_COLOUR_JUMP));
}

/* At least a step, or rounding would stop it short. */
GCV_INLINE gfloat
gcv_sp_approach (guint32 from, guint32 to, gint channel)
{
  const gfloat start = (gfloat) gcv_sp_channel (from, channel);
  const gfloat way = (gfloat) gcv_sp_channel (to, channel) - start;

  return start + copysignf (ceilf (fabsf (way) * GCV_SP_COLOUR_RATE), way);
}

/* @id is GCV_SP_NO_ID for a region that keeps its own. */
GCV_INLINE void
gcv_sp_publish_id (const GcvSpWork *work, const GcvSpOutput *output, gint region, gint64 id)
{
  const guint32 colour = gcv_sp_region_colour (work, region);
  GcvSpHistory history = work->present[region];

  if (output->all_new) {
    const GcvSpHistory fresh = { GCV_SP_NO_ID, { 0, 0 }, 0, { 0, 0 }, 1, 0 };

    history = fresh;
  } else if (history.id == GCV_SP_NO_ID) {
    const gint64 *sums = work->moments[region].of;
    const gfloat per_pixel = 1 / (gfloat) sums[GCV_SP_AREA];

    history.motion = gcv_flow_at (
        &output->flow, (gfloat) sums[GCV_SP_X] * per_pixel, (gfloat) sums[GCV_SP_Y] * per_pixel);
  }
  output->parents[region] = history.id < 0 ? gcv_sp_child_of (history.id)
      : id == GCV_SP_NO_ID                 ? GCV_SP_NO_ID
                                           : history.id;
  history.colour = id == GCV_SP_NO_ID && gcv_sp_remembers_colour (work, &history)
      ? gcv_sp_pack (gcv_sp_approach (history.colour, colour, 0),
            gcv_sp_approach (history.colour, colour, 1),
            gcv_sp_approach (history.colour, colour, 2))
      : colour;
  history.id = id == GCV_SP_NO_ID ? history.id : id;
  work->past[region] = history;
  work->present[region].static_score = history.static_score;
  work->present[region].foreground = history.foreground;
  output->ids[region] = history.id;
  output->motion[region] = history.motion;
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
