/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gaze network's last step. */
#pragma once

#include "cuda/saliency/gaze/work.h"

G_BEGIN_DECLS

/* Keeps the softmax finite, whatever the weights. */
#define GCV_LARGEST_LOGIT 1e4f

/* From the head's @response at map cell (@x, @y). */
GCV_INLINE gfloat
gcv_gaze_logit (const GcvGazeHead *head, gfloat response, gint x, gint y)
{
  const gfloat u = (gfloat) (2 * x + 1) / (gfloat) head->map.width - 1;
  const gfloat v = (gfloat) (2 * y + 1) / (gfloat) head->map.height - 1;

  return gcv_clampf (response + head->centre_bias[0] * u * u + head->centre_bias[1] * v * v,
      -GCV_LARGEST_LOGIT, GCV_LARGEST_LOGIT);
}

G_END_DECLS
