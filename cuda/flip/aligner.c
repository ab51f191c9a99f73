/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/aligner.h"

#include "cuda/core/arena.h"
#include "cuda/flip/path.h"
#include "cuda/flip/stages.h"
#include "cuda/image/snapshot.h"

/* The first thumbnails are those of the main stream's undecided frames. */
#define MAIN_SLOTS (GCV_ALIGNER_LOOKAHEAD + 1)
#define HISTORY_SHARE 8
/* A difference in mean level counts little, so that a wrong range does not drown the picture. */
#define LEVEL_WEIGHT (1 / 16.0)
/* Related pictures correlate by more than this, or are flat to within this variance. */
#define MIN_CORRELATION 0.5
#define FLAT_VARIANCE 4

enum
{
  COPY_BRANCH = 1,
  REFERENCE_BRANCH,
};

typedef struct
{
  gint slot;
  gint64 index;
  gdouble time, duration;
  GcvSnapshot pixels;
  gpointer note;
  /* From the last frame whose partner it was, or negative. */
  gfloat paired_distance;
} Reference;

typedef struct
{
  GcvPathRow row;
  gint slot;
  gboolean same_clock;
  /* Its distance from the newest frame. */
  gfloat change;
} Frame;

struct _GcvAligner
{
  GcvStream *stream;
  const GcvFlipStages *stages;
  GcvArena *arena;
  GcvThumbnail *thumbnails;
  GcvThumbnailSums *sums;

  /* By index. Those from @count on are unused, and keep their slots and memory. */
  Reference **references;
  gint window, count, slots_used;
  gint64 references_added, frames_added;

  /* Of Frame. One that came before any reference frame has no candidates. */
  GPtrArray *undecided;
  /* The last that had a partner, or NULL. */
  Frame *decided;
  gint64 partner;
  /* How many frames in a row have had that partner. */
  gint repeats;
};

static void
frame_free (gpointer data)
{
  Frame *frame = data;

  g_free (frame->row.candidates);
  g_free (frame);
}

GcvAligner *
gcv_aligner_new (GcvStream *stream, gint window, GError **error)
{
  g_autoptr (GcvAligner) self = g_new0 (GcvAligner, 1);

  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_flip_stages);
  self->window = gcv_clamp (window, GCV_ALIGNER_MIN_WINDOW, GCV_ALIGNER_MAX_WINDOW);
  self->undecided = g_ptr_array_new_with_free_func (frame_free);
  self->references = g_new (Reference *, self->window);
  for (gint i = 0; i < self->window; i++) {
    self->references[i] = g_new0 (Reference, 1);
    self->references[i]->slot = MAIN_SLOTS + i;
  }
  self->slots_used = MAIN_SLOTS;
  self->arena = gcv_arena_new (stream);
  self->thumbnails = gcv_arena_array (self->arena, GcvThumbnail, MAIN_SLOTS + self->window);
  self->sums = gcv_arena_pinned (self->arena, GcvThumbnailSums, MAIN_SLOTS + self->window);
  return gcv_arena_check (self->arena, error) ? g_steal_pointer (&self) : NULL;
}

void
gcv_aligner_free (GcvAligner *self)
{
  for (gint i = 0; i < self->window; i++) {
    gcv_snapshot_clear (&self->references[i]->pixels);
    g_free (self->references[i]->note);
    g_free (self->references[i]);
  }
  g_free (self->references);
  g_ptr_array_unref (self->undecided);
  g_clear_pointer (&self->decided, frame_free);
  gcv_arena_free (self->arena);
  g_free (self);
}

gboolean
gcv_aligner_is_full (const GcvAligner *self)
{
  return self->count == self->window;
}

/* The place of the first reference frame from @index on. */
static gint
find_place (const GcvAligner *self, gint64 index)
{
  gint place = 0;

  while (place < self->count && self->references[place]->index < index)
    place++;
  return place;
}

gint
gcv_aligner_count_ahead (const GcvAligner *self)
{
  return self->decided ? self->count - find_place (self, self->partner + 1) : -1;
}

gint
gcv_aligner_count_undecided (const GcvAligner *self)
{
  return (gint) self->undecided->len;
}

gboolean
gcv_aligner_add_reference (GcvAligner *self, const GcvFrame *frame, gdouble time, gdouble duration,
    gpointer note, GError **error)
{
  Reference *reference = self->references[self->count];

  g_free (reference->note);
  *reference = (Reference){ reference->slot, self->references_added++, time, duration,
    reference->pixels, note, -1 };
  self->slots_used = MAX (self->slots_used, reference->slot + 1);

  gcv_stream_fork (self->stream, COPY_BRANCH);
  const gboolean taken = gcv_snapshot_take (&reference->pixels, self->stream, frame, error);
  gcv_stream_resume (self->stream, 0);
  if (!taken)
    return FALSE;
  gcv_stream_fork (self->stream, REFERENCE_BRANCH);
  self->stages->make_thumbnail (self->stream, frame, &self->thumbnails[reference->slot]);
  gcv_stream_resume (self->stream, 0);
  self->count++;
  return TRUE;
}

/* Of the thumbnail in @slot from the one in @own_slot, which was correlated last. */
static GcvPathCandidate
measure (const GcvAligner *self, gint slot, gint own_slot)
{
  const GcvThumbnailSums *a = &self->sums[slot], *b = &self->sums[own_slot];
  const gdouble unit = 1.0 / GCV_THUMBNAIL_CELLS / GCV_THUMBNAIL_UNIT;
  const gdouble square_unit = unit / GCV_THUMBNAIL_UNIT;
  const gdouble mean_a = (gdouble) a->values * unit, mean_b = (gdouble) b->values * unit;
  const gdouble shift = (mean_a - mean_b) * (mean_a - mean_b);
  const gdouble variances =
      (gdouble) (a->squares + b->squares) * square_unit - mean_a * mean_a - mean_b * mean_b;
  const gdouble residual =
      MAX ((gdouble) (a->squares + b->squares - 2 * a->products) * square_unit - shift, 0);

  return (GcvPathCandidate){ .distance = (gfloat) (residual + LEVEL_WEIGHT * shift),
    .related = residual <= (1 - MIN_CORRELATION) * variances + FLAT_VARIANCE };
}

/* Searches on from undecided frame @first. */
static void
extend_path (GcvAligner *self, guint first)
{
  for (guint i = first; i < self->undecided->len; i++) {
    const Frame *before = i > 0 ? self->undecided->pdata[i - 1] : self->decided;
    Frame *frame = self->undecided->pdata[i];

    if (frame->row.candidate_count > 0) {
      gcv_path_extend (&frame->row, before && before->row.state_count > 0 ? &before->row : NULL,
          frame->same_clock ? frame->row.time : frame->row.candidates[0].time);
    }
  }
}

gboolean
gcv_aligner_add_frame (
    GcvAligner *self, const GcvFrame *pixels, gdouble time, gboolean same_clock, GError **error)
{
  const gint slot = (gint) (self->frames_added++ % MAIN_SLOTS);

  g_return_val_if_fail (self->undecided->len < MAIN_SLOTS, FALSE);

  self->stages->make_thumbnail (self->stream, pixels, &self->thumbnails[slot]);
  gcv_stream_join (self->stream, REFERENCE_BRANCH);
  self->stages->correlate (self->stream, self->thumbnails, self->slots_used, slot, self->sums);
  if (!gcv_stream_wait (self->stream, error))
    return FALSE;

  Frame *frame = g_new (Frame, 1);
  *frame = (Frame){ .row = { .time = time,
                        .candidates = g_new (GcvPathCandidate, self->count),
                        .candidate_count = self->count },
    .slot = slot,
    .same_clock = same_clock };
  for (gint i = 0; i < self->count; i++) {
    const Reference *reference = self->references[i];
    GcvPathCandidate *candidate = &frame->row.candidates[i];

    *candidate = measure (self, reference->slot, slot);
    candidate->index = reference->index;
    candidate->time = reference->time;
    candidate->duration = reference->duration;
  }
  for (guint i = 0; i < self->undecided->len; i++) {
    Frame *earlier = self->undecided->pdata[i];

    earlier->change = measure (self, earlier->slot, slot).distance;
  }
  g_ptr_array_add (self->undecided, frame);
  extend_path (self, self->undecided->len - 1);
  return TRUE;
}

static void
drop_reference (GcvAligner *self, gint place)
{
  Reference *dropped = self->references[place];

  self->count--;
  memmove (self->references + place, self->references + place + 1,
      (self->count - place) * sizeof (Reference *));
  self->references[self->count] = dropped;
}

static void
move_window (GcvAligner *self)
{
  gint place = find_place (self, self->partner);

  for (; place > self->window / HISTORY_SHARE; place--)
    drop_reference (self, 0);
  /* A long freeze ends further on than the window reaches, so that goes on without the partner. */
  if (gcv_aligner_is_full (self) && place + 1 < self->count &&
      self->repeats > self->count - place - 2 * MAIN_SLOTS && self->repeats > MAIN_SLOTS)
    drop_reference (self, place + 1);
}

GcvAlignment
gcv_aligner_decide (GcvAligner *self)
{
  const gint count = (gint) self->undecided->len;
  GcvPathRow *rows[MAIN_SLOTS] = { NULL };
  const Frame *frame = self->undecided->pdata[0];

  for (gint i = 0; i < count; i++)
    rows[i] = &((Frame *) self->undecided->pdata[i])->row;
  if (frame->row.candidate_count == 0 ||
      (!self->decided && gcv_path_starts_early (rows, count, frame->change))) {
    /* A live reference cannot be kept waiting for a first pair. */
    if (frame->same_clock && gcv_aligner_is_full (self))
      drop_reference (self, 0);
    g_ptr_array_remove_index (self->undecided, 0);
    extend_path (self, 0);
    return (GcvAlignment){ 0 };
  }

  const GcvPathCandidate partner = *gcv_path_trace (rows, count);
  const gint place = find_place (self, partner.index);
  g_clear_pointer (&self->decided, frame_free);
  self->decided = g_ptr_array_steal_index (self->undecided, 0);
  if (place == self->count || self->references[place]->index != partner.index)
    return (GcvAlignment){ 0 };

  Reference *reference = self->references[place];
  const gboolean repeated = reference->paired_distance >= 0;
  /* A true repeat is as like its partner as the first was. This one was inserted, or comes after
   * the reference's end. */
  if (repeated && gcv_path_is_outlier (partner.distance, reference->paired_distance))
    return (GcvAlignment){ 0 };

  if (!repeated)
    reference->paired_distance = partner.distance;
  self->repeats = repeated && partner.index == self->partner ? self->repeats + 1 : 0;
  self->partner = partner.index;
  move_window (self);
  return (GcvAlignment){ &reference->pixels.frame, reference->note, repeated };
}

void
gcv_aligner_flush (GcvAligner *self)
{
  g_ptr_array_set_size (self->undecided, 0);
}
