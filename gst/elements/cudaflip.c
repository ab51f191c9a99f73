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
#include "cuda/core/transfer.h"
#include "cuda/flip/flip.h"
#include "gst/base/analyser.h"
#include "gst/elements/cudaflip-moments.h"
#include "gst/elements/cudaflip-settings.h"
#include "gst/elements/cudaflip-summary.h"
#include "gst/elements/elements.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_flip_debug

typedef GstCudaFlipSettings Settings;

G_DECLARE_FINAL_TYPE (GstCudaFlip, gst_cuda_flip, GST, CUDA_FLIP, GstCudaVisionAnalyser)

struct _GstCudaFlip
{
  GstCudaVisionAnalyser parent;

  GcvFlip *flip;
  /* The reference's, for which it was made. */
  gint width, height;
  /* The last parameters that made sense, which outlast a change of size or device. */
  GcvFlipParams accepted;
  gboolean has_accepted;
  GstCudaVisionColourTags guessed_tags;
  /* From submitting to collecting. The frame comes before its reference. */
  GcvFrame pictures[2];
  GcvFlipResult scores;
  gboolean lacks_regions;

  GstCudaFlipSummary summary;
  GstCudaFlipMoments moments;
  /* Why the gate fails, until that is posted with the summary. */
  GError *verdict;
  gboolean concluded;
};

G_DEFINE_TYPE (GstCudaFlip, gst_cuda_flip, GST_TYPE_CUDA_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (cudaflip, "cudaflip", GST_RANK_NONE, gst_cuda_flip_get_type ());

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
    .kind = job->overlay & GST_CUDA_FLIP_OVERLAY_HEAT_MAP ? GCV_LAYER_HEAT_MAP : GCV_LAYER_GREY_MAP,
    .values = map,
    .colour = (guint32) lround (255 * settings->opacity) << 24,
    .gain = 1,
  };

  if (job->overlay)
    gst_cuda_vision_job_add_layer (job, &layer);
}

/* The first of a gate's reasons to fail. */
#define FAIL(self, ...) \
  G_STMT_START \
  { \
    if (!(self)->verdict) \
      gcv_set_error (&(self)->verdict, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, __VA_ARGS__); \
  } \
  G_STMT_END

/* In the frame's own pixels, though the map has the reference's size. */
static void
set_local_result (GstCudaVisionJob *job, const GcvFlipResult *scores)
{
  gst_structure_set (job->result, "local-mean", G_TYPE_DOUBLE, scores->local_mean, "local-x",
      G_TYPE_DOUBLE, scores->local_x * job->frame.width / job->paired->width - 0.5, "local-y",
      G_TYPE_DOUBLE, scores->local_y * job->frame.height / job->paired->height - 0.5, NULL);
}

static void
judge_scores (GstCudaFlip *self, const GstCudaVisionJob *job, guint64 frame)
{
  const Settings *settings = job->settings;
  const GcvFlipResult *scores = &self->scores;

  if (scores->mean <= settings->threshold && scores->local_mean <= settings->local_threshold)
    return;

  self->summary.above_threshold++;
  gst_cuda_vision_job_post (job,
      gst_structure_new ("cudaflip-threshold", "frame", G_TYPE_UINT64, frame, "mean", G_TYPE_DOUBLE,
          scores->mean, "threshold", G_TYPE_DOUBLE, settings->threshold, "local-mean",
          G_TYPE_DOUBLE, scores->local_mean, "local-threshold", G_TYPE_DOUBLE,
          settings->local_threshold, "reference-pts", GST_TYPE_CLOCK_TIME, job->paired->pts, NULL));
  if (!settings->fail_on_threshold)
    return;
  if (scores->mean > settings->threshold) {
    FAIL (self, _ ("Frame %lu has a mean FLIP error of %g, which is above the threshold of %g."),
        (gulong) frame, scores->mean, settings->threshold);
  }
  FAIL (self,
      _ ("Frame %lu has a FLIP error of %g around x=%.0f, y=%.0f, which is above the local "
         "threshold of %g."),
      (gulong) frame, scores->local_mean, scores->local_x, scores->local_y,
      settings->local_threshold);
}

static void
judge_pair (GstCudaFlip *self, GstCudaVisionJob *job, guint64 frame)
{
  const Settings *settings = job->settings;
  const GstCudaVisionPairedFrame *paired = job->paired;
  GstCudaVisionPairing pairing = GST_CUDA_VISION_PAIRING_TIME;
  gint64 offset = 0;

  if (settings->fail_on_threshold &&
      (paired->width != job->frame.width || paired->height != job->frame.height)) {
    FAIL (self,
        _ ("The frame is %dx%d but its reference is %dx%d, so it cannot pass the threshold."),
        job->frame.width, job->frame.height, paired->width, paired->height);
  }
  if (paired->source != GST_CUDA_VISION_PAIR_FROM_PAD || paired->index < 0)
    return;

  if (paired->epoch != self->summary.epoch || paired->repeated)
    g_object_get (self, "pairing", &pairing, "pairing-offset", &offset, NULL);

  const gint64 missing = gst_cuda_flip_summary_add_pair (&self->summary, paired,
      offset != 0 || gst_cuda_vision_filter_is_live (GST_CUDA_VISION_FILTER (self)));
  gst_structure_set (job->result, "reference-frame", G_TYPE_INT64, paired->index, "missing",
      G_TYPE_INT64, missing, "repeated", G_TYPE_BOOLEAN, paired->repeated, NULL);
  if (settings->fail_on_threshold && missing > 0) {
    FAIL (self, _ ("%lu of the reference's frames are missing before frame %lu."), (gulong) missing,
        (gulong) frame);
  }
  /* By time, only a tolerance that was asked for lets a frame serve twice. */
  if (settings->fail_on_threshold && paired->repeated && pairing == GST_CUDA_VISION_PAIRING_CONTENT)
    FAIL (self, _ ("Frame %lu repeats an earlier one."), (gulong) frame);
}

static void
skip (GstCudaFlip *self, GstCudaVisionJob *job, guint64 frame)
{
  const Settings *settings = job->settings;

  job->skipped = TRUE;
  self->summary.unpaired++;
  if (settings->fail_on_threshold && job->paired->state == GST_CUDA_VISION_PAIR_MISSING) {
    FAIL (self,
        _ ("Frame %lu is unpaired: the reference stream has no frame for it, so it cannot pass the "
           "threshold."),
        (gulong) frame);
  }
}

static gboolean
configure (GstCudaFlip *self, const GstCudaVisionJob *job, GError **error)
{
  const Settings *settings = job->settings;
  const gboolean found = job->paired->state == GST_CUDA_VISION_PAIR_FOUND;
  const gint width = found ? job->paired->width : job->frame.width;
  const gint height = found ? job->paired->height : job->frame.height;

  if (!self->flip || (found && (width != self->width || height != self->height))) {
    g_clear_pointer (&self->flip, gcv_flip_free);
    self->flip = gcv_flip_new (job->stream, width, height, error);
    self->width = width;
    self->height = height;
    if (!self->flip ||
        (self->has_accepted && !gcv_flip_set_params (self->flip, &self->accepted, error)))
      return FALSE;
  }
  if (!job->settings_changed)
    return TRUE;
  if (!gcv_flip_set_params (self->flip, &settings->params, error))
    return self->has_accepted && gst_cuda_vision_job_keep_earlier_settings (job, error);
  self->accepted = settings->params;
  self->has_accepted = TRUE;
  return TRUE;
}

static gboolean
set_mask (GstCudaFlip *self, GstCudaVisionJob *job, GError **error)
{
  const GcvMask *mask;

  if (!gst_cuda_vision_job_get_mask (
          job, (GcvMaskParams){ .width = self->width, .height = self->height }, &mask, error))
    return FALSE;
  gcv_flip_set_mask (self->flip, mask ? &mask->frame : NULL);
  /* A file that leaves nothing to compare is a mistake, which collecting reports. */
  self->lacks_regions = mask && mask->area == 0 && gst_cuda_vision_job_has_roi_type (job);
  return TRUE;
}

/* As outside any region, so that the overlay does not flash on and off with the regions. */
static gboolean
submit_blank_map (GstCudaFlip *self, GstCudaVisionJob *job, GError **error)
{
  if (!(self->scores.map = gcv_array_new (job->stream, GCV_TYPE_F32, 1, 1, error)))
    return FALSE;
  gcv_stream_fill (job->stream, self->scores.map->data, 0, 1);
  add_overlay (job, self->scores.map);
  return TRUE;
}

static void
share_tags (GstCudaFlip *self, const GstCudaVisionJob *job)
{
  GstVideoInfo infos[2] = { *job->info, job->paired->info };
  const GstCudaVisionColourTags guessed[2] = { self->guessed_tags, job->paired->guessed_tags };

  gst_cuda_vision_share_tags (&infos[0], guessed[0], &infos[1], guessed[1]);
  for (gint i = 0; i < 2; i++) {
    if (guessed[i])
      gst_cuda_vision_frame_retag (&self->pictures[i], &infos[i]);
    self->summary.tags[i] = infos[i].colorimetry;
    self->summary.frame_rates[i] = (gdouble) infos[i].fps_n / infos[i].fps_d;
    self->summary.guessed[i] = guessed[i] != 0;
  }
  self->summary.has_tags = TRUE;
}

static gboolean
gst_cuda_flip_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaFlip *self = GST_CUDA_FLIP (analyser);
  const Settings *settings = job->settings;

  if (!configure (self, job, error))
    return FALSE;
  if (job->paired->state != GST_CUDA_VISION_PAIR_FOUND)
    return TRUE;
  if (!set_mask (self, job, error))
    return FALSE;
  if (self->lacks_regions)
    return submit_blank_map (self, job, error);

  const GcvFrame *reference =
      gst_cuda_vision_paired_frame_get_pixels (job->paired, job->stream, error);
  if (!reference)
    return FALSE;
  self->pictures[0] = job->frame;
  self->pictures[1] = *reference;
  if (job->paired->source == GST_CUDA_VISION_PAIR_FROM_PAD)
    share_tags (self, job);

  gcv_flip_name_test (self->flip, job->paired->next_serial);
  if (!gcv_flip_submit (self->flip, &self->pictures[1], job->paired->serial, &self->pictures[0],
          &self->scores, error)) {
    /* Another shape is a gate's verdict. */
    if (settings->fail_on_threshold && g_error_matches (*error, GCV_ERROR, GCV_ERROR_INVALID)) {
      (*error)->domain = GST_STREAM_ERROR;
      (*error)->code = GST_STREAM_ERROR_FAILED;
    }
    return FALSE;
  }
  job->state->draws_late |= settings->post_moments;
  add_overlay (job, self->scores.map);
  return TRUE;
}

static gboolean
gst_cuda_flip_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaFlip *self = GST_CUDA_FLIP (analyser);
  const Settings *settings = job->settings;
  const GcvFlipResult *scores = &self->scores;
  const guint64 frame = self->summary.seen++;

  if (job->paired->state != GST_CUDA_VISION_PAIR_FOUND) {
    skip (self, job, frame);
    return TRUE;
  }
  if (self->lacks_regions) {
    job->skipped = TRUE;
    add_overlay (job, scores->map);
    judge_pair (self, job, frame);
    self->summary.without_regions++;
    gcv_flip_result_clear (&self->scores);
    return TRUE;
  }
  if (!gcv_flip_collect (self->flip, &self->scores, error))
    return FALSE;

  GST_LOG_OBJECT (self, "frame %" G_GUINT64_FORMAT ": mean %g", frame, scores->mean);
  set_result (job->result, scores);
  set_local_result (job, scores);
  add_overlay (job, scores->map);
  judge_pair (self, job, frame);
  judge_scores (self, job, frame);
  gst_cuda_flip_summary_add_scores (&self->summary, job, frame, scores);

  const gboolean kept = gst_cuda_flip_moments_offer (&self->moments, job, frame,
      self->verdict ? INFINITY : scores->mean, settings->post_moments ? self->pictures : NULL,
      scores->map, error);
  gcv_flip_result_clear (&self->scores);
  return kept;
}

static void
forget_stream (GstCudaFlip *self)
{
  gst_cuda_flip_summary_clear (&self->summary);
  gst_cuda_flip_moments_clear (&self->moments);
  g_clear_error (&self->verdict);
}

/* Posts the summary. @error then gets the verdict, if there is one. */
static gboolean
conclude (GstCudaFlip *self, GError **error)
{
  GstCudaVisionAnalyser *analyser = GST_CUDA_VISION_ANALYSER (self);
  GstStructure *summary = gst_cuda_flip_summary_describe (&self->summary);

  for (gint i = 0; i < self->moments.count && !*error; i++) {
    const GstCudaFlipMoment *moment = &self->moments.moments[i];
    GstStructure *message = moment->map ? gst_cuda_flip_moment_describe (moment, error) : NULL;

    if (message)
      gst_cuda_vision_analyser_post (analyser, message);
  }
  gst_cuda_flip_moments_list (&self->moments, summary);
  gst_cuda_vision_analyser_post (analyser, summary);
  if (!*error)
    *error = g_steal_pointer (&self->verdict);
  forget_stream (self);
  return !*error;
}

/* The base class calls again after it has pushed a frame, so the one that fails is seen first. */
static GstFlowReturn
gst_cuda_flip_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GstCudaFlip *self = GST_CUDA_FLIP (transform);
  g_autoptr (GError) error = NULL;

  if (!self->verdict || transform->queued_buf)
    return GST_BASE_TRANSFORM_CLASS (gst_cuda_flip_parent_class)
        ->generate_output (transform, output);

  *output = NULL;
  self->concluded = TRUE;
  conclude (self, &error);
  gst_cuda_vision_post_error (self, error);
  return GST_FLOW_ERROR;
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
  GstCudaFlipSummary *summary = &self->summary;
  const gboolean concluded = self->concluded;

  self->concluded = FALSE;
  if (concluded && summary->seen == 0)
    return TRUE;
  if (self->verdict || gst_cuda_vision_filter_has_failed (GST_CUDA_VISION_FILTER (self)))
    return conclude (self, error);

  const gint64 frames =
      summary->epoch ? gst_cuda_vision_analyser_count_second_frames (analyser, summary->epoch) : 0;
  const gint64 missing = gst_cuda_flip_summary_add_end (summary, frames);
  if (summary->compared == 0 && summary->without_regions > 0 && is_gate (self)) {
    FAIL (self,
        _ ("No frame had a region of the roi-type to compare, so the stream cannot pass the "
           "threshold."));
  } else if (summary->compared == 0 && is_gate (self)) {
    FAIL (self,
        _ ("The stream ended before any frame was compared with a reference, so it cannot pass the "
           "threshold."));
  } else if (missing > 0 && is_gate (self)) {
    FAIL (self,
        _ ("The stream is cut short: it ends after %lu of the %lu frames of its reference."),
        (gulong) (frames - missing), (gulong) frames);
  }
  return conclude (self, error);
}

static gboolean
gst_cuda_flip_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GST_CUDA_FLIP (transform)->guessed_tags =
      gst_cuda_vision_find_guessed_tags (GST_BASE_TRANSFORM_SINK_PAD (transform), input);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_flip_parent_class)->set_caps (transform, input, output);
}

static void
gst_cuda_flip_release (GstCudaVisionAnalyser *analyser)
{
  gcv_flip_result_clear (&GST_CUDA_FLIP (analyser)->scores);
  g_clear_pointer (&GST_CUDA_FLIP (analyser)->flip, gcv_flip_free);
}

static gboolean
gst_cuda_flip_stop (GstBaseTransform *transform)
{
  forget_stream (GST_CUDA_FLIP (transform));
  GST_CUDA_FLIP (transform)->concluded = FALSE;
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_flip_parent_class)->stop (transform);
}

static void
gst_cuda_flip_class_init (GstCudaFlipClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_flip_install_settings (analyser_class);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "FLIP perceptual difference",
      "Filter/Analyzer/Video",
      "Measures the perceptual difference from a reference with the FLIP metric (to mirror or "
      "rotate video, use videoflip)",
      GST_CUDA_VISION_AUTHOR);

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cuda_flip_stop;
  GST_BASE_TRANSFORM_CLASS (klass)->set_caps = gst_cuda_flip_set_caps;
  GST_BASE_TRANSFORM_CLASS (klass)->generate_output = gst_cuda_flip_generate_output;
  GST_BASE_TRANSFORM_CLASS (klass)->src_event = gst_cuda_flip_src_event;
  analyser_class->reads_coded_frames = TRUE;
  analyser_class->submit = gst_cuda_flip_submit;
  analyser_class->collect = gst_cuda_flip_collect;
  analyser_class->release = gst_cuda_flip_release;
  analyser_class->end_of_stream = gst_cuda_flip_end_of_stream;
  gst_cuda_vision_analyser_class_add_reference (analyser_class, TRUE);
}

static void
gst_cuda_flip_init (GstCudaFlip *self)
{
}
