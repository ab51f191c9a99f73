/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/settings.h"
#include "gst/memory/mapping.h"
#include "gst/reference/second-input.h"

#include "gst/common.h"
#include "gst/meta/results.h"
#include "gst/reference/side-pad.h"
#include "gst/reference/upstream.h"

#define GST_CAT_DEFAULT gst_cuda_vision_pairing_debug

typedef GstCudaVisionPairingSettings Settings;

struct _GstCudaVisionSecondInput
{
  GstBaseTransform *element;
  const GstBaseTransformClass *chain_up;
  GstPadQueryFunction answer;

  /* Under the element's object lock. */
  const Settings *settings;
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
};

GstCudaVisionSecondInput *
gst_cuda_vision_second_input_new (GstBaseTransform *element, const GstBaseTransformClass *chain_up,
    const Settings *settings, GstPadQueryFunction answer)
{
  GstCudaVisionSecondInput *self = g_new (GstCudaVisionSecondInput, 1);

  *self = (GstCudaVisionSecondInput){ element, chain_up, answer, .settings = settings };
  return self;
}

void
gst_cuda_vision_second_input_free (GstCudaVisionSecondInput *self)
{
  g_free (self);
}

/* Returns: (transfer full) (nullable) */
static GstCudaVisionSidePad *
get_pad (GstCudaVisionSecondInput *self, Settings *settings)
{
  GST_OBJECT_LOCK (self->element);
  GstCudaVisionSidePad *pad = self->pad ? gst_object_ref (self->pad) : NULL;
  if (settings)
    *settings = *self->settings;
  GST_OBJECT_UNLOCK (self->element);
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
add_side_latency (
    GstCudaVisionSecondInput *self, GstPad *pad, GstClockTime timeout, GstQuery *query)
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

  GST_OBJECT_LOCK (self->element);
  self->latency_known = TRUE;
  self->live = live;
  self->upstream_latency = min;
  GST_OBJECT_UNLOCK (self->element);

  if (live)
    gst_query_set_latency (
        query, TRUE, min + timeout, GST_CLOCK_TIME_IS_VALID (max) ? MAX (max, min) + timeout : max);
}

gboolean
gst_cuda_vision_second_input_query (
    GstCudaVisionSecondInput *self, GstPadDirection direction, GstQuery *query)
{
  Settings settings;

  if (!self->chain_up->query (self->element, direction, query))
    return FALSE;

  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);
  if (pad && direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    add_side_latency (self, GST_PAD (pad), get_longest_wait (&settings), query);
  return TRUE;
}

/* By the pipeline's clock where there is one, so that waits do not add up to a growing delay. */
static gint64
get_deadline (GstCudaVisionSecondInput *self, GstClockTime running_time, GstClockTime timeout)
{
  GST_OBJECT_LOCK (self->element);
  const gboolean known = self->latency_known;
  GST_OBJECT_UNLOCK (self->element);
  if (!known) {
    g_autoptr (GstQuery) latency = gst_query_new_latency ();

    gst_cuda_vision_second_input_query (self, GST_PAD_SRC, latency);
  }

  GST_OBJECT_LOCK (self->element);
  const gboolean live = self->live;
  const GstClockTime latency = self->upstream_latency;
  GST_OBJECT_UNLOCK (self->element);
  if (!live)
    return 0;

  const GstClockTime now = gst_element_get_current_running_time (GST_ELEMENT (self->element));
  GstClockTimeDiff wait = (GstClockTimeDiff) timeout;
  if (GST_CLOCK_TIME_IS_VALID (now) && GST_CLOCK_TIME_IS_VALID (running_time))
    wait += GST_CLOCK_DIFF (now, running_time + latency);
  return g_get_monotonic_time () + MAX (wait, 0) / (gint64) GST_USECOND;
}

GstFlowReturn
gst_cuda_vision_second_input_pair (GstCudaVisionSecondInput *self, GstBuffer *buffer,
    const GstVideoInfo *info, GstClockTime running_time, GstCudaVisionPairedFrame *paired,
    GError **error)
{
  GstCudaVisionSideFrame frame;
  Settings settings;
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);

  paired->pts = GST_CLOCK_TIME_NONE;
  if (!pad)
    return GST_FLOW_OK;

  const GstCudaVisionPairingRequest request = { settings.pairing,
    gst_cuda_vision_get_span (buffer, info, &self->element->segment), settings.tolerance,
    settings.offset };
  const GstCudaVisionTimeout timeout = {
    get_deadline (self, running_time, get_longest_wait (&settings)), self->common_thread
  };
  const GstFlowReturn flow = gst_cuda_vision_side_pad_pair (pad, &request, timeout, &frame, error);

  paired->state = GST_CUDA_VISION_PAIR_MISSING;
  if (frame.buffer) {
    const GstVideoRectangle picture =
        gst_cuda_vision_buffer_get_picture (frame.buffer, &frame.info);

    *paired = (GstCudaVisionPairedFrame){
      .state = GST_CUDA_VISION_PAIR_FOUND,
      .source = GST_CUDA_VISION_PAIR_FROM_PAD,
      .width = picture.w,
      .height = picture.h,
      .pts = GST_BUFFER_PTS (frame.buffer),
      .serial = frame.serial,
      .results = gst_cuda_vision_buffer_get_results (frame.buffer),
      .buffer = frame.buffer,
      .info = frame.info,
    };
  }
  return flow;
}

gboolean
gst_cuda_vision_second_input_is_requested (GstCudaVisionSecondInput *self)
{
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);

  return pad != NULL;
}

gboolean
gst_cuda_vision_second_input_may_hold (GstCudaVisionSecondInput *self)
{
  GST_OBJECT_LOCK (self->element);
  const gboolean unknown = self->pad && !self->upstream_known;
  GST_OBJECT_UNLOCK (self->element);
  return unknown || self->common_thread || self->held;
}

/* Returns what was known before. */
static gboolean
set_upstream_known (GstCudaVisionSecondInput *self, gboolean known)
{
  GST_OBJECT_LOCK (self->element);
  const gboolean was_known = self->upstream_known;
  self->upstream_known = known;
  GST_OBJECT_UNLOCK (self->element);
  return was_known;
}

static GstFlowReturn
push_held (GstCudaVisionSecondInput *self)
{
  GstBuffer *output = NULL;

  if (!self->held)
    return GST_FLOW_OK;
  self->element->queued_buf = g_steal_pointer (&self->held);

  const GstFlowReturn flow =
      GST_BASE_TRANSFORM_GET_CLASS (self->element)->generate_output (self->element, &output);
  return output ? gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self->element), output) : flow;
}

GstFlowReturn
gst_cuda_vision_second_input_submit_input_buffer (
    GstCudaVisionSecondInput *self, gboolean is_discont, GstBuffer *buffer)
{
  const gboolean upstream_known = set_upstream_known (self, TRUE);
  Settings settings;
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);

  if (!upstream_known) {
    self->common_thread = pad &&
        gst_cuda_vision_trace_upstream (GST_BASE_TRANSFORM_SINK_PAD (self->element), GST_PAD (pad))
            .common_thread;
    GST_DEBUG_OBJECT (self->element, "one thread feeds both inputs: %d", self->common_thread);
  }

  GstFlowReturn flow = push_held (self);
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }

  flow = self->chain_up->submit_input_buffer (self->element, is_discont, buffer);
  if (flow == GST_FLOW_OK && self->common_thread)
    self->held = g_steal_pointer (&self->element->queued_buf);
  if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED && pad &&
      settings.pairing == GST_CUDA_VISION_PAIRING_ORDER)
    gst_cuda_vision_side_pad_skip (pad);
  return flow;
}

static void
set_main_flushing (GstCudaVisionSecondInput *self, gboolean flushing)
{
  GST_OBJECT_LOCK (self->element);
  self->main_flushing = flushing;
  GST_OBJECT_UNLOCK (self->element);

  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);
  if (pad) {
    gst_cuda_vision_side_pad_set_main_flushing (pad, flushing);
    gst_cuda_vision_side_pad_set_main_ended (pad, FALSE);
  }
}

void
gst_cuda_vision_second_input_sink_event (GstCudaVisionSecondInput *self, GstEvent *event)
{
  const GstEventType type = GST_EVENT_TYPE (event);
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);

  if (type == GST_EVENT_FLUSH_STOP)
    gst_clear_buffer (&self->held);
  else if (GST_EVENT_IS_SERIALIZED (event))
    push_held (self);

  if (type == GST_EVENT_STREAM_START)
    set_upstream_known (self, FALSE);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    set_main_flushing (self, type == GST_EVENT_FLUSH_START);
  else if (pad && (type == GST_EVENT_EOS || type == GST_EVENT_STREAM_START))
    gst_cuda_vision_side_pad_set_main_ended (pad, type == GST_EVENT_EOS);
}

gboolean
gst_cuda_vision_second_input_src_event (GstCudaVisionSecondInput *self, GstEvent *event)
{
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);

  if (!pad || GST_EVENT_TYPE (event) != GST_EVENT_SEEK)
    return self->chain_up->src_event (self->element, event);

  g_autoptr (GstEvent) seek = gst_cuda_vision_side_pad_begin_seek (pad, event);
  gst_event_replace (&event, seek);
  const gboolean moved = self->chain_up->src_event (self->element, event);
  gst_cuda_vision_side_pad_end_seek (pad, seek, moved);
  return moved;
}

void
gst_cuda_vision_second_input_stop (GstCudaVisionSecondInput *self)
{
  gst_clear_buffer (&self->held);
}

void
gst_cuda_vision_second_input_change_state (
    GstCudaVisionSecondInput *self, GstStateChange transition)
{
  /* Before the pads are deactivated, which waits for the streaming thread. */
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    set_main_flushing (self, transition == GST_STATE_CHANGE_PAUSED_TO_READY);
    GST_OBJECT_LOCK (self->element);
    self->latency_known = FALSE;
    GST_OBJECT_UNLOCK (self->element);
  }
}

static void
set_pad (GstCudaVisionSecondInput *self, GstCudaVisionSidePad *pad)
{
  GST_OBJECT_LOCK (self->element);
  self->pad = pad;
  self->latency_known = self->upstream_known = FALSE;
  const gboolean flushing = self->main_flushing;
  GST_OBJECT_UNLOCK (self->element);

  if (pad)
    gst_cuda_vision_side_pad_set_main_flushing (pad, flushing);
  gst_element_post_message (
      GST_ELEMENT (self->element), gst_message_new_latency (GST_OBJECT (self->element)));
}

static void
on_linked (GstPad *pad, GstPad *peer, gpointer data)
{
  GstCudaVisionSecondInput *self = data;

  GST_OBJECT_LOCK (self->element);
  self->latency_known = self->upstream_known = FALSE;
  GST_OBJECT_UNLOCK (self->element);
}

GstPad *
gst_cuda_vision_second_input_request_pad (
    GstCudaVisionSecondInput *self, GstPadTemplate *pad_template)
{
  g_autoptr (GstCudaVisionSidePad) existing = get_pad (self, NULL);

  if (existing)
    return NULL;

  GstPad *pad = gst_cuda_vision_side_pad_new (pad_template, self->answer);
  g_signal_connect (pad, "linked", G_CALLBACK (on_linked), self);
  if (gst_pad_is_active (GST_BASE_TRANSFORM_SINK_PAD (self->element)))
    gst_pad_set_active (pad, TRUE);
  if (!gst_element_add_pad (GST_ELEMENT (self->element), pad))
    return NULL;
  set_pad (self, GST_CUDA_VISION_SIDE_PAD (pad));
  return pad;
}

void
gst_cuda_vision_second_input_release_pad (GstCudaVisionSecondInput *self, GstPad *pad)
{
  g_signal_handlers_disconnect_by_data (pad, self);
  set_pad (self, NULL);
  gst_cuda_vision_side_pad_retire (
      GST_CUDA_VISION_SIDE_PAD (pad), GST_BASE_TRANSFORM_SINK_PAD (self->element));
  gst_element_remove_pad (GST_ELEMENT (self->element), pad);
}
