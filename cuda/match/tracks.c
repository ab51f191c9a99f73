/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/tracks.h"

#include "cuda/core/transfer.h"
#include "cuda/match/match.h"
#include "cuda/match/stages.h"

/* A list of tracks, and the memory that it lies in. */
typedef struct
{
  GcvArray *memory;
  GcvTrackList list;
  gint count;
} Generation;

struct _GcvTracks
{
  GcvStream *stream;
  const GcvMatchStages *stages;
  GcvMatcher *matcher;
  GcvArena *arena;
  gint *histogram;
  GcvTrackCounts *counts, *report;

  Generation before, after;
  GcvArray *scratch;
  gint64 next_id;
};

GcvTracks *
gcv_tracks_new (GcvStream *stream, GError **error)
{
  g_autoptr (GcvTracks) self = g_new0 (GcvTracks, 1);

  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_match_stages);
  self->arena = gcv_arena_new (self->stream);
  self->histogram = gcv_arena_array (self->arena, gint, GCV_PRIORITIES);
  self->counts = gcv_arena_array (self->arena, GcvTrackCounts, 1);
  self->report = gcv_arena_pinned (self->arena, GcvTrackCounts, 1);
  if (!gcv_arena_check (self->arena, error) ||
      !(self->matcher = gcv_matcher_new (self->stream, error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
gcv_tracks_free (GcvTracks *self)
{
  gcv_tracks_reset (self);
  g_clear_pointer (&self->matcher, gcv_matcher_free);
  gcv_arena_free (self->arena);
  g_free (self);
}

void
gcv_tracks_reset (GcvTracks *self)
{
  gcv_array_clear (&self->after.memory);
  gcv_array_clear (&self->scratch);
  gcv_array_clear (&self->before.memory);
  self->before = (Generation){ 0 };
  self->next_id = 0;
}

void
gcv_tracks_result_clear (GcvTracksResult *result)
{
  gcv_array_clear (&result->ids);
  gcv_array_clear (&result->points);
  gcv_array_clear (&result->keypoint_ids);
  gcv_array_clear (&result->trails);
}

/* One array with @rows of each of the @sizes, which start at @parts. */
static GcvArray *
take_parts (
    GcvStream *stream, gint rows, const gsize *sizes, gint count, gpointer *parts, GError **error)
{
  gsize row_size = 0;

  for (gint i = 0; i < count; i++)
    row_size += sizes[i];

  GcvArray *array = gcv_array_new (stream, GCV_TYPE_U8, rows, (gint) row_size, error);
  for (gsize i = 0, offset = 0; array && i < (gsize) count; offset += rows * sizes[i++])
    parts[i] = (guint8 *) array->data + offset;
  return array;
}

/* Returns the array for the search's matches, or NULL on failure. */
static gint32 *
take_memory (GcvTracks *self, GcvTracking *work, GError **error)
{
  const gsize list_sizes[] = { sizeof (GcvTrack), sizeof (GcvTemplates), sizeof (GcvTrail),
    GCV_SIFT_DESCRIPTOR_SIZE };
  const gsize scratch_sizes[] = { sizeof (gint32), sizeof (GcvSighting), sizeof (guint8),
    sizeof (guint64), sizeof (GcvTrackOrigin) };
  const gint rows = gcv_match_get_capacity (MAX (work->count_before, work->capacity_after));
  gpointer list[G_N_ELEMENTS (list_sizes)], scratch[G_N_ELEMENTS (scratch_sizes)];

  gcv_array_clear (&self->after.memory);
  gcv_array_clear (&self->scratch);
  if (!(self->after.memory =
              take_parts (self->stream, rows, list_sizes, G_N_ELEMENTS (list), list, error)) ||
      !(self->scratch = take_parts (
            self->stream, rows, scratch_sizes, G_N_ELEMENTS (scratch), scratch, error)))
    return NULL;

  work->after = self->after.list = (GcvTrackList){ list[0], list[1], list[2], list[3] };
  work->matches = scratch[0];
  work->sightings = scratch[1];
  work->verdicts = scratch[2];
  work->claims = scratch[3];
  work->origins = scratch[4];
  return scratch[0];
}

static gboolean
take_result (
    GcvStream *stream, GcvTracking *work, gboolean trails, GcvTracksResult *result, GError **error)
{
  const gint rows = gcv_match_get_capacity (work->capacity_after);

  if (!(result->ids = gcv_array_new (stream, GCV_TYPE_I64, rows, 0, error)) ||
      !(result->points = gcv_array_new (stream, GCV_TYPE_F32, rows, 3, error)) ||
      !(result->keypoint_ids = gcv_array_new (
            stream, GCV_TYPE_I64, gcv_match_get_capacity (work->keypoint_count), 0, error)) ||
      (trails &&
          !(result->trails =
                  gcv_array_new (stream, GCV_TYPE_F32, rows * GCV_TRAIL_LENGTH, 4, error))))
    return FALSE;

  work->ids = result->ids->data;
  work->points = result->points->data;
  work->keypoint_ids = result->keypoint_ids->data;
  work->steps = trails ? result->trails->data : NULL;
  result->pending_count = &work->counts->seen;
  return TRUE;
}

gboolean
gcv_tracks_record (GcvTracks *self, const GcvTrackerParams *params, const GcvView *frame,
    GcvTracksResult *result, GError **error)
{
  const GcvSiftFeatures *features = &frame->features;
  const GcvMotion *motion = frame->motion;
  GcvTracking work = { motion->pyramid, motion->flow,
    { motion->pending_camera, gcv_view_get_scale (frame) }, frame->picture.width,
    frame->picture.height, features->keypoints->data, features->descriptors->data, features->count,
    features->pending_count, self->before.list,
    .count_before = motion->follows ? self->before.count : 0,
    .capacity_after = features->count + params->carried_tracks,
    .max_carried = frame->displaced ? 0 : params->carried_tracks, .displaced = frame->displaced,
    .first_new_id = self->next_id, .histogram = self->histogram, .counts = self->counts,
    .report = self->report };
  gint32 *matches = take_memory (self, &work, error);
  const GcvSearch search = { work.before.descriptors, work.descriptors, matches, work.count_before,
    features->count, .pending_candidates = features->pending_count };

  if (!matches || !take_result (self->stream, &work, params->trails, result, error))
    return FALSE;

  gcv_stream_fork (self->stream, GCV_TRACKS_BRANCH + 1);
  gcv_stream_fill (self->stream, work.claims, (guint32) GCV_NO_CLAIM, 2 * features->count);
  gcv_stream_resume (self->stream, GCV_TRACKS_BRANCH);
  gcv_matcher_record (self->matcher, &search, 1, GCV_SIFT_DESCRIPTOR_SIZE, params->ratio);
  gcv_stream_join (self->stream, GCV_TRACKS_BRANCH + 1);
  self->stages->follow (self->stream, &work);
  self->stages->renew (self->stream, &work);
  return TRUE;
}

void
gcv_tracks_collect (GcvTracks *self, gint keypoints, GcvTracksResult *result)
{
  const gint seen = self->report->seen;

  gcv_array_shrink (result->ids, seen, 0);
  gcv_array_shrink (result->points, seen, result->points->columns);
  gcv_array_shrink (result->keypoint_ids, keypoints, 0);
  if (result->trails)
    gcv_array_shrink (result->trails, seen * GCV_TRAIL_LENGTH, result->trails->columns);
  result->pending_count = NULL;

  gcv_array_clear (&self->scratch);
  gcv_array_clear (&self->before.memory);
  self->before = self->after;
  self->before.count = self->report->tracks;
  self->after.memory = NULL;
  self->next_id += keypoints;
}
