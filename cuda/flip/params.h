/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLIP's parameters and their limits. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_FLIP_MIN_PPD 2.0
#define GCV_FLIP_MAX_PPD 300.0
/* 0.7 m from a display that is 0.7 m and 3840 pixels wide. */
#define GCV_FLIP_DEFAULT_PPD (3840 * G_PI / 180)
#define GCV_FLIP_HISTOGRAM_BINS 100
#define GCV_FLIP_MAX_EXPOSURES 64
/* In stops, either way. */
#define GCV_FLIP_EXPOSURE_LIMIT 40.0

typedef enum
{
  GCV_FLIP_TONE_MAPPER_ACES,
  GCV_FLIP_TONE_MAPPER_HABLE,
  GCV_FLIP_TONE_MAPPER_REINHARD,
} GcvFlipToneMapper;

typedef enum
{
  GCV_FLIP_AUTO_START = 1 << 0,
  GCV_FLIP_AUTO_STOP = 1 << 1,
} GcvFlipAutoExposure;

/* @count evenly spaced exposures in stops, both ends included. */
typedef struct
{
  gfloat start, stop;
  gint count;
} GcvFlipExposures;

typedef struct
{
  /* Pixels per degree of the viewer's field. */
  gdouble ppd;

  /* The rest is for HDR-FLIP. */
  GcvFlipToneMapper tone_mapper;
  /* GcvFlipAutoExposure: the ends that come from the reference, and not from @exposures. */
  guint auto_exposure;
  /* A count of 0 is one for each stop, and at least two. */
  GcvFlipExposures exposures;
} GcvFlipParams;

#define GCV_FLIP_PARAMS_INIT \
  { \
    .ppd = GCV_FLIP_DEFAULT_PPD, .auto_exposure = GCV_FLIP_AUTO_START | GCV_FLIP_AUTO_STOP \
  }

G_END_DECLS
