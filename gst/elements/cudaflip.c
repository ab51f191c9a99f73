/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cudaflip
 *
 * Scores how visible the difference between a frame and its reference is, with the FLIP metric.
 *
 * |[
 * gst-launch-1.0 filesrc location=render.png ! pngdec ! cudaflip reference-location=golden.png \
 *     threshold=0.05 fail-on-threshold=true ! fakesink
 * ]|
 */
#include "cuda/flip/flip.h"
#include "gst/base/analyser.h"
#include "gst/elements/elements.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_flip_debug

typedef enum
{
  OVERLAY_HEAT_MAP = 1 << 0,
  OVERLAY_MAP = 1 << 1,
} Overlay;

typedef struct
{
  GcvFlipParams params;
  gdouble viewing_distance, display_width;
  gint display_resolution;
  gdouble threshold;
  gboolean fail_on_threshold;
  gdouble opacity;
} Settings;

/* Since the start, or the last end of stream. */
typedef struct
{
  guint64 seen, compared, unpaired, above_threshold;
  gdouble sum_of_means;
  gdouble worst_mean;
  guint64 worst_frame;
  GstClockTime worst_pts;
} Summary;

G_DECLARE_FINAL_TYPE (GstCudaFlip, gst_cuda_flip, GST, CUDA_FLIP, GstCudaVisionAnalyser)

struct _GstCudaFlip
{
  GstCudaVisionAnalyser parent;

  GcvFlip *flip;
  /* The last parameters that made sense, which outlast a change of size or device. */
  GcvFlipParams accepted;
  gboolean has_accepted;
  /* From submitting to collecting. */
  GcvFlipResult scores;
  Summary summary;
};

G_DEFINE_TYPE (GstCudaFlip, gst_cuda_flip, GST_TYPE_CUDA_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (cudaflip, "cudaflip", GST_RANK_NONE, gst_cuda_flip_get_type ());

GST_CUDA_VISION_DEFINE_FLAGS (GstCudaFlipOverlay, gst_cuda_flip_overlay, { 0, "Nothing", "none" },
    { OVERLAY_HEAT_MAP, "The error in the magma colours", "heatmap" },
    { OVERLAY_MAP, "The error from black to white", "map" })
GST_CUDA_VISION_DEFINE_ENUM (GstCudaFlipToneMapper, gst_cuda_flip_tone_mapper,
    { GCV_FLIP_TONE_MAPPER_ACES, "ACES", "aces" }, { GCV_FLIP_TONE_MAPPER_HABLE, "Hable", "hable" },
    { GCV_FLIP_TONE_MAPPER_REINHARD, "Reinhard", "reinhard" })
GST_CUDA_VISION_DEFINE_FLAGS (GstCudaFlipAutoExposure, gst_cuda_flip_auto_exposure,
    { 0, "Both ends are fixed", "none" },
    { GCV_FLIP_AUTO_START, "The start, from the reference's highest luminance", "start" },
    { GCV_FLIP_AUTO_STOP, "The stop, from the reference's median luminance", "stop" })

static void
set_result (GstStructure *result, const GcvFlipResult *scores)
{
  gst_structure_set (result, "mean", G_TYPE_DOUBLE, scores->mean, "weighted-median", G_TYPE_DOUBLE,
      scores->weighted_quartiles[1], "weighted-q1", G_TYPE_DOUBLE, scores->weighted_quartiles[0],
      "weighted-q3", G_TYPE_DOUBLE, scores->weighted_quartiles[2], "min", G_TYPE_DOUBLE,
      scores->min, "max", G_TYPE_DOUBLE, scores->max, NULL);
  if (scores->exposures.count > 0) {
    gst_structure_set (result, "start-exposure", G_TYPE_DOUBLE, (gdouble) scores->exposures.start,
        "stop-exposure", G_TYPE_DOUBLE, (gdouble) scores->exposures.stop, "exposures", G_TYPE_INT,
        scores->exposures.count, NULL);
  }
  gst_cuda_vision_result_set_array (result, "map", scores->map);
  gst_cuda_vision_result_set_array (result, "histogram", scores->histogram);
}

static void
add_overlay (GstCudaVisionJob *job, GcvArray *map)
{
  const Settings *settings = job->settings;
  const GcvLayer layer = {
    .kind = job->overlay & OVERLAY_HEAT_MAP ? GCV_LAYER_HEAT_MAP : GCV_LAYER_GREY_MAP,
    .values = map,
    .colour = (guint32) lround (255 * settings->opacity) << 24,
    .gain = 1,
  };

  if (job->overlay)
    gst_cuda_vision_job_add_layer (job, &layer);
}

static gboolean
judge (GstCudaFlip *self, const GstCudaVisionJob *job, guint64 frame, gdouble mean, GError **error)
{
  const Settings *settings = job->settings;
  Summary *summary = &self->summary;

  if (summary->compared++ == 0 || mean > summary->worst_mean) {
    summary->worst_mean = mean;
    summary->worst_frame = frame;
    summary->worst_pts = GST_BUFFER_PTS (job->buffer);
  }
  summary->sum_of_means += mean;
  if (mean <= settings->threshold)
    return TRUE;

  summary->above_threshold++;
  gst_cuda_vision_job_post (job,
      gst_structure_new ("cudaflip-threshold", "frame", G_TYPE_UINT64, frame, "mean", G_TYPE_DOUBLE,
          mean, "threshold", G_TYPE_DOUBLE, settings->threshold, "reference-pts",
          GST_TYPE_CLOCK_TIME, job->paired->pts, NULL));
  if (settings->fail_on_threshold) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        _ ("Frame %lu has a mean FLIP error of %g, which is above the threshold of %g."),
        (gulong) frame, mean, settings->threshold);
  }
  return !settings->fail_on_threshold;
}

static gboolean
skip (GstCudaFlip *self, GstCudaVisionJob *job, guint64 frame, GError **error)
{
  const Settings *settings = job->settings;
  const gboolean fails =
      settings->fail_on_threshold && job->paired->state == GST_CUDA_VISION_PAIR_MISSING;

  job->skipped = TRUE;
  self->summary.unpaired++;
  if (fails) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        _ ("Frame %lu is unpaired: the reference stream has no frame for it, so it cannot pass the "
           "threshold."),
        (gulong) frame);
  }
  return !fails;
}

static gboolean
configure (GstCudaFlip *self, const GstCudaVisionJob *job, GError **error)
{
  const Settings *settings = job->settings;

  if (!self->flip) {
    self->flip = gcv_flip_new (job->stream, job->frame.width, job->frame.height, error);
    if (!self->flip ||
        (self->has_accepted && !gcv_flip_set_params (self->flip, &self->accepted, error)))
      return FALSE;
  }
  if (!gcv_flip_set_params (self->flip, &settings->params, error))
    return self->has_accepted && gst_cuda_vision_job_keep_earlier_settings (job, error);
  self->accepted = settings->params;
  self->has_accepted = TRUE;
  return TRUE;
}

static gboolean
gst_cuda_flip_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaFlip *self = GST_CUDA_FLIP (analyser);

  if (job->settings_changed && !configure (self, job, error))
    return FALSE;
  if (job->paired->state != GST_CUDA_VISION_PAIR_FOUND)
    return TRUE;

  const GcvFrame *reference =
      gst_cuda_vision_paired_frame_get_pixels (job->paired, job->stream, error);
  if (!reference ||
      !gcv_flip_submit (
          self->flip, reference, job->paired->serial, &job->frame, &self->scores, error))
    return FALSE;
  add_overlay (job, self->scores.map);
  return TRUE;
}

static gboolean
gst_cuda_flip_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaFlip *self = GST_CUDA_FLIP (analyser);
  const guint64 frame = self->summary.seen++;

  if (job->paired->state != GST_CUDA_VISION_PAIR_FOUND)
    return skip (self, job, frame, error);
  if (!gcv_flip_collect (self->flip, &self->scores, error))
    return FALSE;

  GST_LOG_OBJECT (self, "frame %" G_GUINT64_FORMAT ": mean %g", frame, self->scores.mean);
  set_result (job->result, &self->scores);
  add_overlay (job, self->scores.map);
  gcv_flip_result_clear (&self->scores);
  return judge (self, job, frame, self->scores.mean, error);
}

static gboolean
is_gate (gpointer self)
{
  gboolean fail_on_threshold;

  g_object_get (self, "fail-on-threshold", &fail_on_threshold, NULL);
  return fail_on_threshold;
}

static gboolean
gst_cuda_flip_src_event (GstBaseTransform *transform, GstEvent *event)
{
  /* A frame that was dropped for being late, here or upstream, would pass the gate unseen. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS && is_gate (transform)) {
    gst_event_unref (event);
    return TRUE;
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_flip_parent_class)->src_event (transform, event);
}

static gboolean
gst_cuda_flip_end_of_stream (GstCudaVisionAnalyser *analyser, GError **error)
{
  GstCudaFlip *self = GST_CUDA_FLIP (analyser);
  const Summary summary = self->summary;
  GstStructure *message = gst_structure_new ("cudaflip-summary", "frames", G_TYPE_UINT64,
      summary.compared, "unpaired", G_TYPE_UINT64, summary.unpaired, "above-threshold",
      G_TYPE_UINT64, summary.above_threshold, NULL);

  if (summary.compared > 0) {
    gst_structure_set (message, "mean", G_TYPE_DOUBLE,
        summary.sum_of_means / (gdouble) summary.compared, "worst-mean", G_TYPE_DOUBLE,
        summary.worst_mean, "worst-frame", G_TYPE_UINT64, summary.worst_frame, "worst-pts",
        GST_TYPE_CLOCK_TIME, summary.worst_pts, NULL);
  }
  gst_cuda_vision_analyser_post (analyser, message);
  self->summary = (Summary){ 0 };

  if (summary.compared > 0 || gst_cuda_vision_filter_has_failed (GST_CUDA_VISION_FILTER (self)) ||
      !is_gate (self))
    return TRUE;
  gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
      _ ("The stream ended before any frame was compared with a reference, so it cannot pass the "
         "threshold."));
  return FALSE;
}

static void
gst_cuda_flip_release (GstCudaVisionAnalyser *analyser)
{
  gcv_flip_result_clear (&GST_CUDA_FLIP (analyser)->scores);
  g_clear_pointer (&GST_CUDA_FLIP (analyser)->flip, gcv_flip_free);
}

static gboolean
gst_cuda_flip_start (GstBaseTransform *transform)
{
  GST_CUDA_FLIP (transform)->summary = (Summary){ 0 };
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_flip_parent_class)->start (transform);
}

static void
gst_cuda_flip_setting_written (GstCudaVisionAnalyser *analyser, gpointer data, GParamSpec *pspec)
{
  static const gchar *const viewing[] = { "viewing-distance", "display-width", "display-resolution",
    NULL };
  Settings *settings = data;

  if (g_strv_contains (viewing, pspec->name)) {
    settings->params.ppd = gcv_flip_ppd_from_display (
        settings->viewing_distance, settings->display_width, settings->display_resolution);
  } else if (g_str_equal (pspec->name, "start-exposure")) {
    settings->params.auto_exposure &= ~GCV_FLIP_AUTO_START;
  } else if (g_str_equal (pspec->name, "stop-exposure")) {
    settings->params.auto_exposure &= ~GCV_FLIP_AUTO_STOP;
  }
}

#define ADD_SETTING(field, pspec) \
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, field), pspec)

static void
add_settings (GstCudaVisionAnalyserClass *klass)
{
  ADD_SETTING (params.ppd,
      g_param_spec_double ("ppd", "Pixels per degree",
          "Pixels in one degree of the viewer's field. Setting viewing-distance, display-width or "
          "display-resolution replaces it",
          GCV_FLIP_MIN_PPD, GCV_FLIP_MAX_PPD, GCV_FLIP_DEFAULT_PPD, 0));
  ADD_SETTING (viewing_distance,
      g_param_spec_double ("viewing-distance", "Viewing distance",
          "From the viewer to the display, in metres", 0.001, 1000, 0.7, 0));
  ADD_SETTING (display_width,
      g_param_spec_double (
          "display-width", "Display width", "The display's width, in metres", 0.001, 1000, 0.7, 0));
  ADD_SETTING (display_resolution,
      g_param_spec_int ("display-resolution", "Display resolution",
          "The display's width, in pixels", 1, 65536, 3840, 0));
  ADD_SETTING (threshold,
      g_param_spec_double ("threshold", "Threshold",
          "Post a message for each frame whose mean error, from 0 to 1, is above this", 0, 1, 1,
          0));
  ADD_SETTING (fail_on_threshold,
      g_param_spec_boolean ("fail-on-threshold", "Fail on threshold",
          "Stop with an error at a frame that is above the threshold or unpaired", FALSE, 0));
  ADD_SETTING (opacity,
      g_param_spec_double ("opacity", "Opacity", "The overlay's opacity, from 0 to 1", 0, 1, 1, 0));
}

static void
add_hdr_settings (GstCudaVisionAnalyserClass *klass)
{
  ADD_SETTING (params.tone_mapper,
      g_param_spec_enum ("tone-mapper", "Tone mapper", "For PQ and HLG: the tone curve",
          gst_cuda_flip_tone_mapper_get_type (), GCV_FLIP_TONE_MAPPER_ACES, 0));
  ADD_SETTING (params.auto_exposure,
      g_param_spec_flags ("auto-exposure", "Automatic exposure",
          "For PQ and HLG: the ends of the range of exposures that follow the reference",
          gst_cuda_flip_auto_exposure_get_type (), GCV_FLIP_AUTO_START | GCV_FLIP_AUTO_STOP, 0));
  ADD_SETTING (params.exposures.start,
      g_param_spec_float ("start-exposure", "Start exposure",
          "For PQ and HLG: the lowest exposure, in stops. Setting it fixes that end",
          -GCV_FLIP_EXPOSURE_LIMIT, GCV_FLIP_EXPOSURE_LIMIT, 0, 0));
  ADD_SETTING (params.exposures.stop,
      g_param_spec_float ("stop-exposure", "Stop exposure",
          "For PQ and HLG: the highest exposure, in stops. Setting it fixes that end",
          -GCV_FLIP_EXPOSURE_LIMIT, GCV_FLIP_EXPOSURE_LIMIT, 0, 0));
  ADD_SETTING (params.exposures.count,
      g_param_spec_int ("exposures", "Exposures",
          "For PQ and HLG: the number of exposures (0: one for each stop)", 0,
          GCV_FLIP_MAX_EXPOSURES, 0, 0));
}

static void
gst_cuda_flip_class_init (GstCudaFlipClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_vision_analyser_class_set_algorithm (analyser_class, "flip",
      gst_cuda_flip_overlay_get_type (), OVERLAY_HEAT_MAP, sizeof (Settings));
  add_settings (analyser_class);
  add_hdr_settings (analyser_class);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "FLIP perceptual difference",
      "Filter/Analyzer/Video",
      "Measures the perceptual difference from a reference with the FLIP metric (to mirror or "
      "rotate video, use videoflip)",
      GST_CUDA_VISION_AUTHOR);

  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_cuda_flip_start;
  GST_BASE_TRANSFORM_CLASS (klass)->src_event = gst_cuda_flip_src_event;
  analyser_class->reads_coded_frames = TRUE;
  analyser_class->submit = gst_cuda_flip_submit;
  analyser_class->collect = gst_cuda_flip_collect;
  analyser_class->release = gst_cuda_flip_release;
  analyser_class->end_of_stream = gst_cuda_flip_end_of_stream;
  analyser_class->setting_written = gst_cuda_flip_setting_written;
  gst_cuda_vision_analyser_class_add_reference (analyser_class, TRUE);
}

static void
gst_cuda_flip_init (GstCudaFlip *self)
{
}
