/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A crop window that follows attention, on the host. Each frame is first scored. The window is
 * placed on it later, when the scores of the frames after it may be known too. */
#pragma once

#include "cuda/motion/path.h"
#include "cuda/saliency/crop/subject.h"

G_BEGIN_DECLS

typedef struct
{
  /* The frame's, in pixels. */
  gint size[2];
  /* The window's width over its height, in pixels. */
  gdouble aspect;
  /* The window is as large as the frame allows, even if it then takes in black bars. */
  gboolean keeps_size;
  /* As crop_dead_zone and crop_smoothing in GcvSaliencyParams. */
  gdouble dead_zone, smoothing;
} GcvWindowParams;

/* Places are as in a GcvProfile. */
typedef struct
{
  GcvWindowParams params;
  GcvExtent picture[2];
  /* The window's, in pixels. */
  gdouble size[2];
  /* Whether the window has room to move along each axis, and if so what it would hold. */
  gboolean slides[2];
  GcvTrellisStep steps[2];
  /* Negative if the frame starts a shot. */
  gdouble interval;
} GcvScoredFrame;

/* In pixels, from the frame's top left corner. */
typedef struct
{
  gdouble origin[2], size[2];
} GcvWindow;

/* All zeros is a new one. */
typedef struct
{
  GcvScoredFrame scored;
  /* Where the last plan ended, and how its first frame was followed. */
  gint ends[2];
  GcvFollower followers[2];
  /* Of the last frames that were placed, the latest last. */
  GcvPathValues past[GCV_PATH_ORDER];
  GcvExtent picture[2];
} GcvCropper;

GcvScoredFrame gcv_cropper_score (
    GcvCropper *cropper, const GcvProfile *profile, const GcvWindowParams *params);
/* The window for the first of @count frames. */
GcvWindow gcv_cropper_place (GcvCropper *cropper, const GcvScoredFrame *frames, gint count);

/* The nearest even length, so that subsampled chroma stays aligned. */
static inline gint
gcv_even_length (gdouble exact)
{
  return 2 * (gint) CLAMP (round (exact / 2), 1, G_MAXINT / 2);
}

G_END_DECLS
