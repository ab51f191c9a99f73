/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/settings.h"
#include "gst/memory/mapping.h"
#include "gst/reference/second-input.h"
#include "gst/reference/side-pad.h"
#include "gst/reference/upstream.h"

#define DEFAULT_TIMEOUT (100 * GST_MSECOND)
#define LONGEST_TIME (3600 * GST_SECOND * 24)

typedef struct
{
  gint pairing;
  guint64 tolerance;
  gint64 offset;
  guint64 timeout;
} Settings;

typedef struct
{
  /* Under the object lock. */
  Settings settings;
  GstCudaVisionSidePad *pad;
  gboolean main_flushing;
  gboolean latency_known;
  gboolean live;
  GstClockTime upstream_latency;
  gboolean upstream_known;

  /* The streaming thread's. If it also feeds the second stream, it must get back to the tee before
   * the other frame of a pair can come, so each frame is held until the next. */
  gboolean common_thread;
  GstBuffer *held;

  /* Of the job under way. */
  GstCudaVisionPairedFrame paired;
  GstCudaVisionSideFrame side_frame;
  GstCudaVisionMapping mapping;
} GstCudaVisionPairedAnalyserPrivate;

static GArray *settings_table;

GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionPairing, gst_cuda_vision_pairing,
    { GST_CUDA_VISION_PAIRING_TIME, "The frame nearest in running time", "time" },
    { GST_CUDA_VISION_PAIRING_ORDER, "First with first, second with second", "order" })

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionPairedAnalyser, gst_cuda_vision_paired_analyser, GST_TYPE_CUDA_VISION_ANALYSER)
#define PRIVATE(self) \
  ((GstCudaVisionPairedAnalyserPrivate *) gst_cuda_vision_paired_analyser_get_instance_private ( \
      (gpointer) (self)))
#define PARENT_CLASS gst_cuda_vision_paired_analyser_parent_class

/* Returns: (transfer full) (nullable) */
static GstCudaVisionSidePad *
get_pad (gpointer self, Settings *settings)
{
  GstCudaVisionPairedAnalyserPrivate *priv = PRIVATE (self);

  GST_OBJECT_LOCK (self);
  GstCudaVisionSidePad *pad = priv->pad ? gst_object_ref (priv->pad) : NULL;
  if (settings)
    *settings = priv->settings;
  GST_OBJECT_UNLOCK (self);
  return pad;
}

/* A negative offset asks for frames that a live source makes later. */
static GstClockTime
get_longest_wait (const Settings *settings)
{
  return settings->timeout + MAX (-settings->offset, 0);
}

/* Widens @query's answer to cover both inputs, and the wait for a late paired frame. */
static void
add_side_latency (GstBaseTransform *self, GstPad *pad, GstClockTime timeout, GstQuery *query)
{
  g_autoptr (GstQuery) side_query = gst_query_new_latency ();
  GstClockTime min, max, side_min = 0, side_max = GST_CLOCK_TIME_NONE;
  gboolean live, side_live = FALSE;

  gst_query_parse_latency (query, &live, &min, &max);
  if (gst_pad_peer_query (pad, side_query))
    gst_query_parse_latency (side_query, &side_live, &side_min, &side_max);
  if (side_live) {
    min = live ? MAX (min, side_min) : side_min;
    max = live ? MIN (max, side_max) : side_max;
  }
  live |= side_live;

  GST_OBJECT_LOCK (self);
  PRIVATE (self)->latency_known = TRUE;
  PRIVATE (self)->live = live;
  PRIVATE (self)->upstream_latency = min;
  GST_OBJECT_UNLOCK (self);

  if (live)
    gst_query_set_latency (
        query, TRUE, min + timeout, GST_CLOCK_TIME_IS_VALID (max) ? MAX (max, min) + timeout : max);
}

static gboolean
query (GstBaseTransform *self, GstPadDirection direction, GstQuery *query)
{
  Settings settings;

  if (!GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->query (self, direction, query))
    return FALSE;

  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);
  if (pad && direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    add_side_latency (self, GST_PAD (pad), get_longest_wait (&settings), query);
  return TRUE;
}

/* By the pipeline's clock where there is one, so that waits do not add up to a growing delay. */
static gint64
get_deadline (GstCudaVisionAnalyser *self, GstClockTime running_time, GstClockTime timeout)
{
  GstCudaVisionPairedAnalyserPrivate *priv = PRIVATE (self);

  GST_OBJECT_LOCK (self);
  const gboolean known = priv->latency_known;
  GST_OBJECT_UNLOCK (self);
  if (!known) {
    g_autoptr (GstQuery) latency = gst_query_new_latency ();

    query (GST_BASE_TRANSFORM (self), GST_PAD_SRC, latency);
  }

  GST_OBJECT_LOCK (self);
  const gboolean live = priv->live;
  const GstClockTime latency = priv->upstream_latency;
  GST_OBJECT_UNLOCK (self);
  if (!live)
    return 0;

  const GstClockTime now = gst_element_get_current_running_time (GST_ELEMENT (self));
  GstClockTimeDiff wait = (GstClockTimeDiff) timeout;
  if (GST_CLOCK_TIME_IS_VALID (now) && GST_CLOCK_TIME_IS_VALID (running_time))
    wait += GST_CLOCK_DIFF (now, running_time + latency);
  return g_get_monotonic_time () + MAX (wait, 0) / (gint64) GST_USECOND;
}

static GstFlowReturn
begin_job (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error)
{
  GstCudaVisionPairedAnalyserPrivate *priv = PRIVATE (self);
  GstCudaVisionSideFrame *frame = &priv->side_frame;
  Settings settings;
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);

  priv->paired =
      (GstCudaVisionPairedFrame){ .mapping = &priv->mapping, .pts = GST_CLOCK_TIME_NONE };
  job->paired = &priv->paired;
  if (!pad)
    return GST_FLOW_OK;

  const GstCudaVisionPairingRequest request = { settings.pairing,
    gst_cuda_vision_get_span (job->buffer, job->info, &GST_BASE_TRANSFORM (self)->segment),
    settings.tolerance, settings.offset };
  const GstCudaVisionTimeout timeout = {
    get_deadline (self, job->running_time, get_longest_wait (&settings)), priv->common_thread
  };
  const GstFlowReturn flow = gst_cuda_vision_side_pad_pair (pad, &request, timeout, frame, error);

  priv->paired.state = GST_CUDA_VISION_PAIR_MISSING;
  if (frame->buffer) {
    const GstVideoRectangle picture =
        gst_cuda_vision_buffer_get_picture (frame->buffer, &frame->info);

    gst_cuda_vision_analyser_check_clean (self, frame->buffer);
    priv->paired = (GstCudaVisionPairedFrame){
      .state = GST_CUDA_VISION_PAIR_FOUND,
      .source = GST_CUDA_VISION_PAIR_FROM_PAD,
      .width = picture.w,
      .height = picture.h,
      .pts = GST_BUFFER_PTS (frame->buffer),
      .serial = frame->serial,
      .results = gst_cuda_vision_buffer_get_results (frame->buffer),
      .buffer = frame->buffer,
      .info = &frame->info,
      .mapping = &priv->mapping,
    };
  }
  return flow;
}

const GcvFrame *
gst_cuda_vision_job_get_paired_pixels (GstCudaVisionJob *job, GError **error)
{
  GstCudaVisionPairedFrame *paired = job->paired;

  g_return_val_if_fail (paired->frame || paired->buffer, NULL);
  if (!paired->frame &&
      gst_cuda_vision_mapping_open (
          paired->mapping, paired->buffer, paired->info, job->stream, GST_MAP_READ, error))
    paired->frame = &paired->mapping->frame;
  return paired->frame;
}

static void
end_job (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, gboolean done)
{
  gst_cuda_vision_mapping_close (&PRIVATE (self)->mapping, NULL);
  gst_clear_buffer (&PRIVATE (self)->side_frame.buffer);
}

/* Returns what was known before. */
static gboolean
set_upstream_known (gpointer self, gboolean known)
{
  GST_OBJECT_LOCK (self);
  const gboolean was_known = PRIVATE (self)->upstream_known;
  PRIVATE (self)->upstream_known = known;
  GST_OBJECT_UNLOCK (self);
  return was_known;
}

static GstFlowReturn
push_held (GstBaseTransform *self)
{
  GstBuffer *output = NULL;

  if (!PRIVATE (self)->held)
    return GST_FLOW_OK;
  self->queued_buf = g_steal_pointer (&PRIVATE (self)->held);

  const GstFlowReturn flow = GST_BASE_TRANSFORM_GET_CLASS (self)->generate_output (self, &output);
  return output ? gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), output) : flow;
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *self, gboolean is_discont, GstBuffer *buffer)
{
  GstCudaVisionPairedAnalyserPrivate *priv = PRIVATE (self);
  const gboolean upstream_known = set_upstream_known (self, TRUE);
  Settings settings;
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);

  if (!upstream_known) {
    priv->common_thread = pad &&
        gst_cuda_vision_trace_upstream (GST_BASE_TRANSFORM_SINK_PAD (self), GST_PAD (pad))
            .common_thread;
  }

  GstFlowReturn flow = push_held (self);
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }

  flow = GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->submit_input_buffer (self, is_discont, buffer);
  if (flow == GST_FLOW_OK && priv->common_thread)
    priv->held = g_steal_pointer (&self->queued_buf);
  if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED && pad &&
      settings.pairing == GST_CUDA_VISION_PAIRING_ORDER)
    gst_cuda_vision_side_pad_skip (pad);
  return flow;
}

static void
set_main_flushing (gpointer self, gboolean flushing)
{
  GST_OBJECT_LOCK (self);
  PRIVATE (self)->main_flushing = flushing;
  GST_OBJECT_UNLOCK (self);

  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);
  if (pad) {
    gst_cuda_vision_side_pad_set_main_flushing (pad, flushing);
    gst_cuda_vision_side_pad_set_main_ended (pad, FALSE);
  }
}

static gboolean
sink_event (GstBaseTransform *self, GstEvent *event)
{
  const GstEventType type = GST_EVENT_TYPE (event);
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);

  if (type == GST_EVENT_FLUSH_STOP)
    gst_clear_buffer (&PRIVATE (self)->held);
  else if (GST_EVENT_IS_SERIALIZED (event))
    push_held (self);

  if (type == GST_EVENT_STREAM_START)
    set_upstream_known (self, FALSE);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    set_main_flushing (self, type == GST_EVENT_FLUSH_START);
  else if (pad && (type == GST_EVENT_EOS || type == GST_EVENT_STREAM_START))
    gst_cuda_vision_side_pad_set_main_ended (pad, type == GST_EVENT_EOS);
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->sink_event (self, event);
}

static gboolean
src_event (GstBaseTransform *self, GstEvent *event)
{
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);

  if (!pad || GST_EVENT_TYPE (event) != GST_EVENT_SEEK)
    return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->src_event (self, event);

  g_autoptr (GstEvent) seek = gst_cuda_vision_side_pad_begin_seek (pad, event);
  gst_event_replace (&event, seek);
  const gboolean moved = GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->src_event (self, event);
  gst_cuda_vision_side_pad_end_seek (pad, seek, moved);
  return moved;
}

static gboolean
stop (GstBaseTransform *self)
{
  gst_clear_buffer (&PRIVATE (self)->held);
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->stop (self);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  /* Before the pads are deactivated, which waits for the streaming thread. */
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    set_main_flushing (element, transition == GST_STATE_CHANGE_PAUSED_TO_READY);
    GST_OBJECT_LOCK (element);
    PRIVATE (element)->latency_known = FALSE;
    GST_OBJECT_UNLOCK (element);
  }
  return GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
}

static void
set_pad (GstElement *element, GstCudaVisionSidePad *pad)
{
  GstCudaVisionPairedAnalyserPrivate *priv = PRIVATE (element);

  GST_OBJECT_LOCK (element);
  priv->pad = pad;
  priv->latency_known = priv->upstream_known = FALSE;
  const gboolean flushing = priv->main_flushing;
  GST_OBJECT_UNLOCK (element);

  if (pad)
    gst_cuda_vision_side_pad_set_main_flushing (pad, flushing);
  gst_element_post_message (element, gst_message_new_latency (GST_OBJECT (element)));
}

static void
on_linked (GstPad *pad, GstPad *peer, gpointer element)
{
  GST_OBJECT_LOCK (element);
  PRIVATE (element)->latency_known = PRIVATE (element)->upstream_known = FALSE;
  GST_OBJECT_UNLOCK (element);
}

static GstPad *
request_new_pad (
    GstElement *element, GstPadTemplate *template, const gchar *name, const GstCaps *caps)
{
  g_autoptr (GstCudaVisionSidePad) existing = get_pad (element, NULL);

  if (existing)
    return NULL;

  GstPad *pad = g_object_new (GST_TYPE_CUDA_VISION_SIDE_PAD, "name",
      GST_PAD_TEMPLATE_NAME_TEMPLATE (template), "direction", GST_PAD_SINK, "template", template,
      NULL);
  g_signal_connect_object (pad, "linked", G_CALLBACK (on_linked), element, 0);
  if (gst_pad_is_active (GST_BASE_TRANSFORM_SINK_PAD (element)))
    gst_pad_set_active (pad, TRUE);
  if (!gst_element_add_pad (element, pad))
    return NULL;
  set_pad (element, GST_CUDA_VISION_SIDE_PAD (pad));
  return pad;
}

static void
release_pad (GstElement *element, GstPad *pad)
{
  set_pad (element, NULL);
  gst_cuda_vision_side_pad_retire (
      GST_CUDA_VISION_SIDE_PAD (pad), GST_BASE_TRANSFORM_SINK_PAD (element));
  gst_element_remove_pad (element, pad);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_set (settings_table, &PRIVATE (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
  if (g_str_equal (pspec->name, "pairing-timeout") || g_str_equal (pspec->name, "pairing-offset"))
    gst_element_post_message (GST_ELEMENT (object), gst_message_new_latency (GST_OBJECT (object)));
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_get (settings_table, &PRIVATE (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

void
gst_cuda_vision_paired_analyser_class_add_pad (
    GstCudaVisionPairedAnalyserClass *klass, const gchar *name, const gchar *caps_string)
{
  g_autoptr (GstCaps) caps =
      gst_caps_from_string (caps_string ? caps_string : GST_CUDA_VISION_CAPS);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new (name, GST_PAD_SINK, GST_PAD_REQUEST, caps));
}

static void
install_properties (GObjectClass *klass)
{
  klass->set_property = set_property;
  klass->get_property = get_property;
  settings_table = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionSetting));

  gst_cuda_vision_settings_install (settings_table, klass, offsetof (Settings, pairing),
      g_param_spec_enum ("pairing", "Pairing",
          "How frames of the second stream are paired with the main one's",
          gst_cuda_vision_pairing_get_type (), GST_CUDA_VISION_PAIRING_TIME, 0));
  gst_cuda_vision_settings_install (settings_table, klass, offsetof (Settings, tolerance),
      g_param_spec_uint64 ("pairing-tolerance", "Pairing tolerance",
          "How far apart in running time a pair may be, in nanoseconds (0: half a frame)", 0,
          LONGEST_TIME, 0, 0));
  gst_cuda_vision_settings_install (settings_table, klass, offsetof (Settings, offset),
      g_param_spec_int64 ("pairing-offset", "Pairing offset",
          "Added to the second stream's running time, in nanoseconds", -LONGEST_TIME, LONGEST_TIME,
          0, 0));
  gst_cuda_vision_settings_install (settings_table, klass, offsetof (Settings, timeout),
      g_param_spec_uint64 ("pairing-timeout", "Pairing timeout",
          "How long a live pipeline waits for a late second stream, in nanoseconds; it adds to the "
          "latency",
          0, LONGEST_TIME, DEFAULT_TIMEOUT, 0));
}

static void
gst_cuda_vision_paired_analyser_class_init (GstCudaVisionPairedAnalyserClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  install_properties (G_OBJECT_CLASS (klass));
  element_class->request_new_pad = request_new_pad;
  element_class->release_pad = release_pad;
  element_class->change_state = change_state;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->sink_event = sink_event;
  transform_class->src_event = src_event;
  transform_class->query = query;
  transform_class->stop = stop;
  GST_CUDA_VISION_ANALYSER_CLASS (klass)->begin_job = begin_job;
  GST_CUDA_VISION_ANALYSER_CLASS (klass)->end_job = end_job;
}

static void
gst_cuda_vision_paired_analyser_init (GstCudaVisionPairedAnalyser *self)
{
  gst_cuda_vision_settings_init (settings_table, &PRIVATE (self)->settings);
}
