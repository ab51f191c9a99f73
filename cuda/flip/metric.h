/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLIP's arithmetic for one pixel, before and after the filters. */
#pragma once

#include "cuda/image/colour.h"
#include "cuda/flip/power.h"

#define GCV_FLIP_FEATURE_NOISE 2e-7f

/* Luminance, and the two opponent colours x - y and y - z, of XYZ with white at (1, 1, 1). */
typedef struct
{
  gfloat y, cx, cz;
} GcvFlipOpponent;

/* How a pixel looks to the viewer. All that FLIP needs to know of one picture. */
typedef enum
{
  /* CIELAB of the blurred picture, with chroma scaled by lightness (the Hunt effect). */
  GCV_FLIP_LIGHTNESS,
  GCV_FLIP_RED_GREEN,
  GCV_FLIP_YELLOW_BLUE,
  /* The strength of the features in the sharp luminance. */
  GCV_FLIP_EDGE,
  GCV_FLIP_POINT,
  GCV_FLIP_TRAITS,
} GcvFlipTrait;

/* From linear RGB to XYZ with white at (1, 1, 1). */
#define GCV_FLIP_X(r, g, b) (0.43389539 * (r) + 0.37624237 * (g) + 0.18986224 * (b))
#define GCV_FLIP_Y(r, g, b) (0.21263682 * (r) + 0.71518298 * (g) + 0.07218020 * (b))
#define GCV_FLIP_Z(r, g, b) (0.01775242 * (r) + 0.10946563 * (g) + 0.87278195 * (b))
#define GCV_FLIP_CX(r, g, b) (GCV_FLIP_X (r, g, b) - GCV_FLIP_Y (r, g, b))
#define GCV_FLIP_CZ(r, g, b) (GCV_FLIP_Y (r, g, b) - GCV_FLIP_Z (r, g, b))
/* One of the above in single precision, with its weights worked out by the compiler. */
#define GCV_FLIP_MIX(row, rgb) \
  fmaf ((gfloat) row (1, 0, 0), (rgb).r, \
      fmaf ((gfloat) row (0, 1, 0), (rgb).g, (gfloat) row (0, 0, 1) * (rgb).b))

/* From sRGB's 0..255 to linear light. Clamps. */
GCV_INLINE gfloat
gcv_flip_decode_srgb (gfloat value)
{
  const gfloat base =
      gcv_flip_saturate (fmaf (value, (gfloat) (1 / (255 * 1.055)), (gfloat) (0.055 / 1.055)));
  const gfloat curved = gcv_flip_pow (base, 2.4f);
  const gfloat straight = gcv_flip_saturate (value * (gfloat) (1 / (255 * 12.92)));

  return value > 0.04045f * 255 ? curved : straight;
}

GCV_INLINE GcvFlipOpponent
gcv_flip_opponent_from_linear (GcvRgb rgb)
{
  const GcvFlipOpponent colour = { GCV_FLIP_MIX (GCV_FLIP_Y, rgb), GCV_FLIP_MIX (GCV_FLIP_CX, rgb),
    GCV_FLIP_MIX (GCV_FLIP_CZ, rgb) };

  return colour;
}

GCV_INLINE GcvFlipOpponent
gcv_flip_opponent_from_srgb (GcvRgb coded)
{
  const GcvRgb rgb = { gcv_flip_decode_srgb (coded.r), gcv_flip_decode_srgb (coded.g),
    gcv_flip_decode_srgb (coded.b) };

  return gcv_flip_opponent_from_linear (rgb);
}

GCV_INLINE gfloat
gcv_flip_lab_curve (gfloat value)
{
  const gfloat root = gcv_flip_pow (value, 1.0f / 3);
  const gfloat straight = fmaf (value, 841.0f / 108, 4.0f / 29);

  return value > 216.0f / 24389 ? root : straight;
}

/* Sets the three colour traits. Blurring can leave the RGB cube, so the colour is clamped to it. */
GCV_INLINE void
gcv_flip_describe_colour (gfloat y, gfloat cx, gfloat cz, gfloat traits[GCV_FLIP_TRAITS])
{
  const GcvRgb rgb = { gcv_flip_saturate (fmaf (3.08034199f, cx, fmaf (0.54294302f, cz, y))),
    gcv_flip_saturate (fmaf (-0.92117840f, cx, fmaf (-0.04524841f, cz, y))),
    gcv_flip_saturate (fmaf (0.05288129f, cx, fmaf (-1.15112991f, cz, y))) };
  const gfloat fx = gcv_flip_lab_curve (GCV_FLIP_MIX (GCV_FLIP_X, rgb));
  const gfloat fy = gcv_flip_lab_curve (GCV_FLIP_MIX (GCV_FLIP_Y, rgb));
  const gfloat fz = gcv_flip_lab_curve (GCV_FLIP_MIX (GCV_FLIP_Z, rgb));
  const gfloat lightness = fmaf (116, fy, -16);

  traits[GCV_FLIP_LIGHTNESS] = lightness;
  traits[GCV_FLIP_RED_GREEN] = 5 * lightness * (fx - fy);
  traits[GCV_FLIP_YELLOW_BLUE] = 2 * lightness * (fy - fz);
}

GCV_INLINE gfloat
gcv_flip_length (gfloat x, gfloat y)
{
  return gcv_flip_sqrt (fmaf (x, x, y * y));
}

/* The error of a pixel whose traits differ by @change, of either sign. */
GCV_INLINE gfloat
gcv_flip_error (const gfloat change[GCV_FLIP_TRAITS])
{
  /* The distance of green from blue gives 1. The first 40% of it take 95% of the range. */
  const gfloat farthest = 41.276098f, knee = 0.4f * farthest;
  const gfloat upper_slope = 0.05f / (farthest - knee);
  const gfloat distance = gcv_flip_pow (fabsf (change[GCV_FLIP_LIGHTNESS]) +
          gcv_flip_length (change[GCV_FLIP_RED_GREEN], change[GCV_FLIP_YELLOW_BLUE]),
      0.7f);
  const gfloat lower = distance * (0.95f / knee);
  const gfloat upper = gcv_flip_saturate (fmaf (distance, upper_slope, 0.95f - knee * upper_slope));
  const gfloat edge = fabsf (change[GCV_FLIP_EDGE]), point = fabsf (change[GCV_FLIP_POINT]);
  /* Flat areas leave rounding noise in the features, which the root would magnify. */
  const gfloat feature = gcv_flip_sqrt (gcv_flip_saturate (
      fmaf (MAX (edge, point), (gfloat) (1 / G_SQRT2), -GCV_FLIP_FEATURE_NOISE)));

  return gcv_flip_saturate (gcv_flip_pow (MIN (lower, upper), 1 - feature));
}
