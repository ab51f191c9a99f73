/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/image/downscaler.h"
#include "cuda/saliency/gaze/weights.h"

G_BEGIN_DECLS

/* The last step: from features to the probability of a fixation in each cell. */
typedef struct
{
  /* [GCV_GAZE_SUBCELLS][GCV_GAZE_FEATURES] */
  const gfloat *weights;
  gfloat centre_bias[2];
  GcvPlane map;
} GcvGazeHead;

G_END_DECLS
