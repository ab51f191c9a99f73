/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the part of each frame that a steady camera would have seen, on the host. */
#pragma once

#include "cuda/image/matrix.h"
#include "cuda/motion/path.h"
#include "cuda/motion/predictor.h"

G_BEGIN_DECLS

typedef struct
{
  /* The time, in frames, over which the view follows the camera. */
  gdouble smoothing;
  /* The share of the width and height that is cut off on each side, below 0.5. */
  gdouble margin;
  /* The view stays on the shot's first one. */
  gboolean tripod;
} GcvStabiliserParams;

typedef struct
{
  GcvStabiliserParams params;
  gint width, height;
  /* It is the first frame, or comes after a cut, a seek or a change of size. */
  gboolean starts_shot;
  /* If @found: the map of the scene from the last frame to this one. */
  GcvMatrix step;
  gboolean found;
} GcvShakyFrame;

#define GCV_POSE_PARTS 3

/* What the next frames of one part of the pose are planned from. */
typedef struct
{
  GcvPredictor camera[GCV_PATH_CHANNELS];
  /* The view's recent velocity, and the recent mean square of the share of its room that it used.
   */
  GcvPathValues velocity, strain;
} GcvCameraTrend;

/* All zeros is a new one. Its maps are between frames whose sides run from -1 to 1. */
typedef struct
{
  /* From the last views to the last frame, oldest first. */
  GcvMatrix views[GCV_PATH_ORDER];
  gint view_count;
  /* From the first view to the last frame. */
  GcvMatrix lock;
  GcvCameraTrend trends[GCV_POSE_PARTS];
} GcvStabiliser;

/* Returns the map from the view to the first of @frames, which it lies inside. The rest are those
 * that follow it, as far as they are known. */
GcvMatrix gcv_stabiliser_next (GcvStabiliser *self, const GcvShakyFrame *frames, gint count);

G_END_DECLS
