/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What HDR-FLIP adds: linear light, the choice of exposures, and tone mapping. */
#pragma once

#include "cuda/flip/metric.h"
#include "cuda/flip/work.h"

G_BEGIN_DECLS

/* Brighter light is white in every tone mapper, and its square might overflow. */
#define GCV_FLIP_BRIGHTEST 1e15f

void gcv_flip_curves_init (GcvFlipCurves *curves);

/* From @frame's R'G'B' to display light with BT.709 primaries, where 1 is diffuse white. */
GCV_INLINE GcvRgb
gcv_flip_linearise (const GcvFlipCurves *curves, const GcvFrame *frame, GcvRgb coded)
{
  const gfloat *curve = curves->light[frame->transfer];
  GcvRgb rgb = { gcv_curve_follow (curve, coded.r, 255), gcv_curve_follow (curve, coded.g, 255),
    gcv_curve_follow (curve, coded.b, 255) };

  /* HLG codes the scene's light, to which the display applies a gamma of 1.2 (BT.2100). */
  if (frame->transfer == GCV_TRANSFER_HLG)
    rgb = gcv_rgb_scale (rgb, gcv_flip_pow (gcv_hlg_luminance (rgb), 0.2f));
  return gcv_rgb_transform (frame->to_bt709, rgb);
}

/* Pixel @index of three planes of @plane_size values, times @gain. */
GCV_INLINE GcvRgb
gcv_flip_expose (const gfloat *planes, gsize plane_size, gsize index, gfloat gain)
{
  const GcvRgb rgb = { gcv_clampf (gain * planes[index], 0, GCV_FLIP_BRIGHTEST),
    gcv_clampf (gain * planes[plane_size + index], 0, GCV_FLIP_BRIGHTEST),
    gcv_clampf (gain * planes[2 * plane_size + index], 0, GCV_FLIP_BRIGHTEST) };

  return rgb;
}

GCV_INLINE gfloat
gcv_flip_luminance (GcvRgb rgb)
{
  return fmaf (0.2126f, rgb.r, fmaf (0.7152f, rgb.g, 0.0722f * rgb.b));
}

GCV_INLINE guint32
gcv_flip_luminance_bits (const gfloat *planes, gsize plane_size, gsize index)
{
  return gcv_float_bits (
      fabsf (gcv_flip_luminance (gcv_flip_expose (planes, plane_size, index, 1))));
}

GCV_INLINE gint
gcv_flip_digit_shift (gint digit)
{
  return (GCV_FLIP_DIGITS - 1 - digit) * GCV_FLIP_DIGIT_BITS;
}

/* Digit @digit of @bits if the digits before it are those of @median, else a value past the last.
 */
GCV_INLINE guint32
gcv_flip_digit (guint32 bits, guint32 median, gint digit)
{
  return (bits ^ median) >> gcv_flip_digit_shift (digit);
}

GCV_INLINE gfloat
gcv_flip_tone_curve (GcvFlipToneMapper mapper, gfloat value, gfloat luminance)
{
  gfloat above = value, below = 1 + luminance;

  if (mapper == GCV_FLIP_TONE_MAPPER_ACES) {
    above = fmaf (0.9036f, value, 0.018f) * value;
    below = fmaf (fmaf (0.8748f, value, 0.354f), value, 0.14f);
  } else if (mapper == GCV_FLIP_TONE_MAPPER_HABLE) {
    above = fmaf (0.231683f, value, 0.013791f) * value;
    below = fmaf (fmaf (0.18f, value, 0.3f), value, 0.018f);
  }
  return gcv_flip_saturate (above * gcv_flip_reciprocal (below));
}

GCV_INLINE GcvFlipOpponent
gcv_flip_opponent_from_exposed (GcvFlipToneMapper mapper, GcvRgb exposed)
{
  const gfloat luminance = gcv_flip_luminance (exposed);
  const GcvRgb rgb = { gcv_flip_tone_curve (mapper, exposed.r, luminance),
    gcv_flip_tone_curve (mapper, exposed.g, luminance),
    gcv_flip_tone_curve (mapper, exposed.b, luminance) };

  return gcv_flip_opponent_from_linear (rgb);
}

/* The exposure that tone-maps a luminance to 0.85. The floor keeps it finite for black. */
GCV_INLINE gfloat
gcv_flip_exposure_for (GcvFlipToneMapper mapper, guint32 luminance_bits)
{
  const gfloat target = mapper == GCV_FLIP_TONE_MAPPER_ACES ? 2.118872f
      : mapper == GCV_FLIP_TONE_MAPPER_HABLE                ? 3.127749f
                                                            : 5.666667f;

  return log2f (target / fmaxf (gcv_bits_float (luminance_bits), FLT_EPSILON));
}

/* An automatic end never passes a fixed one. */
GCV_INLINE GcvFlipExposures
gcv_flip_choose_exposures (const GcvFlipParams *params, const GcvFlipLuminance *luminance)
{
  GcvFlipExposures chosen = params->exposures;

  if (params->auto_exposure & GCV_FLIP_AUTO_START)
    chosen.start = gcv_flip_exposure_for (params->tone_mapper, luminance->highest);
  if (params->auto_exposure & GCV_FLIP_AUTO_STOP)
    chosen.stop =
        fmaxf (gcv_flip_exposure_for (params->tone_mapper, luminance->median), chosen.start);
  chosen.start = fminf (chosen.start, chosen.stop);
  if (chosen.count == 0)
    chosen.count = gcv_clamp ((gint) ceilf (chosen.stop - chosen.start), 2, GCV_FLIP_MAX_EXPOSURES);
  return chosen;
}

GCV_INLINE gfloat
gcv_flip_exposure_gain (const GcvFlipExposures *exposures, gint index)
{
  const gfloat step = (exposures->stop - exposures->start) / (gfloat) MAX (exposures->count - 1, 1);

  return exp2f (exposures->start + (gfloat) index * step);
}

G_END_DECLS
