/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An analyser's use of the motion stage, which the first in a chain computes for all. */
#pragma once

#include "cuda/motion/motion.h"
#include "gst/base/frame-state.h"

G_BEGIN_DECLS

/* Starts as zeros. */
typedef struct
{
  GcvMotionEstimator *estimator;
  /* Of the frame in hand, or NULL if the element has not asked for it. */
  const GcvMotion *current;
} GstCudaVisionMotion;

/* Returns: (transfer none) */
const GcvMotion *gst_cuda_vision_motion_submit (GstCudaVisionMotion *self,
    GstCudaVisionFrameState *state, GcvStream *stream, const GcvFrame *frame, gboolean restart,
    GError **error);
/* When the element has submitted its own work: makes a wait for @stream serve the motion too, and
 * offers that to the elements that follow. */
gboolean gst_cuda_vision_motion_offer (
    GstCudaVisionMotion *self, GstCudaVisionFrameState *state, GcvStream *stream, GError **error);
void gst_cuda_vision_motion_collect (GstCudaVisionMotion *self);
void gst_cuda_vision_motion_clear (GstCudaVisionMotion *self);

G_END_DECLS
