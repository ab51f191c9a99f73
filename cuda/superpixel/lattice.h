/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lattice of points laid over a region. Those that fall in it stand for all its pixels. */
#pragma once

#include "cuda/superpixel/model.h"

#define GCV_SP_LATTICE 8
#define GCV_SP_SAMPLES (GCV_SP_LATTICE * GCV_SP_LATTICE)

GCV_INLINE GcvSpEllipse
gcv_sp_ellipse (const gint64 *sums)
{
  const gdouble per_pixel = 1 / (gdouble) sums[GCV_SP_AREA];
  const GcvSpScatter scatter = gcv_sp_position_scatter (sums, per_pixel);
  const gfloat scale = 3.5f * (gfloat) per_pixel;
  GcvSpEllipse ellipse;

  ellipse.x = (gfloat) ((gdouble) sums[GCV_SP_X] * per_pixel);
  ellipse.y = (gfloat) ((gdouble) sums[GCV_SP_Y] * per_pixel);
  ellipse.xu = sqrtf (fmaf (scatter.xx, scale, 0.25f));
  ellipse.yu = scatter.xy * scale / ellipse.xu;
  ellipse.yv = sqrtf (fabsf (scatter.yy * scale - ellipse.yu * ellipse.yu) + 0.25f);
  return ellipse;
}

GCV_INLINE GcvSpPoint
gcv_sp_ellipse_point (const GcvSpEllipse *ellipse, gfloat u, gfloat v)
{
  const GcvSpPoint point = { (gint) (fmaf (ellipse->xu, u, ellipse->x) + 0.5f),
    (gint) (fmaf (ellipse->yu, u, fmaf (ellipse->yv, v, ellipse->y)) + 0.5f) };

  return point;
}

GCV_INLINE GcvSpPoint
gcv_sp_lattice_point (const GcvSpEllipse *ellipse, gint index)
{
  const gint column = index % GCV_SP_LATTICE, row = index / GCV_SP_LATTICE;

  return gcv_sp_ellipse_point (ellipse, (gfloat) (2 * column + 1) / GCV_SP_LATTICE - 1,
      (gfloat) (2 * row + 1) / GCV_SP_LATTICE - 1);
}
