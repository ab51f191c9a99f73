/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cudasift
 * @title: cudasift
 *
 * Finds SIFT keypoints and their descriptors, the same on every run. See docs/cudasift.md.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cudasift ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/elements/cudasift.h"

#include "cuda/sift/reference.h"
#include "gst/base/analyser.h"
#include "gst/elements/elements.h"
#include "gst/memory/mapping.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_sift_debug

#define DEPTH_CAPS \
  "video/x-raw, format = (string) { GRAY16_LE, GRAY16_BE }, " GST_CUDA_VISION_SIZE_CAPS
#define OVERLAY_KEYPOINTS 1

typedef struct
{
  GcvSiftParams params;
  gboolean orient_provided;
  /* Once set by the user, these no longer follow the profile. */
  gboolean max_features_written, descriptor_kind_written;
} Settings;

#define GST_TYPE_CUDA_SIFT (gst_cuda_sift_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaSift, gst_cuda_sift, GST, CUDA_SIFT, GstCudaVisionAnalyser)

struct _GstCudaSift
{
  GstCudaVisionAnalyser parent;

  GcvSift *sift;
  /* The last ones that made sense, which outlast a change of size or device. */
  GBytes *params;
  /* From submitting to collecting. */
  GcvSiftFeatures features;
  GstCudaSiftOffer offer;
  gboolean warned_of_depth;
};

static guint provide_keypoints_signal;

GST_CUDA_VISION_DEFINE_ENUM (GstCudaSiftProfile, gst_cuda_sift_profile,
    { GCV_SIFT_PROFILE_FAST, "Tuned for live video", "fast" },
    { GCV_SIFT_PROFILE_OPENCV, "OpenCV's SIFT, without its quarter-pixel bias", "opencv" })
GST_CUDA_VISION_DEFINE_ENUM (GstCudaSiftDescriptorKind, gst_cuda_sift_descriptor_kind,
    { GCV_SIFT_DESCRIPTOR_SIFT, "Lowe's, as in OpenCV", "sift" },
    { GCV_SIFT_DESCRIPTOR_ROOTSIFT, "RootSIFT, as in COLMAP", "rootsift" })
GST_CUDA_VISION_DEFINE_FLAGS (GstCudaSiftOverlay, gst_cuda_sift_overlay, { 0, "Nothing", "none" },
    { OVERLAY_KEYPOINTS, "A circle for each keypoint, with its size and angle", "keypoints" })

G_DEFINE_TYPE (GstCudaSift, gst_cuda_sift, GST_TYPE_CUDA_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (cudasift, "cudasift", GST_RANK_NONE, GST_TYPE_CUDA_SIFT)

static gboolean
configure (GstCudaSift *self, const GstCudaVisionJob *job, GError **error)
{
  const Settings *settings = job->settings;

  const GcvSiftParams *params = &settings->params;

  if (self->params && job->paired->state != GST_CUDA_VISION_PAIR_NONE &&
      !gcv_sift_check_depth_range (params, error)) {
    gst_cuda_vision_job_keep_earlier_settings (job, error);
    params = g_bytes_get_data (self->params, NULL);
  }
  if (!self->sift)
    self->sift = gcv_sift_new (job->stream, job->frame.width, job->frame.height, params, error);
  if (!self->sift || !gcv_sift_set_params (self->sift, params, error))
    return FALSE;

  g_autoptr (GBytes) earlier = self->params;
  self->params = g_bytes_new (params, sizeof *params);
  return TRUE;
}

static gboolean
describe_provided (GstCudaSift *self, const GstCudaVisionJob *job, GBytes *provided,
    GcvSiftFeatures *features, GError **error)
{
  const Settings *settings = job->settings;
  const gsize size = g_bytes_get_size (provided), count = size / sizeof (GcvSiftKeypoint);

  if (size % sizeof (GcvSiftKeypoint) != 0 || count > G_MAXINT) {
    gcv_refuse (error,
        _ ("provide-keypoints must return six 32-bit floats for each keypoint: x, y, size, angle, "
           "response and depth."));
    return FALSE;
  }

  /* A copy is aligned, which bytes need not be. */
  g_autofree GcvSiftKeypoint *keypoints = g_memdup2 (g_bytes_get_data (provided, NULL), size);
  return gcv_sift_describe (
      self->sift, &job->frame, keypoints, (gint) count, settings->orient_provided, features, error);
}

static gboolean
find_features (GstCudaSift *self, GstCudaVisionJob *job, GcvSiftFeatures *features, GError **error)
{
  GcvSiftMasks masks = { 0 };
  const GcvMask *mask;
  g_autoptr (GBytes) provided = NULL;

  g_signal_emit (self, provide_keypoints_signal, 0, GST_BUFFER_PTS (job->buffer), &provided);
  if (provided)
    return describe_provided (self, job, provided, features, error);

  if (job->paired->state == GST_CUDA_VISION_PAIR_MISSING) {
    if (!self->warned_of_depth) {
      GST_ELEMENT_WARNING (self, STREAM, FAILED,
          (_ ("A frame has no depth picture, and so gets no keypoints. Check the depth stream and "
              "the pairing properties.")),
          (NULL));
    }
    self->warned_of_depth = TRUE;
    return gcv_sift_describe (self->sift, &job->frame, NULL, 0, FALSE, features, error);
  }
  if (job->paired->state == GST_CUDA_VISION_PAIR_FOUND) {
    if (!(masks.depth = gst_cuda_vision_paired_frame_get_pixels (job->paired, job->stream, error)))
      return FALSE;
    gst_structure_set (job->result, "depth-pts", GST_TYPE_CLOCK_TIME, job->paired->pts, NULL);
  }
  if (!gst_cuda_vision_job_get_mask (job,
          (GcvMaskParams){ job->frame.width, job->frame.height, .aligns_corners = TRUE }, &mask,
          error))
    return FALSE;
  masks.mask = mask ? &mask->frame : NULL;
  return gcv_sift_submit (self->sift, &job->frame, &masks, features, error);
}

static void
add_layer (GstCudaVisionJob *job, const GcvSiftFeatures *features)
{
  const GcvLayer layer = { GCV_LAYER_KEYPOINTS, features->keypoints,
    .pending_count = features->pending_count, .rows_per_count = 1 };

  if (job->overlay & OVERLAY_KEYPOINTS)
    gst_cuda_vision_job_add_layer (job, &layer);
}

static gboolean
gst_cuda_sift_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaSift *self = GST_CUDA_SIFT (analyser);

  if ((job->settings_changed && !configure (self, job, error)) ||
      (gcv_sift_wants_exposure (g_bytes_get_data (self->params, NULL), &job->frame) &&
          !gst_cuda_vision_job_expose (job, error)) ||
      !find_features (self, job, &self->features, error))
    return FALSE;

  self->offer = (GstCudaSiftOffer){ job->stream, &self->features,
    g_bytes_get_data (self->params, NULL), job->frame.width, job->frame.height };
  g_datalist_set_data (&job->state->offers, GST_CUDA_SIFT_OFFER, &self->offer);
  if (self->features.pending_redo)
    gst_cuda_vision_job_set_veto (job, self->features.pending_redo);
  add_layer (job, &self->features);
  return TRUE;
}

static gboolean
gst_cuda_sift_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaSift *self = GST_CUDA_SIFT (analyser);
  GcvSiftFeatures *features = &self->features;
  g_autoptr (GcvArray) submitted = gcv_array_ref (features->keypoints);

  if (features->pending_count && !gcv_sift_collect (self->sift, features, error))
    return FALSE;
  job->state->vetoed |= features->keypoints != submitted;
  GST_LOG_OBJECT (
      self, "%d keypoints, done again %d", features->count, features->keypoints != submitted);

  const GcvSiftParams *params = g_bytes_get_data (self->params, NULL);
  gst_structure_set (job->result, "count", G_TYPE_INT, features->count, "truncated", G_TYPE_BOOLEAN,
      features->truncated, "descriptor-kind", G_TYPE_STRING,
      params->descriptor_kind == GCV_SIFT_DESCRIPTOR_ROOTSIFT ? "rootsift" : "sift", "params",
      G_TYPE_BYTES, self->params, NULL);
  gst_cuda_vision_result_set_array (job->result, "keypoints", features->keypoints);
  gst_cuda_vision_result_set_array (job->result, "descriptors", features->descriptors);
  add_layer (job, features);
  gcv_sift_features_clear (features);
  return TRUE;
}

static void
gst_cuda_sift_release (GstCudaVisionAnalyser *analyser)
{
  GstCudaSift *self = GST_CUDA_SIFT (analyser);

  gcv_sift_features_clear (&self->features);
  g_clear_pointer (&self->sift, gcv_sift_free);
  self->warned_of_depth = FALSE;
}

static gboolean
gst_cuda_sift_stop (GstBaseTransform *transform)
{
  g_clear_pointer (&GST_CUDA_SIFT (transform)->params, g_bytes_unref);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_sift_parent_class)->stop (transform);
}

static void
gst_cuda_sift_setting_written (GstCudaVisionAnalyser *analyser, gpointer data, GParamSpec *pspec)
{
  Settings *settings = data;
  GcvSiftParams defaults;

  settings->max_features_written |= g_str_equal (pspec->name, "max-features");
  settings->descriptor_kind_written |= g_str_equal (pspec->name, "descriptor-kind");

  gcv_sift_params_init (&defaults, settings->params.profile);
  if (!settings->max_features_written)
    settings->params.max_features = defaults.max_features;
  if (!settings->descriptor_kind_written)
    settings->params.descriptor_kind = defaults.descriptor_kind;
}

#define ADD_SETTING(field, pspec) \
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, field), pspec)

static void
add_settings (GstCudaVisionAnalyserClass *klass)
{
  GcvSiftParams defaults;

  gcv_sift_params_init (&defaults, GCV_SIFT_PROFILE_FAST);
  ADD_SETTING (params.profile,
      g_param_spec_enum ("profile", "Profile",
          "The scale space, its sampling, and the defaults of max-features and descriptor-kind",
          gst_cuda_sift_profile_get_type (), defaults.profile, 0));
  ADD_SETTING (params.max_features,
      g_param_spec_int ("max-features", "Maximum features",
          "Keep the strongest so many keypoints (0: one for every 20 pixels, at least 1024)", 0,
          G_MAXINT, defaults.max_features, 0));
  ADD_SETTING (params.descriptor_kind,
      g_param_spec_enum ("descriptor-kind", "Descriptor kind", "How descriptors are normalised",
          gst_cuda_sift_descriptor_kind_get_type (), defaults.descriptor_kind, 0));
  ADD_SETTING (params.contrast_threshold,
      g_param_spec_float ("contrast-threshold", "Contrast threshold",
          "Keypoints whose response, as a share of white, is under a third of this are dropped", 0,
          10, defaults.contrast_threshold, 0));
  ADD_SETTING (params.edge_threshold,
      g_param_spec_float ("edge-threshold", "Edge threshold",
          "Keypoints whose curvatures differ by this factor or more are dropped", 1, 1e6f,
          defaults.edge_threshold, 0));
  ADD_SETTING (params.upright,
      g_param_spec_boolean (
          "upright", "Upright", "Give every keypoint the angle 0", defaults.upright, 0));
  ADD_SETTING (params.depth_scale,
      g_param_spec_double ("depth-scale", "Depth scale", "Metres for each unit on the depth pad",
          1e-9, 1e6, defaults.depth_scale, 0));
  ADD_SETTING (params.min_depth,
      g_param_spec_float ("min-depth", "Minimum depth",
          "Keypoints nearer than this many metres are dropped", 0, G_MAXFLOAT, defaults.min_depth,
          0));
  ADD_SETTING (params.max_depth,
      g_param_spec_float ("max-depth", "Maximum depth",
          "Keypoints further than this many metres are dropped (0: no limit)", 0, G_MAXFLOAT,
          defaults.max_depth, 0));
  ADD_SETTING (orient_provided,
      g_param_spec_boolean ("orient-provided", "Orient provided keypoints",
          "Replace the angles that provide-keypoints returns by the dominant ones", TRUE, 0));
}

static void
gst_cuda_sift_class_init (GstCudaSiftClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_vision_analyser_class_set_algorithm (analyser_class, "sift",
      gst_cuda_sift_overlay_get_type (), OVERLAY_KEYPOINTS, sizeof (Settings));
  add_settings (analyser_class);
  gst_cuda_vision_analyser_class_add_mask (analyser_class);
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cuda_sift_stop;
  analyser_class->submit = gst_cuda_sift_submit;
  analyser_class->collect = gst_cuda_sift_collect;
  analyser_class->release = gst_cuda_sift_release;
  analyser_class->setting_written = gst_cuda_sift_setting_written;
  gst_cuda_vision_analyser_class_add_second_input (analyser_class, "depth", DEPTH_CAPS);

  /**
   * GstCudaSift::provide-keypoints:
   * @self: the element
   * @pts: the frame's timestamp
   *
   * Emitted on the streaming thread before each frame is analysed.
   *
   * Returns: (transfer full) (nullable): the keypoints to describe, laid out as the `keypoints`
   * array, or %NULL to have them detected
   */
  provide_keypoints_signal =
      g_signal_new ("provide-keypoints", GST_TYPE_CUDA_SIFT, G_SIGNAL_RUN_LAST, 0,
          g_signal_accumulator_first_wins, NULL, NULL, G_TYPE_BYTES, 1, GST_TYPE_CLOCK_TIME);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA SIFT",
      "Filter/Analyzer/Video", "Finds SIFT keypoints and their descriptors",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_sift_init (GstCudaSift *self)
{
}
