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

G_END_DECLS
