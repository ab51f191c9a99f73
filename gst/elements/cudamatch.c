/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudamatch: matches cudasift's features with a reference and with earlier frames. */
#include "cuda/match/instance-ids.h"
#include "cuda/match/tracker.h"
#include "gst/base/analyser.h"
#include "gst/elements/cudamatch-features.h"
#include "gst/elements/elements.h"
#include "gst/export/colmap.h"
#include "gst/memory/mapping.h"

#define GST_CAT_DEFAULT gst_cuda_vision_match_debug

#define INLIER_COLOUR 0xff30e060
#define OUTLIER_COLOUR 0xffff4040
#define TRACK_COLOUR 0xff30c0ff
#define OUTLINE_COLOUR 0xffffe020
/* An outline that runs towards the horizon is cut off this far from the origin. */
#define FAR_AWAY 1e5
/* Lines are cut this far outside the frame, where the cut does not show. */
#define DRAWING_MARGIN 64

enum
{
  OVERLAY_MATCHES = 1 << 0,
  OVERLAY_OUTLINE = 1 << 1,
  OVERLAY_TRACKS = 1 << 2,
};

/* One frame's inputs and outputs. */
typedef struct
{
  GstCudaVisionJob *job;
  const GstCudaMatchSources *sources;
  GcvTrackerParams params;
  GcvView frame, reference;
  GcvTrackerResult result;
  gint instance_ids[GCV_MAX_INSTANCES];
} Comparison;

#define GST_TYPE_CUDA_MATCH (gst_cuda_match_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaMatch, gst_cuda_match, GST, CUDA_MATCH, GstCudaVisionAnalyser)

struct _GstCudaMatch
{
  GstCudaVisionAnalyser parent;

  GcvTracker *tracker;
  GstCudaMatchSources sources;
  GcvInstanceIds instance_ids;
  /* From submitting to collecting. */
  Comparison comparison;
  const GcvMotion *motion;
  /* Counts the tracker's steps, and never goes back. */
  guint64 step;
  /* As last posted. */
  gboolean found;
};

GST_CUDA_VISION_DEFINE_ENUM (GstCudaMatchModel, gst_cuda_match_model,
    { GCV_MODEL_HOMOGRAPHY, "A flat object, or a camera that only turns", "homography" },
    { GCV_MODEL_AFFINE, "A flat object far away", "affine" },
    { GCV_MODEL_SIMILARITY, "Shift, turn and zoom", "similarity" },
    { GCV_MODEL_FUNDAMENTAL, "Any rigid scene", "fundamental" },
    { GCV_MODEL_NONE, "No geometric check", "none" })

GST_CUDA_VISION_DEFINE_FLAGS (GstCudaMatchOverlay, gst_cuda_match_overlay, { 0, "Nothing", "none" },
    { OVERLAY_MATCHES, "Inliers in green and other matches in red", "matches" },
    { OVERLAY_OUTLINE, "The reference's outline, where it is found", "outline" },
    { OVERLAY_TRACKS, "The last steps of each track", "tracks" })

G_DEFINE_TYPE (GstCudaMatch, gst_cuda_match, GST_TYPE_CUDA_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (cudamatch, "cudamatch", GST_RANK_NONE, GST_TYPE_CUDA_MATCH);

static void
comparison_clear (Comparison *comparison)
{
  gcv_sift_features_clear (&comparison->frame.features);
  gcv_sift_features_clear (&comparison->reference.features);
  gcv_tracker_result_clear (&comparison->result);
  *comparison = (Comparison){ 0 };
}

static gboolean
has_reference (const Comparison *comparison)
{
  return comparison->reference.features.keypoints != NULL;
}

static gint
count_outlines (const Comparison *comparison)
{
  return comparison->params.model == GCV_MODEL_FUNDAMENTAL ? 0 : comparison->result.instances;
}

static GcvOutline
get_outline (const Comparison *comparison, gint instance, GcvBox bounds)
{
  const GcvBox reference = { 0, 0, comparison->reference.picture.width - 1,
    comparison->reference.picture.height - 1 };

  return gcv_outline_project (comparison->result.matrices[instance], reference, bounds);
}

static GcvBox
get_frame_box (const Comparison *comparison, gdouble margin)
{
  return (GcvBox){ -margin, -margin, comparison->frame.picture.width - 1 + margin,
    comparison->frame.picture.height - 1 + margin };
}

/* A line to the place in the reference means something only if that is a view like the frame. */
static GcvMarks
choose_marks (const Comparison *comparison)
{
  const gboolean alike = comparison->job->paired->source != GST_CUDA_VISION_PAIR_FROM_FILE &&
      comparison->reference.picture.width == comparison->frame.picture.width &&
      comparison->reference.picture.height == comparison->frame.picture.height;

  if (!(comparison->job->overlay & OVERLAY_MATCHES))
    return GCV_MARKS_NONE;
  return alike ? GCV_MARKS_SEGMENTS : GCV_MARKS_KEYPOINTS;
}

static GcvReferenceKind
get_reference_kind (const GstCudaVisionJob *job)
{
  switch (job->paired->source) {
    case GST_CUDA_VISION_PAIR_FROM_PREVIOUS:
      return GCV_REFERENCE_PREVIOUS;
    case GST_CUDA_VISION_PAIR_FROM_FIRST:
      return GCV_REFERENCE_FIRST;
    default:
      return GCV_REFERENCE_PICTURE;
  }
}

static gboolean
needs_motion (const GstCudaVisionJob *job)
{
  const GcvTrackerParams *params = job->settings;

  return params->tracking ||
      (params->model != GCV_MODEL_NONE && get_reference_kind (job) != GCV_REFERENCE_PICTURE);
}

static gboolean
submit_comparison (GstCudaMatch *self, GstCudaVisionJob *job, GError **error)
{
  Comparison *comparison = &self->comparison;

  comparison_clear (comparison);
  comparison->job = job;
  comparison->sources = &self->sources;
  comparison->frame.motion = self->motion;
  if (!gst_cuda_match_sources_get (
          &self->sources, job, &comparison->frame, &comparison->reference, error))
    return FALSE;
  if (!comparison->frame.features.keypoints)
    return TRUE;

  if (!self->tracker && !(self->tracker = gcv_tracker_new (job->stream, error)))
    return FALSE;
  if (job->restart) {
    gcv_tracker_reset (self->tracker);
    self->instance_ids.count = 0;
  }

  comparison->params = *(const GcvTrackerParams *) job->settings;
  comparison->params.reference_kind = get_reference_kind (job);
  comparison->params.marks = choose_marks (comparison);
  comparison->params.trails = (job->overlay & OVERLAY_TRACKS) != 0;
  return gcv_tracker_submit (self->tracker, &comparison->params, &comparison->frame,
      has_reference (comparison) ? &comparison->reference : NULL, &comparison->result, error);
}

static GcvOutline
get_whole_outline (const Comparison *comparison, gint instance)
{
  return get_outline (comparison, instance, (GcvBox){ -FAR_AWAY, -FAR_AWAY, FAR_AWAY, FAR_AWAY });
}

static void
identify_instances (GstCudaMatch *self, Comparison *comparison)
{
  GcvBox boxes[GCV_MAX_INSTANCES];

  for (gint i = 0; i < count_outlines (comparison); i++) {
    const GcvOutline outline = get_outline (comparison, i, get_frame_box (comparison, 0));

    boxes[i] = outline.count ? gcv_outline_get_box (&outline) : get_frame_box (comparison, 0);
  }
  gcv_instance_ids_assign (
      &self->instance_ids, boxes, count_outlines (comparison), comparison->instance_ids);
}

static void
set_instances (GstStructure *structure, const Comparison *comparison)
{
  const gint count = count_outlines (comparison);
  gdouble ids[GCV_MAX_INSTANCES], sizes[GCV_MAX_INSTANCES];
  gdouble corners[GCV_MAX_INSTANCES * GCV_OUTLINE_MAX_CORNERS * 2];
  gint numbers = 0;

  for (gint i = 0; i < count; i++) {
    const GcvOutline outline = get_whole_outline (comparison, i);

    ids[i] = comparison->instance_ids[i];
    sizes[i] = outline.count;
    memcpy (corners + numbers, outline.corners, outline.count * sizeof *outline.corners);
    numbers += 2 * outline.count;
  }
  gst_cuda_vision_result_set_numbers (structure, "instance-ids", ids, count);
  gst_cuda_vision_result_set_numbers (structure, "homographies",
      (const gdouble *) comparison->result.matrices, count * GCV_MODEL_SIZE);
  gst_cuda_vision_result_set_numbers (structure, "outlines", corners, numbers);
  gst_cuda_vision_result_set_numbers (structure, "outline-corners", sizes, count);
}

static void
set_scalars (GstStructure *structure, const Comparison *comparison)
{
  const GcvTrackerResult *result = &comparison->result;

  gst_structure_set (structure, "width", G_TYPE_INT, comparison->frame.picture.width, "height",
      G_TYPE_INT, comparison->frame.picture.height, "count", G_TYPE_INT, result->count, "inliers",
      G_TYPE_INT, result->inliers, "found", G_TYPE_BOOLEAN, result->instances > 0, "instances",
      G_TYPE_INT, result->instances, NULL);
  if (result->instances > 0) {
    gst_cuda_vision_result_set_numbers (structure,
        count_outlines (comparison) ? "homography" : "fundamental", result->matrices[0],
        GCV_MODEL_SIZE);
  }
  if (count_outlines (comparison)) {
    const GcvOutline outline = get_whole_outline (comparison, 0);

    gst_cuda_vision_result_set_numbers (
        structure, "outline", (const gdouble *) outline.corners, 2 * outline.count);
  }
  if (comparison->params.max_instances > 1)
    set_instances (structure, comparison);
}

static void
fill_result (const GstCudaMatch *self, const Comparison *comparison)
{
  GstStructure *structure = comparison->job->result;
  const GcvTrackerResult *result = &comparison->result;
  g_autoptr (GBytes) step = g_bytes_new (&self->step, sizeof self->step);

  set_scalars (structure, comparison);
  gst_cuda_vision_result_set_array (structure, "matches", result->matches);
  gst_cuda_vision_result_set_array (structure, "points", result->points);
  gst_cuda_vision_result_set_array (structure, "correspondence", result->correspondence);
  gst_cuda_vision_result_set_array (structure, "tracks", result->tracks.keypoint_ids);
  gst_cuda_vision_result_set_array (structure, "track-ids", result->tracks.ids);
  gst_cuda_vision_result_set_array (structure, "track-points", result->tracks.points);
  gst_structure_set (structure, GST_CUDA_VISION_MATCH_STEP, G_TYPE_BYTES, step, NULL);
}

/* A frame without a reference says nothing about the object. */
static void
post_change (GstCudaMatch *self, const Comparison *comparison)
{
  if (!has_reference (comparison) || (comparison->result.instances > 0) == self->found)
    return;
  self->found = comparison->result.instances > 0;

  GstStructure *message =
      gst_structure_new_empty (self->found ? "cudamatch-found" : "cudamatch-lost");
  set_scalars (message, comparison);
  gst_cuda_vision_job_post (comparison->job, message);
}

static void
add_region (const Comparison *comparison, gint instance)
{
  const GcvOutline outline = get_outline (comparison, instance, get_frame_box (comparison, 0));

  if (outline.count == 0 || !comparison->sources->placed)
    return;

  const GcvBox box = gcv_outline_get_box (&outline);
  const gint x = (gint) lround (box.left), y = (gint) lround (box.top);
  const GstVideoRectangle bounds = { x, y, (gint) lround (box.right + 1) - x,
    (gint) lround (box.bottom + 1) - y };

  gst_cuda_vision_job_add_region (comparison->job, comparison->job->result_name,
      comparison->instance_ids[instance], bounds, comparison->sources->placement, 1);
}

static void
add_layer (const Comparison *comparison, GcvLayerKind kind, GcvArray *values, guint32 colour,
    const gint *pending_count, gint rows_per_count)
{
  const GcvLayer layer = { .kind = kind,
    .values = values,
    .colour = colour,
    .width = comparison->frame.picture.width,
    .height = comparison->frame.picture.height,
    .pending_count = pending_count,
    .rows_per_count = rows_per_count,
    .placed = TRUE,
    .transform = comparison->sources->placement };

  if (comparison->sources->placed)
    gst_cuda_vision_job_add_layer (comparison->job, &layer);
}

static gboolean
add_outline_layer (const Comparison *comparison, GError **error)
{
  gfloat sides[GCV_MAX_INSTANCES * GCV_OUTLINE_MAX_CORNERS][4] = { { 0 } };
  gint count = 0;

  for (gint instance = 0; instance < count_outlines (comparison); instance++) {
    const GcvOutline outline =
        get_outline (comparison, instance, get_frame_box (comparison, DRAWING_MARGIN));

    for (gint i = 0; i < outline.count; i++, count++) {
      for (gint k = 0; k < 4; k++)
        sides[count][k] = (gfloat) outline.corners[(i + k / 2) % outline.count][k % 2];
    }
  }

  g_autoptr (GcvArray) values =
      gcv_array_new_from_host (comparison->job->stream, GCV_TYPE_F32, count, 4, sides, error);
  add_layer (comparison, GCV_LAYER_SEGMENTS, values, OUTLINE_COLOUR, NULL, 0);
  return values != NULL;
}

static gboolean
add_layers (const Comparison *comparison, GError **error)
{
  const GcvTrackerResult *result = &comparison->result;
  const GcvLayerKind marks =
      comparison->params.marks == GCV_MARKS_KEYPOINTS ? GCV_LAYER_KEYPOINTS : GCV_LAYER_SEGMENTS;

  add_layer (comparison, GCV_LAYER_SEGMENTS, result->tracks.trails, TRACK_COLOUR,
      result->tracks.pending_count, GCV_TRAIL_LENGTH);
  add_layer (comparison, marks, result->outlier_marks, OUTLIER_COLOUR, result->pending_count, 1);
  add_layer (comparison, marks, result->inlier_marks, INLIER_COLOUR, result->pending_count, 1);
  return !(comparison->job->overlay & OVERLAY_OUTLINE) || !count_outlines (comparison) ||
      add_outline_layer (comparison, error);
}

static gboolean
gst_cuda_match_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaMatch *self = GST_CUDA_MATCH (analyser);

  /* First, so that it runs beside a cudasift's work. */
  self->motion = NULL;
  if ((needs_motion (job) && !(self->motion = gst_cuda_vision_job_get_motion (job, error))) ||
      !submit_comparison (self, job, error))
    return FALSE;

  gst_cuda_vision_job_announce_regions (job, job->result_name);
  /* The outline is worked out on the host. */
  job->state->draws_late |=
      (job->overlay & OVERLAY_OUTLINE) || !self->comparison.frame.features.keypoints;
  return add_layers (&self->comparison, error);
}

static gboolean
gst_cuda_match_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaMatch *self = GST_CUDA_MATCH (analyser);
  Comparison *comparison = &self->comparison;

  if ((!gst_cuda_match_sources_confirm (job, &comparison->frame) &&
          !submit_comparison (self, job, error)) ||
      !gcv_tracker_collect (
          self->tracker, &comparison->params, &comparison->frame, &comparison->result, error) ||
      !add_layers (comparison, error))
    return FALSE;

  GST_LOG_OBJECT (
      self, "%d matches, %d inliers", comparison->result.count, comparison->result.inliers);
  self->step++;
  if (has_reference (comparison))
    identify_instances (self, comparison);
  fill_result (self, comparison);
  for (gint i = 0; i < count_outlines (comparison); i++)
    add_region (comparison, i);
  post_change (self, comparison);
  comparison_clear (comparison);
  return TRUE;
}

static void
gst_cuda_match_release (GstCudaVisionAnalyser *analyser)
{
  GstCudaMatch *self = GST_CUDA_MATCH (analyser);

  comparison_clear (&self->comparison);
  g_clear_pointer (&self->tracker, gcv_tracker_free);
  gst_cuda_match_sources_clear (&self->sources);
}

static gboolean
gst_cuda_match_start (GstBaseTransform *transform)
{
  GstCudaMatch *self = GST_CUDA_MATCH (transform);

  self->found = FALSE;
  self->instance_ids = (GcvInstanceIds){ 0 };
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_match_parent_class)->start (transform);
}

static void
add_settings (GstCudaVisionAnalyserClass *klass)
{
  GcvTrackerParams defaults;

  gcv_tracker_params_init (&defaults);
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, ratio),
      g_param_spec_double ("ratio", "Ratio",
          "A match must be nearer than this share of the distance to the runner-up", 0, 1,
          defaults.ratio, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, cross_check),
      g_param_spec_boolean ("cross-check", "Cross-check",
          "A match with the reference must also pass in the other direction, or agree with "
          "its neighbours",
          defaults.cross_check, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, window),
      g_param_spec_int ("window", "Window",
          "The number of earlier frames in the correspondence matrix", 0, GCV_TRACKER_MAX_WINDOW,
          defaults.window, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, model),
      g_param_spec_enum ("model", "Model", "The geometry that relates the reference to the frame",
          gst_cuda_match_model_get_type (), defaults.model, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, inlier_threshold),
      g_param_spec_double ("inlier-threshold", "Inlier threshold",
          "An inlier is nearer to the model than this many pixels", 0.01, 1000,
          defaults.inlier_threshold, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, min_inliers),
      g_param_spec_int ("min-inliers", "Minimum inliers",
          "How many inliers a detection needs beyond those that chance would give", 0, 1000000,
          defaults.min_inliers, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, min_coverage),
      g_param_spec_double ("min-coverage", "Minimum coverage",
          "The share of the reference's detail that must show in the frame for a detection", 0, 1,
          defaults.min_coverage, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, max_instances),
      g_param_spec_int ("max-instances", "Maximum instances",
          "How many copies of the reference are looked for", 1, GCV_MAX_INSTANCES,
          defaults.max_instances, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, tracking),
      g_param_spec_boolean (
          "tracking", "Tracking", "Follow points from frame to frame", defaults.tracking, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (GcvTrackerParams, carried_tracks),
      g_param_spec_int ("carried-tracks", "Carried tracks",
          "How many tracks are kept beyond those on the frame's keypoints", 0, 65536,
          defaults.carried_tracks, 0));
}

static void
gst_cuda_match_class_init (GstCudaMatchClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_vision_analyser_class_set_algorithm (analyser_class, "match",
      gst_cuda_match_overlay_get_type (), OVERLAY_MATCHES, sizeof (GcvTrackerParams));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA feature matcher",
      "Filter/Analyzer/Video",
      "Matches cudasift's features to find an object, follow the camera and track points",
      GST_CUDA_VISION_AUTHOR);
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_cuda_match_start;
  analyser_class->spans_sizes = TRUE;
  analyser_class->submit = gst_cuda_match_submit;
  analyser_class->collect = gst_cuda_match_collect;
  analyser_class->release = gst_cuda_match_release;
  add_settings (analyser_class);
  gst_cuda_vision_analyser_class_add_reference (analyser_class, FALSE);
}

static void
gst_cuda_match_init (GstCudaMatch *self)
{
  self->sources.element = GST_ELEMENT (self);
}
