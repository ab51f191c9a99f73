/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cudasaliency
 * @title: cudasaliency
 *
 * Predicts where a viewer will look: a map, steady regions, and a crop window that follows them.
 * See docs/cudasaliency.md.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cudasaliency ! videoconvert ! autovideosink
 * ]|
 */
#include "cuda/saliency/saliency.h"
#include "gst/base/analyser.h"
#include "gst/elements/cudasaliency.h"
#include "gst/elements/elements.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_saliency_debug

#define OPAQUE 0xff000000
#define HEAT_MAP_OPACITY 0x88000000
#define REGION_COLOUR 0xff40ff40
#define MAX_DELTA_QP 51

typedef enum
{
  MODEL_ITTI,
  MODEL_GAZE,
} Model;

enum
{
  OVERLAY_HEATMAP = 1 << 0,
  OVERLAY_MAP = 1 << 1,
  OVERLAY_REGIONS = 1 << 2,
  OVERLAY_FOVEATE = 1 << 3,
};

typedef struct
{
  GcvSaliencyParams params;
  Model model;
  /* Once set by the user, the model no longer follows its location or itti's properties. */
  gboolean model_written, itti_written;
  gchar *model_location;
  gboolean long_range;
  gchar *long_range_kernel;
  gint crop_aspect[2];
  gboolean crop_meta, roi_meta;
  gint roi_delta_qp;
} Settings;

#define GST_TYPE_CUDA_SALIENCY (gst_cuda_saliency_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaSaliency, gst_cuda_saliency, GST, CUDA_SALIENCY, GstCudaVisionAnalyser)

struct _GstCudaSaliency
{
  GstCudaVisionAnalyser parent;

  GcvSaliency *saliency;
  /* What @saliency was made with. */
  Model model;
  gchar *model_location;
  /* The default model could not run on the GPU, and itti stands in. */
  gboolean lacks_cudnn;
  GcvSaliencyParams params;
  /* From submitting to collecting. */
  GcvSaliencyResult result;
  /* For the short lists, which are made on the host and mostly read there. */
  GcvStream *host;
  GstClockTime last_pts;
  /* For the buffer in hand, or of width 0. */
  GcvCrop pending_crop;
};

GST_CUDA_VISION_DEFINE_ENUM (GstCudaSaliencyModel, gst_cuda_saliency_model,
    { MODEL_ITTI, "Itti and Koch's contrasts of colour, shape and movement", "itti" },
    { MODEL_GAZE, "A network trained on human eye fixations", "gaze" })
GST_CUDA_VISION_DEFINE_ENUM (GstCudaSaliencyNormalization, gst_cuda_saliency_normalization,
    { GCV_NORMALIZATION_FANCY, "An iterated difference of Gaussians", "fancy" },
    { GCV_NORMALIZATION_MAXNORM, "Favour maps whose highest peak stands alone", "maxnorm" },
    { GCV_NORMALIZATION_NONE, "Only stretch the maps to one range", "none" })
GST_CUDA_VISION_DEFINE_FLAGS (GstCudaSaliencyOverlay, gst_cuda_saliency_overlay,
    { 0, "Nothing", "none" }, { OVERLAY_HEATMAP, "The map in colours, over the frame", "heatmap" },
    { OVERLAY_MAP, "The map in grey, in place of the frame", "map" },
    { OVERLAY_REGIONS, "A box around each region", "regions" },
    { OVERLAY_FOVEATE, "Blur what nobody looks at", "foveate" })

G_DEFINE_TYPE (GstCudaSaliency, gst_cuda_saliency, GST_TYPE_CUDA_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (cudasaliency, "cudasaliency", GST_RANK_NONE, GST_TYPE_CUDA_SALIENCY)

static const gchar *
get_location (const Settings *settings)
{
  return settings->model_location && *settings->model_location ? settings->model_location : NULL;
}

static void
gst_cuda_saliency_release (GstCudaVisionAnalyser *analyser)
{
  GstCudaSaliency *self = GST_CUDA_SALIENCY (analyser);

  gcv_saliency_result_clear (&self->result);
  g_clear_pointer (&self->saliency, gcv_saliency_free);
  g_clear_pointer (&self->model_location, g_free);
  g_clear_pointer (&self->host, gcv_stream_free);
}

static gboolean
is_model_named (const Settings *settings)
{
  return settings->model_written || get_location (settings);
}

static GcvSaliency *
create_model (GstCudaSaliency *self, const GstCudaVisionJob *job, GError **error)
{
  const Settings *settings = job->settings;
  const GcvFrame *frame = &job->frame;
  g_autoptr (GcvGazeWeights) weights = NULL;

  if (self->model == MODEL_GAZE && !(weights = gcv_gaze_weights_load (self->model_location, error)))
    return NULL;

  GcvSaliency *saliency =
      gcv_saliency_new (job->stream, frame->width, frame->height, weights, error);
  if (!weights || is_model_named (settings) ||
      !g_error_matches (*error, GCV_ERROR, GCV_ERROR_UNAVAILABLE))
    return saliency;

  GST_ELEMENT_WARNING (self, RESOURCE, NOT_FOUND,
      (_ ("%s. Using the model itti, which predicts gaze far less well; model=itti silences this "
          "warning."),
          (*error)->message),
      (NULL));
  g_clear_error (error);
  self->lacks_cudnn = TRUE;
  self->model = MODEL_ITTI;
  return gcv_saliency_new (job->stream, frame->width, frame->height, NULL, error);
}

static gboolean
load_model (GstCudaSaliency *self, const GstCudaVisionJob *job, GError **error)
{
  const Settings *settings = job->settings;
  const gchar *location = get_location (settings);
  const gboolean stands_in = self->lacks_cudnn && !is_model_named (settings) &&
      gcv_stream_get_backend (job->stream) == GCV_BACKEND_CUDA;
  const Model model = stands_in ? MODEL_ITTI : settings->model;

  if (self->saliency && self->model == model && g_strcmp0 (self->model_location, location) == 0)
    return TRUE;

  gst_cuda_saliency_release (GST_CUDA_VISION_ANALYSER (self));
  if (model == MODEL_ITTI && location) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        (_ ("model-location holds weights for model=gaze, and model=itti does not use them.")),
        (NULL));
  }

  g_autoptr (GcvDevice) cpu = gcv_device_new_cpu ();
  if (!(self->host = gcv_stream_new (cpu, error)))
    return FALSE;
  self->model = model;
  self->model_location = g_strdup (location);
  self->saliency = create_model (self, job, error);
  return self->saliency != NULL;
}

static gboolean
configure (GstCudaSaliency *self, const GstCudaVisionJob *job, GError **error)
{
  const Settings *settings = job->settings;

  self->params = settings->params;
  self->params.foveate = (job->overlay & OVERLAY_FOVEATE) != 0;
  self->params.is_video = job->info->fps_n > 0 && self->params.smoothing != 0;
  if (settings->long_range &&
      !gcv_long_range_kernel_parse (
          &self->params.itti.long_range, settings->long_range_kernel, error))
    return FALSE;
  return load_model (self, job, error);
}

/* In seconds. Frames with neither timestamps nor a rate are stills. */
static gdouble
get_interval (const GstCudaSaliency *self, const GstCudaVisionJob *job)
{
  const GstClockTime pts = GST_BUFFER_PTS (job->buffer);

  if (job->restart)
    return GCV_SALIENCY_RESTART;
  if (GST_CLOCK_TIME_IS_VALID (pts) && GST_CLOCK_TIME_IS_VALID (self->last_pts) &&
      pts != self->last_pts)
    return (gdouble) (MAX (pts, self->last_pts) - MIN (pts, self->last_pts)) / GST_SECOND;
  return job->info->fps_n > 0 ? (gdouble) job->info->fps_d / job->info->fps_n
                              : GCV_SALIENCY_RESTART;
}

static void
add_roi_metas (GstCudaVisionJob *job, const GcvSaliencyResult *result)
{
  static const gchar *const encoders[] = { "roi/msdk", "roi/vaapi" };
  const Settings *settings = job->settings;

  for (gint i = 0; settings->roi_meta && i < result->region_count; i++) {
    const GcvRegion *region = &result->regions[i];
    const GstVideoRectangle box = { (gint) region->x, (gint) region->y, (gint) region->width,
      (gint) region->height };
    GstVideoRegionOfInterestMeta *meta = gst_cuda_vision_job_add_region (job, "saliency",
        result->region_ids[i], box, gst_cuda_vision_job_get_placement (job), region->score);

    if (!meta)
      continue;
    gst_video_region_of_interest_meta_add_param (meta,
        gst_structure_new ("saliency", "score", G_TYPE_DOUBLE, (gdouble) region->score, NULL));
    for (gsize j = 0; settings->roi_delta_qp != 0 && j < G_N_ELEMENTS (encoders); j++) {
      gst_video_region_of_interest_meta_add_param (meta,
          gst_structure_new (encoders[j], "delta-qp", G_TYPE_INT, settings->roi_delta_qp, NULL));
    }
  }
}

static void
add_layers (GstCudaVisionJob *job, const GcvSaliencyResult *result, GcvArray *regions)
{
  const gfloat gain = gcv_gain_for_peak (result->peak);
  const struct
  {
    guint flag;
    GcvLayer layer;
  } choices[] = {
    { OVERLAY_FOVEATE, { GCV_LAYER_PICTURE, result->foveation, .colour = OPAQUE } },
    { OVERLAY_MAP,
        { GCV_LAYER_GREY_MAP, result->map, .colour = OPAQUE, .gain = gain,
            .cell_size = result->cell_size, .pending_peak = result->pending_peak } },
    { OVERLAY_HEATMAP,
        { GCV_LAYER_HEAT_MAP, result->map, .colour = HEAT_MAP_OPACITY, .gain = gain,
            .cell_size = result->cell_size, .pending_peak = result->pending_peak } },
    { OVERLAY_REGIONS, { GCV_LAYER_BOXES, regions, .colour = REGION_COLOUR } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (choices); i++) {
    if (job->overlay & choices[i].flag)
      gst_cuda_vision_job_add_layer (job, &choices[i].layer);
  }
}

static gboolean
set_list (GstCudaSaliency *self, GstCudaVisionJob *job, const gchar *name, GcvType type, gint rows,
    gint columns, gconstpointer values, GError **error)
{
  g_autoptr (GcvArray) array =
      gcv_array_new_from_host (self->host, type, rows, columns, values, error);

  gst_cuda_vision_result_set_array (job->result, name, array);
  return array != NULL;
}

static gboolean
set_result (
    GstCudaSaliency *self, GstCudaVisionJob *job, const GcvSaliencyResult *result, GError **error)
{
  g_autoptr (GBytes) profile = g_bytes_new (&result->profile, sizeof result->profile);

  gst_structure_set (job->result, "peak", G_TYPE_DOUBLE, (gdouble) result->peak, "peak-x",
      G_TYPE_DOUBLE, (gdouble) result->peak_x, "peak-y", G_TYPE_DOUBLE, (gdouble) result->peak_y,
      "scene-cut", G_TYPE_BOOLEAN, result->scene_cut, "crop-x", G_TYPE_INT, result->crop.x,
      "crop-y", G_TYPE_INT, result->crop.y, "crop-width", G_TYPE_INT, result->crop.width,
      "crop-height", G_TYPE_INT, result->crop.height, GST_CUDA_SALIENCY_PROFILE, G_TYPE_BYTES,
      profile, NULL);
  gst_cuda_vision_result_set_array (job->result, "map", result->map);
  return set_list (self, job, "regions", GCV_TYPE_F32, result->region_count,
             sizeof (GcvRegion) / sizeof (gfloat), result->regions, error) &&
      set_list (
          self, job, "ids", GCV_TYPE_I32, result->region_count, 0, result->region_ids, error) &&
      set_list (self, job, "winners", GCV_TYPE_F32, result->winner_count,
          sizeof (GcvWinner) / sizeof (gfloat), result->winners, error);
}

static void
analyse_early (gpointer data)
{
  GstCudaSaliency *self = data;

  gcv_saliency_analyse (self->saliency, &self->params, &self->result);
}

static gboolean
gst_cuda_saliency_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaSaliency *self = GST_CUDA_SALIENCY (analyser);
  const Settings *settings = job->settings;
  GstCudaVisionFrameState *state = job->state;
  const GcvMotion *motion = NULL;

  self->pending_crop.width = 0;
  if (job->settings_changed && !configure (self, job, error))
    return FALSE;
  /* The property is the shape on screen, where pixels need not be square. */
  self->params.crop_aspect = (gdouble) settings->crop_aspect[0] / settings->crop_aspect[1] *
      job->info->par_d / job->info->par_n;
  if (gcv_saliency_needs_motion (self->saliency, &self->params) &&
      !(motion = gst_cuda_vision_job_get_motion (job, error)))
    return FALSE;
  gcv_saliency_set_foveation_source (self->saliency, &job->mapping.frame);
  if (!gcv_saliency_submit (self->saliency, &job->frame, motion, get_interval (self, job),
          &self->params, &self->result, error))
    return FALSE;

  state->host_work = (GstCudaVisionHostWork){ job->stream, analyse_early, self };
  /* After the crop, overlays would be drawn only in the window. */
  if (settings->crop_meta && state->draw == GST_CUDA_VISION_DRAW_AUTO)
    state->draw = GST_CUDA_VISION_DRAW_NOW;
  state->ends_chain |= settings->crop_meta;
  if (settings->roi_meta)
    gst_cuda_vision_job_announce_regions (job, "saliency");
  /* Regions are found on the host. */
  state->draws_late |= (job->overlay & OVERLAY_REGIONS) != 0;
  add_layers (job, &self->result, NULL);
  return TRUE;
}

static gboolean
gst_cuda_saliency_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaSaliency *self = GST_CUDA_SALIENCY (analyser);
  const Settings *settings = job->settings;
  GcvSaliencyResult *result = &self->result;
  g_autoptr (GcvArray) boxes = NULL;

  if (!gcv_saliency_collect (self->saliency, &self->params, result, error) ||
      !set_result (self, job, result, error))
    return FALSE;
  /* An overlay is drawn on the device that holds it. */
  if ((job->overlay & OVERLAY_REGIONS) &&
      !(boxes = gcv_array_import (
            gst_cuda_vision_result_get_array (job->result, "regions"), job->stream, error)))
    return FALSE;

  GST_LOG_OBJECT (self, "%d regions, cut %d", result->region_count, result->scene_cut);
  self->last_pts = GST_BUFFER_PTS (job->buffer);
  if (settings->crop_meta)
    self->pending_crop = result->crop;
  add_roi_metas (job, result);
  add_layers (job, result, boxes);
  gcv_saliency_result_clear (result);
  return TRUE;
}

static GstFlowReturn
gst_cuda_saliency_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GcvCrop *crop = &GST_CUDA_SALIENCY (transform)->pending_crop;
  const GstFlowReturn flow = GST_BASE_TRANSFORM_CLASS (gst_cuda_saliency_parent_class)
                                 ->generate_output (transform, output);

  if (flow == GST_FLOW_OK && *output && crop->width > 0) {
    GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (*output);

    if (!meta) {
      meta = gst_buffer_add_video_crop_meta (*output);
      meta->x = meta->y = 0;
    }
    meta->x += crop->x;
    meta->y += crop->y;
    meta->width = crop->width;
    meta->height = crop->height;
  }
  crop->width = 0;
  return flow;
}

static void
gst_cuda_saliency_setting_written (
    GstCudaVisionAnalyser *analyser, gpointer data, GParamSpec *pspec)
{
  Settings *settings = data;
  const gchar *blurb = g_param_spec_get_blurb (pspec);

  settings->model_written |= g_str_equal (pspec->name, "model");
  /* The blurbs of itti's own properties say whose they are. */
  settings->itti_written |= g_str_has_prefix (blurb, "itti");
  if (!settings->model_written)
    settings->model = get_location (settings) || !settings->itti_written ? MODEL_GAZE : MODEL_ITTI;
}

#define ADD_SETTING(field, pspec) \
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, field), pspec)
/* A number in GcvSaliencyParams, with the library's default. */
#define ADD_NUMBER(type, field, name, nick, blurb, least, most) \
  ADD_SETTING (params.field, \
      g_param_spec_##type (name, nick, blurb, least, most, gcv_saliency_defaults.field, 0))
#define ADD_WEIGHT(channel, name, nick) \
  ADD_NUMBER (float, itti.weights[channel], name "-weight", nick " weight", \
      "itti: the " name " channel's weight, relative to the others", 0, 100)

static void
add_model_settings (GstCudaVisionAnalyserClass *klass)
{
  ADD_SETTING (model,
      g_param_spec_enum ("model", "Model",
          "What makes the map. Setting a property of itti implies itti",
          gst_cuda_saliency_model_get_type (), MODEL_GAZE, 0));
  ADD_SETTING (model_location,
      g_param_spec_string ("model-location", "Model location",
          "A safetensors file with other weights for the gaze network. Implies model=gaze", NULL,
          0));
  ADD_SETTING (params.itti.normalization,
      g_param_spec_enum ("normalization", "Normalization", "itti: how the places in a map compete",
          gst_cuda_saliency_normalization_get_type (), gcv_saliency_defaults.itti.normalization,
          0));
  ADD_NUMBER (int, itti.iterations, "iterations", "Iterations",
      "itti, fancy: rounds of competition. More leave fewer peaks", 0, GCV_SALIENCY_MAX_ITERATIONS);
  ADD_NUMBER (float, itti.weakness, "weakness", "Weakness",
      "itti, fancy: a factor on the gains of excitation and inhibition (0.5: weak, 0.1: very weak)",
      0, 1);
  ADD_SETTING (long_range,
      g_param_spec_boolean ("long-range", "Long-range excitation",
          "itti, fancy: let distant neighbours strengthen one another", FALSE, 0));
  ADD_SETTING (long_range_kernel,
      g_param_spec_string ("long-range-kernel", "Long-range kernel",
          "itti, fancy: its weights, 64 pixels apart, such as \"0,0.1,0;0.1,0,0.1;0,0.1,0\" (none: "
          "a ring)",
          NULL, 0));
  ADD_WEIGHT (GCV_CHANNEL_INTENSITY, "intensity", "Intensity");
  ADD_WEIGHT (GCV_CHANNEL_COLOUR, "colour", "Colour");
  ADD_WEIGHT (GCV_CHANNEL_ORIENTATION, "orientation", "Orientation");
  ADD_WEIGHT (GCV_CHANNEL_FLICKER, "flicker", "Flicker");
  ADD_WEIGHT (GCV_CHANNEL_MOTION, "motion", "Motion");
  ADD_NUMBER (float, flicker_threshold, "flicker-threshold", "Flicker threshold",
      "itti: flicker and motion count only if some place changes by this many grey levels", 0, 255);
}

static void
add_result_settings (GstCudaVisionAnalyserClass *klass)
{
  ADD_NUMBER (double, smoothing, "smoothing", "Smoothing",
      "The time constant of the map and the regions, in seconds (0: each frame as it is, -1: the "
      "model's own)",
      -1, 60);
  ADD_SETTING (params.detect_cuts,
      g_param_spec_boolean ("detect-cuts", "Detect cuts", "Start afresh when the scene changes",
          gcv_saliency_defaults.detect_cuts, 0));
  ADD_NUMBER (int, regions, "regions", "Regions", "How many regions to report at most", 0,
      GCV_SALIENCY_MAX_REGIONS);
  ADD_NUMBER (double, region_threshold, "region-threshold", "Region threshold",
      "The share of the map's peak that a region must reach", 0, 1);
  ADD_NUMBER (int, winners, "winners", "Winners",
      "How many attended places to report for each frame at most", 0, GCV_SALIENCY_MAX_WINNERS);
  ADD_SETTING (roi_meta,
      g_param_spec_boolean (
          "roi-meta", "ROI meta", "Attach each region as a GstVideoRegionOfInterestMeta", TRUE, 0));
  ADD_SETTING (roi_delta_qp,
      g_param_spec_int ("roi-delta-qp", "ROI delta QP",
          "Quantiser steps that msdk and vaapi encoders add within regions (0: their default)",
          -MAX_DELTA_QP, MAX_DELTA_QP, 0, 0));

  ADD_SETTING (crop_aspect,
      gst_param_spec_fraction ("crop-aspect-ratio", "Crop aspect ratio",
          "The crop window's width over its height, as displayed", 1, 100, 100, 1, 9, 16, 0));
  ADD_NUMBER (double, crop_dead_zone, "crop-dead-zone", "Crop dead zone",
      "How far attention may stray before the window moves, as a share of the window", 0, 0.5);
  ADD_NUMBER (double, crop_smoothing, "crop-smoothing", "Crop smoothing",
      "The time constant of the window's movement, in seconds (0: it jumps)", 0, 60);
  ADD_SETTING (crop_meta,
      g_param_spec_boolean ("crop-meta", "Crop meta",
          "Attach the window as a GstVideoCropMeta, for a videocrop to apply", FALSE, 0));

  ADD_NUMBER (double, foveate_radius, "foveate-radius", "Foveation radius",
      "How far sharpness reaches beyond what is salient, as a share of the longer side", 0.01, 1);
  ADD_NUMBER (double, foveate_blur, "foveate-blur", "Foveation blur",
      "The size of the details that are blurred away, as a share of the longer side", 0.002, 0.1);
}

static void
gst_cuda_saliency_class_init (GstCudaSaliencyClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_vision_analyser_class_set_algorithm (analyser_class, "saliency",
      gst_cuda_saliency_overlay_get_type (), OVERLAY_HEATMAP, sizeof (Settings));
  add_model_settings (analyser_class);
  add_result_settings (analyser_class);
  GST_BASE_TRANSFORM_CLASS (klass)->generate_output = gst_cuda_saliency_generate_output;
  analyser_class->submit = gst_cuda_saliency_submit;
  analyser_class->collect = gst_cuda_saliency_collect;
  analyser_class->release = gst_cuda_saliency_release;
  analyser_class->setting_written = gst_cuda_saliency_setting_written;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA saliency",
      "Filter/Analyzer/Video", "Predicts where a viewer will look", GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_saliency_init (GstCudaSaliency *self)
{
}
