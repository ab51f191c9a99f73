/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/match/search.h"
#include "cuda/match/stages.h"

/* Queries that share the widening of each candidate, and those that share its loads. */
#define QUERY_BLOCK 64
#define QUERY_GROUP 4

typedef struct
{
  const GcvSearch *search;
  gint length, ratio;
} SearchJob;

void
gcv_match_widen_range_cpu (
    GcvStream *stream, const gfloat *values, gsize count, GcvFloatRange *range)
{
  for (gsize i = 0; i < count; i++)
    gcv_float_range_add (range, values[i]);
}

void
gcv_match_pad_cpu (GcvStream *stream, const GcvPadding *padding)
{
  const GcvQuantiser quantiser = gcv_padding_get_quantiser (padding);

  for (gint row = 0; row < padding->rows; row++) {
    for (gint column = 0; column < padding->padded_length; column++)
      gcv_padding_write (padding, quantiser, row, column);
  }
}

/* To 16 bits, for which processors have a multiply-and-add. Returns the squared norm. */
GCV_INLINE gint32
widen (gint16 *restrict to, const guint8 *restrict from, gint length)
{
  gint32 norm = 0;

  for (gint k = 0; k < length; k++) {
    to[k] = from[k];
    norm += to[k] * to[k];
  }
  return norm;
}

GCV_INLINE void
multiply_group (
    gint32 dots[QUERY_GROUP], const gint16 *queries, const gint16 *candidate, gint length)
{
  gint32 sums[QUERY_GROUP] = { 0 };

  for (gint k = 0; k < length; k++) {
    GCV_UNROLL
    for (gint q = 0; q < QUERY_GROUP; q++)
      sums[q] += queries[q * length + k] * candidate[k];
  }
  memcpy (dots, sums, sizeof sums);
}

GCV_INLINE void
search_block (const SearchJob *job, gint first, gint count, gint length)
{
  const GcvSearch *search = job->search;
  _Alignas(32) gint16 queries[QUERY_BLOCK * GCV_MATCH_MAX_LENGTH] = { 0 };
  _Alignas(32) gint16 candidate[GCV_MATCH_MAX_LENGTH];
  gint32 norms[QUERY_BLOCK], dots[QUERY_BLOCK];
  GcvNearest nearest[QUERY_BLOCK];

  for (gint q = 0; q < count; q++) {
    norms[q] = widen (queries + q * length, search->queries + (gsize) (first + q) * length, length);
    nearest[q] = gcv_nearest_none ();
  }
  for (gint c = 0; c < search->candidate_count; c++) {
    const gint32 norm = widen (candidate, search->candidates + (gsize) c * length, length);

    for (gint q = 0; q < count; q += QUERY_GROUP)
      multiply_group (dots + q, queries + q * length, candidate, length);
    for (gint q = 0; q < count; q++) {
      const GcvNearest one = { norms[q] + norm - 2 * dots[q], GCV_NO_DISTANCE, c };

      if (G_UNLIKELY (one.first < nearest[q].second))
        nearest[q] = gcv_nearest_merge (nearest[q], one);
    }
  }
  for (gint q = 0; q < count; q++)
    search->matches[first + q] = gcv_nearest_match (nearest[q], job->ratio);
}

/* The compiler vectorises best for a constant length. */
GCV_VECTORISED static void
search_rows (gpointer data, gint begin, gint end, gint worker)
{
  const SearchJob *job = data;

  for (gint first = begin; first < end; first += QUERY_BLOCK) {
    const gint count = MIN (end - first, QUERY_BLOCK);

    if (job->length == 64)
      search_block (job, first, count, 64);
    else if (job->length == 128)
      search_block (job, first, count, 128);
    else
      search_block (job, first, count, 256);
  }
}

void
gcv_match_search_cpu (GcvStream *stream, const GcvSearchBatch *batch, gpointer scratch)
{
  for (gint i = 0; i < batch->count; i++) {
    const GcvSearch search = gcv_search_resolve (batch->searches[i]);
    SearchJob job = { &search, batch->length, batch->ratio };

    gcv_parallel_for (job.search->query_count, QUERY_BLOCK, search_rows, &job);
  }
}
