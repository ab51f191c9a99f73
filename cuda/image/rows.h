/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads whole rows of a frame, for the CPU back end. */
#pragma once

#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* Each row gets @frame's width of values from 0 to 255, the same as pixel.h gives. */
void gcv_frame_read_grey_row (const GcvFrame *frame, gint y, gfloat *grey);
void gcv_frame_read_rgb_row (
    const GcvFrame *frame, gint y, gfloat *red, gfloat *green, gfloat *blue);

G_END_DECLS
