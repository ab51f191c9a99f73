/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/analyser-private.h"
#include "gst/base/settings.h"
#include "gst/meta/geometry.h"
#include "gst/meta/overlay.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_debug

static void
check_clean (GstCudaVisionAnalyser *self, GstBuffer *buffer)
{
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (buffer);

  if (!overlay || !overlay->drawn_as_last || PRIVATE (self)->warned_of_drawing)
    return;
  PRIVATE (self)->warned_of_drawing = TRUE;
  GST_ELEMENT_WARNING (self, STREAM, FAILED,
      (_ ("An overlay is already drawn on the frames, and is analysed with them. On the element "
          "upstream, set draw=later and add a cudavisionoverlay further on, or set overlay=none; "
          "or set draw=now if this is meant.")),
      (NULL));
}

static gboolean
take_snapshot (GstCudaVisionAnalyser *self, GError **error)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);

  GST_OBJECT_LOCK (self);
  if (priv->settings_written) {
    gst_cuda_vision_settings_copy (CLASS (self)->settings, priv->snapshot, priv->settings,
        sizeof (Settings) + CLASS (self)->settings_size);
    priv->settings_written = FALSE;
    priv->settings_changed = TRUE;
  }
  GST_OBJECT_UNLOCK (self);
  return gst_cuda_vision_properties_check (priv->snapshot, error);
}

static void
release_picture_state (GstCudaVisionAnalyserPrivate *priv)
{
  gst_cuda_vision_motion_clear (&priv->motion);
  gst_cuda_vision_mask_release (&priv->mask);
  gcv_converter_clear (&priv->converter);
  gcv_exposure_clear (&priv->exposure);
}

static void
release (GstCudaVisionAnalyser *self)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);

  CLASS (self)->release (self);
  release_picture_state (priv);
  priv->settings_changed = priv->restart = TRUE;
  priv->width = priv->height = 0;
}

/* Takes @device, which is NULL if getting it failed. */
static gboolean
move_to_device (GstCudaVisionAnalyser *self, GcvDevice *device, GError **error)
{
  GstCudaVisionFilter *filter = GST_CUDA_VISION_FILTER (self);
  const GcvStream *stream = gst_cuda_vision_filter_get_stream (filter);
  g_autoptr (GcvDevice) taken = device;

  if (!taken || (stream && gcv_stream_get_device (stream) == taken))
    return taken != NULL;

  release (self);
  gst_cuda_vision_second_input_forget_stream (PRIVATE (self)->second_input);
  if (!gst_cuda_vision_filter_set_device (filter, taken, error))
    return FALSE;

  GST_INFO_OBJECT (self, "running on %s", gcv_device_get_name (taken));
  GST_OBJECT_LOCK (self);
  PRIVATE (self)->settings->active_backend = gcv_device_get_backend (taken) == GCV_BACKEND_CUDA
      ? GST_CUDA_VISION_BACKEND_CUDA
      : GST_CUDA_VISION_BACKEND_CPU;
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "active-backend");
  return TRUE;
}

void
gst_cuda_vision_analyser_publish (GstCudaVisionAnalyser *self, GstCudaVisionJob *job)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  const gchar *name = job->result_name;

  if (job->skipped)
    return;

  if (priv->snapshot->post_messages)
    gst_cuda_vision_job_post_scalars (job);
  if (!gst_cuda_vision_buffer_set_result (job->buffer, name, g_steal_pointer (&job->result)) &&
      !priv->warned_of_name) {
    priv->warned_of_name = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        (_ ("The frames already carry a result called \"%s\", which is replaced. To keep both, set "
            "result-name."),
            name),
        (NULL));
  }
}

static gboolean
configure_reference (GstCudaVisionAnalyser *self, gboolean load, GstPad *pad, GError **error)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);

  return !priv->reference ||
      gst_cuda_vision_reference_configure (priv->reference, &priv->snapshot->reference,
          gst_cuda_vision_filter_get_stream (GST_CUDA_VISION_FILTER (self)), load, pad, error);
}

static GstFlowReturn
find_paired_frame (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  GstCudaVisionPairedFrame *paired = job->paired;

  /* Other videos must not wait for this one's second input. */
  if (gst_cuda_vision_second_input_is_requested (priv->second_input))
    gst_cuda_vision_frame_state_leave (job->state);

  const GstFlowReturn flow = gst_cuda_vision_second_input_pair (priv->second_input, job->buffer,
      job->info, &job->frame, job->stream, job->running_time, paired, error);

  if (paired->buffer)
    check_clean (self, paired->buffer);
  if (flow != GST_FLOW_OK || !priv->reference)
    return flow;

  if (!configure_reference (self, paired->state == GST_CUDA_VISION_PAIR_NONE,
          GST_BASE_TRANSFORM_SINK_PAD (self), error) ||
      !gst_cuda_vision_reference_find (
          priv->reference, job->stream, &job->frame, job->restart, paired, error))
    return GST_FLOW_ERROR;
  if (paired->state == GST_CUDA_VISION_PAIR_FOUND)
    gst_structure_set (job->result, "reference-pts", GST_TYPE_CLOCK_TIME, paired->pts, NULL);
  return GST_FLOW_OK;
}

/* A new segment need not be a seek. Matroska's demuxer sends one when it finds that the sound
 * starts before the video, and after a pause in a recording. */
static void
detect_seek (GstCudaVisionAnalyserPrivate *priv, const GstBuffer *buffer)
{
  const gboolean follows_on = !GST_BUFFER_IS_DISCONT (buffer) && GST_BUFFER_PTS_IS_VALID (buffer) &&
      GST_BUFFER_PTS (buffer) > priv->last_pts;

  priv->restart |= priv->new_segment && !follows_on;
  priv->new_segment = FALSE;
  priv->last_pts = GST_BUFFER_PTS (buffer);
}

static gboolean
begin_job (GstCudaVisionAnalyser *self, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  GstCudaVisionFilter *filter = GST_CUDA_VISION_FILTER (self);
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  GcvStream *stream = gst_cuda_vision_filter_get_stream (filter);
  GstCudaVisionMapping mapping;

  if (!gst_cuda_vision_filter_keep_upload (filter, state, priv->snapshot->overlay != 0, error) ||
      !gst_cuda_vision_mapping_open (
          &mapping, state->buffer, state->info, stream, GST_MAP_READ, error))
    return FALSE;

  if (mapping.frame.width != priv->width || mapping.frame.height != priv->height) {
    const gboolean resized = priv->width > 0;

    if (resized && CLASS (self)->spans_sizes)
      release_picture_state (priv);
    else
      release (self);
    if (resized)
      gcv_device_trim_if_quiet (gcv_stream_get_device (stream));
    priv->width = mapping.frame.width;
    priv->height = mapping.frame.height;
  }

  detect_seek (priv, state->buffer);
  priv->job = (GstCudaVisionJob){
    .element = GST_ELEMENT (self),
    .state = state,
    .stream = stream,
    .frame = mapping.frame,
    .buffer = state->buffer,
    .info = state->info,
    .running_time = segment->format == GST_FORMAT_TIME
        ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (state->buffer))
        : GST_CLOCK_TIME_NONE,
    .restart = priv->restart,
    .settings = priv->snapshot->own,
    .settings_changed = priv->settings_changed,
    .overlay = priv->snapshot->overlay,
    .result_name = priv->snapshot->result_name,
    .paired = &priv->paired,
    .result = gst_structure_new (CLASS (self)->algorithm, "width", G_TYPE_INT, priv->width,
        "height", G_TYPE_INT, priv->height, NULL),
    .mapping = mapping,
    .motion = &priv->motion,
    .mask = &priv->mask,
    .exposure = &priv->exposure,
  };
  return TRUE;
}

static gboolean
convert_frame (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error)
{
  const gboolean ok = CLASS (self)->reads_coded_frames ||
      gcv_converter_to_srgb (
          &PRIVATE (self)->converter, job->stream, &job->frame, GCV_FORMAT_RGBA, error);

  job->unexposed = job->frame;
  return ok;
}

static gboolean
configure_mask (GstCudaVisionAnalyser *self, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  const GQuark roi_type = gst_cuda_vision_mask_settings_get_roi_type (&priv->snapshot->mask);

  /* Otherwise it was set after the element joined the chain, and holds from the next frame. */
  if (!g_datalist_id_get_data (&state->coming_regions, roi_type))
    gst_cuda_vision_mask_set_roi_type (&priv->mask, roi_type);
  return gst_cuda_vision_mask_load (
      &priv->mask, &priv->snapshot->mask, GST_BASE_TRANSFORM_SINK_PAD (self), error);
}

static GstFlowReturn
submit_job (GstCudaVisionAnalyser *self, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionJob *job = &PRIVATE (self)->job;

  if (!begin_job (self, state, error))
    return GST_FLOW_ERROR;

  GstFlowReturn flow = configure_mask (self, state, error) && convert_frame (self, job, error)
      ? find_paired_frame (self, job, error)
      : GST_FLOW_ERROR;
  if (flow == GST_FLOW_OK && gcv_stream_get_backend (job->stream) == GCV_BACKEND_CUDA &&
      gst_cuda_vision_filter_is_live (GST_CUDA_VISION_FILTER (self)))
    gst_cuda_vision_frame_state_enter (state, gcv_stream_get_device (job->stream));
  /* The second is for the reference's copy, in case the algorithm had nothing to do. */
  if (flow == GST_FLOW_OK &&
      !(CLASS (self)->submit (self, job, error) && gcv_stream_submit (job->stream, error) &&
          gst_cuda_vision_motion_offer (job->motion, state, job->stream, error)))
    flow = GST_FLOW_ERROR;
  if (flow == GST_FLOW_OK && !job->places_result) {
    const GcvMatrix placement = gst_cuda_vision_job_get_placement (job);

    gst_cuda_vision_result_set_placement (job->result, &placement);
  }
  if (flow != GST_FLOW_OK) {
    gcv_stream_discard (job->stream);
    state->host_work.run = NULL;
    if (job->motion->current)
      gst_cuda_vision_motion_clear (job->motion);
    gst_cuda_vision_job_clear (job);
  }
  if (flow == GST_FLOW_ERROR)
    release (self);
  /* An image file was being read. */
  if (g_error_matches (*error, GST_CORE_ERROR, GST_CORE_ERROR_PAD)) {
    g_clear_error (error);
    return GST_FLOW_FLUSHING;
  }
  return flow;
}

GstFlowReturn
gst_cuda_vision_analyser_submit (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionAnalyser *self = GST_CUDA_VISION_ANALYSER (filter);
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  GcvDevice *device = gcv_stream_get_device (gst_cuda_vision_filter_get_stream (filter));

  if (segment->format == GST_FORMAT_TIME) {
    const GstClockTime stream_time =
        gst_segment_to_stream_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (state->buffer));

    if (GST_CLOCK_TIME_IS_VALID (stream_time))
      gst_object_sync_values (GST_OBJECT (self), stream_time);
  }
  if (!take_snapshot (self, error) ||
      !move_to_device (self,
          gst_cuda_vision_backend_follow (&priv->backend, device, state->buffer, error), error))
    return GST_FLOW_ERROR;

  state->draw = priv->snapshot->draw;
  check_clean (self, state->buffer);

  const GstFlowReturn flow = submit_job (self, state, error);
  if (flow == GST_FLOW_ERROR &&
      move_to_device (self, gst_cuda_vision_backend_fall_back (&priv->backend, error), error))
    return submit_job (self, state, error);
  return flow;
}

void
gst_cuda_vision_analyser_abandon (GstCudaVisionFilter *filter)
{
  gst_cuda_vision_job_clear (&PRIVATE (filter)->job);
  release (GST_CUDA_VISION_ANALYSER (filter));
}

void
gst_cuda_vision_analyser_finish (GstCudaVisionFilter *filter)
{
  if (PRIVATE (filter)->motion.estimator)
    gcv_motion_estimator_release (PRIVATE (filter)->motion.estimator);
}

/* Collects, and does the frame again if it had the wrong exposure. The motion stays as it is, since
 * other elements may share it. */
static gboolean
collect_job (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error)
{
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (job->buffer);
  const guint earlier_layers = overlay ? overlay->pending->len : 0;
  const GcvMotion *motion = job->motion->current;

  gst_cuda_vision_motion_collect (job->motion);
  if (!CLASS (self)->collect (self, job, error))
    return FALSE;
  if (!job->metered || gcv_exposure_collect (job->exposure) || !job->uses_exposure)
    return TRUE;

  GST_DEBUG_OBJECT (self, "the light has changed, so the frame is done again");
  job->state->vetoed = job->restart = TRUE;
  job->state->vetoes.count = 0;
  job->frame = job->unexposed;
  job->collecting = job->metered = job->settings_changed = FALSE;
  job->motion->current = motion;
  const gboolean done =
      CLASS (self)->submit (self, job, error) && gcv_stream_wait (job->stream, error);
  job->motion->current = NULL;
  job->collecting = TRUE;
  if (!done) {
    gcv_stream_discard (job->stream);
    return FALSE;
  }
  g_array_set_size (gst_cuda_vision_buffer_ensure_overlay (job->buffer)->pending, earlier_layers);
  return CLASS (self)->collect (self, job, error);
}

gboolean
gst_cuda_vision_analyser_collect (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionAnalyser *self = GST_CUDA_VISION_ANALYSER (filter);
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  GstCudaVisionJob *job = &priv->job;

  job->buffer = state->buffer;
  job->collecting = TRUE;
  if (!collect_job (self, job, error)) {
    gst_cuda_vision_analyser_abandon (filter);
    return FALSE;
  }

  priv->restart = priv->settings_changed = FALSE;
  if (priv->reference)
    gst_cuda_vision_reference_advance (priv->reference, job->buffer);
  gst_cuda_vision_analyser_publish (self, job);
  gst_cuda_vision_job_clear (job);
  return TRUE;
}

gboolean
gst_cuda_vision_analyser_open (GstCudaVisionAnalyser *self, GError **error)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);

  priv->warned_of_drawing = priv->warned_of_name = FALSE;
  return take_snapshot (self, error) &&
      move_to_device (self,
          gst_cuda_vision_backend_open (
              &priv->backend, priv->snapshot->backend, priv->snapshot->device_id, error),
          error) &&
      configure_reference (
          self, !gst_cuda_vision_second_input_is_requested (priv->second_input), NULL, error);
}

void
gst_cuda_vision_analyser_close (GstCudaVisionAnalyser *self)
{
  if (PRIVATE (self)->reference)
    gst_cuda_vision_reference_forget (PRIVATE (self)->reference);
  release (self);
  gst_cuda_vision_mask_clear (&PRIVATE (self)->mask);
  gst_cuda_vision_backend_close (&PRIVATE (self)->backend);
}
