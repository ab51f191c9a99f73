/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures with alpha or a mask. Translucent ones are compared on black and again on white. */
#pragma once

#include "cuda/flip/hdr.h"
#include "cuda/image/pixel.h"

GCV_INLINE gboolean
gcv_flip_is_masked (const GcvFlipTask *task, gint x, gint y)
{
  const GcvFlipMask *mask = &task->mask;

  if (!mask->data)
    return FALSE;

  const guint column = (2u * x + 1) * mask->width / (2u * task->width);
  const guint row = (2u * y + 1) * mask->height / (2u * task->height);
  return mask->data[(gsize) row * mask->stride + column] == 0;
}

GCV_INLINE gboolean
gcv_flip_is_translucent (const GcvFlipTask *task, gint x, gint y)
{
  return gcv_frame_alpha (&task->frames[0], x, y) < 1 ||
      gcv_frame_alpha (&task->frames[1], x, y) < 1;
}

GCV_INLINE gint
gcv_flip_count_backgrounds (const GcvFlipTask *task)
{
  return task->translucent && *task->translucent ? 2 : 1;
}

/* Exactly @colour if it is opaque. */
GCV_INLINE GcvRgb
gcv_flip_lay_over (GcvRgb colour, gfloat alpha, gfloat background)
{
  const gfloat behind = (1 - alpha) * background;
  const GcvRgb mixed = { fmaf (alpha, colour.r, behind), fmaf (alpha, colour.g, behind),
    fmaf (alpha, colour.b, behind) };

  return mixed;
}

/* @background is 0 for black or 1 for white. Under the mask both pictures are the reference, or the
 * filters would spread a difference there beyond its edge. */
GCV_INLINE GcvFlipOpponent
gcv_flip_read_composite (
    const GcvFlipTask *task, gint picture, gint x, gint y, gfloat gain, gfloat background)
{
  const gint shown = gcv_flip_is_masked (task, x, y) ? 0 : picture;
  const GcvFrame *frame = &task->frames[shown];
  const gfloat alpha = gcv_frame_alpha (frame, x, y);

  if (!task->exposures) {
    return gcv_flip_opponent_from_srgb (
        gcv_flip_lay_over (gcv_frame_rgb (frame, x, y), alpha, 255 * background));
  }

  const GcvRgb light = gcv_flip_expose (
      task->linear[shown], (gsize) task->width * task->height, (gsize) y * task->width + x, gain);
  return gcv_flip_opponent_from_exposed (
      task->tone_mapper, gcv_flip_lay_over (light, alpha, gain * background));
}
