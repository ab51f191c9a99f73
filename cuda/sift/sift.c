/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sequence of stages, and the memory that they work in. */
#include "cuda/core/transfer.h"
#include "cuda/sift/sift.h"

#include "cuda/core/threads.h"
#include "cuda/sift/common-cpu.h"
#include "cuda/sift/stages.h"

#include <glib/gi18n-lib.h>

#define FAST_MAX_FEATURES 4096
/* The densest real pictures give a keypoint for every 50 pixels or so. */
#define PIXELS_PER_KEYPOINT 20
#define MIN_CAPACITY 1024
/* Results start with this many rows, and grow when a frame needs it. */
#define FIRST_RESULT_ROWS 8192

struct _GcvSift
{
  const GcvSiftStages *stages;
  gint width, height;
  /* The second is shared. */
  GcvArena *arena, *scratch;
  GcvSiftWork work;
  /* The greatest limit that the arena holds. */
  gint allocated;
  gint result_rows;
  /* The one that was submitted. */
  GcvFrame frame;
};

G_STATIC_ASSERT (sizeof (GcvSiftKeypoint) == GCV_SIFT_KEYPOINT_COLUMNS * sizeof (gfloat));
G_STATIC_ASSERT (GCV_SIFT_MAX_OCTAVES < GCV_BRANCHES);

void
gcv_sift_params_init (GcvSiftParams *params, GcvSiftProfile profile)
{
  const gboolean fast = profile == GCV_SIFT_PROFILE_FAST;

  *params = (GcvSiftParams){ .profile = profile,
    .descriptor_kind = fast ? GCV_SIFT_DESCRIPTOR_ROOTSIFT : GCV_SIFT_DESCRIPTOR_SIFT,
    .max_features = fast ? FAST_MAX_FEATURES : 0,
    .contrast_threshold = 0.04f,
    .edge_threshold = 10,
    .depth_scale = 0.001 };
}

static gboolean
check_params (const GcvSiftParams *params, GError **error)
{
  if ((guint) params->profile > GCV_SIFT_PROFILE_OPENCV ||
      (guint) params->descriptor_kind > GCV_SIFT_DESCRIPTOR_ROOTSIFT)
    return gcv_refuse (error, _ ("The SIFT profile or descriptor kind is unknown."));
  if (params->max_features < 0 || !(params->contrast_threshold >= 0))
    return gcv_refuse (error, _ ("max-features and contrast-threshold must be 0 or more."));
  if (!(params->edge_threshold >= 1))
    return gcv_refuse (error, _ ("edge-threshold must be 1 or more."));
  return TRUE;
}

gboolean
gcv_sift_check_depth_range (const GcvSiftParams *params, GError **error)
{
  return params->max_depth == 0 || params->min_depth <= params->max_depth ||
      gcv_refuse (error, _ ("min-depth must not be more than max-depth."));
}

static gboolean
check_depth (const GcvSiftParams *params, const GcvFrame *depth, GError **error)
{
  if (depth->format != GCV_FORMAT_GRAY16_LE && depth->format != GCV_FORMAT_GRAY16_BE)
    return gcv_refuse (error, _ ("A depth picture must be GRAY16_LE or GRAY16_BE."));
  if (!(params->depth_scale > 0))
    return gcv_refuse (error, _ ("depth-scale must be more than 0."));
  return gcv_sift_check_depth_range (params, error);
}

static gboolean
check_frame (const GcvSift *self, const GcvFrame *frame, GError **error)
{
  if (frame->width == self->width && frame->height == self->height)
    return TRUE;
  gcv_refuse (error, _ ("The frame is %dx%d, but SIFT was set up for %dx%d."), frame->width,
      frame->height, self->width, self->height);
  return FALSE;
}

static gboolean
check_keypoints (const GcvSiftKeypoint *keypoints, gint count, GError **error)
{
  for (gint i = 0; i < count; i++) {
    const GcvSiftKeypoint *point = &keypoints[i];

    if (!isfinite (point->x) || !isfinite (point->y) || !isfinite (point->angle) ||
        !isfinite (point->size) || point->size <= 0) {
      gcv_refuse (
          error, _ ("Keypoint %d needs a finite position and angle, and a size above 0."), i);
      return FALSE;
    }
  }
  return count >= 0 || gcv_refuse (error, _ ("The number of keypoints must be 0 or more."));
}

/* Leaves @self as it was on failure. */
static gboolean
allocate (GcvSift *self, GcvSiftProfile profile, gint limit, gint capacity, GError **error)
{
  GcvSiftWork work = { .stream = self->work.stream };
  g_autoptr (GcvArena) arena = gcv_arena_new (work.stream);
  g_autoptr (GcvArena) scratch = gcv_arena_new_shared (
      work.stream, "sift %d %dx%d %d", profile, self->width, self->height, capacity);
  GcvSiftSearch *search = &work.search;
  GcvSiftRanking *ranking = &work.ranking;

  gcv_sift_pyramid_init (&work.pyramid, profile, self->width, self->height, scratch);
  search->capacity = capacity;
  search->claimed = gcv_arena_array (scratch, guint32, gcv_sift_claimed_words (&work.pyramid));
  search->counters = gcv_arena_array (arena, GcvSiftCounters, 1);
  search->candidates = gcv_arena_array (scratch, GcvSiftCandidate, search->capacity);
  ranking->ranked = gcv_arena_array (arena, GcvSiftCandidate, limit);
  ranking->angle_counts = gcv_arena_array (arena, guint8, limit);
  ranking->angles = gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, limit * sizeof *ranking->angles);
  ranking->summary = gcv_arena_pinned (arena, GcvSiftSummary, 1);
  if (gcv_stream_get_backend (work.stream) == GCV_BACKEND_CUDA) {
    search->extrema = gcv_arena_array (scratch, guint32, gcv_sift_extrema_capacity (&work.pyramid));
    ranking->grouped = gcv_arena_array (scratch, GcvSiftCandidate, search->capacity);
    ranking->bucket_starts = gcv_arena_array (arena, gint, GCV_SIFT_BUCKETS + 1);
  } else {
    work.scratch = gcv_arena_array (
        arena, gfloat, gcv_sift_scratch_size (&work.pyramid) * gcv_get_worker_count ());
  }
  if (!gcv_arena_check (arena, error) || !gcv_arena_check (scratch, error))
    return FALSE;

  g_clear_pointer (&self->arena, gcv_arena_free);
  g_clear_pointer (&self->scratch, gcv_arena_free);
  self->arena = g_steal_pointer (&arena);
  self->scratch = g_steal_pointer (&scratch);
  self->work = work;
  self->allocated = limit;
  return TRUE;
}

gboolean
gcv_sift_set_params (GcvSift *self, const GcvSiftParams *params, GError **error)
{
  if (!check_params (params, error))
    return FALSE;

  const gint pixels = self->width * self->height;
  const gint usual = MAX (pixels / PIXELS_PER_KEYPOINT, MIN_CAPACITY);
  const gint limit = params->max_features ? MIN (params->max_features, MAX (pixels, usual)) : usual;
  /* Some to spare, so that a limit that is raised bit by bit seldom allocates. */
  const gint generous = MAX (limit, MIN (2 * MAX (limit, FAST_MAX_FEATURES), usual));
  if ((limit > self->allocated || params->profile != self->work.pyramid.profile) &&
      !allocate (self, params->profile, generous, 2 * MAX (limit, usual), error))
    return FALSE;

  self->work.search.params = *params;
  self->work.ranking.limit = limit;
  return TRUE;
}

GcvSift *
gcv_sift_new (
    GcvStream *stream, gint width, gint height, const GcvSiftParams *params, GError **error)
{
  if (!gcv_check_frame_size (width, height, error))
    return NULL;

  g_autoptr (GcvSift) self = g_new0 (GcvSift, 1);
  self->stages = GCV_STAGES (stream, gcv_sift_stages);
  self->width = width;
  self->height = height;
  self->work.stream = stream;
  gcv_stream_set_urgency (stream, GCV_URGENCY_HIGH);
  self->result_rows = FIRST_RESULT_ROWS;
  return gcv_sift_set_params (self, params, error) ? g_steal_pointer (&self) : NULL;
}

void
gcv_sift_free (GcvSift *self)
{
  g_clear_pointer (&self->arena, gcv_arena_free);
  g_clear_pointer (&self->scratch, gcv_arena_free);
  g_free (self);
}

gint
gcv_sift_get_capacity (const GcvSift *self)
{
  return self->work.ranking.limit;
}

GcvSiftWork *
gcv_sift_get_work (GcvSift *self)
{
  return &self->work;
}

/* Makes layers @first to @last of an octave. */
static void
blur_layers (const GcvSift *self, gint index, gint first, gint last)
{
  const GcvSiftPyramid *pyramid = &self->work.pyramid;
  const GcvSiftOctave *octave = &pyramid->octaves[index];

  for (gint layer = first; layer <= last; layer++) {
    const gboolean halves = layer == GCV_SIFT_OPENCV_LAYERS && index + 1 < pyramid->octave_count;

    self->stages->opencv_blur (&self->work, &pyramid->filters[layer],
        gcv_sift_octave_layer (octave, layer - 1), gcv_sift_octave_layer (octave, layer),
        halves ? octave[1].base : (GcvSiftPlane){ 0 });
  }
}

static void
search_octave (const GcvSift *self, gint index)
{
  gcv_stream_fork (self->work.stream, 1 + index);
  if (index == 0)
    gcv_stream_set_urgency (self->work.stream, GCV_URGENCY_NORMAL);
  blur_layers (self, index, GCV_SIFT_OPENCV_LAYERS + 1, GCV_SIFT_STORED_LAYERS - 1);
  self->stages->opencv_detect (&self->work, index);
  gcv_stream_set_urgency (self->work.stream, GCV_URGENCY_HIGH);
  gcv_stream_resume (self->work.stream, 0);
}

/* Branch 0 makes the layers that lead from one octave to the next. The rest of each has its own. */
static void
run_opencv_octaves (const GcvSift *self, const GcvFrame *frame, gboolean detecting)
{
  const gint count = self->work.pyramid.octave_count;
  /* Searching the first octave fills a GPU, and would hold up the way to the smaller ones. */
  const gint late = MIN (2, count - 1);

  self->stages->opencv_make_base (&self->work, frame);
  for (gint index = 0; index < count; index++) {
    blur_layers (self, index, 1, GCV_SIFT_OPENCV_LAYERS);
    if (detecting && index > 0)
      search_octave (self, index);
    if (detecting && index == late)
      search_octave (self, 0);
  }
  for (gint index = 0; index < count; index++)
    gcv_stream_join (self->work.stream, 1 + index);
}

static void
run_fast_octaves (const GcvSift *self, const GcvFrame *frame, gboolean detecting)
{
  const GcvSiftWork *work = &self->work;

  self->stages->fast_make_bases (work, frame);
  for (gint octave = 2; octave < work->pyramid.octave_count; octave++)
    self->stages->fast_halve (work, octave);
  if (detecting)
    self->stages->fast_detect (work);
}

static void
run_pyramid (const GcvSift *self, const GcvFrame *frame, gboolean detecting)
{
  if (self->work.pyramid.profile == GCV_SIFT_PROFILE_OPENCV)
    run_opencv_octaves (self, frame, detecting);
  else
    run_fast_octaves (self, frame, detecting);
}

static gboolean
features_init (GcvSiftFeatures *features, GcvStream *stream, gint rows, GError **error)
{
  gcv_sift_features_clear (features);
  features->keypoints =
      gcv_array_new (stream, GCV_TYPE_F32, rows, GCV_SIFT_KEYPOINT_COLUMNS, error);
  if (features->keypoints)
    features->descriptors =
        gcv_array_new (stream, GCV_TYPE_U8, rows, GCV_SIFT_DESCRIPTOR_SIZE, error);
  return features->descriptors != NULL;
}

static gboolean
submit_extraction (GcvSift *self, GcvSiftFeatures *features, GError **error)
{
  const GcvSiftWork *work = &self->work;
  const gint rows = MIN (self->result_rows, work->ranking.limit);

  if (!features_init (features, work->stream, rows, error))
    return FALSE;

  features->count = rows;
  run_pyramid (self, &self->frame, TRUE);
  self->stages->sort (work);
  self->stages->rank (work);
  self->stages->list (work, features->keypoints->data, rows);
  self->stages->describe (work, features->keypoints->data, features->descriptors->data, rows);
  return gcv_arena_submit (self->scratch, error);
}

/* Returns FALSE, with the next run prepared, if a capacity was too small. */
static gboolean
conclude_extraction (GcvSift *self, GcvSiftFeatures *features)
{
  GcvSiftSearch *search = &self->work.search;
  GcvSiftRanking *ranking = &self->work.ranking;
  const GcvSiftSummary *summary = ranking->summary;
  const gboolean overfull = gcv_sift_exceeds_bucket_limit (ranking, summary->fullest);
  const gint limit = ranking->limit;

  ranking->merges = overfull || (ranking->merges && summary->fullest > 0);
  if (overfull)
    return FALSE;

  features->count = MIN (summary->oriented, limit);
  features->truncated |= MAX (summary->found, summary->oriented) > limit;

  /* Which candidates got into a full list is chance. But a limit's worth of them reach the weakest
   * ranked key, so nothing below it can be among the strongest of all. */
  if (summary->found > search->capacity)
    search->least_key = summary->weakest;
  while (self->result_rows < features->count)
    self->result_rows *= 2;
  return !summary->redo;
}

static GcvSiftMask
make_mask (const GcvSift *self, const GcvFrame *picture)
{
  if (!picture)
    return (GcvSiftMask){ 0 };
  return (GcvSiftMask){ *picture, (gfloat) (picture->width - 1) / (gfloat) MAX (self->width - 1, 1),
    (gfloat) (picture->height - 1) / (gfloat) MAX (self->height - 1, 1) };
}

static gboolean
give_up (GcvSift *self, GcvSiftFeatures *features)
{
  gcv_stream_discard (self->work.stream);
  gcv_sift_features_clear (features);
  return FALSE;
}

gboolean
gcv_sift_submit (GcvSift *self, const GcvFrame *frame, const GcvSiftMasks *masks,
    GcvSiftFeatures *features, GError **error)
{
  GcvSiftSearch *search = &self->work.search;

  if (!check_frame (self, frame, error) ||
      (masks && masks->depth && !check_depth (&search->params, masks->depth, error)))
    return FALSE;

  self->frame = *frame;
  search->mask = make_mask (self, masks ? masks->mask : NULL);
  search->depth = make_mask (self, masks ? masks->depth : NULL);
  search->least_key = 0;
  *features = (GcvSiftFeatures){ .pending_count = &search->counters->rows,
    .pending_redo = &search->counters->redo };
  return submit_extraction (self, features, error) || give_up (self, features);
}

gboolean
gcv_sift_collect (GcvSift *self, GcvSiftFeatures *features, GError **error)
{
  GcvStream *stream = self->work.stream;

  features->pending_count = features->pending_redo = NULL;
  if (!gcv_stream_wait (stream, error))
    return give_up (self, features);
  while (!conclude_extraction (self, features)) {
    if (!submit_extraction (self, features, error) || !gcv_stream_wait (stream, error))
      return give_up (self, features);
  }
  gcv_array_shrink (features->keypoints, features->count, GCV_SIFT_KEYPOINT_COLUMNS);
  gcv_array_shrink (features->descriptors, features->count, GCV_SIFT_DESCRIPTOR_SIZE);
  return TRUE;
}

gboolean
gcv_sift_describe (GcvSift *self, const GcvFrame *frame, const GcvSiftKeypoint *keypoints,
    gint count, gboolean orient, GcvSiftFeatures *features, GError **error)
{
  const GcvSiftWork *work = &self->work;
  g_auto (GcvSiftFeatures) given = { .count = count };

  if (!check_frame (self, frame, error) || !check_keypoints (keypoints, count, error) ||
      !features_init (&given, work->stream, count, error) ||
      !gcv_device_upload (given.keypoints->device, given.keypoints->data, keypoints,
          gcv_array_get_size (given.keypoints), error))
    return FALSE;

  run_pyramid (self, frame, FALSE);
  gcv_stream_fill (work->stream, &work->search.counters->rows, count, 1);
  if (orient)
    self->stages->orient (work, given.keypoints->data, count);
  self->stages->describe (work, given.keypoints->data, given.descriptors->data, count);
  if (!gcv_arena_submit (self->scratch, error) || !gcv_stream_wait (work->stream, error))
    return FALSE;

  *features = given;
  given = (GcvSiftFeatures){ 0 };
  return TRUE;
}
