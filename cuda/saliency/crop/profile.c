/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/profile.h"

/* Lines in which a bar's edge may be soft. */
#define EDGE_LINES 3
#define SUM_LANES 8

/* Adds @mass evenly from @a to @b. What is outside the frame is lost. */
GCV_INLINE void
spread (gfloat bins[GCV_PROFILE_BINS], gfloat a, gfloat b, gfloat mass)
{
  const gfloat begin = MIN (a, b) * GCV_PROFILE_BINS, end = MAX (a, b) * GCV_PROFILE_BINS;
  const gfloat last = gcv_clampf (end, 0, GCV_PROFILE_BINS), density = mass / (end - begin);
  const gfloat first = gcv_clampf (begin, 0, GCV_PROFILE_BINS);
  const gint stop = first < last ? (gint) ceilf (last) : 0;

  for (gint i = (gint) first; i < stop; i++)
    bins[i] += density * (MIN (last, (gfloat) i + 1) - MAX (first, (gfloat) i));
}

GCV_INLINE void
spread_cell (gfloat bins[GCV_PROFILE_BINS], const GcvMapAxis *axis, gint cell, gfloat mass)
{
  const gfloat middle = axis->origin + (gfloat) cell * axis->step + 0.5f;

  spread (bins, (middle - axis->step / 2) / (gfloat) axis->pixels,
      (middle + axis->step / 2) / (gfloat) axis->pixels, mass);
}

/* In an order that vectorises, and that is the same on every CPU. */
GCV_INLINE gfloat
sum_row (const gfloat *row, gint count)
{
  gfloat parts[SUM_LANES] = { 0 }, sum = 0;
  gint x = 0;

  for (; x + SUM_LANES <= count; x += SUM_LANES) {
#pragma omp simd
    for (gint i = 0; i < SUM_LANES; i++)
      parts[i] += row[x + i];
  }
  for (gint i = 0; i < SUM_LANES; i++)
    sum += parts[i];
  for (; x < count; x++)
    sum += row[x];
  return sum;
}

GCV_VECTORISED static void
sum_attention (GcvProfile *profile, const GcvAttentionMap *map)
{
  g_autofree gfloat *columns = g_new0 (gfloat, map->x.cells);
  gfloat total = 0;

  memset (profile->attention, 0, sizeof profile->attention);
  for (gint y = 0; y < map->y.cells; y++) {
    const gfloat *row = map->values + y * map->x.cells;
    const gfloat sum = sum_row (row, map->x.cells);

    for (gint x = 0; x < map->x.cells; x++)
      columns[x] += row[x];
    spread_cell (profile->attention[1], &map->y, y, sum);
    total += sum;
  }
  for (gint x = 0; x < map->x.cells; x++)
    spread_cell (profile->attention[0], &map->x, x, columns[x]);
  for (gint i = 0; total > 0 && i < GCV_PROFILE_BINS; i++) {
    profile->attention[0][i] /= total;
    profile->attention[1][i] /= total;
  }
}

/* How many lines there are from one edge, going by @step, before one that is lit in some part. */
static gint
count_dark_lines (const guint8 *edge, gssize step, gint count)
{
  gint depth = 0;

  while (depth < count && edge[depth * step] < GCV_LINE_SAMPLES / 2)
    depth++;
  return depth;
}

static gfloat
lit_share (const guint8 *lit, gint count, gint before, gint after)
{
  gint sum = 0;

  for (gint i = 0; i < before; i++)
    sum += lit[i];
  for (gint i = count - after; i < count; i++)
    sum += lit[i];
  return (gfloat) sum / (gfloat) (GCV_LINE_SAMPLES * MAX (before + after, 1));
}

/* Bars are a pair of one depth, with sharp edges, and black but for a logo or a subtitle. A dark
 * scene hides their edges, so those that are @known last while they stay dark. */
static GcvExtent
find_picture (const guint8 *lit, gint count, GcvExtent known)
{
  const gint before = count_dark_lines (lit, 1, count);
  const gint after = count_dark_lines (lit + count - 1, -1, count);
  const gfloat lines = (gfloat) count;

  if (MIN (before, after) > EDGE_LINES && ABS (before - after) <= 2 + count / 100 &&
      count - before - after >= count / 4 && lit[before - EDGE_LINES] <= 1 &&
      lit[count - 1 - after + EDGE_LINES] <= 1 && lit_share (lit, count, before, after) < 0.1f) {
    /* The first line of the picture is often half dark. */
    const GcvExtent found = { (gfloat) (before + 1) / lines, 1 - (gfloat) (after + 1) / lines };
    const gfloat moved = MAX (fabsf (found.begin - known.begin), fabsf (found.end - known.end));

    return moved * lines > EDGE_LINES ? found : known;
  }

  const gint known_before = (gint) lroundf (known.begin * lines);
  const gint known_after = (gint) lroundf ((1 - known.end) * lines);
  return known.end > 0 && before + EDGE_LINES >= known_before &&
          after + EDGE_LINES >= known_after &&
          lit_share (lit, count, known_before, known_after) < 0.1f
      ? known
      : (GcvExtent){ 0, 1 };
}

void
gcv_profile_update (GcvProfile *profile, const GcvAttentionMap *map, const guint8 *lit)
{
  sum_attention (profile, map);
  profile->picture[0] = find_picture (lit, map->x.pixels, profile->picture[0]);
  profile->picture[1] = find_picture (lit + map->x.pixels, map->y.pixels, profile->picture[1]);
  profile->interval = map->interval;
}

/* Each axis follows the one that it is nearest to, along the line through the frame's middle. */
GcvProfile
gcv_profile_transform (
    const GcvProfile *profile, GcvMatrix placement, const gint from[2], const gint to[2])
{
  GcvProfile moved = { .interval = profile->interval };

  for (gsize axis = 0; axis < 2; axis++) {
    const gdouble *row = &placement.m[3 * axis];
    const gint source = fabs (row[1]) > fabs (row[0]), other = 1 - source;
    const gfloat scale = (gfloat) (row[source] * from[source] / to[axis]);
    const gfloat shift =
        (gfloat) ((row[other] * (from[other] - 1) / 2 - row[source] / 2 + row[2] + 0.5) / to[axis]);
    const gfloat a = shift + scale * profile->picture[source].begin;
    const gfloat b = shift + scale * profile->picture[source].end;
    const GcvExtent picture = { gcv_clampf (MIN (a, b), 0, 1), gcv_clampf (MAX (a, b), 0, 1) };

    moved.picture[axis] =
        (picture.end - picture.begin) * (gfloat) to[axis] >= 1 ? picture : (GcvExtent){ 0, 1 };
    for (gint i = 0; i < GCV_PROFILE_BINS; i++) {
      spread (moved.attention[axis], shift + scale * (gfloat) i / GCV_PROFILE_BINS,
          shift + scale * (gfloat) (i + 1) / GCV_PROFILE_BINS, profile->attention[source][i]);
    }
  }
  return moved;
}
