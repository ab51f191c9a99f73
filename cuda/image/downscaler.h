/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small RGB copy of a frame, averaged by area. */
#pragma once

#include "cuda/image/work.h"

G_BEGIN_DECLS

/* Lives in @arena, which the caller checks. */
GcvDownscaler gcv_downscaler_new (GcvStream *stream, GcvArena *arena, gint frame_width,
    gint frame_height, gint width, gint height);
void gcv_downscale (GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame);

G_END_DECLS
