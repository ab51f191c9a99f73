/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/flip/hdr.h"
#include "cuda/flip/stages.h"
#include "cuda/image/rows.h"

#define ROWS_AT_A_TIME 16

typedef struct
{
  const GcvFlipCurves *curves;
  const GcvFrame *frame;
  gfloat *linear;
} Conversion;

GCV_VECTORISED static void
linearise_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Conversion *conversion = data;
  const GcvFrame frame = *conversion->frame;
  const gsize plane_size = (gsize) frame.width * frame.height;

  for (gint y = begin; y < end; y++) {
    gfloat *red = conversion->linear + (gsize) y * frame.width;
    gfloat *green = red + plane_size, *blue = green + plane_size;

    gcv_frame_read_rgb_row (&frame, y, red, green, blue);
    for (gint x = 0; x < frame.width; x++) {
      const GcvRgb rgb =
          gcv_flip_linearise (conversion->curves, &frame, (GcvRgb){ red[x], green[x], blue[x] });

      red[x] = rgb.r;
      green[x] = rgb.g;
      blue[x] = rgb.b;
    }
  }
}

void
gcv_flip_linearise_cpu (
    GcvStream *stream, const GcvFlipCurves *curves, const GcvFrame *frame, gfloat *linear)
{
  Conversion conversion = { curves, frame, linear };

  gcv_parallel_for (frame->height, ROWS_AT_A_TIME, linearise_rows, &conversion);
}

GCV_VECTORISED static void
count_digit (const gfloat *linear, gint pixels, gint digit, GcvFlipLuminance *luminance)
{
  memset (luminance->counts, 0, sizeof luminance->counts);
  for (gint i = 0; i < pixels; i++) {
    const guint32 bits = gcv_flip_luminance_bits (linear, pixels, i);
    const guint32 value = gcv_flip_digit (bits, luminance->median, digit);

    luminance->highest = MAX (luminance->highest, bits);
    if (value < GCV_FLIP_DIGIT_VALUES)
      luminance->counts[value]++;
  }
}

void
gcv_flip_measure_luminance_cpu (
    GcvStream *stream, const gfloat *linear, gint pixels, GcvFlipLuminance *luminance)
{
  luminance->rank = pixels / 2;
  for (gint digit = 0; digit < GCV_FLIP_DIGITS; digit++) {
    guint32 value = 0;

    count_digit (linear, pixels, digit, luminance);
    while (luminance->rank >= luminance->counts[value])
      luminance->rank -= luminance->counts[value++];
    luminance->median |= value << gcv_flip_digit_shift (digit);
  }
}

void
gcv_flip_choose_exposures_cpu (GcvStream *stream, const GcvFlipParams *params,
    const GcvFlipLuminance *luminance, GcvFlipExposures *exposures)
{
  *exposures = gcv_flip_choose_exposures (params, luminance);
}
