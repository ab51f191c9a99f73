/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data of the stages on pictures. */
#pragma once

#include "cuda/image/frame.h"
#include "cuda/image/plane.h"
#include "cuda/image/taps.h"

G_BEGIN_DECLS

/* Three colours of a row of the frame, and their sums. */
#define GCV_DOWNSCALE_SCRATCH_ROWS 6

typedef struct
{
  GcvResize resize;
  gint width, height;
  /* [3][height][width], from 0 to 255. */
  gfloat *planes;
  gfloat *scratch;
} GcvDownscaler;

GCV_INLINE gfloat *
gcv_downscaler_plane (const GcvDownscaler *downscaler, gint colour)
{
  return downscaler->planes + colour * downscaler->width * downscaler->height;
}

/* More than the fourth root of HLG's brightest scene light. */
#define GCV_HLG_ROOT_RANGE 1.5f
#define GCV_NO_BACKGROUND (-1.0f)

typedef struct
{
  GcvCurve decode;
  /* To sRGB of 0..255, from the square root of light. */
  GcvCurve encode;
  /* What the display multiplies light by, from the fourth root of its luminance. */
  GcvCurve hlg_gain;
} GcvConversionCurves;

typedef struct
{
  GcvFrame from, to;
  const GcvConversionCurves *curves;
  gfloat background;
} GcvConversion;

/* Maps a value of 0..255 to gain * value + offset. */
typedef struct
{
  gfloat gain, offset;
} GcvLevels;

typedef struct
{
  /* What the frame calls for, and whether that is far from what it got. */
  GcvLevels wanted;
  gboolean jumped;
} GcvMeterReading;

typedef struct
{
  GcvFrame frame;
  GcvLevels used;
  /* In pinned memory, and a copy of its flag in the device's. */
  GcvMeterReading *reading;
  gboolean *jumped;
} GcvMetering;

/* One component of a warp, in its own samples. The pairs are for x and y. */
typedef struct
{
  /* From the target to the source. */
  gfloat map[2][3];
  /* How far the filter is stretched: at least 1. */
  gfloat spread[2];
  gint last[2];
} GcvWarpPlane;

typedef struct
{
  GcvFrame from, to;
  GcvWarpPlane planes[4];
  gint plane_count;
  /* The samples are bytes, and the filter is not stretched. */
  gboolean is_plain;
  /* The target's pixels, if they have bits that hold no sample. Those are set. */
  guint8 *padded_words;
} GcvWarp;

G_END_DECLS
