/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What FLIP's test programs share. A failure ends the program. */
#pragma once

#include "cuda/flip/flip.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

/* With the default parameters if @params is NULL. */
GcvFlip *flip_new (GcvStream *stream, gint width, gint height, const GcvFlipParams *params);
GcvFlipResult flip_compare_frames (
    GcvFlip *flip, const GcvFrame *reference, guint64 serial, const GcvFrame *test);
GcvFlipResult flip_compare_images (GcvStream *stream, const GcvFlipParams *params,
    const TestImage *reference, const TestImage *test, GcvFormat format);
/* Of pictures in host memory. */
GcvFlipResult flip_compare_light (GcvStream *stream, const GcvFlipParams *params, gint width,
    gint height, const gfloat *reference, const gfloat *test);

gconstpointer flip_read (GcvArray *array);
void flip_assert_map_near (GcvArray *map, const gfloat *expected, gdouble tolerance);
void flip_assert_same_bytes (const GcvFlipResult *a, const GcvFlipResult *b);
