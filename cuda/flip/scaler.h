/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings a rendition to the size of its reference, with the Catmull-Rom filter. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* All zeros is a new one. */
typedef struct
{
  GcvArray *pixels;
} GcvFlipScaler;

/* Unless @frame has the size of @reference, records its scaling and replaces it. The new frame
 * lasts until the next call. Another shape is refused. */
gboolean gcv_flip_scaler_fit (GcvFlipScaler *scaler, GcvStream *stream, GcvFrame *frame,
    const GcvFrame *reference, GError **error);
void gcv_flip_scaler_clear (GcvFlipScaler *scaler);

G_END_DECLS
