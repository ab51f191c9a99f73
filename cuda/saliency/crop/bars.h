/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples a frame's columns and rows, to find black bars. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/saliency/crop/profile.h"

/* The columns come first. Black has room for noise, and for limited range taken as full. */
GCV_INLINE gboolean
gcv_line_is_lit (const GcvFrame *frame, gint line, gint sample)
{
  const gfloat black = 20;
  const gboolean is_column = line < frame->width;
  const gint along =
      (2 * sample + 1) * (is_column ? frame->height : frame->width) / (2 * GCV_LINE_SAMPLES);

  return gcv_frame_grey (frame, is_column ? line : along, is_column ? along : line - frame->width) >
      black;
}
