/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gaze network's first and last steps. */
#pragma once

#include "cuda/saliency/gaze/work.h"

G_BEGIN_DECLS

/* Keeps the softmax finite, whatever the weights. */
#define GCV_LARGEST_LOGIT 1e4f

GCV_INLINE gfloat
gcv_gaze_input (gfloat value)
{
  return fmaf (value, 2.0f / 255, -1);
}

/* From the head's @response at map cell (@x, @y). */
GCV_INLINE gfloat
gcv_gaze_logit (const GcvGazeHead *head, gfloat response, gint x, gint y)
{
  const gfloat u = (gfloat) (2 * x + 1) / (gfloat) head->map.width - 1;
  const gfloat v = (gfloat) (2 * y + 1) / (gfloat) head->map.height - 1;

  return gcv_clampf (response + head->centre_bias[0] * u * u + head->centre_bias[1] * v * v,
      -GCV_LARGEST_LOGIT, GCV_LARGEST_LOGIT);
}

/* The first layer and the head on CUDA, around cuDNN's layers. Features are half-precision
 * [h][w][channels]. @filters are [3][3][inputs][outputs]. */
void gcv_gaze_stem_cuda (GcvStream *stream, const GcvDownscaler *picture, const gfloat *filters,
    const gfloat *biases, gpointer features);
void gcv_gaze_head_cuda (GcvStream *stream, gconstpointer features, const GcvGazeHead *head);

G_END_DECLS
