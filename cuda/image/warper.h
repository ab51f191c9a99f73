/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops, scales and turns a frame into another of the same format. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"
#include "cuda/image/matrix.h"

G_BEGIN_DECLS

/* Records the filling of @to, which is not cropped. @to_source is affine, and takes its pixels to
 * those of @from, past whose edges the last ones repeat. Both back ends give the same bytes. */
void gcv_warp (GcvStream *stream, const GcvFrame *from, const GcvFrame *to, GcvMatrix to_source);

G_END_DECLS
