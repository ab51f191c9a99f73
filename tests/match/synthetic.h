/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up descriptors and features. A failure ends the program. */
#pragma once

#include "cuda/match/tracker.h"

/* Rows of bytes, mostly small as SIFT's are, but up to 255. Free with g_free(). */
guint8 *synthetic_descriptors (GRand *rand, gint rows, gint length);
/* Random rows of @from, with anything from no noise to so much that they match nothing. */
guint8 *synthetic_lookalikes (
    GRand *rand, gint rows, gint length, const guint8 *from, gint from_rows);

GcvArray *synthetic_upload (
    GcvStream *stream, GcvType type, gint rows, gint columns, gconstpointer values);

/* Features at either end of @pairs. Each has the descriptor of its row in @descriptors. */
GcvSiftFeatures synthetic_features (GcvStream *stream, const GcvPointPair *pairs, gint count,
    gboolean of_reference, const guint8 *descriptors);

/* gcv_tracker_step() on features without pixels. */
void synthetic_step (GcvTracker *tracker, const GcvTrackerParams *params,
    const GcvSiftFeatures *frame, const GcvSiftFeatures *reference, GcvTrackerResult *result);

/* Where @homography puts (@x, @y), as a pair's point in the frame. */
GcvPointPair synthetic_project (const gdouble *homography, gdouble x, gdouble y);
