/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small RGB copy of a frame, averaged by area. */
#pragma once

#include "cuda/image/frame.h"
#include "cuda/image/plane.h"
#include "cuda/image/taps.h"

G_BEGIN_DECLS

typedef struct
{
  GcvResize resize;
  gint width, height;
  /* [3][height][width], from 0 to 255. */
  gfloat *planes;
  gfloat *scratch;
} GcvDownscaler;

/* Lives in @arena, which the caller checks. */
GcvDownscaler gcv_downscaler_new (GcvStream *stream, GcvArena *arena, gint frame_width,
    gint frame_height, gint width, gint height);
void gcv_downscale (GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame);

void gcv_cuda_downscale (GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame);

GCV_INLINE gfloat *
gcv_downscaler_plane (const GcvDownscaler *downscaler, gint colour)
{
  return downscaler->planes + colour * downscaler->width * downscaler->height;
}

G_END_DECLS
