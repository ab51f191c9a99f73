/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/attention.h"

#include <string.h>

/* A region is the connected area above this share of its peak. */
#define EDGE_LEVEL 0.3f
/* On a gentle slope or a saddle a slight change moves an edge far, so an edge may stay anywhere
 * between the contours this factor above and below that level. */
#define EDGE_LATITUDE 1.15f
/* A challenger must beat a region of the last frame by this factor to pass it, and the last frame's
 * first by its square. */
#define INCUMBENCY 1.3f
/* The share of a box's size, besides one cell, by which an edge may be off before it moves. */
#define EDGE_SLACK 0.1f
/* Beyond those asked for, so that incumbents that have slipped are still found. */
#define SPARE_CANDIDATES 4
#define MAX_CANDIDATES (GCV_SALIENCY_MAX_REGIONS + SPARE_CANDIDATES)

typedef struct
{
  /* Along x and y, the first and the last cell. */
  gfloat edges[2][2];
  /* The same for the higher and the lower contour. */
  gfloat inner[2][2], outer[2][2];
  gfloat score, rank;
  gint id;
} Box;

struct _GcvRegions
{
  gint columns, rows;
  /* The map's cells that no region has taken yet. */
  gfloat *remaining;
  gint *queue;

  Box boxes[MAX_CANDIDATES];
  gint count;
  gint next_id;
};

GcvRegions *
gcv_regions_new (gint columns, gint rows)
{
  GcvRegions *self = g_new0 (GcvRegions, 1);

  self->columns = columns;
  self->rows = rows;
  self->remaining = g_new (gfloat, columns * rows);
  self->queue = g_new (gint, columns * rows);
  return self;
}

void
gcv_regions_free (GcvRegions *self)
{
  g_free (self->remaining);
  g_free (self->queue);
  g_free (self);
}

/* Adds to the @taken cells of the queue all that they reach above @level, and returns the new
 * count. With @downhill, no step may climb. */
static gint
flood (GcvRegions *self, const gfloat *values, gint taken, gfloat level, gboolean downhill)
{
  const gint columns = self->columns, cells = columns * self->rows;

  for (gint next = 0; next < taken; next++) {
    const gint cell = self->queue[next], x = cell % columns;
    const gint neighbours[] = { x > 0 ? cell - 1 : cell, x + 1 < columns ? cell + 1 : cell,
      cell >= columns ? cell - columns : cell, cell + columns < cells ? cell + columns : cell };
    const gfloat ceiling = downhill ? values[cell] : G_MAXFLOAT;

    for (gint i = 0; i < 4; i++) {
      const gfloat value = self->remaining[neighbours[i]];

      if (value > level && value <= ceiling) {
        self->remaining[neighbours[i]] = 0;
        self->queue[taken++] = neighbours[i];
      }
    }
  }
  return taken;
}

/* Of the first @taken cells of the queue. */
static void
find_edges (const GcvRegions *self, gint taken, gfloat edges[2][2])
{
  gint low[2] = { G_MAXINT, G_MAXINT }, high[2] = { 0, 0 };

  for (gint i = 0; i < taken; i++) {
    const gint at[2] = { self->queue[i] % self->columns, self->queue[i] / self->columns };

    for (gint axis = 0; axis < 2; axis++) {
      low[axis] = MIN (low[axis], at[axis]);
      high[axis] = MAX (high[axis], at[axis]);
    }
  }
  for (gint axis = 0; axis < 2; axis++) {
    edges[axis][0] = (gfloat) low[axis];
    edges[axis][1] = (gfloat) high[axis];
  }
}

/* Takes the cells around @summit that reach its edge level, and the slopes that fall away from
 * them, down to @lowest. Without the slopes, the next summit would be this one's shoulder. */
static Box
take_hill (GcvRegions *self, const gfloat *values, gint summit, gfloat lowest)
{
  const gfloat edge_level = EDGE_LEVEL * values[summit];
  Box box = { .id = -1 };

  self->queue[0] = summit;
  self->remaining[summit] = 0;

  const gint inner = flood (self, values, 1, edge_level * EDGE_LATITUDE, FALSE);
  const gint taken = flood (self, values, inner, edge_level, FALSE);
  const gint outer = flood (self, values, taken, edge_level / EDGE_LATITUDE, FALSE);
  find_edges (self, inner, box.inner);
  find_edges (self, taken, box.edges);
  find_edges (self, outer, box.outer);

  /* The lower contour may hold other hills. */
  for (gint i = taken; i < outer; i++)
    self->remaining[self->queue[i]] = values[self->queue[i]];
  flood (self, values, taken, lowest, TRUE);
  return box;
}

static gint
find_candidates (
    GcvRegions *self, const GcvAttentionMap *map, gint wanted, gfloat threshold, Box *out)
{
  const gint cells = self->columns * self->rows;
  const gfloat lowest = threshold * map->peak;
  gint count = 0;

  memcpy (self->remaining, map->values, sizeof (gfloat) * cells);
  for (; count < wanted; count++) {
    const gint summit = gcv_find_highest (self->remaining, cells);

    if (self->remaining[summit] <= lowest)
      break;
    out[count] = take_hill (self, map->values, summit, lowest);
    out[count].score = out[count].rank = map->values[summit] / map->peak;
  }
  return count;
}

/* Intersection over union. */
static gfloat
overlap (const Box *a, const Box *b)
{
  gfloat common = 1, area_a = 1, area_b = 1;

  for (gint axis = 0; axis < 2; axis++) {
    const gfloat *p = a->edges[axis], *q = b->edges[axis];

    common *= MAX (MIN (p[1], q[1]) - MAX (p[0], q[0]) + 1, 0);
    area_a *= p[1] - p[0] + 1;
    area_b *= q[1] - q[0] + 1;
  }
  return common / (area_a + area_b - common);
}

/* Makes @candidate the continuation of @earlier. Its edges move @share of the way, if at all. */
static void
continue_box (Box *candidate, const Box *earlier, gfloat share)
{
  candidate->id = earlier->id;
  for (gint axis = 0; axis < 2; axis++) {
    const gfloat *from = earlier->edges[axis];
    const gfloat slack = 1 + EDGE_SLACK * (from[1] - from[0]);
    gfloat *to = candidate->edges[axis];

    for (gint side = 0; side < 2; side++) {
      const gfloat inner = candidate->inner[axis][side], outer = candidate->outer[axis][side];
      const gboolean stays = fabsf (to[side] - from[side]) <= slack ||
          (from[side] >= MIN (inner, outer) - 1 && from[side] <= MAX (inner, outer) + 1);

      to[side] = gcv_lerp (from[side], to[side], stays ? 0 : share);
    }
    to[1] = MAX (to[0], to[1]);
  }
}

static void
match_candidates (GcvRegions *self, Box *candidates, gint count, gfloat share)
{
  for (gint i = 0; i < self->count; i++) {
    Box *best = NULL;
    gfloat best_overlap = 0;

    for (Box *candidate = candidates; candidate < candidates + count; candidate++) {
      const gfloat amount = candidate->id < 0 ? overlap (candidate, &self->boxes[i]) : 0;

      if (amount > best_overlap) {
        best = candidate;
        best_overlap = amount;
      }
    }
    if (best) {
      continue_box (best, &self->boxes[i], share);
      best->rank *= i == 0 ? INCUMBENCY * INCUMBENCY : INCUMBENCY;
    }
  }
}

/* Stable, unlike qsort. */
static void
insert_by_rank (GcvRegions *self, const Box *box)
{
  gint place = self->count++;

  for (; place > 0 && self->boxes[place - 1].rank < box->rank; place--)
    self->boxes[place] = self->boxes[place - 1];
  self->boxes[place] = *box;
}

/* The whole pixels that the cells from @edges[0] to @edges[1] cover. */
static void
cover_pixels (const GcvMapAxis *axis, const gfloat edges[2], gfloat *start, gfloat *length)
{
  const gfloat last_pixel = (gfloat) (axis->pixels - 1);
  const gfloat first = ceilf (gcv_map_axis_to_pixel (axis, edges[0] - 0.5f));
  const gfloat last = floorf (gcv_map_axis_to_pixel (axis, edges[1] + 0.5f));

  *start = gcv_clampf (first, 0, last_pixel);
  *length = gcv_clampf (last, *start, last_pixel) - *start + 1;
}

gint
gcv_regions_update (GcvRegions *self, const GcvAttentionMap *map, const GcvSaliencyParams *params,
    GcvRegion *out, gint *ids)
{
  const gboolean steady = map->interval >= 0 && params->smoothing > 0;
  const gfloat threshold = (gfloat) params->region_threshold;
  Box candidates[MAX_CANDIDATES];
  const gint count = find_candidates (self, map,
      params->regions ? params->regions + SPARE_CANDIDATES : 0, threshold / INCUMBENCY, candidates);

  /* The map already lags, so the edges must be quicker. */
  if (steady)
    match_candidates (
        self, candidates, count, gcv_smoothing_share (map->interval, params->smoothing / 4));
  self->count = 0;
  for (gint i = 0; i < count; i++) {
    if (candidates[i].rank >= threshold)
      insert_by_rank (self, &candidates[i]);
  }
  self->count = MIN (self->count, params->regions);

  for (gint i = 0; i < self->count; i++) {
    Box *box = &self->boxes[i];

    if (box->id < 0) {
      box->id = self->next_id;
      self->next_id = self->next_id == G_MAXINT ? 0 : self->next_id + 1;
    }
    ids[i] = box->id;
    cover_pixels (&map->x, box->edges[0], &out[i].x, &out[i].width);
    cover_pixels (&map->y, box->edges[1], &out[i].y, &out[i].height);
    out[i].score = i > 0 ? MIN (box->score, out[i - 1].score) : box->score;
  }
  return self->count;
}
