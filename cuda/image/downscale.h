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
} GcvShrinker;

/* Lives in @arena, which the caller checks. */
GcvShrinker gcv_shrinker_new (GcvContext *context, GcvArena *arena, gint frame_width,
    gint frame_height, gint width, gint height);
void gcv_shrink (GcvContext *context, const GcvShrinker *shrinker, const GcvFrame *frame);

void gcv_cuda_shrink (GcvContext *context, const GcvShrinker *shrinker, const GcvFrame *frame);

GCV_INLINE gfloat *
gcv_shrinker_plane (const GcvShrinker *shrinker, gint colour)
{
  return shrinker->planes + colour * shrinker->width * shrinker->height;
}

G_END_DECLS
