/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts one pixel to sRGB. Curves are tables, so that both back ends give the same bytes. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/image/work.h"

/* HDR keeps its light up to this share of diffuse white. Above, it approaches white. */
#define GCV_HIGHLIGHT_KNEE 0.6f

/* Reinhard's curve above the knee, on the brightest channel so that hues stay. */
GCV_INLINE GcvRgb
gcv_roll_off_highlights (GcvRgb light)
{
  const gfloat peak = MAX (MAX (light.r, light.g), light.b);
  const gfloat excess = peak - GCV_HIGHLIGHT_KNEE, headroom = 1 - GCV_HIGHLIGHT_KNEE;

  if (excess <= 0)
    return light;
  return gcv_rgb_scale (
      light, (GCV_HIGHLIGHT_KNEE + headroom * excess / (headroom + excess)) / peak);
}

GCV_INLINE gfloat
gcv_convert_encode (const GcvConversionCurves *curves, gfloat light)
{
  return gcv_curve_follow (curves->encode, sqrtf (gcv_clampf (light, 0, 1)), 1);
}

GCV_INLINE GcvRgb
gcv_convert_colour (const GcvConversionCurves *curves, const GcvFrame *frame, GcvRgb coded)
{
  GcvRgb light = { gcv_curve_follow (curves->decode, coded.r, 255),
    gcv_curve_follow (curves->decode, coded.g, 255),
    gcv_curve_follow (curves->decode, coded.b, 255) };

  if (frame->transfer == GCV_TRANSFER_HLG) {
    const gfloat root = sqrtf (sqrtf (gcv_hlg_luminance (light)));

    light = gcv_rgb_scale (light, gcv_curve_follow (curves->hlg_gain, root, GCV_HLG_ROOT_RANGE));
  }
  light = gcv_rgb_transform (frame->to_bt709, light);
  if (gcv_transfer_is_hdr (frame->transfer))
    light = gcv_roll_off_highlights (light);

  const GcvRgb srgb = { gcv_convert_encode (curves, light.r), gcv_convert_encode (curves, light.g),
    gcv_convert_encode (curves, light.b) };
  return srgb;
}

GCV_INLINE void
gcv_convert_pixel (const GcvConversion *conversion, gint x, gint y)
{
  const GcvFrame *from = &conversion->from, *to = &conversion->to;
  const GcvRgb coded = gcv_frame_rgb (from, x, y);
  const GcvRgb rgb = from->is_srgb ? coded : gcv_convert_colour (conversion->curves, from, coded);
  const gfloat colours[3] = { rgb.r, rgb.g, rgb.b }, unit = to->from_rgb[0][0];
  const gfloat alpha = gcv_frame_alpha (from, x, y);
  const gboolean flattens = conversion->background != GCV_NO_BACKGROUND;

  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    gcv_frame_set_sample (to, c, x, y,
        unit * (flattens ? gcv_lerp (conversion->background, colours[c], alpha) : colours[c]));
  }
  gcv_frame_set_sample (to, GCV_ALPHA, x, y, unit * 255 * (flattens ? 1 : alpha));
}
