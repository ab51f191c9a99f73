/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* IEEE 754 half precision, on the host. */
#pragma once

#include "cuda/core/common.h"

#define GCV_HALF_MAX 65504.0f

static inline gfloat
gcv_half_to_float (guint16 half)
{
  const gint exponent = half >> 10 & 0x1f, fraction = half & 0x3ff;
  gfloat magnitude;

  if (exponent == 0x1f)
    magnitude = fraction ? NAN : INFINITY;
  else
    magnitude = ldexpf ((gfloat) (exponent ? 0x400 + fraction : 2 * fraction), exponent - 25);
  return half & 0x8000 ? -magnitude : magnitude;
}

/* @value is within GCV_HALF_MAX of 0. */
static inline guint16
gcv_float_to_half (gfloat value)
{
  const gint exponent = MAX (ilogbf (value), -14);
  /* The leading bit, and any rounding up, carry into the exponent. */
  const gint significand = (gint) lrintf (ldexpf (fabsf (value), 10 - exponent));

  return (guint16) ((signbit (value) ? 0x8000 : 0) | (((exponent + 14) << 10) + significand));
}
