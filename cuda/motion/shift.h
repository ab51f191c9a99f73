/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shift of the whole top level that correlates best. */
#pragma once

#include "cuda/motion/work.h"

/* Over the pixels that both frames show, in whole grey levels. */
typedef struct
{
  gint a, b, aa, bb, ab;
} GcvShiftSums;

/* Two fifths of a side. */
GCV_INLINE gint
gcv_shift_reach (gint size)
{
  return 2 * size / 5;
}

GCV_INLINE void
gcv_shift_add (GcvShiftSums *sums, gint current, gint previous)
{
  const gint a = current / GCV_GREY_UNIT, b = previous / GCV_GREY_UNIT;

  sums->a += a;
  sums->b += b;
  sums->aa += a * a;
  sums->bb += b * b;
  sums->ab += a * b;
}

/* @count times the sum of the products of deviations from the means. */
GCV_INLINE gfloat
gcv_covariance (gint count, gint sum_of_products, gint first_sum, gint second_sum)
{
  return (gfloat) ((gint64) count * sum_of_products - (gint64) first_sum * second_sum);
}

/* The score in the upper 16 bits, then a byte each for the shift's y and x. A small overlap
 * correlates more easily, and pays for that. */
GCV_INLINE guint32
gcv_shift_key (const GcvGreyLevel *level, const GcvShiftSums *sums, gint x, gint y)
{
  const gint count = (level->width - ABS (x)) * (level->height - ABS (y));
  const gfloat noise = (gfloat) count * (gfloat) count;
  const gfloat correlation = gcv_covariance (count, sums->ab, sums->a, sums->b) /
      sqrtf ((gcv_covariance (count, sums->aa, sums->a, sums->a) + noise) *
          (gcv_covariance (count, sums->bb, sums->b, sums->b) + noise));
  const gfloat overlap = (gfloat) count / (gfloat) (level->width * level->height);

  return (guint32) ((1.5f + correlation + 0.25f * overlap) * 16384) << 16 | (y & 0xff) << 8 |
      (x & 0xff);
}

GCV_INLINE GcvVector
gcv_shift_from_key (guint32 key)
{
  return gcv_vector ((gint8) (key & 0xff), (gint8) (key >> 8 & 0xff));
}
