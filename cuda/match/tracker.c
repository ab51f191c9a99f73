/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/tracker.h"

#include "cuda/match/geometry.h"
#include "cuda/match/match.h"
#include "cuda/match/scene.h"
#include "cuda/match/stages.h"

#define MATCH_COLUMNS 3
#define PAIR_COLUMNS 4
/* Rounds of RANSAC for lookalikes, which may have more inliers than a true instance. */
#define SPARE_ROUNDS 2

G_STATIC_ASSERT (GCV_TRACKER_MAX_WINDOW + 2 <= GCV_MAX_SEARCHES);

typedef struct
{
  GcvModel models[GCV_HYPOTHESES];
  gint32 scores[GCV_HYPOTHESES];
  gint pool_count;
  GcvCandidate candidate;
  GcvCell cells[GCV_MAX_CELLS];
  GcvInstances found;
} Workspace;

struct _GcvTracker
{
  GcvStream *stream;
  const GcvMatchStages *stages;
  GcvMatcher *matcher;
  GcvArena *arena;
  gint *match_count;
  Workspace *workspace;
  GcvFit *fit;

  /* Of the earlier frames, the latest first. NULL beyond those kept. */
  GcvArray *descriptors[GCV_TRACKER_MAX_WINDOW];
  GcvTracks *tracks;
  GcvSceneMotion scene;
  /* Whether the step in hand has one. */
  gboolean has_reference;

  /* Until the step is collected: the searches that are in no result, and RANSAC's lists. */
  GcvArray *scratch, *poses, *supported, *pool_pairs, *pool_poses;
};

typedef struct
{
  GcvTracker *tracker;
  const GcvTrackerParams *params;
  const GcvSiftFeatures *frame, *reference;
  GcvTrackerResult *result;
  const GcvView *frame_view, *reference_view;
  gint scratch_used;
  GcvSearch searches[GCV_MAX_SEARCHES];
  gint search_count;
} Step;

void
gcv_tracker_params_init (GcvTrackerParams *params)
{
  *params = (GcvTrackerParams){ .ratio = 0.8,
    .cross_check = TRUE,
    .window = 1,
    .model = GCV_MODEL_HOMOGRAPHY,
    .inlier_threshold = 3,
    .min_inliers = 6,
    .min_coverage = 0.25,
    .max_instances = 1,
    .tracking = TRUE,
    .carried_tracks = 2048 };
}

GcvTracker *
gcv_tracker_new (GcvStream *stream, GError **error)
{
  g_autoptr (GcvTracker) self = g_new0 (GcvTracker, 1);

  self->stream = stream;
  self->scene.path = INFINITY;
  self->stages = GCV_STAGES (stream, gcv_match_stages);
  self->arena = gcv_arena_new (stream);
  self->match_count = gcv_arena_array (self->arena, gint, 1);
  self->workspace = gcv_arena_array (self->arena, Workspace, 1);
  self->fit = gcv_arena_pinned (self->arena, GcvFit, 1);
  if (!gcv_arena_check (self->arena, error) || !(self->matcher = gcv_matcher_new (stream, error)) ||
      !(self->tracks = gcv_tracks_new (stream, error)))
    return NULL;
  return g_steal_pointer (&self);
}

static void
clear_scratch (GcvTracker *self)
{
  gcv_array_clear (&self->scratch);
  gcv_array_clear (&self->poses);
  gcv_array_clear (&self->supported);
  gcv_array_clear (&self->pool_pairs);
  gcv_array_clear (&self->pool_poses);
}

static void
forget_frames (GcvTracker *self)
{
  for (gint age = 0; age < GCV_TRACKER_MAX_WINDOW; age++)
    gcv_array_clear (&self->descriptors[age]);
  clear_scratch (self);
  self->scene.path = INFINITY;
}

void
gcv_tracker_free (GcvTracker *self)
{
  forget_frames (self);
  g_clear_pointer (&self->tracks, gcv_tracks_free);
  g_clear_pointer (&self->matcher, gcv_matcher_free);
  gcv_arena_free (self->arena);
  g_free (self);
}

void
gcv_tracker_reset (GcvTracker *self)
{
  forget_frames (self);
  gcv_tracks_reset (self->tracks);
}

void
gcv_tracker_result_clear (GcvTrackerResult *result)
{
  gcv_array_clear (&result->matches);
  gcv_array_clear (&result->points);
  gcv_array_clear (&result->correspondence);
  gcv_tracks_result_clear (&result->tracks);
  gcv_array_clear (&result->inlier_marks);
  gcv_array_clear (&result->outlier_marks);
}

static gpointer
data_of (const GcvArray *array)
{
  return array ? array->data : NULL;
}

static gboolean
take_arrays (Step *step, GError **error)
{
  const GcvTrackerParams *params = step->params;
  const gint n = gcv_match_get_capacity (step->frame->count);
  const gint others = step->reference ? step->reference->count : 0;
  const gboolean posed = step->reference && params->reference_kind != GCV_REFERENCE_PREVIOUS;
  GcvTracker *self = step->tracker;
  GcvTrackerResult *result = step->result;
  const struct
  {
    GcvArray **array;
    gboolean wanted;
    GcvType type;
    gint rows, columns;
  } arrays[] = {
    { &self->scratch, TRUE, GCV_TYPE_I32, n + gcv_match_get_capacity (others), 0 },
    { &self->poses, posed, GCV_TYPE_U8, n, sizeof (GcvPose) },
    { &self->supported, posed && params->cross_check, GCV_TYPE_U8, n, 0 },
    { &self->pool_pairs, TRUE, GCV_TYPE_F32, n, PAIR_COLUMNS },
    { &self->pool_poses, posed, GCV_TYPE_U8, n, sizeof (GcvPose) },
    { &result->matches, TRUE, GCV_TYPE_I32, n, MATCH_COLUMNS },
    { &result->points, TRUE, GCV_TYPE_F32, n, PAIR_COLUMNS },
    { &result->correspondence, params->window > 0, GCV_TYPE_I32, params->window, n },
    { &result->inlier_marks, params->marks != GCV_MARKS_NONE, GCV_TYPE_F32, n, PAIR_COLUMNS },
    { &result->outlier_marks, params->marks != GCV_MARKS_NONE, GCV_TYPE_F32, n, PAIR_COLUMNS },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (arrays); i++) {
    if (arrays[i].wanted &&
        !(*arrays[i].array = gcv_array_new (
              step->tracker->stream, arrays[i].type, arrays[i].rows, arrays[i].columns, error)))
      return FALSE;
  }
  return TRUE;
}

static void
shrink_rows (GcvArray *array, gint rows)
{
  if (array)
    gcv_array_shrink (array, rows, array->columns);
}

static void
shrink_arrays (GcvTrackerResult *result, gint points)
{
  shrink_rows (result->matches, result->count);
  shrink_rows (result->points, result->count);
  shrink_rows (result->inlier_marks, result->count);
  shrink_rows (result->outlier_marks, result->count);
  if (result->correspondence)
    gcv_array_shrink (result->correspondence, result->correspondence->rows, points);
}

/* @candidates may be NULL, for none. */
static const gint32 *
add_search (
    Step *step, const GcvArray *queries, const GcvArray *candidates, gint32 *matches, gint row)
{
  const GcvSiftFeatures *frame = step->frame;

  step->searches[step->search_count++] = (GcvSearch){ queries->data, data_of (candidates), matches,
    queries->rows, candidates ? candidates->rows : 0,
    queries == frame->descriptors ? frame->pending_count : NULL,
    candidates == frame->descriptors ? frame->pending_count : NULL, row };
  return matches;
}

/* Adds a search, unless the step already has it: the reference is often the frame before. */
static const gint32 *
need_search (Step *step, const GcvArray *queries, const GcvArray *candidates)
{
  gint32 *unused = (gint32 *) step->tracker->scratch->data + step->scratch_used;

  for (gint i = 0; i < step->search_count; i++) {
    const GcvSearch *search = &step->searches[i];

    if (search->queries == queries->data && search->candidates == candidates->data &&
        search->row == 0)
      return search->matches;
  }
  step->scratch_used += queries->rows;
  return add_search (step, queries, candidates, unused, 0);
}

static GcvLinks
need_links (
    Step *step, const GcvArray *keypoints, const GcvArray *descriptors, gboolean cross_check)
{
  GcvLinks links = { .keypoints = keypoints->data };

  links.forward = need_search (step, step->frame->descriptors, descriptors);
  if (cross_check)
    links.backward = need_search (step, descriptors, step->frame->descriptors);
  return links;
}

static void
record_matching (Step *step)
{
  GcvTracker *self = step->tracker;
  const GcvTrackerResult *result = step->result;
  const GcvSiftFeatures *frame = step->frame, *reference = step->reference;
  GcvLinking linking = { .keypoints = frame->keypoints->data,
    .count = frame->count,
    .pending_count = frame->pending_count,
    .poses = data_of (self->poses),
    .matches = result->matches->data,
    .pairs = result->points->data,
    .match_count = self->match_count,
    .fit = self->fit };

  for (gint age = 0; age < step->params->window; age++) {
    add_search (
        step, frame->descriptors, self->descriptors[age], result->correspondence->data, age);
  }
  if (reference) {
    linking.reference =
        need_links (step, reference->keypoints, reference->descriptors, step->params->cross_check);
    linking.reference.supported = data_of (self->supported);
  }
  gcv_matcher_record (self->matcher, step->searches, step->search_count, GCV_SIFT_DESCRIPTOR_SIZE,
      step->params->ratio);
  if (linking.poses)
    self->stages->pose (self->stream, &linking);
  self->stages->link (self->stream, &linking);
}

static void
record_ransac (const Step *step)
{
  GcvTracker *self = step->tracker;
  const GcvTrackerParams *params = step->params;
  Workspace *workspace = self->workspace;
  const gboolean has_outline =
      params->model != GCV_MODEL_FUNDAMENTAL && params->reference_kind != GCV_REFERENCE_PREVIOUS;
  const gboolean compares = has_outline && params->min_coverage > 0 &&
      step->frame_view->picture.pixels.width && step->reference_view->picture.pixels.width;
  const gboolean verifies = compares || (has_outline && params->max_instances > 1);
  const gint rounds = verifies ? params->max_instances + SPARE_ROUNDS : 1;
  GcvInstanceSearch search = { .ransac = { .kind = params->model,
                                   .threshold = (gfloat) params->inlier_threshold,
                                   .min_inliers = params->min_inliers,
                                   .count = &workspace->pool_count,
                                   .pairs = self->pool_pairs->data,
                                   .poses = data_of (self->pool_poses),
                                   .models = workspace->models,
                                   .scores = workspace->scores,
                                   .candidate = &workspace->candidate },
    .match_count = self->match_count,
    .matches = step->result->matches->data,
    .pairs = step->result->points->data,
    .poses = data_of (self->poses),
    .scene = self->scene,
    .frame = step->frame_view->picture,
    .reference = step->reference_view->picture,
    .min_coverage = (gfloat) params->min_coverage,
    .cells = verifies ? workspace->cells : NULL,
    .max_instances = params->max_instances,
    .found = &workspace->found,
    .fit = self->fit };

  if (params->reference_kind != GCV_REFERENCE_PICTURE && step->frame_view->motion &&
      !step->frame_view->displaced) {
    search.scene.view = (GcvCameraView){ step->frame_view->motion->pending_camera,
      gcv_view_get_scale (step->frame_view) };
  }
  if (!compares)
    search.frame.pixels = search.reference.pixels = (GcvFrame){ 0 };
  self->stages->gather (self->stream, &search);
  for (gint round = 1; round <= rounds; round++) {
    self->stages->hypothesise (self->stream, &search.ransac);
    self->stages->refine (self->stream, &search.ransac);
    if (verifies)
      self->stages->verify (self->stream, &search);
    self->stages->accept (self->stream, &search, round == rounds);
  }
}

static void
record_marks (const Step *step)
{
  const GcvMarking marking = { .style = step->params->marks,
    .all_inliers = step->params->model == GCV_MODEL_NONE,
    .capacity = step->frame->count,
    .count = step->tracker->match_count,
    .matches = step->result->matches->data,
    .pairs = step->result->points->data,
    .keypoints = step->frame->keypoints->data,
    .inliers = step->result->inlier_marks->data,
    .outliers = step->result->outlier_marks->data };

  step->tracker->stages->mark (step->tracker->stream, &marking);
}

static void
replace (GcvArray **kept, GcvArray *array)
{
  gcv_array_clear (kept);
  *kept = array ? gcv_array_ref (array) : NULL;
}

static void
remember (GcvTracker *self, const GcvTrackerParams *params, const GcvView *frame)
{
  for (gint age = GCV_TRACKER_MAX_WINDOW - 1; age > 0; age--)
    replace (&self->descriptors[age], age < params->window ? self->descriptors[age - 1] : NULL);
  replace (&self->descriptors[0], frame->features.descriptors);

  if (!self->has_reference || params->reference_kind == GCV_REFERENCE_PREVIOUS) {
    self->scene = (GcvSceneMotion){ .earlier = gcv_affine_identity () };
  } else if (frame->motion && !frame->displaced) {
    const GcvCameraView view = { &frame->motion->camera, gcv_view_get_scale (frame) };

    gcv_scene_advance (&self->scene, &view, &frame->picture);
  } else {
    self->scene.path = INFINITY;
  }
}

static gboolean
is_tracking (const GcvTrackerParams *params, const GcvView *frame)
{
  return params->tracking && frame->motion;
}

static gboolean
give_up (GcvTracker *self, GcvTrackerResult *result)
{
  gcv_stream_discard (self->stream);
  clear_scratch (self);
  gcv_tracker_result_clear (result);
  return FALSE;
}

gboolean
gcv_tracker_submit (GcvTracker *self, const GcvTrackerParams *params, const GcvView *frame,
    const GcvView *reference, GcvTrackerResult *result, GError **error)
{
  Step step = { self, params, &frame->features, reference ? &reference->features : NULL, result,
    .frame_view = frame, .reference_view = reference };

  g_return_val_if_fail (params->window >= 0 && params->window <= GCV_TRACKER_MAX_WINDOW, FALSE);
  g_return_val_if_fail (params->ratio >= 0 && params->ratio <= 1, FALSE);
  g_return_val_if_fail (
      params->max_instances >= 1 && params->max_instances <= GCV_MAX_INSTANCES, FALSE);

  *result = (GcvTrackerResult){ .pending_count = self->match_count };
  clear_scratch (self);
  if (!take_arrays (&step, error) ||
      (frame->motion && !gcv_stream_follow (self->stream, frame->motion->stream, error)))
    return give_up (self, result);

  if (is_tracking (params, frame)) {
    gcv_stream_fork (self->stream, GCV_TRACKS_BRANCH);
    if (!gcv_tracks_record (self->tracks, params, frame, &result->tracks, error))
      return give_up (self, result);
    gcv_stream_resume (self->stream, 0);
  }
  self->has_reference = reference != NULL;
  *self->fit = (GcvFit){ 0 };
  record_matching (&step);
  if (reference && params->model != GCV_MODEL_NONE)
    record_ransac (&step);
  if (params->marks != GCV_MARKS_NONE)
    record_marks (&step);
  return gcv_stream_submit (self->stream, error) || give_up (self, result);
}

gboolean
gcv_tracker_collect (GcvTracker *self, const GcvTrackerParams *params, const GcvView *frame,
    GcvTrackerResult *result, GError **error)
{
  if (!gcv_stream_wait (self->stream, error))
    return give_up (self, result);

  clear_scratch (self);
  result->pending_count = NULL;
  result->count = self->fit->count;
  result->inliers = self->fit->found.inliers;
  result->instances = self->fit->found.count;
  for (gint i = 0; i < result->instances; i++)
    gcv_model_get_matrix (&self->fit->found.models[i], params->model, result->matrices[i]);
  shrink_arrays (result, frame->features.count);
  if (is_tracking (params, frame))
    gcv_tracks_collect (self->tracks, frame->features.count, &result->tracks);
  else
    gcv_tracks_reset (self->tracks);
  remember (self, params, frame);
  return TRUE;
}
