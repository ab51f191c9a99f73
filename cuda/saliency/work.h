/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages after a model. */
#pragma once

#include "cuda/image/downscaler.h"
#include "cuda/image/plane.h"

G_BEGIN_DECLS

typedef struct
{
  gboolean cut;
  /* What changed since the last frame is a cut, or only noise. */
  gboolean ignore_change;
  /* Of the smoothed map. Judging the change zeroes it. */
  gfloat peak;
} GcvScene;

typedef struct
{
  /* From the motion stage, or NULL. */
  const gboolean *cut;
  /* Without padding, or empty. The scene is still unless a cell reaches @flicker_threshold. */
  GcvPlane flicker;
  gfloat flicker_threshold;
} GcvChange;

typedef struct
{
  GcvPlane map;
  GcvScene *scene;
  /* How far the smoothed map moves towards @map, unless there was a cut. */
  gfloat share;
  /* Three copies without padding: kept for the next frame, the result, and one for the host. */
  gfloat *smoothed, *result, *pinned;
  gboolean *pinned_cut;
} GcvSmoothing;

/* Sharpness is worked out on a square grid of this side, stretched over the frame. */
#define GCV_FOCUS_SIDE 32
#define GCV_FOCUS_CELLS (GCV_FOCUS_SIDE * GCV_FOCUS_SIDE)

typedef struct
{
  GcvDownscaler picture;
  GcvPlane focus;
  /* Minus the square of a focus cell's width and height, in units of the radius. */
  gfloat falloff[2];
  gboolean map_is_probability;
} GcvFoveation;

G_END_DECLS
