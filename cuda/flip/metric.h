/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLIP's arithmetic for one pixel, before and after the filters. Symbols are those of Andersson et
 * al., "FLIP: A Difference Evaluator for Alternating Images", 2020. */
#pragma once

#include "cuda/flip/power.h"
#include "cuda/image/colour.h"

/* q_c, the exponent that compresses the HyAB colour distance. That of the feature difference, q_f,
 * is 1/2. */
#define GCV_FLIP_QC 0.7f
/* c_max: the compressed distance of pure green from pure blue, the largest there is. */
#define GCV_FLIP_CMAX 41.276098f
/* Distances up to p_c c_max fill the range of errors up to p_t, and the others the rest. */
#define GCV_FLIP_PC 0.4f
#define GCV_FLIP_PT 0.95f
/* Not in the paper. Flat areas leave rounding noise in the features, which the root would magnify.
 */
#define GCV_FLIP_FEATURE_NOISE 2e-7f

/* Luminance, and the two opponent colours x - y and y - z, of XYZ with white at (1, 1, 1). This is
 * YyCxCz without its offset and its factors of 116, 500 and 200, which cancel. */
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
  GCV_FLIP_FEATURES,
} GcvFlipFeature;

/* From linear RGB to XYZ: sRGB's matrix, each row divided by D65's value. */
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

/* CIELAB's f: a cube root above (6/29)^3, and its tangent below. */
GCV_INLINE gfloat
gcv_flip_lab_curve (gfloat value)
{
  const gfloat root = gcv_flip_pow (value, 1.0f / 3);
  const gfloat straight = fmaf (value, 841.0f / 108, 4.0f / 29);

  return value > 216.0f / 24389 ? root : straight;
}

/* Sets the three colour features. Blurring can leave the RGB cube, so the colour is clamped to it.
 */
GCV_INLINE void
gcv_flip_describe_colour (gfloat y, gfloat cx, gfloat cz, gfloat features[GCV_FLIP_FEATURES])
{
  /* The inverse of the matrix above, applied to x = y + cx and z = y - cz. */
  const GcvRgb rgb = { gcv_flip_saturate (fmaf (3.08034199f, cx, fmaf (0.54294302f, cz, y))),
    gcv_flip_saturate (fmaf (-0.92117840f, cx, fmaf (-0.04524841f, cz, y))),
    gcv_flip_saturate (fmaf (0.05288129f, cx, fmaf (-1.15112991f, cz, y))) };
  const gfloat fx = gcv_flip_lab_curve (GCV_FLIP_MIX (GCV_FLIP_X, rgb));
  const gfloat fy = gcv_flip_lab_curve (GCV_FLIP_MIX (GCV_FLIP_Y, rgb));
  const gfloat fz = gcv_flip_lab_curve (GCV_FLIP_MIX (GCV_FLIP_Z, rgb));
  const gfloat lightness = fmaf (116, fy, -16);

  features[GCV_FLIP_LIGHTNESS] = lightness;
  /* a* = 500 (fx - fy) and b* = 200 (fy - fz), times the Hunt adjustment of L* / 100. */
  features[GCV_FLIP_RED_GREEN] = 5 * lightness * (fx - fy);
  features[GCV_FLIP_YELLOW_BLUE] = 2 * lightness * (fy - fz);
}

GCV_INLINE gfloat
gcv_flip_length (gfloat x, gfloat y)
{
  return gcv_flip_sqrt (fmaf (x, x, y * y));
}

/* The error of a pixel whose features differ by @change, of either sign: the colour difference to
 * the power of one less the feature difference. */
GCV_INLINE gfloat
gcv_flip_error (const gfloat change[GCV_FLIP_FEATURES])
{
  const gfloat knee = GCV_FLIP_PC * GCV_FLIP_CMAX;
  /* 1 - p_t, which that subtraction would round otherwise. */
  const gfloat upper_slope = 0.05f / (GCV_FLIP_CMAX - knee);
  const gfloat hyab = fabsf (change[GCV_FLIP_LIGHTNESS]) +
      gcv_flip_length (change[GCV_FLIP_RED_GREEN], change[GCV_FLIP_YELLOW_BLUE]);
  const gfloat distance = gcv_flip_pow (hyab, GCV_FLIP_QC);
  const gfloat lower = distance * (GCV_FLIP_PT / knee);
  const gfloat upper =
      gcv_flip_saturate (fmaf (distance, upper_slope, GCV_FLIP_PT - knee * upper_slope));
  const gfloat edge = fabsf (change[GCV_FLIP_EDGE]), point = fabsf (change[GCV_FLIP_POINT]);
  /* A feature's strength is at most the root of 2. */
  const gfloat feature = gcv_flip_sqrt (gcv_flip_saturate (
      fmaf (MAX (edge, point), (gfloat) (1 / G_SQRT2), -GCV_FLIP_FEATURE_NOISE)));

  return gcv_flip_saturate (gcv_flip_pow (MIN (lower, upper), 1 - feature));
}
