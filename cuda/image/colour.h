/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Colour arithmetic that more than one algorithm needs. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

typedef enum
{
  /* sRGB, BT.709 and every other curve for an ordinary display. */
  GCV_TRANSFER_SDR,
  GCV_TRANSFER_PQ,
  GCV_TRANSFER_HLG,
  GCV_TRANSFER_LINEAR,
  GCV_TRANSFER_GAMMA18,
  GCV_TRANSFER_GAMMA20,
  GCV_TRANSFER_COUNT,
} GcvTransfer;

/* CIE x and y. */
typedef struct
{
  gdouble red[2], green[2], blue[2], white[2];
} GcvPrimaries;

#define GCV_PRIMARIES_BT2020 \
  ((GcvPrimaries){ { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 }, { 0.3127, 0.3290 } })

/* In candela per square metre (BT.2408). */
#define GCV_DIFFUSE_WHITE 203.0
#define GCV_PQ_PEAK 10000.0
#define GCV_HLG_PEAK 1000.0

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

/* From 0..1 to light, where 1 is diffuse white. HLG gives the scene's light, to which the display
 * still applies its gamma. For building tables. */
gdouble gcv_transfer_decode (GcvTransfer transfer, gdouble value);

/* The inverse. */
GCV_INLINE gfloat
gcv_transfer_encode (GcvTransfer transfer, gfloat light)
{
  light = MAX (light, 0);
  if (transfer == GCV_TRANSFER_PQ) {
    const gfloat root = powf (light * (gfloat) (GCV_DIFFUSE_WHITE / GCV_PQ_PEAK), 2610.0f / 16384);

    return powf (
        (3424.0f / 4096 + 2413.0f / 128 * root) / (1 + 2392.0f / 128 * root), 2523.0f / 32);
  }
  if (transfer == GCV_TRANSFER_HLG) {
    /* (GCV_DIFFUSE_WHITE / GCV_HLG_PEAK) ^ (1 / 1.2) */
    const gfloat scene = light * 0.26479719f;

    return scene <= 1.0f / 12 ? sqrtf (3 * scene)
                              : 0.17883277f * logf (12 * scene - 0.28466892f) + 0.55991073f;
  }
  if (transfer == GCV_TRANSFER_SDR)
    return light <= 0.0031308f ? 12.92f * light : 1.055f * powf (light, 1 / 2.4f) - 0.055f;
  if (transfer == GCV_TRANSFER_LINEAR)
    return light;
  return powf (light, transfer == GCV_TRANSFER_GAMMA18 ? 1 / 1.8f : 0.5f);
}

GCV_INLINE gboolean
gcv_transfer_is_hdr (GcvTransfer transfer)
{
  return transfer == GCV_TRANSFER_PQ || transfer == GCV_TRANSFER_HLG;
}

#define GCV_CURVE_STEPS 4096

/* A function on 0..1, sampled at each step and once past the end. */
typedef gfloat GcvCurve[GCV_CURVE_STEPS + 2];

/* PQ's curve is too ill-conditioned to evaluate in single precision. */
void gcv_curve_init_decoding (GcvCurve curve, GcvTransfer transfer);

/* At @value of 0..@full. */
GCV_INLINE gfloat
gcv_curve_follow (const GcvCurve curve, gfloat value, gfloat full)
{
  const gfloat position = value * (GCV_CURVE_STEPS / full);
  const gint step = (gint) position;

  return fmaf (position - (gfloat) step, curve[step + 1] - curve[step], curve[step]);
}

GCV_INLINE GcvRgb
gcv_rgb_scale (GcvRgb rgb, gfloat gain)
{
  const GcvRgb scaled = { gain * rgb.r, gain * rgb.g, gain * rgb.b };

  return scaled;
}

GCV_INLINE GcvRgb
gcv_rgb_transform (const gfloat matrix[3][3], GcvRgb rgb)
{
  const GcvRgb product = { matrix[0][0] * rgb.r + matrix[0][1] * rgb.g + matrix[0][2] * rgb.b,
    matrix[1][0] * rgb.r + matrix[1][1] * rgb.g + matrix[1][2] * rgb.b,
    matrix[2][0] * rgb.r + matrix[2][1] * rgb.g + matrix[2][2] * rgb.b };

  return product;
}

/* What HLG's display gamma acts on (BT.2100). */
GCV_INLINE gfloat
gcv_hlg_luminance (GcvRgb light)
{
  return 0.2627f * light.r + 0.6780f * light.g + 0.0593f * light.b;
}

G_END_DECLS
