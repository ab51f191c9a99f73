/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/cudaflip-settings.h"

/* docs/cudaflip.md has the margins. */
#define GATE_THRESHOLD 0.05
#define GATE_LOCAL_THRESHOLD 0.25

typedef GstCudaFlipSettings Settings;

GST_CUDA_VISION_DEFINE_FLAGS (GstCudaFlipOverlay, gst_cuda_flip_overlay, { 0, "Nothing", "none" },
    { GST_CUDA_FLIP_OVERLAY_HEAT_MAP, "The error in the magma colours", "heatmap" },
    { GST_CUDA_FLIP_OVERLAY_MAP, "The error from black to white", "map" })
GST_CUDA_VISION_DEFINE_ENUM (GstCudaFlipToneMapper, gst_cuda_flip_tone_mapper,
    { GCV_FLIP_TONE_MAPPER_ACES, "ACES", "aces" }, { GCV_FLIP_TONE_MAPPER_HABLE, "Hable", "hable" },
    { GCV_FLIP_TONE_MAPPER_REINHARD, "Reinhard", "reinhard" })
GST_CUDA_VISION_DEFINE_FLAGS (GstCudaFlipAutoExposure, gst_cuda_flip_auto_exposure,
    { 0, "Both ends are fixed", "none" },
    { GCV_FLIP_AUTO_START, "The start, from the reference's highest luminance", "start" },
    { GCV_FLIP_AUTO_STOP, "The stop, from the reference's median luminance", "stop" })

static void
settle_thresholds (Settings *settings)
{
  if (!settings->threshold_written)
    settings->threshold = settings->fail_on_threshold ? GATE_THRESHOLD : 1;
  if (!settings->local_threshold_written) {
    settings->local_threshold = settings->fail_on_threshold
        ? MIN (GATE_LOCAL_THRESHOLD * MAX (settings->threshold / GATE_THRESHOLD, 1), 1)
        : 1;
  }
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
  settings->threshold_written |= g_str_equal (pspec->name, "threshold");
  settings->local_threshold_written |= g_str_equal (pspec->name, "local-threshold");
  settle_thresholds (settings);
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
          "Post a message for each frame whose mean error, from 0 to 1, is above this. "
          "Unless it is set, fail-on-threshold makes it 0.05",
          0, 1, 1, 0));
  ADD_SETTING (local_threshold,
      g_param_spec_double ("local-threshold", "Local threshold",
          "The same for the worst window half a degree wide, from 0 to 1. Unless it is set, "
          "fail-on-threshold makes it five times the threshold, and at least 0.25",
          0, 1, 1, 0));
  ADD_SETTING (fail_on_threshold,
      g_param_spec_boolean ("fail-on-threshold", "Fail on threshold",
          "Stop with an error at a frame that is above a threshold, unpaired or missing", FALSE,
          0));
  ADD_SETTING (post_moments,
      g_param_spec_boolean ("post-moments", "Post moments",
          "Before the summary, post the pictures of the worst frames", FALSE, 0));
  ADD_SETTING (opacity,
      g_param_spec_double ("opacity", "Opacity", "The overlay's opacity, from 0 to 1", 0, 1, 1, 0));
}

static void
add_hdr_settings (GstCudaVisionAnalyserClass *klass)
{
  ADD_SETTING (params.tone_mapper,
      g_param_spec_enum ("tone-mapper", "Tone mapper", "For HDR: the tone curve",
          gst_cuda_flip_tone_mapper_get_type (), GCV_FLIP_TONE_MAPPER_ACES, 0));
  ADD_SETTING (params.auto_exposure,
      g_param_spec_flags ("auto-exposure", "Automatic exposure",
          "For HDR: the ends of the range of exposures that follow the reference",
          gst_cuda_flip_auto_exposure_get_type (), GCV_FLIP_AUTO_START | GCV_FLIP_AUTO_STOP, 0));
  ADD_SETTING (params.exposures.start,
      g_param_spec_float ("start-exposure", "Start exposure",
          "For HDR: the lowest exposure, in stops. Setting it fixes that end",
          -GCV_FLIP_EXPOSURE_LIMIT, GCV_FLIP_EXPOSURE_LIMIT, 0, 0));
  ADD_SETTING (params.exposures.stop,
      g_param_spec_float ("stop-exposure", "Stop exposure",
          "For HDR: the highest exposure, in stops. Setting it fixes that end",
          -GCV_FLIP_EXPOSURE_LIMIT, GCV_FLIP_EXPOSURE_LIMIT, 0, 0));
  ADD_SETTING (params.exposures.count,
      g_param_spec_int ("exposures", "Exposures",
          "For HDR: the number of exposures (0: one for each stop)", 0, GCV_FLIP_MAX_EXPOSURES, 0,
          0));
}

void
gst_cuda_flip_install_settings (GstCudaVisionAnalyserClass *klass)
{
  gst_cuda_vision_analyser_class_set_algorithm (klass, "flip", gst_cuda_flip_overlay_get_type (),
      GST_CUDA_FLIP_OVERLAY_HEAT_MAP, sizeof (Settings));
  add_settings (klass);
  add_hdr_settings (klass);
  gst_cuda_vision_analyser_class_add_mask (klass);
  klass->setting_written = gst_cuda_flip_setting_written;
}
