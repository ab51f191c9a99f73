/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The grey pyramid's arithmetic. */
#pragma once

#include "cuda/motion/work.h"

GCV_INLINE gint
gcv_grey_quantise (gfloat grey)
{
  return (gint) fmaf (gcv_clampf (grey, 0, 255), GCV_GREY_UNIT, 0.5f);
}

GCV_INLINE gint
gcv_grey_mean (gint a, gint b, gint c, gint d)
{
  return (a + b + c + d + 2) >> 2;
}

/* Pixel (@x, @y) of the level above @level. */
GCV_INLINE guint16
gcv_grey_halve (const GcvGreyLevel *level, gint x, gint y)
{
  return (guint16) gcv_grey_mean (gcv_grey_at (level, 2 * x, 2 * y),
      gcv_grey_at (level, 2 * x + 1, 2 * y), gcv_grey_at (level, 2 * x, 2 * y + 1),
      gcv_grey_at (level, 2 * x + 1, 2 * y + 1));
}
