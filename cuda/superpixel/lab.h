/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CIELAB in one word, and the functions that must round alike on both back ends, which those of
 * the two maths libraries do not. */
#pragma once

#include "cuda/image/colour.h"

#include <string.h>

/* Steps to a unit of CIELAB. Each channel has ten bits, and a and b are centred in theirs. */
#define GCV_SP_LAB_STEPS 4
#define GCV_SP_LAB_RANGE (100 * GCV_SP_LAB_STEPS)
#define GCV_SP_LAB_CENTRE 512

/* ln ((1 + z) / (1 - z)) for z up to a third. */
GCV_INLINE gfloat
gcv_sp_log_series (gfloat z)
{
  const gfloat square = z * z;
  gfloat sum = 0;

  GCV_UNROLL
  for (gint power = 13; power > 0; power -= 2)
    sum = fmaf (sum, square, 2.0f / (gfloat) power);
  return sum * z;
}

GCV_INLINE gfloat
gcv_sp_log (gfloat value)
{
  const guint32 bits = gcv_float_bits (value);
  const gfloat mantissa = gcv_bits_float ((bits & 0x7fffff) | 0x3f800000);

  return fmaf ((gfloat) ((gint) (bits >> 23) - 127), (gfloat) G_LN2,
      gcv_sp_log_series ((mantissa - 1) / (mantissa + 1)));
}

GCV_INLINE gfloat
gcv_sp_log1p (gfloat value)
{
  return value < 1 ? gcv_sp_log_series (value / (2 + value)) : gcv_sp_log (1 + value);
}

/* CIELAB's cube root and the line below it. The bits give a guess at the root's inverse, and a
 * cubic in how far that is off mends it, to one part in 100000. */
GCV_INLINE gfloat
gcv_sp_lab_curve (gfloat value)
{
  const gfloat cube = MAX (value, 0.008856f);
  const gfloat guess = gcv_bits_float (0x54a21d2a - (gcv_float_bits (cube) >> 16) * 0x5555);
  const gfloat root = cube * guess * guess, off = root * guess;

  return fmaf (root,
      fmaf (fmaf (fmaf (-0.48791225f, off, 2.02423913f), off, -3.25145703f), off, 2.71512333f),
      (value - cube) * 7.787f);
}

/* Rounds a value from 0 to 2^22 without a conversion, which is slow on a GPU. */
GCV_INLINE guint32
gcv_sp_round (gfloat value)
{
  return gcv_float_bits (value + 0x1.8p23f) - gcv_float_bits (0x1.8p23f);
}

GCV_INLINE guint32
gcv_sp_pack (gfloat l, gfloat a, gfloat b)
{
  return gcv_sp_round (l) + (gcv_sp_round (a) << 10) + (gcv_sp_round (b) << 20);
}

GCV_INLINE gint
gcv_sp_channel (guint32 colour, gint channel)
{
  return (gint) (colour >> 10 * channel & 0x3ff);
}

/* @linear_light decodes the 256 levels of sRGB. */
GCV_INLINE guint32
gcv_sp_lab (const gfloat *linear_light, gfloat red, gfloat green, gfloat blue)
{
  const gfloat r = linear_light[(gint) gcv_sp_round (red)];
  const gfloat g = linear_light[(gint) gcv_sp_round (green)];
  const gfloat b = linear_light[(gint) gcv_sp_round (blue)];
  const gfloat x = gcv_sp_lab_curve (fmaf (0.433953f, r, fmaf (0.376219f, g, 0.189828f * b)));
  const gfloat y = gcv_sp_lab_curve (fmaf (0.212671f, r, fmaf (0.715160f, g, 0.072169f * b)));
  const gfloat z = gcv_sp_lab_curve (fmaf (0.017758f, r, fmaf (0.109477f, g, 0.872765f * b)));

  return gcv_sp_pack (fmaf (y, 116 * GCV_SP_LAB_STEPS, -16 * GCV_SP_LAB_STEPS),
      fmaf (x - y, 500 * GCV_SP_LAB_STEPS, GCV_SP_LAB_CENTRE),
      fmaf (y - z, 200 * GCV_SP_LAB_STEPS, GCV_SP_LAB_CENTRE));
}

/* Squared, in steps. */
GCV_INLINE gint
gcv_sp_distance (guint32 first, guint32 second)
{
  gint sum = 0;

  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    const gint difference = gcv_sp_channel (first, c) - gcv_sp_channel (second, c);

    sum += difference * difference;
  }
  return sum;
}
