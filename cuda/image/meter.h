/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the levels that expose a frame well, from a grid of its pixels. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/image/work.h"

#define GCV_METER_SIDE 32
#define GCV_METER_SAMPLES (GCV_METER_SIDE * GCV_METER_SIDE)
/* The ranks of the darkest and brightest values that count, and of the noise among differences. */
#define GCV_METER_LOW_RANK 4
#define GCV_METER_HIGH_RANK (GCV_METER_SAMPLES - 1 - GCV_METER_LOW_RANK)
#define GCV_METER_NOISE_RANK (GCV_METER_SAMPLES / 4)
/* Values have 16 bits. */
#define GCV_METER_UNIT 257.0f

/* On the scale of 0..255. A picture that spans this much is left alone, and a darker one is brought
 * towards the full span, but only until its noise is at the limit. */
#define GCV_METER_ORDINARY_SPAN 112.0f
#define GCV_METER_FULL_SPAN 245.0f
#define GCV_METER_NOISE_LIMIT 6.0f

typedef struct
{
  /* Of the brightest channel, and its difference from a pixel nearby. */
  guint value, difference;
} GcvMeterSample;

GCV_INLINE gint
gcv_meter_value (const GcvFrame *frame, gint x, gint y)
{
  const GcvRgb rgb = gcv_frame_rgb (frame, x, y);

  return (gint) fmaf (MAX (MAX (rgb.r, rgb.g), rgb.b), GCV_METER_UNIT, 0.5f);
}

/* The grid is sheared, so that no two samples share a row or a column of a regular pattern. */
GCV_INLINE GcvMeterSample
gcv_meter_sample (const GcvFrame *frame, gint index)
{
  const gint column = index % GCV_METER_SIDE, row = index / GCV_METER_SIDE;
  const gint x = (column * GCV_METER_SIDE + row) * frame->width / GCV_METER_SAMPLES;
  const gint y = index * frame->height / GCV_METER_SAMPLES;
  const gint value = gcv_meter_value (frame, x, y);
  const gint nearby = gcv_meter_value (frame, x >= 2 ? x - 2 : MIN (x + 2, frame->width - 1), y);
  const GcvMeterSample sample = { (guint) value, (guint) ABS (value - nearby) };

  return sample;
}

/* Whether the frame was left as it is, and has no black level to take off. */
GCV_INLINE gboolean
gcv_meter_is_neutral (const GcvMetering *metering)
{
  return metering->used.gain == 1 && metering->used.offset == 0 &&
      metering->frame.components[0].mask != G_MAXUINT16;
}

GCV_INLINE GcvLevels
gcv_meter_choose (const GcvMetering *metering, gfloat low, gfloat high, gfloat difference)
{
  const guint mask = metering->frame.components[0].mask;
  /* The lower quartile of the differences in Gaussian noise is 0.45 sigma. */
  const gfloat noise = difference / 0.45f, step = 255 / (gfloat) mask;
  /* Noise alone spans 5 sigma. The margin has hysteresis. */
  const gfloat least_span = (metering->used.gain > 1 ? 6.5f : 8.0f) * MAX (noise, step);
  /* Only a sensor's raw counts have a black level to take off. */
  const gfloat black = mask == G_MAXUINT16 ? low : 0, span = high - black;
  GcvLevels levels = { 1, 0 };

  if (span >= GCV_METER_ORDINARY_SPAN || high - low < least_span)
    return levels;

  /* Both start from no change at the ordinary span, so that a fade has no step. */
  const gfloat ratio = GCV_METER_ORDINARY_SPAN / span;
  const gfloat gain = MIN (ratio * ratio * ratio, GCV_METER_FULL_SPAN / span);
  levels.gain = MAX (MIN (gain, GCV_METER_NOISE_LIMIT / MAX (noise, step / 2)), 1);
  levels.offset = black * ((255 - span * levels.gain) / (255 - span) - levels.gain);
  return levels;
}

GCV_INLINE void
gcv_meter_report (const GcvMetering *metering, guint low, guint high, guint difference)
{
  const GcvLevels used = metering->used;
  const GcvLevels wanted = gcv_meter_choose (metering, (gfloat) low / GCV_METER_UNIT,
      (gfloat) high / GCV_METER_UNIT, (gfloat) difference / GCV_METER_UNIT);
  const gfloat middle = (gfloat) (low + high) / (2 * GCV_METER_UNIT);
  const gfloat shift = (wanted.gain - used.gain) * middle + (wanted.offset - used.offset);
  const GcvMeterReading reading = { wanted,
    wanted.gain > 2 * used.gain || used.gain > 2 * wanted.gain || fabsf (shift) > 64 ||
        (wanted.gain == 1 && used.gain > 1.25f) };

  *metering->reading = reading;
  *metering->jumped = reading.jumped;
}
