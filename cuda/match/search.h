/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of the search for nearest neighbours. */
#pragma once

#include "cuda/match/work.h"

#include <string.h>

G_BEGIN_DECLS

/* With its true counts, and @matches at its row. */
GCV_INLINE GcvSearch
gcv_search_resolve (GcvSearch search)
{
  if (search.pending_queries)
    search.query_count = *search.pending_queries;
  if (search.pending_candidates)
    search.candidate_count = *search.pending_candidates;
  search.matches += (gsize) search.row * search.query_count;
  return search;
}

GCV_INLINE GcvNearest
gcv_nearest_none (void)
{
  const GcvNearest none = { GCV_NO_DISTANCE, GCV_NO_DISTANCE, -1 };

  return none;
}

/* In a tie the index depends on the order of merging, but a tie is never a match. */
GCV_INLINE GcvNearest
gcv_nearest_merge (GcvNearest a, GcvNearest b)
{
  const GcvNearest both = { MIN (a.first, b.first),
    MIN (MAX (a.first, b.first), MIN (a.second, b.second)), b.first < a.first ? b.index : a.index };

  return both;
}

/* The largest product, 256 * 255^2 * GCV_RATIO_UNIT^2, just fits in 64 bits. */
GCV_INLINE gint32
gcv_nearest_match (GcvNearest nearest, gint ratio)
{
  const gboolean distinct = nearest.second != GCV_NO_DISTANCE &&
      (guint64) nearest.first * GCV_RATIO_UNIT * GCV_RATIO_UNIT <
          (guint64) nearest.second * ratio * ratio;

  return distinct ? nearest.index : -1;
}

/* Integers in the order of the floats, with NaNs beyond the infinities. */
GCV_INLINE guint32
gcv_float_rank (gfloat value)
{
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

GCV_INLINE gfloat
gcv_float_from_rank (guint32 rank)
{
  const guint32 bits = rank >> 31 ? rank & ~(1u << 31) : ~rank;
  gfloat value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

GCV_INLINE void
gcv_float_range_add (GcvFloatRange *range, gfloat value)
{
  const guint32 rank = gcv_float_rank (value);

  range->highest = MAX (range->highest, rank);
  range->negated_lowest = MAX (range->negated_lowest, ~rank);
}

typedef struct
{
  gdouble lowest, gain;
} GcvQuantiser;

GCV_INLINE GcvQuantiser
gcv_padding_get_quantiser (const GcvPadding *padding)
{
  GcvQuantiser quantiser = { 0, 0 };

  if (padding->range) {
    quantiser.lowest = -gcv_float_from_rank (padding->range->negated_lowest);

    const gdouble span = gcv_float_from_rank (padding->range->highest) - quantiser.lowest;
    const gdouble gain = span > 0 ? 255 / span : 0;
    quantiser.gain = gain > 1 ? floor (gain) : gain;
  }
  return quantiser;
}

GCV_INLINE void
gcv_padding_write (const GcvPadding *padding, GcvQuantiser quantiser, gint row, gint column)
{
  const gsize at = (gsize) row * padding->length + column;
  guint8 byte = 0;

  if (column < padding->length && padding->range) {
    const gdouble level =
        (((const gfloat *) padding->from)[at] - quantiser.lowest) * quantiser.gain;

    byte = (guint8) gcv_clampf ((gfloat) floor (level + 0.5), 0, 255);
  } else if (column < padding->length) {
    byte = ((const guint8 *) padding->from)[at];
  }
  padding->to[(gsize) row * padding->padded_length + column] = byte;
}

G_END_DECLS
