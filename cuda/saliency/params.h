/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a caller may choose. Any of it may change from one frame to the next. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_SALIENCY_MAX_ITERATIONS 16
#define GCV_SALIENCY_MAX_REGIONS 32
#define GCV_SALIENCY_MAX_WINNERS 32
#define GCV_LONG_RANGE_MAX_SIDE 15
/* In seconds: that of itti, and of weights that name none. */
#define GCV_SALIENCY_USUAL_SMOOTHING 0.4

typedef enum
{
  /* Itti and Koch (2001): an iterated difference of Gaussians. */
  GCV_NORMALIZATION_FANCY,
  /* Itti, Koch and Niebur (1998): favours maps whose highest peak stands alone. */
  GCV_NORMALIZATION_MAXNORM,
  /* Only stretches. */
  GCV_NORMALIZATION_NONE,
} GcvNormalization;

typedef enum
{
  GCV_CHANNEL_COLOUR,
  GCV_CHANNEL_ORIENTATION,
  GCV_CHANNEL_MOTION,
  GCV_CHANNEL_INTENSITY,
  GCV_CHANNEL_FLICKER,
  GCV_CHANNELS,
} GcvChannel;

typedef struct
{
  /* Both odd, or both 0 for no long-range excitation. */
  gint width, height;
  gfloat weights[GCV_LONG_RANGE_MAX_SIDE * GCV_LONG_RANGE_MAX_SIDE];
} GcvLongRangeKernel;

typedef struct
{
  GcvNormalization normalization;
  /* These three are for the fancy normalization. */
  gint iterations;
  gfloat weakness;
  GcvLongRangeKernel long_range;
  gfloat weights[GCV_CHANNELS];
} GcvIttiParams;

typedef struct
{
  GcvIttiParams itti;

  /* The time constant of the map and the boxes, in seconds. 0 takes each frame as it is, and a
   * negative one is the model's own. */
  gdouble smoothing;
  gboolean detect_cuts;
  /* Even a frame with no motion to measure, such as a shot's first, is video and not a still. */
  gboolean is_video;
  /* Flicker and motion are left out of a frame in which no place changes by this many grey levels,
   * since normalising them would turn noise into peaks. */
  gfloat flicker_threshold;

  gint regions;
  /* A region's peak must reach this share of the map's. */
  gdouble region_threshold;
  gint winners;

  /* Width over height, in pixels. */
  gdouble crop_aspect;
  /* How far attention may stray from the window's middle, as a share of its size. */
  gdouble crop_dead_zone;
  /* The time constant of the window's movement, in seconds. */
  gdouble crop_smoothing;

  gboolean foveate;
  /* As shares of the frame's longer side: how far the sharp area reaches beyond what is salient,
   * and the size of the details that are lost outside it. */
  gdouble foveate_radius, foveate_blur;
} GcvSaliencyParams;

extern const GcvSaliencyParams gcv_saliency_defaults;

/* Reads numbers with commas between them and semicolons between rows. NULL gives a ring. */
gboolean gcv_long_range_kernel_parse (
    GcvLongRangeKernel *kernel, const gchar *text, GError **error);

G_END_DECLS
