/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The split that a region proposes: the best of several lines through its centroid, judged by the
 * points of its lattice. */
#pragma once

#include "cuda/superpixel/evidence.h"
#include "cuda/superpixel/lattice.h"

#define GCV_SP_DIRECTIONS 4
#define GCV_SP_MIN_HALF 4

/* Sums over points. The first six are as for pixels. */
enum
{
  GCV_SP_LL = GCV_SP_B + 1,
  GCV_SP_AA,
  GCV_SP_BB,
  GCV_SP_POINT_SUMS,
};

typedef struct
{
  gint of[GCV_SP_POINT_SUMS];
} GcvSpPointSums;

/* @counts is 0 or 1. */
GCV_INLINE void
gcv_sp_add_point (GcvSpPointSums *sums, GcvSpPoint point, guint32 colour, gint counts)
{
  sums->of[GCV_SP_AREA] += counts;
  sums->of[GCV_SP_X] += point.x & -counts;
  sums->of[GCV_SP_Y] += point.y & -counts;
  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    const gint value = gcv_sp_channel (colour, c);

    sums->of[GCV_SP_L + c] += value & -counts;
    sums->of[GCV_SP_LL + c] += value * value & -counts;
  }
}

/* Each point stands for @weight pixels. */
GCV_INLINE GcvSpPart
gcv_sp_part_of_points (const GcvSpPointSums *sums, gfloat weight)
{
  const gint count = sums->of[GCV_SP_AREA];
  const gfloat per_point = 1 / (gfloat) MAX (count, 1);
  GcvSpPart part;

  part.area = (gfloat) count * weight;
  part.x = (gfloat) sums->of[GCV_SP_X] * per_point;
  part.y = (gfloat) sums->of[GCV_SP_Y] * per_point;
  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    const guint sum = (guint) sums->of[GCV_SP_L + c];

    part.colour[c] = (gfloat) sum * per_point;
    part.scatter[c] =
        (gfloat) ((guint) count * (guint) sums->of[GCV_SP_LL + c] - sum * sum) * per_point * weight;
  }
  return part;
}

GCV_INLINE gfloat
gcv_sp_point_weight (const gint64 *moments, const GcvSpPointSums *all)
{
  return (gfloat) moments[GCV_SP_AREA] / (gfloat) MAX (all->of[GCV_SP_AREA], 1);
}

/* Only the scatter comes from the points. */
GCV_INLINE GcvSpPart
gcv_sp_whole (const gint64 *moments, const GcvSpPointSums *all)
{
  const gdouble per_pixel = 1 / (gdouble) moments[GCV_SP_AREA];
  GcvSpPart whole = gcv_sp_part_of_points (all, gcv_sp_point_weight (moments, all));

  whole.area = (gfloat) moments[GCV_SP_AREA];
  whole.x = (gfloat) ((gdouble) moments[GCV_SP_X] * per_pixel);
  whole.y = (gfloat) ((gdouble) moments[GCV_SP_Y] * per_pixel);
  GCV_UNROLL
  for (gint c = 0; c < 3; c++)
    whole.colour[c] = (gfloat) ((gdouble) moments[GCV_SP_L + c] * per_pixel);
  return whole;
}

/* The side that leaves is the one behind, because that is where a moving region meets newly visible
 * area.
 */
GCV_INLINE GcvSpCut
gcv_sp_line (const GcvSpEllipse *ellipse, GcvSpShift shift, gint direction)
{
  const gint x = direction != 1, y = direction == 3 ? -1 : direction != 0;
  const gint sign = x * shift.x + y * shift.y > 0 ? -1 : 1;
  const GcvSpCut cut = { (gint16) (sign * x), (gint16) (sign * y),
    (gint) floorf ((gfloat) (sign * x) * ellipse->x + (gfloat) (sign * y) * ellipse->y) };

  return cut;
}

/* 0 if a half is too small. */
GCV_INLINE gfloat
gcv_sp_split_gain (const GcvSpPointSums *all, const GcvSpPointSums *leaving, gfloat weight,
    const GcvSpObjective *objective)
{
  GcvSpPointSums staying;

  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_POINT_SUMS; i++)
    staying.of[i] = all->of[i] - leaving->of[i];

  const GcvSpPart first = gcv_sp_part_of_points (&staying, weight);
  const GcvSpPart second = gcv_sp_part_of_points (leaving, weight);
  return MIN (first.area, second.area) < GCV_SP_MIN_HALF ? 0
                                                         : gcv_sp_gain (&first, &second, objective);
}
