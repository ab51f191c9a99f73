/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/match.h"

#include "cuda/core/transfer.h"
#include "cuda/match/search.h"
#include "cuda/match/stages.h"

#include <glib/gi18n-lib.h>

struct _GcvMatcher
{
  GcvStream *stream;
  const GcvMatchStages *stages;
  GcvArena *arena;
  gpointer scratch;
  GcvFloatRange *range, *host_range;
};

/* One call's descriptors, as given and as the search wants them. */
typedef struct
{
  GcvArray *given, *padded;
} Operand;

static void
operand_clear (Operand *operand)
{
  gcv_array_clear (&operand->given);
  gcv_array_clear (&operand->padded);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Operand, operand_clear)

GcvMatcher *
gcv_matcher_new (GcvStream *stream, GError **error)
{
  g_autoptr (GcvMatcher) self = g_new0 (GcvMatcher, 1);

  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_match_stages);
  self->arena = gcv_arena_new (stream);
  self->range = gcv_arena_array (self->arena, GcvFloatRange, 1);
  self->host_range = gcv_arena_pinned (self->arena, GcvFloatRange, 1);
  if (self->stages->prepare)
    self->scratch = self->stages->prepare (stream, self->arena);
  return gcv_arena_check (self->arena, error) ? g_steal_pointer (&self) : NULL;
}

void
gcv_matcher_free (GcvMatcher *self)
{
  gcv_arena_free (self->arena);
  g_free (self);
}

void
gcv_matcher_record (
    GcvMatcher *self, const GcvSearch *searches, gint count, gint length, gdouble ratio)
{
  for (gint first = 0; first < count; first += GCV_MAX_SEARCHES) {
    GcvSearchBatch batch = { .length = length,
      .ratio = (gint) lround (ratio * GCV_RATIO_UNIT),
      .count = MIN (count - first, GCV_MAX_SEARCHES) };

    memcpy (batch.searches, searches + first, batch.count * sizeof *searches);
    self->stages->search (self->stream, &batch, self->scratch);
  }
}

static gboolean
check_ratio (gdouble ratio, GError **error)
{
  return (ratio > 0 && ratio <= 1) ||
      gcv_refuse (error, _ ("The ratio must be above 0 and at most 1."));
}

static gboolean
check_ends (const gint *ends, gint images, gint rows, GError **error)
{
  gboolean ok = images >= 0 && (images > 0 ? ends[images - 1] : 0) == rows;

  for (gint j = 0; ok && j < images; j++)
    ok = ends[j] >= (j > 0 ? ends[j - 1] : 0);
  return ok ||
      gcv_refuse (error,
          _ ("The images' cumulative counts must never fall, and must end at the number of "
             "descriptors."));
}

static gboolean
check_descriptors (const GcvArray *descriptors, GError **error)
{
  if (descriptors->type != GCV_TYPE_U8 && descriptors->type != GCV_TYPE_F32)
    return gcv_refuse (error, _ ("Descriptors must be bytes or floats."));
  if (descriptors->columns < 1 || descriptors->columns > GCV_MATCH_MAX_LENGTH)
    return gcv_refuse (error, _ ("Descriptors must be rows of 1 to 256 values."));
  return TRUE;
}

static gboolean
operand_init (Operand *operand, GcvStream *stream, GcvArray *descriptors, GError **error)
{
  const gint length = descriptors->columns;

  if (!check_descriptors (descriptors, error) ||
      !(operand->given = gcv_array_import (descriptors, stream, error)))
    return FALSE;

  const gint padded_length = length <= 64 ? 64 : length <= 128 ? 128 : 256;
  operand->padded = descriptors->type == GCV_TYPE_U8 && length == padded_length
      ? gcv_array_ref (operand->given)
      : gcv_array_new (stream, GCV_TYPE_U8, descriptors->rows, padded_length, error);
  return operand->padded != NULL;
}

static void
record_range (GcvMatcher *self, const Operand *const *operands, gint count)
{
  gcv_stream_fill (self->stream, self->range, 0, sizeof *self->range / sizeof (guint32));
  for (gint i = 0; i < count; i++) {
    const GcvArray *values = operands[i]->given;

    self->stages->widen_range (
        self->stream, values->data, (gsize) values->rows * values->columns, self->range);
  }
  gcv_stream_copy (self->stream, self->host_range, self->range, sizeof *self->range);
}

static void
record_padding (GcvMatcher *self, const Operand *const *operands, gint count)
{
  const gboolean floats = operands[0]->given->type == GCV_TYPE_F32;

  *self->host_range = (GcvFloatRange){ 0 };
  if (floats)
    record_range (self, operands, count);
  for (gint i = 0; i < count; i++) {
    const GcvArray *from = operands[i]->given, *to = operands[i]->padded;
    const GcvPadding padding = { from->data, floats ? self->range : NULL, to->data, from->rows,
      from->columns, to->columns };

    if (to != from)
      self->stages->pad (self->stream, &padding);
  }
}

static gboolean
finish (GcvMatcher *self, GError **error)
{
  if (!gcv_stream_wait (self->stream, error))
    return FALSE;
  if (MAX (self->host_range->highest, self->host_range->negated_lowest) >=
      gcv_float_rank (INFINITY))
    return gcv_refuse (error, _ ("A descriptor holds a NaN or an infinity."));
  return TRUE;
}

GcvArray *
gcv_matcher_match (
    GcvMatcher *self, GcvArray *queries, GcvArray *candidates, gdouble ratio, GError **error)
{
  g_auto (Operand) from = { 0 };
  g_auto (Operand) to = { 0 };
  g_autoptr (GcvArray) matches = NULL;

  if (queries->type != candidates->type || queries->columns != candidates->columns) {
    gcv_refuse (error, _ ("Queries and candidates must have the same type and length."));
    return NULL;
  }
  if (!check_ratio (ratio, error) || !operand_init (&from, self->stream, queries, error) ||
      !operand_init (&to, self->stream, candidates, error) ||
      !(matches = gcv_array_new (self->stream, GCV_TYPE_I32, queries->rows, 0, error)))
    return NULL;

  const GcvSearch search = { from.padded->data, to.padded->data, matches->data,
    .query_count = queries->rows, .candidate_count = candidates->rows };
  record_padding (self, (const Operand *[]){ &from, &to }, 2);
  gcv_matcher_record (self, &search, 1, from.padded->columns, ratio);
  return finish (self, error) ? g_steal_pointer (&matches) : NULL;
}

static void
record_images (GcvMatcher *self, const GcvArray *all, const gint *ends, gint images, gdouble ratio,
    gint32 *matrix)
{
  g_autofree GcvSearch *searches = g_new (GcvSearch, images);
  const guint8 *rows = all->data;

  for (gint j = 0, begin = 0; j < images; begin = ends[j++]) {
    searches[j] =
        (GcvSearch){ rows, rows + (gsize) begin * all->columns, matrix + (gsize) j * all->rows,
          .query_count = all->rows, .candidate_count = ends[j] - begin };
  }
  gcv_matcher_record (self, searches, images, all->columns, ratio);

  /* An image's only descriptor has no runner-up to be tested against, but is still itself. */
  for (gint j = 0; j < images; j++) {
    if (searches[j].candidate_count == 1)
      gcv_stream_fill (self->stream, searches[j].matches + ends[j] - 1, 0, 1);
  }
}

GcvArray *
gcv_matcher_match_images (GcvMatcher *self, GcvArray *descriptors, const gint *ends, gint images,
    gdouble ratio, GError **error)
{
  const gint count = descriptors->rows;
  g_auto (Operand) all = { 0 };
  g_autoptr (GcvArray) matrix = NULL;

  if (!check_ratio (ratio, error) || !check_ends (ends, images, count, error) ||
      !operand_init (&all, self->stream, descriptors, error) ||
      !(matrix = gcv_array_new (self->stream, GCV_TYPE_I32, images, MAX (count, 1), error)))
    return NULL;

  /* It has two dimensions even without descriptors. */
  gcv_array_shrink (matrix, images, count);
  record_padding (self, (const Operand *[]){ &all }, 1);
  record_images (self, all.padded, ends, images, ratio, matrix->data);
  return finish (self, error) ? g_steal_pointer (&matrix) : NULL;
}
