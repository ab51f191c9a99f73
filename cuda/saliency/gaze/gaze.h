/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small convolutional network that predicts where people look. */
#pragma once

#include "cuda/motion/motion.h"
#include "cuda/saliency/gaze/work.h"

G_BEGIN_DECLS

typedef struct _GcvGaze GcvGaze;

/* Takes its memory from @arena, which the caller checks, and copies @weights. On CUDA it fails with
 * GCV_ERROR_UNAVAILABLE without cuDNN. */
GcvGaze *gcv_gaze_new (GcvStream *stream, GcvArena *arena, gint width, gint height,
    const GcvGazeWeights *weights, GError **error);
void gcv_gaze_free (GcvGaze *gaze);

/* Where gcv_gaze_predict() leaves probabilities that add up to 1. */
GcvPlane gcv_gaze_get_map (const GcvGaze *gaze);
gboolean gcv_gaze_sees_motion (const GcvGaze *gaze);
/* Submits all that needs only @frame, to run beside the motion stage. */
gboolean gcv_gaze_start (GcvGaze *gaze, const GcvFrame *frame, GError **error);
/* The rest, once the stream follows @motion. Nothing moves without that, or an @interval above 0.
 */
gboolean gcv_gaze_predict (
    GcvGaze *gaze, const GcvMotion *motion, gdouble interval, gboolean is_video, GError **error);

/* What the network is told of @motion. It is written into @features. */
GcvCues gcv_gaze_describe_cues (const GcvMotion *motion, gdouble interval, GcvFeatures features);

G_END_DECLS
