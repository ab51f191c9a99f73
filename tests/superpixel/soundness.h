/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library's tests share. */
#pragma once

#include "cuda/superpixel/superpixel.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

/* Processes @image as RGB, and asserts that the result is sound: the labels cover what @mask
 * includes, each is one component, the ids differ, and the regions and neighbours are those of the
 * labels. */
GcvSuperpixelResult segment_masked_soundly (GcvStream *stream, GcvSuperpixel *superpixel,
    GcvMotionEstimator *estimator, const TestImage *image, const GcvMask *mask,
    const GcvSuperpixelParams *params);
#define segment_video_soundly(stream, superpixel, estimator, image, params) \
  segment_masked_soundly (stream, superpixel, estimator, image, NULL, params)
#define segment_soundly(stream, superpixel, image, params) \
  segment_video_soundly (stream, superpixel, NULL, image, params)

GcvSuperpixelParams params_with_count (gint count);
gint64 id_at (const GcvSuperpixelResult *result, gint x, gint y);
