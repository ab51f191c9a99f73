/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the features of a picture that frames are matched against, as a frame's would be found. */
#pragma once

#include "cuda/image/converter.h"
#include "cuda/image/exposure.h"
#include "cuda/sift/sift.h"

G_BEGIN_DECLS

/* All zeros is a new one. */
typedef struct
{
  GcvConverter converter;
  GcvExposure exposure;
} GcvSiftReference;

/* OpenCV's profile reads bytes as OpenCV does. */
gboolean gcv_sift_wants_exposure (const GcvSiftParams *params, const GcvFrame *frame);

/* As gcv_sift_extract(), with @sift's own @stream and @params. With @use_alpha, a picture with
 * transparency gets the features that it has on white, and those that it has only on black. */
gboolean gcv_sift_reference_extract (GcvSiftReference *reference, GcvSift *sift, GcvStream *stream,
    const GcvSiftParams *params, const GcvFrame *picture, gboolean use_alpha,
    GcvSiftFeatures *features, GError **error);
void gcv_sift_reference_clear (GcvSiftReference *reference);

G_END_DECLS
