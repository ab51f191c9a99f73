/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the last round's regions, moved, split and merged, to regions that are connected again.
 *
 * Every pixel gets a tag: a side of an old region, or a hexagon of newly visible area. A component
 * is a connected set of pixels with one tag, and goes by its first pixel, the root of its tree in
 * @parents. A tag's largest component becomes a region, and the others, the orphans, join a
 * neighbour.
 */
#pragma once

#include "cuda/superpixel/model.h"
#include "cuda/superpixel/runs.h"

#define GCV_SP_TAG_BITS 24
/* How far regions grow into the gaps that open between them. */
#define GCV_SP_GAP_REACH 4
/* How far an orphan looks for a way out of itself. */
#define GCV_SP_MAX_WALK 4

/* A claim on a pixel of @colour by the one that was at (@x, @y). The highest fits best. It
 * always has bits above the tag, unlike that on an excluded pixel. */
GCV_INLINE guint32
gcv_sp_claim (const GcvSpAssignment *assignment, gint x, gint y, guint32 colour)
{
  const guint32 distance =
      gcv_float_bits ((gfloat) (gcv_sp_distance (assignment->colour, colour) + 1));
  const guint32 eighths_of_octaves = (distance >> 20) - (127 << 3);

  return (255 - eighths_of_octaves) << GCV_SP_TAG_BITS |
      (guint32) (2 * assignment->region + gcv_sp_side (assignment->cut, x, y));
}

GCV_INLINE gint
gcv_sp_claimed_tag (guint32 claim)
{
  return (gint) (claim & ((1u << GCV_SP_TAG_BITS) - 1));
}

/* The hexagon whose centre is nearest. Rows are shifted a quarter cell left and right in turn. */
GCV_INLINE gint
gcv_sp_hexagon (const GcvSpSeedGrid *seeds, gint x, gint y)
{
  const gfloat u = ((gfloat) x + 0.5f) / seeds->cell_width;
  const gfloat v = ((gfloat) y + 0.5f) / seeds->cell_height;
  gfloat nearest = G_MAXFLOAT;
  gint hexagon = 0;

  GCV_UNROLL
  for (gint i = 0; i < 2; i++) {
    const gint row = gcv_clamp ((gint) (v + 0.5f) - i, 0, seeds->rows - 1);
    const gfloat shifted = u + (seeds->rows == 1 ? 0 : row % 2 ? -0.25f : 0.25f);
    const gint column = gcv_clamp ((gint) shifted, 0, seeds->columns - 1);
    const gfloat dx = (shifted - (gfloat) column - 0.5f) * seeds->cell_width;
    const gfloat dy = (v - (gfloat) row - 0.5f) * seeds->cell_height;

    if (dx * dx + dy * dy < nearest) {
      nearest = dx * dx + dy * dy;
      hexagon = row * seeds->columns + column;
    }
  }
  return hexagon;
}

GCV_INLINE guint32
gcv_sp_claim_at (const GcvSpWork *work, gint x, gint y)
{
  return gcv_sp_is_inside (work, x, y) ? work->claims[gcv_sp_index (work, x, y)] : 0;
}

/* For a pixel that no region claims. @count is the number of old regions. */
GCV_INLINE gint
gcv_sp_gap_tag (const GcvSpWork *work, const GcvSpSeedGrid *seeds, gint count, gint x, gint y)
{
  guint32 claim = 0;

  if (count > 0) {
    GCV_UNROLL
    for (gint step = GCV_SP_GAP_REACH; step > 0; step--) {
      const guint32 left = gcv_sp_claim_at (work, x - step, y);
      const guint32 right = gcv_sp_claim_at (work, x + step, y);
      const guint32 above = gcv_sp_claim_at (work, x, y - step);
      const guint32 below = gcv_sp_claim_at (work, x, y + step);
      const guint32 best = MAX (MAX (left, right), MAX (above, below));

      claim = best >> GCV_SP_TAG_BITS ? best : claim;
    }
  }
  return claim ? gcv_sp_claimed_tag (claim) : 2 * count + gcv_sp_hexagon (seeds, x, y);
}

GCV_INLINE gint
gcv_sp_tag_count (const GcvSpSeedGrid *seeds, gint count)
{
  return 2 * count + seeds->columns * seeds->rows;
}

/* Ordered by area, and then by who comes first. */
GCV_INLINE guint64
gcv_sp_component_rank (guint32 root, guint32 area)
{
  return (guint64) area << 32 | ~root;
}

GCV_INLINE gboolean
gcv_sp_is_kept (const GcvSpWork *work, const GcvSpSeedGrid *seeds, gint count, gint tag)
{
  return (gint) (work->largest[tag] >> 32) >= (tag < 2 * count ? 1 : seeds->min_area);
}

/* Makes the component at @root the region @label. It comes from @tag. */
GCV_INLINE void
gcv_sp_keep (const GcvSpWork *work, gint count, gint tag, guint32 root, gint label)
{
  GcvSpHistory history = { GCV_SP_NO_ID, { 0, 0 }, 0, { 0, 0 }, 0, 0 };

  if (tag < 2 * count) {
    const GcvSpCut cut = work->assignments[tag / 2].cut;

    history = work->past[tag / 2];
    history.colour |= cut.x | cut.y ? GCV_SP_DIRTY : 0;
  }
  if (tag % 2 && history.id >= 0)
    history.id = gcv_sp_child_of (history.id);
  work->present[label] = history;
  work->parents[root] = GCV_SP_KEPT | (guint32) label;
}

typedef struct
{
  guint32 component;
  /* The squared difference of colour across the border. */
  gint edge;
} GcvSpExit;

/* The first other component from the root at (@x, @y) on, or its own. Here and below, @masked is
 * a constant on the GPU, so that a frame without a mask runs no code for one. */
GCV_INLINE GcvSpExit
gcv_sp_find_exit (const GcvSpWork *work, gint x, gint y, gint dx, gint dy, gboolean masked)
{
  const guint32 root = gcv_sp_index (work, x, y);
  GcvSpExit way = { root, 0 };
  gint met = root, last = root;

  /* No pixel before a root is of its component. */
  GCV_UNROLL
  for (gint step = dx + dy < 0 ? 1 : GCV_SP_MAX_WALK; step > 0; step--) {
    const gint u = gcv_clamp (x + step * dx, 0, work->width - 1);
    const gint v = gcv_clamp (y + step * dy, 0, work->height - 1);
    const guint32 component = gcv_sp_component_at (work, u, v);

    if (masked && gcv_mask_excludes (&work->mask, u, v)) {
      way.component = root;
    } else if (component != root) {
      way.component = component;
      met = gcv_sp_index (work, u, v);
      last = gcv_sp_index (work, u - dx, v - dy);
    }
  }
  way.edge = gcv_sp_distance (work->colours[met], work->colours[last]);
  return way;
}

/* The component that the orphan at @root joins: of the regions met on leaving it in four
 * directions, the one across the weakest edge. Failing that it is an earlier orphan, so that
 * adoptions end; one that has none, as at pixel 0, gets itself. */
GCV_INLINE guint32
gcv_sp_adopter (const GcvSpWork *work, guint32 root, gboolean masked)
{
  const gint x = (gint) (root % (guint) work->stride), y = (gint) (root / (guint) work->stride);
  guint32 adopter = root;
  gint weakest = G_MAXINT;
  GcvSpExit ways[4];

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    ways[i] = gcv_sp_find_exit (work, x, y, i % 2 ? 0 : i - 1, i % 2 ? i - 2 : 0, masked);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    if (ways[i].component & GCV_SP_KEPT) {
      adopter = ways[i].edge < weakest ? ways[i].component : adopter;
      weakest = MIN (ways[i].edge, weakest);
    } else if (weakest == G_MAXINT) {
      adopter = MIN (adopter, ways[i].component);
    }
  }
  return adopter;
}

/* Ends the numbering, in which @kept components wanted a label. The first component gets one more
 * if no region adopts it; under a mask, it is an island like any other. */
GCV_INLINE void
gcv_sp_finish_numbering (const GcvSpWork *work, const GcvSpSeedGrid *seeds, gint kept)
{
  gint count = MIN (kept, seeds->max_regions);

  if (!work->mask.data && work->parents[0] == 0 && gcv_sp_adopter (work, 0, FALSE) == 0)
    gcv_sp_keep (work, 0, 0, 0, count++);
  work->state->count = count;
}

GCV_INLINE gint
gcv_sp_final_label (const GcvSpWork *work, guint32 pixel, gboolean masked)
{
  if (masked &&
      gcv_mask_excludes (&work->mask, (gint) (pixel % (guint) work->stride),
          (gint) (pixel / (guint) work->stride)))
    return GCV_SP_OUTSIDE;

  guint32 component = gcv_sp_find (work->parents, pixel);
  while (!(component & GCV_SP_KEPT)) {
    const guint32 adopter = gcv_sp_adopter (work, component, masked);

    /* An island for which there was no room. */
    if (masked && adopter == component)
      return GCV_SP_OUTSIDE;
    component = adopter;
  }
  return (gint) (component & ~GCV_SP_KEPT);
}
