/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/analyser.h"
#include "cuda/image/converter.h"
#include "gst/base/properties.h"
#include "gst/base/settings.h"
#include "gst/meta/geometry.h"
#include "gst/meta/overlay.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_debug

typedef GstCudaVisionProperties Settings;

typedef struct
{
  /* Under the object lock. */
  Settings *settings;
  gboolean settings_written;

  /* The streaming thread's. */
  Settings *snapshot;
  gboolean settings_changed;
  GstCudaVisionBackend backend;
  /* Idle in a class without a request pad. */
  GstCudaVisionSecondInput *second_input;
  /* NULL in a class without one. */
  GstCudaVisionReference *reference;
  GstCudaVisionPairedFrame paired;
  GstCudaVisionMotion motion;
  GcvConverter converter;
  GcvExposure exposure;
  GstCudaVisionJob job;
  gint width, height;
  gboolean restart;
  gboolean warned_of_drawing;
  gboolean warned_of_name;
} GstCudaVisionAnalyserPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionAnalyser, gst_cuda_vision_analyser, GST_TYPE_CUDA_VISION_FILTER)
#define PRIVATE(self) \
  ((GstCudaVisionAnalyserPrivate *) gst_cuda_vision_analyser_get_instance_private ( \
      (gpointer) (self)))
#define PARENT_CLASS gst_cuda_vision_analyser_parent_class
#define CLASS(self) GST_CUDA_VISION_ANALYSER_GET_CLASS (self)

void
gst_cuda_vision_analyser_post (GstCudaVisionAnalyser *self, GstStructure *structure)
{
  gst_structure_set (
      structure, "result-name", G_TYPE_STRING, PRIVATE (self)->snapshot->result_name, NULL);
  gst_element_post_message (
      GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), structure));
}

gint64
gst_cuda_vision_analyser_count_second_frames (GstCudaVisionAnalyser *self, guint64 epoch)
{
  return gst_cuda_vision_second_input_count_frames (PRIVATE (self)->second_input, epoch);
}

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
          "or "
          "set draw=now if this is meant.")),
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
      gcv_device_trim (gcv_stream_get_device (stream));
    priv->width = mapping.frame.width;
    priv->height = mapping.frame.height;
  }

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

static GstFlowReturn
submit_job (GstCudaVisionAnalyser *self, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionJob *job = &PRIVATE (self)->job;

  if (!begin_job (self, state, error))
    return GST_FLOW_ERROR;

  GstFlowReturn flow =
      convert_frame (self, job, error) ? find_paired_frame (self, job, error) : GST_FLOW_ERROR;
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

static GstFlowReturn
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

static void
gst_cuda_vision_analyser_abandon (GstCudaVisionFilter *filter)
{
  gst_cuda_vision_job_clear (&PRIVATE (filter)->job);
  release (GST_CUDA_VISION_ANALYSER (filter));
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

static gboolean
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

static gboolean
gst_cuda_vision_analyser_can_join (GstCudaVisionFilter *filter)
{
  return !gst_cuda_vision_second_input_may_hold (PRIVATE (filter)->second_input);
}

static gboolean
gst_cuda_vision_analyser_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstCudaVisionAnalyser *self = GST_CUDA_VISION_ANALYSER (transform);
  g_autoptr (GError) error = NULL;
  const GstSegment *segment;

  gst_cuda_vision_second_input_sink_event (PRIVATE (self)->second_input, event);
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      PRIVATE (self)->restart = TRUE;
      break;
    case GST_EVENT_SEGMENT:
      gst_event_parse_segment (event, &segment);
      PRIVATE (self)->restart |= segment->start != transform->segment.start ||
          segment->base != transform->segment.base || segment->rate != transform->segment.rate;
      break;
    case GST_EVENT_EOS:
      if (CLASS (self)->end_of_stream && !CLASS (self)->end_of_stream (self, &error))
        gst_cuda_vision_post_error (self, error);
      gst_cuda_vision_second_input_end (PRIVATE (self)->second_input);
      break;
    default:
      break;
  }
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->sink_event (transform, event);
}

static gboolean
answer_context (GstCudaVisionAnalyser *self, GstQuery *query)
{
  return GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
      gst_cuda_vision_backend_answer (&PRIVATE (self)->backend, query);
}

static gboolean
gst_cuda_vision_analyser_query (
    GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  return answer_context (GST_CUDA_VISION_ANALYSER (transform), query) ||
      gst_cuda_vision_second_input_query (PRIVATE (transform)->second_input, direction, query);
}

static gboolean
answer_side_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return answer_context (GST_CUDA_VISION_ANALYSER (parent), query);
  gst_cuda_vision_filter_answer_allocation (GST_CUDA_VISION_FILTER (parent), query);
  return TRUE;
}

static gboolean
gst_cuda_vision_analyser_src_event (GstBaseTransform *transform, GstEvent *event)
{
  return gst_cuda_vision_second_input_src_event (PRIVATE (transform)->second_input, event);
}

static GstFlowReturn
gst_cuda_vision_analyser_submit_input_buffer (
    GstBaseTransform *transform, gboolean is_discont, GstBuffer *buffer)
{
  return gst_cuda_vision_second_input_submit_input_buffer (
      PRIVATE (transform)->second_input, is_discont, buffer);
}

static GstPad *
gst_cuda_vision_analyser_request_new_pad (
    GstElement *element, GstPadTemplate *pad_template, const gchar *name, const GstCaps *caps)
{
  return gst_cuda_vision_second_input_request_pad (PRIVATE (element)->second_input, pad_template);
}

static void
gst_cuda_vision_analyser_release_pad (GstElement *element, GstPad *pad)
{
  gst_cuda_vision_second_input_release_pad (PRIVATE (element)->second_input, pad);
}

static GstStateChangeReturn
gst_cuda_vision_analyser_change_state (GstElement *element, GstStateChange transition)
{
  gst_cuda_vision_second_input_change_state (PRIVATE (element)->second_input, transition);
  return GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
}

static void
gst_cuda_vision_analyser_set_context (GstElement *element, GstContext *context)
{
  gst_cuda_vision_backend_set_context (&PRIVATE (element)->backend, context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

static gboolean
gst_cuda_vision_analyser_stop (GstBaseTransform *transform)
{
  gst_cuda_vision_second_input_stop (PRIVATE (transform)->second_input);
  if (PRIVATE (transform)->reference)
    gst_cuda_vision_reference_forget (PRIVATE (transform)->reference);
  release (GST_CUDA_VISION_ANALYSER (transform));
  gst_cuda_vision_backend_close (&PRIVATE (transform)->backend);
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->stop (transform);
}

/* A bad reference file fails the change of state, as it would in a filesrc. */
static gboolean
gst_cuda_vision_analyser_start (GstBaseTransform *transform)
{
  GstCudaVisionAnalyser *self = GST_CUDA_VISION_ANALYSER (transform);
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (self);
  g_autoptr (GError) error = NULL;

  priv->warned_of_drawing = priv->warned_of_name = FALSE;
  if (take_snapshot (self, &error) &&
      move_to_device (self,
          gst_cuda_vision_backend_open (
              &priv->backend, priv->snapshot->backend, priv->snapshot->device_id, &error),
          &error) &&
      configure_reference (
          self, !gst_cuda_vision_second_input_is_requested (priv->second_input), NULL, &error))
    return TRUE;

  gst_cuda_vision_post_error (self, error);
  GST_BASE_TRANSFORM_GET_CLASS (self)->stop (transform);
  return FALSE;
}

static void
gst_cuda_vision_analyser_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaVisionAnalyserClass *klass = CLASS (object);
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (object);
  g_autoptr (GSList) side_effects = NULL;

  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_set (klass->settings, priv->settings, id, value);
  if (klass->setting_written &&
      g_array_index (klass->settings, GstCudaVisionSetting, id - 1).offset >=
          offsetof (Settings, own)) {
    g_autofree Settings *before =
        g_memdup2 (priv->settings, sizeof (Settings) + klass->settings_size);

    klass->setting_written (GST_CUDA_VISION_ANALYSER (object), priv->settings->own, pspec);
    side_effects = gst_cuda_vision_settings_compare (klass->settings, before, priv->settings);
  }
  priv->settings->reference.location_writes += g_str_equal (pspec->name, "reference-location");
  priv->settings_written = TRUE;
  GST_OBJECT_UNLOCK (object);

  for (const GSList *item = side_effects; item; item = item->next)
    g_object_notify_by_pspec (object, item->data);
  if (g_str_equal (pspec->name, "pairing-timeout") || g_str_equal (pspec->name, "pairing-offset"))
    gst_element_post_message (GST_ELEMENT (object), gst_message_new_latency (GST_OBJECT (object)));
}

static void
gst_cuda_vision_analyser_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_get (CLASS (object)->settings, PRIVATE (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

/* Not in init, where the instance does not know its final class yet. */
static void
gst_cuda_vision_analyser_constructed (GObject *object)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (object);
  const gsize size = sizeof (Settings) + CLASS (object)->settings_size;

  priv->settings = g_malloc0 (size);
  priv->snapshot = g_malloc0 (size);
  priv->settings_written = TRUE;
  gst_cuda_vision_settings_init (CLASS (object)->settings, priv->settings);
  priv->second_input = gst_cuda_vision_second_input_new (
      GST_BASE_TRANSFORM (object), PARENT_CLASS, &priv->settings->pairing, answer_side_query);
  if (CLASS (object)->has_reference)
    priv->reference = gst_cuda_vision_reference_new (CLASS (object)->keeps_pixels);
  G_OBJECT_CLASS (PARENT_CLASS)->constructed (object);
}

static void
gst_cuda_vision_analyser_finalize (GObject *object)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (object);

  gst_cuda_vision_settings_clear (CLASS (object)->settings, priv->settings);
  gst_cuda_vision_settings_clear (CLASS (object)->settings, priv->snapshot);
  g_clear_pointer (&priv->reference, gst_cuda_vision_reference_free);
  gst_cuda_vision_second_input_free (priv->second_input);
  g_free (priv->settings);
  g_free (priv->snapshot);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

void
gst_cuda_vision_analyser_class_add_setting (
    GstCudaVisionAnalyserClass *klass, gsize offset, GParamSpec *pspec)
{
  gst_cuda_vision_settings_install (
      klass->settings, G_OBJECT_CLASS (klass), offsetof (Settings, own) + offset, pspec);
}

void
gst_cuda_vision_analyser_class_set_algorithm (GstCudaVisionAnalyserClass *klass,
    const gchar *algorithm, GType overlay_flags, guint default_overlay, gsize settings_size)
{
  G_OBJECT_CLASS (klass)->set_property = gst_cuda_vision_analyser_set_property;
  G_OBJECT_CLASS (klass)->get_property = gst_cuda_vision_analyser_get_property;
  klass->algorithm = algorithm;
  klass->settings_size = settings_size;
  klass->settings = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionSetting));
  gst_cuda_vision_properties_install_common (
      klass->settings, G_OBJECT_CLASS (klass), algorithm, overlay_flags, default_overlay);
}

void
gst_cuda_vision_analyser_class_add_second_input (
    GstCudaVisionAnalyserClass *klass, const gchar *name, const gchar *caps_string)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_string);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new (name, GST_PAD_SINK, GST_PAD_REQUEST, caps));
  gst_cuda_vision_properties_install_pairing (
      klass->settings, G_OBJECT_CLASS (klass), klass->keeps_pixels);
}

void
gst_cuda_vision_analyser_class_add_reference (
    GstCudaVisionAnalyserClass *klass, gboolean keeps_pixels)
{
  klass->has_reference = TRUE;
  klass->keeps_pixels = keeps_pixels;
  gst_cuda_vision_analyser_class_add_second_input (klass, "reference", GST_CUDA_VISION_CAPS);
  gst_cuda_vision_properties_install_reference (klass->settings, G_OBJECT_CLASS (klass));
}

static void
gst_cuda_vision_analyser_class_init (GstCudaVisionAnalyserClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = gst_cuda_vision_analyser_constructed;
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_analyser_finalize;
  GST_ELEMENT_CLASS (klass)->set_context = gst_cuda_vision_analyser_set_context;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cuda_vision_analyser_change_state;
  GST_ELEMENT_CLASS (klass)->request_new_pad = gst_cuda_vision_analyser_request_new_pad;
  GST_ELEMENT_CLASS (klass)->release_pad = gst_cuda_vision_analyser_release_pad;
  transform_class->submit_input_buffer = gst_cuda_vision_analyser_submit_input_buffer;
  transform_class->src_event = gst_cuda_vision_analyser_src_event;
  transform_class->start = gst_cuda_vision_analyser_start;
  transform_class->stop = gst_cuda_vision_analyser_stop;
  transform_class->sink_event = gst_cuda_vision_analyser_sink_event;
  transform_class->query = gst_cuda_vision_analyser_query;
  GST_CUDA_VISION_FILTER_CLASS (klass)->can_join = gst_cuda_vision_analyser_can_join;
  GST_CUDA_VISION_FILTER_CLASS (klass)->submit = gst_cuda_vision_analyser_submit;
  GST_CUDA_VISION_FILTER_CLASS (klass)->collect = gst_cuda_vision_analyser_collect;
  GST_CUDA_VISION_FILTER_CLASS (klass)->abandon = gst_cuda_vision_analyser_abandon;
}

static void
gst_cuda_vision_analyser_init (GstCudaVisionAnalyser *self)
{
  PRIVATE (self)->backend =
      (GstCudaVisionBackend){ .element = GST_ELEMENT (self), .device_id = -1 };
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
