/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/rows.h"

#include "cuda/image/pixel.h"

/* With constant @step and @shift, this becomes a vector loop. */
GCV_INLINE void
unpack_bytes (const guint8 *restrict row, gsize step, gint shift, gsize width, gfloat *restrict out)
{
  if (shift == 0) {
    for (gsize x = 0; x < width; x++)
      out[x] = row[x * step];
    return;
  }
  for (gsize x = 0; x < width / 2; x++)
    out[2 * x] = out[2 * x + 1] = row[x * step];
  out[width - 1] = row[(width - 1) / 2 * step];
}

/* Reads the samples of pixels [@x, @x + @count). @x is a multiple of 4. */
GCV_VECTORISED static void
unpack_component (const GcvFrame *frame, gint index, gint x, gint y, gint count, gfloat *out)
{
  const GcvComponent *component = &frame->components[index];
  const guint8 *row = gcv_component_at (component, x, y);

  if (frame->sample != GCV_SAMPLE_U8 || component->shift_x > 1 || component->phase_x != 0) {
    for (gint i = 0; i < count; i++)
      out[i] = (gfloat) gcv_frame_sample (frame, index, x + i, y);
  } else if (component->step == 1) {
    unpack_bytes (row, 1, component->shift_x, count, out);
  } else if (component->step == 2) {
    unpack_bytes (row, 2, component->shift_x, count, out);
  } else if (component->step == 3) {
    unpack_bytes (row, 3, component->shift_x, count, out);
  } else {
    unpack_bytes (row, 4, component->shift_x, count, out);
  }
}

GCV_VECTORISED void
gcv_frame_read_grey_row (const GcvFrame *frame, gint y, gfloat *grey)
{
  enum
  {
    CHUNK = 512
  };
  const GcvFrame local = *frame;
  gfloat second[CHUNK] = { 0 }, third[CHUNK] = { 0 };

  unpack_component (frame, 0, 0, y, local.width, grey);
  for (gint x = 0; x < local.width; x += CHUNK) {
    const gint count = MIN (CHUNK, local.width - x);

    if (local.grey_needs_colour) {
      unpack_component (frame, 1, x, y, count, second);
      unpack_component (frame, 2, x, y, count, third);
    }
    for (gint i = 0; i < count; i++)
      grey[x + i] = gcv_colour_map (local.to_grey, grey[x + i], second[i], third[i]);
  }
}

GCV_VECTORISED void
gcv_frame_read_rgb_row (const GcvFrame *frame, gint y, gfloat *red, gfloat *green, gfloat *blue)
{
  const GcvFrame local = *frame;

  unpack_component (frame, 0, 0, y, local.width, red);
  unpack_component (frame, 1, 0, y, local.width, green);
  unpack_component (frame, 2, 0, y, local.width, blue);
#pragma omp simd
  for (gint x = 0; x < local.width; x++) {
    const gfloat first = red[x], second = green[x], third = blue[x];

    red[x] = gcv_colour_map (local.to_rgb[0], first, second, third);
    green[x] = gcv_colour_map (local.to_rgb[1], first, second, third);
    blue[x] = gcv_colour_map (local.to_rgb[2], first, second, third);
  }
}
