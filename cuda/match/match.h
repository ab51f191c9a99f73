/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exact nearest-neighbour matching of descriptors, with Lowe's ratio test.
 *
 * A descriptor matches its nearest candidate by Euclidean distance if d1 / d2 < ratio, where d2 is
 * the distance to the second nearest. So tied candidates fail, and so does a lone one. The ratio is
 * above 0 and at most 1, and counts to six decimals; the comparison is exact.
 *
 * Descriptors are arrays [n, length] of bytes or floats on any device, with a length of 1 to
 * GCV_MATCH_MAX_LENGTH. Floats are first turned into bytes, all by one map:
 *
 *     byte = round ((value - lowest) * gain),  gain = 255 / (highest - lowest)
 *
 * Lowest and highest are taken over the whole call. A gain above 1 is rounded down, so that whole
 * numbers that span at most 255, such as OpenCV's SIFT descriptors, lose nothing. A NaN or an
 * infinity is an error. */
#pragma once

#include "cuda/match/work.h"

G_BEGIN_DECLS

typedef struct _GcvMatcher GcvMatcher;

/* @stream must outlive it. Its own memory does not depend on the number of descriptors. */
GcvMatcher *gcv_matcher_new (GcvStream *stream, GError **error);
void gcv_matcher_free (GcvMatcher *matcher);

/* Returns: i32 [queries], the row of each query's match in @candidates, or -1. */
GcvArray *gcv_matcher_match (
    GcvMatcher *matcher, GcvArray *queries, GcvArray *candidates, gdouble ratio, GError **error);

/* Matches all @descriptors against each of the images that they came from. @ends holds the
 * cumulative counts: image j has rows [@ends[j - 1], @ends[j]), and the last ends at n.
 *
 * Returns: i32 [@images, n]. Entry (j, i) is the index within image j of descriptor i's match, or
 * -1. In its own image a descriptor matches itself unless it has a duplicate there. */
GcvArray *gcv_matcher_match_images (GcvMatcher *matcher, GcvArray *descriptors, const gint *ends,
    gint images, gdouble ratio, GError **error);

/* Records @searches over rows of @length bytes, without waiting. */
void gcv_matcher_record (
    GcvMatcher *matcher, const GcvSearch *searches, gint count, gint length, gdouble ratio);

/* Counts change with every frame. Rounded up, they ask the device's cache for few sizes. */
static inline gint
gcv_match_get_capacity (gint count)
{
  return 1 << g_bit_storage (MAX (count, 256) - 1);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvMatcher, gcv_matcher_free)

G_END_DECLS
