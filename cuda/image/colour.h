/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Colour arithmetic that more than one algorithm needs. */
#pragma once

#include "cuda/core/common.h"

/* R'G'B' on a scale of 0 to 255, unless its user says otherwise. */
typedef struct
{
  gfloat r, g, b;
} GcvRgb;

/* Applies one row of a frame's affine maps, and clamps to 0..255. */
GCV_INLINE gfloat
gcv_colour_map (const gfloat row[4], gfloat first, gfloat second, gfloat third)
{
  return gcv_clampf (
      fmaf (row[0], first, fmaf (row[1], second, fmaf (row[2], third, row[3]))), 0, 255);
}

/* From 0xAARRGGBB. */
GCV_INLINE GcvRgb
gcv_rgb_unpack (guint32 colour)
{
  const GcvRgb rgb = { (gfloat) (colour >> 16 & 0xff), (gfloat) (colour >> 8 & 0xff),
    (gfloat) (colour & 0xff) };

  return rgb;
}

/* The sRGB curve, from 0..1 to linear light. For building tables. */
static inline gdouble
gcv_srgb_decode (gdouble value)
{
  return value <= 0.04045 ? value / 12.92 : pow ((value + 0.055) / 1.055, 2.4);
}
