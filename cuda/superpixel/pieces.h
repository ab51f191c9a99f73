/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the last round's regions, moved, split and merged, to regions that are connected again.
 *
 * Every pixel gets a tag: a side of an old region, or a hexagon of new ground. A piece is a
 * connected set of pixels with one tag, and goes by its first pixel, the root of its tree in
 * @parents. A tag's largest piece becomes a region, and the others, the orphans, join a neighbour.
 */
#pragma once

#include "cuda/superpixel/model.h"

#define GCV_SP_TAG_BITS 24
/* In @parents: the piece is a region, and the other bits are its label. */
#define GCV_SP_KEPT 0x80000000u
/* How far an orphan looks for a way out of itself. */
#define GCV_SP_MAX_WALK 4

/* A claim on a pixel of @colour by the one that was at (@x, @y). The highest fits best. */
GCV_INLINE guint32
gcv_sp_claim (const GcvSpRoute *route, gint x, gint y, guint32 colour)
{
  const guint32 misfit = gcv_sp_float_bits ((gfloat) (gcv_sp_distance (route->colour, colour) + 1));
  const guint32 eighths_of_octaves = (misfit >> 20) - (127 << 3);

  return (255 - eighths_of_octaves) << GCV_SP_TAG_BITS |
      (guint32) (2 * route->region + gcv_sp_side (route->cut, x, y));
}

GCV_INLINE gint
gcv_sp_claimed_tag (guint32 claim)
{
  return (gint) (claim & ((1u << GCV_SP_TAG_BITS) - 1));
}

/* The hexagon whose centre is nearest. Rows are shifted a quarter cell left and right in turn. */
GCV_INLINE gint
gcv_sp_hexagon (const GcvSpGround *ground, gint x, gint y)
{
  const gfloat u = ((gfloat) x + 0.5f) / ground->cell_width;
  const gfloat v = ((gfloat) y + 0.5f) / ground->cell_height;
  gfloat nearest = G_MAXFLOAT;
  gint hexagon = 0;

  GCV_UNROLL
  for (gint i = 0; i < 2; i++) {
    const gint row = gcv_clamp ((gint) (v + 0.5f) - i, 0, ground->rows - 1);
    const gfloat shifted = u + (ground->rows == 1 ? 0 : row % 2 ? -0.25f : 0.25f);
    const gint column = gcv_clamp ((gint) shifted, 0, ground->columns - 1);
    const gfloat dx = (shifted - (gfloat) column - 0.5f) * ground->cell_width;
    const gfloat dy = (v - (gfloat) row - 0.5f) * ground->cell_height;

    if (dx * dx + dy * dy < nearest) {
      nearest = dx * dx + dy * dy;
      hexagon = row * ground->columns + column;
    }
  }
  return hexagon;
}

GCV_INLINE guint32
gcv_sp_claim_at (const GcvSpWork *work, gint x, gint y)
{
  return gcv_sp_is_inside (work, x, y) ? work->claims[gcv_sp_index (work, x, y)] : 0;
}

/* @claim is the pixel's own, and @count the number of old regions. */
GCV_INLINE gint
gcv_sp_tag (
    const GcvSpWork *work, const GcvSpGround *ground, gint count, guint32 claim, gint x, gint y)
{
  for (gint step = 1; !claim && step <= ground->reach; step++) {
    const guint32 left = gcv_sp_claim_at (work, x - step, y);
    const guint32 right = gcv_sp_claim_at (work, x + step, y);
    const guint32 above = gcv_sp_claim_at (work, x, y - step);
    const guint32 below = gcv_sp_claim_at (work, x, y + step);

    claim = MAX (MAX (left, right), MAX (above, below));
  }
  return claim ? gcv_sp_claimed_tag (claim) : 2 * count + gcv_sp_hexagon (ground, x, y);
}

GCV_INLINE gint
gcv_sp_tag_count (const GcvSpGround *ground, gint count)
{
  return 2 * count + ground->columns * ground->rows;
}

/* Ordered by area, and then by who comes first. */
GCV_INLINE guint64
gcv_sp_piece_rank (guint32 root, guint32 area)
{
  return (guint64) area << 32 | ~root;
}

GCV_INLINE gboolean
gcv_sp_is_kept (const GcvSpWork *work, const GcvSpGround *ground, gint count, gint tag)
{
  return (gint) (work->largest[tag] >> 32) >= (tag < 2 * count ? 1 : ground->min_area);
}

/* Makes the piece at @root the region @label. It comes from @tag. */
GCV_INLINE void
gcv_sp_keep (const GcvSpWork *work, gint count, gint tag, guint32 root, gint label)
{
  GcvSpHistory history = { GCV_SP_NO_ID, 0, { 0, 0 }, 0 };

  if (tag < 2 * count)
    history = work->past[tag / 2];
  if (tag % 2)
    history.id = GCV_SP_NO_ID;
  work->present[label] = history;
  work->parents[root] = GCV_SP_KEPT | (guint32) label;
}

/* The root of @pixel's piece, or GCV_SP_KEPT and its label. */
GCV_INLINE guint32
gcv_sp_find (const guint32 *parents, guint32 pixel)
{
  for (guint32 parent = parents[pixel]; parent != pixel; parent = parents[pixel]) {
    pixel = parent;
    if (pixel & GCV_SP_KEPT)
      break;
  }
  return pixel;
}

/* The piece that the orphan at @root joins: of the regions met on leaving it in four directions,
 * the one across the weakest edge. Failing that it is an earlier orphan, so that adoptions end;
 * the orphan at pixel 0 has none, and gets itself. */
GCV_INLINE guint32
gcv_sp_adopter (const GcvSpWork *work, guint32 root)
{
  guint32 adopter = root;
  gint weakest = G_MAXINT;

  for (gint direction = 0; direction < 4; direction++) {
    const gint dx = direction % 2 ? 0 : direction - 1, dy = direction % 2 ? direction - 2 : 0;
    gint x = (gint) root % work->stride, y = (gint) root / work->stride;
    guint32 piece = root;

    for (gint step = 0; step < GCV_SP_MAX_WALK && piece == root; step++) {
      if (!gcv_sp_is_inside (work, x + dx, y + dy))
        break;
      x += dx;
      y += dy;
      piece = gcv_sp_find (work->parents, gcv_sp_index (work, x, y));
    }
    if (piece & GCV_SP_KEPT) {
      const gint edge = gcv_sp_distance (work->colours[gcv_sp_index (work, x, y)],
          work->colours[gcv_sp_index (work, x - dx, y - dy)]);

      adopter = edge < weakest ? piece : adopter;
      weakest = MIN (edge, weakest);
    } else if (weakest == G_MAXINT) {
      adopter = MIN (adopter, piece);
    }
  }
  return adopter;
}

/* Ends the numbering, in which @kept pieces wanted a label. The first piece gets one more if no
 * region adopts it. */
GCV_INLINE void
gcv_sp_finish_numbering (const GcvSpWork *work, const GcvSpGround *ground, gint kept)
{
  gint count = MIN (kept, ground->max_regions);

  if (work->parents[0] == 0 && gcv_sp_adopter (work, 0) == 0)
    gcv_sp_keep (work, 0, 0, 0, count++);
  work->state->count = count;
  work->state->turn++;
}

GCV_INLINE gint
gcv_sp_final_label (const GcvSpWork *work, guint32 pixel)
{
  guint32 piece = gcv_sp_find (work->parents, pixel);

  while (!(piece & GCV_SP_KEPT))
    piece = gcv_sp_adopter (work, piece);
  return (gint) (piece & ~GCV_SP_KEPT);
}
