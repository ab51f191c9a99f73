/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small convolutional network that predicts where people look. */
#pragma once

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
/* Records the reading of @frame. */
void gcv_gaze_preprocess (GcvGaze *gaze, const GcvFrame *frame);
gboolean gcv_gaze_predict (GcvGaze *gaze, GError **error);

G_END_DECLS
