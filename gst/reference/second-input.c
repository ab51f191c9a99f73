/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/settings.h"
#include "gst/memory/mapping.h"
#include "gst/reference/second-input.h"

#include "gst/common.h"
#include "gst/reference/content.h"
#include "gst/reference/upstream.h"

#define GST_CAT_DEFAULT gst_cuda_vision_pairing_debug

/* At the end of the main stream: how long the second may fall silent, without and with a duration,
 * and how many more frames without a duration make it endless. */
#define SILENCE_US G_TIME_SPAN_SECOND
#define LONGEST_SILENCE_US (10 * G_TIME_SPAN_SECOND)
#define ENDLESS_FRAMES 250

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
   * the other frame of a pair can come, so each frame is held until the next. Pairing by content
   * holds more, to look ahead. */
  gboolean common_thread, common_source, looks_ahead;
  GQueue held;
  GstCudaVisionContent content;
  guint64 last_serial;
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

static void
reserve_look_ahead (GstQuery *query)
{
  const guint count = GCV_ALIGNER_LOOKAHEAD + 1;
  guint size, min, max;
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (gst_query_get_n_allocation_pools (query) == 0 && caps &&
      gst_video_info_from_caps (&info, caps))
    gst_query_add_allocation_pool (query, NULL, info.size, 0, 0);
  for (guint i = 0; i < gst_query_get_n_allocation_pools (query); i++) {
    g_autoptr (GstBufferPool) pool = NULL;

    gst_query_parse_nth_allocation_pool (query, i, &pool, &size, &min, &max);
    gst_query_set_nth_allocation_pool (query, i, pool, size, min + count, max ? max + count : 0);
  }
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
  if (pad && direction == GST_PAD_SINK && GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION &&
      settings.pairing == GST_CUDA_VISION_PAIRING_CONTENT)
    reserve_look_ahead (query);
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
    const GstVideoInfo *info, const GcvFrame *pixels, GcvStream *stream, GstClockTime running_time,
    GstCudaVisionPairedFrame *paired, GError **error)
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

  paired->state = GST_CUDA_VISION_PAIR_MISSING;
  if (settings.pairing == GST_CUDA_VISION_PAIRING_CONTENT) {
    const GstCudaVisionContentRequest by_content = { stream, pixels, buffer, &self->held, info,
      &self->element->segment, settings.window, settings.offset, timeout.deadline,
      self->common_source };
    const GstFlowReturn flow =
        gst_cuda_vision_content_pair (&self->content, pad, &by_content, paired, error);

    if (flow != GST_FLOW_OK || !gst_cuda_vision_side_pad_get_status (pad).is_still)
      return flow;
  }
  gst_cuda_vision_content_clear (&self->content);

  const GstFlowReturn flow = gst_cuda_vision_side_pad_pair (pad, &request, timeout, &frame, error);
  if (frame.buffer) {
    gst_cuda_vision_paired_frame_init (paired, &frame);
    paired->repeated = frame.serial == self->last_serial && frame.index >= 0;
    self->last_serial = frame.serial;
  }
  return flow;
}

void
gst_cuda_vision_second_input_forget_stream (GstCudaVisionSecondInput *self)
{
  gst_cuda_vision_content_clear (&self->content);
}

static gboolean
is_live (GstCudaVisionSecondInput *self)
{
  return get_deadline (self, GST_CLOCK_TIME_NONE, 0) != 0;
}

gint64
gst_cuda_vision_second_input_count_frames (GstCudaVisionSecondInput *self, guint64 epoch)
{
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);
  g_autoptr (GstBuffer) last = NULL;
  gint64 duration = -1;

  if (!pad || is_live (self))
    return 0;

  const gboolean ends =
      gst_pad_peer_query_duration (GST_PAD (pad), GST_FORMAT_TIME, &duration) && duration >= 0;
  /* A common thread has sent all that it will before it gets back from here. */
  const gint64 silence = self->common_thread ? 0 : ends ? LONGEST_SILENCE_US : SILENCE_US;
  gboolean is_frozen = !ends;
  gint count = 0;

  for (; ends || count < ENDLESS_FRAMES; count++) {
    GstCudaVisionSideFrame frame;

    gst_cuda_vision_side_pad_take (pad, g_get_monotonic_time () + silence, &frame);
    if (!frame.buffer)
      break;
    /* As from imagefreeze. */
    is_frozen = is_frozen &&
        (!last || gst_buffer_peek_memory (last, 0) == gst_buffer_peek_memory (frame.buffer, 0));
    gst_clear_buffer (&last);
    last = frame.buffer;
  }

  const GstCudaVisionSideStatus status = gst_cuda_vision_side_pad_get_status (pad);
  return status.is_still || status.epoch != epoch || (is_frozen && count == ENDLESS_FRAMES)
      ? 0
      : status.frames;
}

void
gst_cuda_vision_second_input_end (GstCudaVisionSecondInput *self)
{
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, NULL);

  if (pad)
    gst_cuda_vision_side_pad_set_main_ended (pad, TRUE);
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
  const gboolean unknown = self->pad &&
      (!self->upstream_known || self->settings->pairing == GST_CUDA_VISION_PAIRING_CONTENT);
  GST_OBJECT_UNLOCK (self->element);
  return unknown || self->common_thread || self->held.length > 0;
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

static void
drop_held (GstCudaVisionSecondInput *self)
{
  g_queue_clear_full (&self->held, (GDestroyNotify) gst_buffer_unref);
  gst_cuda_vision_content_flush (&self->content);
}

/* Until at most @count are left. */
static GstFlowReturn
push_held (GstCudaVisionSecondInput *self, guint count)
{
  GstFlowReturn flow = GST_FLOW_OK;
  GstBuffer *output = NULL;

  while (flow == GST_FLOW_OK && (output || self->held.length > count)) {
    /* As in the base class, each output is followed by a call with no input. */
    if (!output)
      self->element->queued_buf = g_queue_pop_head (&self->held);
    output = NULL;
    flow = GST_BASE_TRANSFORM_GET_CLASS (self->element)->generate_output (self->element, &output);
    if (output)
      flow = gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self->element), output);
  }
  if (flow != GST_FLOW_OK)
    drop_held (self);
  return flow;
}

GstFlowReturn
gst_cuda_vision_second_input_submit_input_buffer (
    GstCudaVisionSecondInput *self, gboolean is_discont, GstBuffer *buffer)
{
  const gboolean upstream_known = set_upstream_known (self, TRUE);
  Settings settings;
  g_autoptr (GstCudaVisionSidePad) pad = get_pad (self, &settings);

  if (!upstream_known) {
    const GstCudaVisionUpstream upstream = pad
        ? gst_cuda_vision_trace_upstream (
              GST_BASE_TRANSFORM_SINK_PAD (self->element), GST_PAD (pad))
        : (GstCudaVisionUpstream){ 0 };

    self->common_thread = upstream.common_thread;
    self->common_source = upstream.common_source;
    GST_DEBUG_OBJECT (self->element, "one thread feeds both inputs: %d", self->common_thread);
  }

  const gboolean is_gap =
      GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0;
  self->looks_ahead =
      pad && settings.pairing == GST_CUDA_VISION_PAIRING_CONTENT && !is_gap && !is_live (self);

  GstFlowReturn flow = push_held (self, self->looks_ahead ? GCV_ALIGNER_LOOKAHEAD : 0);
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }

  flow = self->chain_up->submit_input_buffer (self->element, is_discont, buffer);
  if (flow == GST_FLOW_OK && (self->common_thread || self->looks_ahead))
    g_queue_push_tail (&self->held, g_steal_pointer (&self->element->queued_buf));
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

  /* Parsers send a new bit rate every few frames, which must not cut the look ahead short. */
  if (type == GST_EVENT_FLUSH_STOP)
    drop_held (self);
  else if (GST_EVENT_IS_SERIALIZED (event) && !(self->looks_ahead && type == GST_EVENT_TAG))
    push_held (self, 0);

  if (type == GST_EVENT_STREAM_START)
    set_upstream_known (self, FALSE);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    set_main_flushing (self, type == GST_EVENT_FLUSH_START);
  else if (pad && type == GST_EVENT_STREAM_START)
    gst_cuda_vision_side_pad_set_main_ended (pad, FALSE);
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
  drop_held (self);
  gst_cuda_vision_content_clear (&self->content);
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
