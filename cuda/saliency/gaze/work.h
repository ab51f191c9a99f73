/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/motion/fields.h"
#include "cuda/nn/network.h"
#include "cuda/saliency/gaze/weights.h"

G_BEGIN_DECLS

typedef struct
{
  GcvFlow flow;
  /* At the flow's level. */
  GcvGreyLevel now, before;
  /* NULL if the frame follows no other. */
  const GcvCamera *camera;
  /* In seconds. */
  gfloat interval;
  /* The cues go into its last channels. */
  GcvFeatures features;
  /* As in GcvSaliencyParams. */
  gboolean is_video;
} GcvCues;

/* The last step: from features to the probability of a fixation in each cell. */
typedef struct
{
  GcvFeatures features;
  /* [GCV_GAZE_SUBCELLS][channels] */
  const gfloat *weights;
  gfloat centre_bias[2];
  GcvPlane map;
} GcvGazeHead;

G_END_DECLS
