/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lattice of points laid over a region. Those that fall in it stand for all its pixels. */
#pragma once

#include "cuda/superpixel/model.h"

#define GCV_SP_LATTICE 8
#define GCV_SP_SAMPLES (GCV_SP_LATTICE * GCV_SP_LATTICE)

GCV_INLINE GcvSpSpread
gcv_sp_spread (const gint64 *sums)
{
  const gdouble per_pixel = 1 / (gdouble) sums[GCV_SP_AREA];
  const GcvSpScatter scatter = gcv_sp_position_scatter (sums, per_pixel);
  const gfloat scale = 3.5f * (gfloat) per_pixel;
  GcvSpSpread spread;

  spread.x = (gfloat) ((gdouble) sums[GCV_SP_X] * per_pixel);
  spread.y = (gfloat) ((gdouble) sums[GCV_SP_Y] * per_pixel);
  spread.xu = sqrtf (fmaf (scatter.xx, scale, 0.25f));
  spread.yu = scatter.xy * scale / spread.xu;
  spread.yv = sqrtf (fabsf (scatter.yy * scale - spread.yu * spread.yu) + 0.25f);
  return spread;
}

GCV_INLINE GcvSpPoint
gcv_sp_spread_point (const GcvSpSpread *spread, gfloat u, gfloat v)
{
  const GcvSpPoint point = { (gint) (fmaf (spread->xu, u, spread->x) + 0.5f),
    (gint) (fmaf (spread->yu, u, fmaf (spread->yv, v, spread->y)) + 0.5f) };

  return point;
}

GCV_INLINE GcvSpPoint
gcv_sp_lattice_point (const GcvSpSpread *spread, gint index)
{
  const gint column = index % GCV_SP_LATTICE, row = index / GCV_SP_LATTICE;

  return gcv_sp_spread_point (spread, (gfloat) (2 * column + 1) / GCV_SP_LATTICE - 1,
      (gfloat) (2 * row + 1) / GCV_SP_LATTICE - 1);
}
