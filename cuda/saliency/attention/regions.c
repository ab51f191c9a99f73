/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/attention/attention.h"

#include <string.h>

/* A region is the connected area above this share of its peak. */
#define EDGE_LEVEL 0.3f
/* On a gentle slope or a saddle a slight change moves an edge far, so the first region's edges may
 * stay anywhere between the contours this factor above and below that level. */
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
  gfloat score, rank;
  gint peak, id;
} Box;

typedef struct
{
  gint16 x, y;
  gfloat value;
} Cell;

struct _GcvRegions
{
  gint columns, rows;
  /* The map's cells that no region has taken yet. Zeros lie around them, so rows are longer. */
  gfloat *remaining;
  gint stride;
  Cell *queue;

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
  self->stride = columns + 1;
  self->remaining = g_new0 (gfloat, (rows + 2) * self->stride);
  self->queue = g_new (Cell, columns * rows);
  return self;
}

void
gcv_regions_free (GcvRegions *self)
{
  g_free (self->remaining);
  g_free (self->queue);
  g_free (self);
}

static gfloat *
remaining_at (const GcvRegions *self, gint x, gint y)
{
  return self->remaining + (y + 1) * self->stride + x;
}

static void
restore_cells (GcvRegions *self, const gfloat *values)
{
  for (gint y = 0; y < self->rows; y++)
    memcpy (remaining_at (self, 0, y), values + y * self->columns, sizeof *values * self->columns);
}

/* Takes the cells around @peak that reach @edge_level, and the slopes that fall away from
 * them, down to @lowest. Without the slopes, the next peak would be this one's shoulder. */
static Box
flood_fill_peak (GcvRegions *self, gint peak, gfloat edge_level, gfloat lowest)
{
  static const gint steps[4][2] = { { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } };
  const gint stride = self->stride;
  gfloat *remaining = remaining_at (self, 0, 0);
  gint low[2] = { peak % self->columns, peak / self->columns }, high[2] = { low[0], low[1] };
  Cell *end = self->queue;

  lowest = MIN (lowest, edge_level);
  *end++ = (Cell){ (gint16) low[0], (gint16) low[1], remaining[low[1] * stride + low[0]] };
  remaining[low[1] * stride + low[0]] = 0;
  for (const Cell *next = self->queue; next < end; next++) {
    const Cell cell = *next;
    gfloat ceiling = cell.value;

    if (cell.value >= edge_level) {
      ceiling = G_MAXFLOAT;
      low[0] = MIN (low[0], cell.x);
      low[1] = MIN (low[1], cell.y);
      high[0] = MAX (high[0], cell.x);
      high[1] = MAX (high[1], cell.y);
    }
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      const gint x = cell.x + steps[i][0], y = cell.y + steps[i][1];
      const gfloat value = remaining[y * stride + x];

      if (value > lowest && value <= ceiling) {
        remaining[y * stride + x] = 0;
        *end++ = (Cell){ (gint16) x, (gint16) y, value };
      }
    }
  }
  return (Box){ .edges = { { low[0], high[0] }, { low[1], high[1] } }, .peak = peak };
}

static gint
find_candidates (
    GcvRegions *self, const GcvAttentionMap *map, gint wanted, gfloat threshold, Box *out)
{
  const gfloat *remaining = remaining_at (self, 0, 0);
  const gfloat lowest = threshold * map->peak;
  gint count = 0;

  restore_cells (self, map->values);
  for (; count < wanted; count++) {
    const gint place = gcv_find_highest (remaining, self->stride * self->rows);
    const gint peak = place - place / self->stride;

    if (remaining[place] <= lowest)
      break;
    out[count] = flood_fill_peak (self, peak, EDGE_LEVEL * map->values[peak], lowest);
    out[count].score = out[count].rank = map->values[peak] / map->peak;
    out[count].id = -1;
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

static gboolean
is_within_slack (const Box *candidate, const Box *earlier, gint axis, gint side)
{
  const gfloat *from = earlier->edges[axis];

  return fabsf (candidate->edges[axis][side] - from[side]) <= 1 + EDGE_SLACK * (from[1] - from[0]);
}

static Box
find_contour (GcvRegions *self, const gfloat *values, gint peak, gfloat level)
{
  restore_cells (self, values);
  return flood_fill_peak (self, peak, level * values[peak], level * values[peak]);
}

/* Gives @candidate those edges of @earlier that lie within its hysteresis band. A contour takes a
 * while, so each is only found once an edge is about to move away from it. */
static void
hold_edges (GcvRegions *self, const gfloat *values, Box *candidate, const Box *earlier)
{
  const gfloat levels[2] = { EDGE_LEVEL * EDGE_LATITUDE, EDGE_LEVEL / EDGE_LATITUDE };
  Box contours[2] = { { .peak = -1 }, { .peak = -1 } };

  for (gint i = 0; i < 4; i++) {
    const gint axis = i / 2, side = i % 2;
    const gfloat from = earlier->edges[axis][side], to = candidate->edges[axis][side];
    const gboolean downscales = side ? to < from : to > from;

    if (is_within_slack (candidate, earlier, axis, side))
      continue;
    if (contours[downscales].peak < 0)
      contours[downscales] = find_contour (self, values, candidate->peak, levels[downscales]);

    const gfloat limit = contours[downscales].edges[axis][side];
    if (to > from ? limit <= from + 1 : limit >= from - 1)
      candidate->edges[axis][side] = from;
  }
}

/* Makes @candidate the continuation of @earlier. Its edges move @share of the way, if at all. */
static void
continue_box (Box *candidate, const Box *earlier, gfloat share)
{
  candidate->id = earlier->id;
  for (gint axis = 0; axis < 2; axis++) {
    gfloat *to = candidate->edges[axis];

    for (gint side = 0; side < 2; side++) {
      to[side] = gcv_lerp (earlier->edges[axis][side], to[side],
          is_within_slack (candidate, earlier, axis, side) ? 0 : share);
    }
    to[1] = MAX (to[0], to[1]);
  }
}

static void
match_candidates (GcvRegions *self, const gfloat *values, Box *candidates, gint count, gfloat share)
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
      if (i == 0)
        hold_edges (self, values, best, &self->boxes[i]);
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

/* The whole pixels that the cells from @edges[0] to @edges[1] cover, with @margin more. */
static void
cover_pixels (
    const GcvMapAxis *axis, const gfloat edges[2], gfloat margin, gfloat *start, gfloat *length)
{
  const gfloat last_pixel = (gfloat) (axis->pixels - 1);
  const gfloat first = ceilf (gcv_map_axis_to_pixel (axis, edges[0] - 0.5f - margin));
  const gfloat last = floorf (gcv_map_axis_to_pixel (axis, edges[1] + 0.5f + margin));

  *start = gcv_clampf (first, 0, last_pixel);
  *length = gcv_clampf (last, *start, last_pixel) - *start + 1;
}

gint
gcv_regions_update (GcvRegions *self, const GcvAttentionMap *map, const GcvSaliencyParams *params,
    GcvRegion *out, gint *ids)
{
  const gboolean steady = map->interval >= 0 && map->smoothing > 0;
  const gfloat threshold = (gfloat) params->region_threshold;
  Box candidates[MAX_CANDIDATES];
  const gint count = find_candidates (self, map,
      params->regions ? params->regions + SPARE_CANDIDATES : 0, threshold / INCUMBENCY, candidates);

  /* The map already lags, so the edges must be quicker. */
  if (steady)
    match_candidates (self, map->values, candidates, count,
        gcv_smoothing_share (map->interval, map->smoothing / 4));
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
    cover_pixels (&map->x, box->edges[0], map->region_margin, &out[i].x, &out[i].width);
    cover_pixels (&map->y, box->edges[1], map->region_margin, &out[i].y, &out[i].height);
    out[i].score = i > 0 ? MIN (box->score, out[i - 1].score) : box->score;
  }
  return self->count;
}
