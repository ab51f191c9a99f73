/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/side-pad.h"
#include "gst/common.h"
#include "gst/memory/colorimetry.h"
#include "gst/reference/upstream.h"

#include <glib/gi18n-lib.h>
#include <gst/base/gstbasetransform.h>

#define GST_CAT_DEFAULT gst_cuda_vision_pairing_debug

/* The nearest frame is known from two. The third keeps the other thread one frame ahead. */
#define USUAL_CAPACITY 3
/* More than an encoder and a decoder hold back. */
#define LARGEST_CAPACITY (USUAL_CAPACITY << 7)
/* How often a stream that is held up checks whether it is starving the main one. */
#define STARVATION_US (50 * G_TIME_SPAN_MILLISECOND)
/* A main stream that is catching up is past its deadlines, but its paired frames are on their way.
 */
#define GRACE_US (20 * G_TIME_SPAN_MILLISECOND)
/* How long a thread waits for frames that, it seems, only it could deliver. */
#define COMMON_THREAD_TIMEOUT_US (3 * G_TIME_SPAN_SECOND)

struct _GstCudaVisionSidePad
{
  GstPad parent;
  GstPadQueryFunction answer;

  /* The pad's streaming thread's. */
  GstVideoInfo info;
  GstCudaVisionColourTags guessed_tags;
  GstSegment segment;

  GMutex lock;
  GCond changed;
  GstCudaVisionPairer pairer;
  guint64 epoch;
  gint64 frames;
  guint capacity;
  gboolean flushing, stalled, live, warned;
  /* What a frame gets while flushing. */
  GstFlowReturn refusal;
  gboolean main_flushing, main_ended;

  gboolean seeking;
  /* Since the last seek began. */
  gboolean flushed, main_flushed;
  guint32 flush_seqnum;
  /* The main stream has moved and this one could not follow, so their times mean nothing. */
  gboolean left_behind;
};

G_DEFINE_TYPE (GstCudaVisionSidePad, gst_cuda_vision_side_pad, GST_TYPE_PAD)

GstPad *
gst_cuda_vision_side_pad_new (GstPadTemplate *pad_template, GstPadQueryFunction answer)
{
  GstCudaVisionSidePad *self = g_object_new (GST_TYPE_CUDA_VISION_SIDE_PAD, "name",
      GST_PAD_TEMPLATE_NAME_TEMPLATE (pad_template), "direction", GST_PAD_SINK, "template",
      pad_template, NULL);

  self->answer = answer;
  return GST_PAD (self);
}

guint64
gst_cuda_vision_next_serial (void)
{
  static _Atomic guint64 serial;

  return ++serial;
}

static gboolean
try_pairing (GstCudaVisionSidePad *self, const GstCudaVisionPairingRequest *request,
    gboolean last_chance, GstCudaVisionSideFrame *paired)
{
  if (!self->pairer.is_still) {
    if (self->seeking)
      return last_chance;
    if (self->left_behind || !gst_pad_is_active (GST_PAD (self)))
      return TRUE;
  }

  const guint length = self->pairer.frames.length;
  const gboolean decided =
      gst_cuda_vision_pairer_pair (&self->pairer, request, last_chance, paired);
  if (self->pairer.frames.length < length)
    g_cond_broadcast (&self->changed);
  return decided;
}

GstFlowReturn
gst_cuda_vision_side_pad_pair (GstCudaVisionSidePad *self,
    const GstCudaVisionPairingRequest *request, GstCudaVisionTimeout timeout,
    GstCudaVisionSideFrame *paired, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const gint64 start = g_get_monotonic_time ();
  gboolean late = FALSE;

  paired->buffer = NULL;
  self->live = timeout.deadline != 0;
  while (!self->main_flushing) {
    if (try_pairing (self, request, late, paired)) {
      GST_LOG_OBJECT (self, "main frame at %" GST_TIME_FORMAT ": %s %" GST_TIME_FORMAT "%s",
          GST_TIME_ARGS (request->span.start), paired->buffer ? "paired with" : "unpaired",
          GST_TIME_ARGS (paired->buffer ? paired->span.start : GST_CLOCK_TIME_NONE),
          late ? ", after the timeout" : "");
      return GST_FLOW_OK;
    }
    GST_TRACE_OBJECT (self, "waiting, with %u frames queued", self->pairer.frames.length);

    if (self->live) {
      late = self->stalled = !g_cond_wait_until (&self->changed, &self->lock,
          MAX (timeout.deadline, self->stalled ? 0 : start + GRACE_US));
    } else if (!timeout.common_thread) {
      g_cond_wait (&self->changed, &self->lock);
    } else if (!g_cond_wait_until (&self->changed, &self->lock,
                   g_get_monotonic_time () + COMMON_THREAD_TIMEOUT_US)) {
      gcv_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_THREAD,
          _ ("Both inputs are fed by one thread, which would wait for itself. Put a queue "
             "before the sink pad and another before the %s pad."),
          GST_PAD_NAME (self));
      return GST_FLOW_ERROR;
    }
  }
  return GST_FLOW_FLUSHING;
}

GstFlowReturn
gst_cuda_vision_side_pad_take (
    GstCudaVisionSidePad *self, gint64 deadline, GstCudaVisionSideFrame *frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  frame->buffer = NULL;
  while (!self->main_flushing) {
    if (self->pairer.frames.length > 0) {
      gst_cuda_vision_pairer_take (&self->pairer, frame);
      g_cond_broadcast (&self->changed);
      return GST_FLOW_OK;
    }
    if (self->pairer.ended || self->pairer.is_still || !gst_pad_is_active (GST_PAD (self)) ||
        !g_cond_wait_until (&self->changed, &self->lock, deadline))
      return GST_FLOW_OK;
  }
  return GST_FLOW_FLUSHING;
}

GstCudaVisionSideStatus
gst_cuda_vision_side_pad_get_status (GstCudaVisionSidePad *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->seeking && !self->main_flushing)
    g_cond_wait (&self->changed, &self->lock);
  return (GstCudaVisionSideStatus){ self->epoch, self->frames, self->pairer.is_still };
}

void
gst_cuda_vision_side_pad_skip (GstCudaVisionSidePad *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  gst_cuda_vision_pairer_skip (&self->pairer);
  g_cond_broadcast (&self->changed);
}

static void
set_flag (GstCudaVisionSidePad *self, gboolean *flag, gboolean value)
{
  g_mutex_lock (&self->lock);
  *flag = value;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

void
gst_cuda_vision_side_pad_set_main_flushing (GstCudaVisionSidePad *self, gboolean flushing)
{
  if (flushing)
    set_flag (self, &self->main_flushed, TRUE);
  set_flag (self, &self->main_flushing, flushing);
}

void
gst_cuda_vision_side_pad_set_main_ended (GstCudaVisionSidePad *self, gboolean ended)
{
  set_flag (self, &self->main_ended, ended);
}

GstEvent *
gst_cuda_vision_side_pad_begin_seek (GstCudaVisionSidePad *self, GstEvent *seek)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstSeekType start_type, stop_type;
  GstSeekFlags flags;
  GstFormat format;
  gint64 start, stop;
  gdouble rate;

  gst_event_parse_seek (seek, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  /* Until both streams have moved, their running times do not go together. */
  self->seeking = (flags & GST_SEEK_FLAG_FLUSH) != 0;
  self->flushed = self->main_flushed = FALSE;
  if (self->pairer.is_still || !(flags & GST_SEEK_FLAG_KEY_UNIT))
    return gst_event_ref (seek);

  /* Each stream would start at a key frame of its own, and both would call that running time 0. */
  flags = (flags & ~(GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_NEAREST)) | GST_SEEK_FLAG_ACCURATE;
  GstEvent *exact = gst_event_new_seek (rate, format, flags, start_type, start, stop_type, stop);
  gst_event_set_seqnum (exact, gst_event_get_seqnum (seek));
  return exact;
}

void
gst_cuda_vision_side_pad_end_seek (GstCudaVisionSidePad *self, GstEvent *seek, gboolean main_moved)
{
  g_mutex_lock (&self->lock);
  /* Two streams from one source have both moved already. A seek that comes again, by way of a
   * second sink, is followed again only if the main stream's source did not ignore it. */
  const gboolean is_there =
      self->flushed || (!self->main_flushed && self->flush_seqnum == gst_event_get_seqnum (seek));
  const gboolean must_follow = main_moved && !self->pairer.is_still && !is_there;
  g_mutex_unlock (&self->lock);

  if (must_follow && !gst_pad_push_event (GST_PAD (self), gst_event_ref (seek))) {
    GST_DEBUG_OBJECT (self, "could not follow the seek, so frames stay unpaired");
    set_flag (self, &self->left_behind, TRUE);
  }
  set_flag (self, &self->seeking, FALSE);
}

void
gst_cuda_vision_side_pad_retire (GstCudaVisionSidePad *self, GstPad *main_pad)
{
  GstPad *pad = GST_PAD (self);
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  /* A tee stops all its branches if one is flushing, but not if one is unlinked. */
  if (peer && gst_cuda_vision_trace_upstream (main_pad, pad).side_has_tee) {
    gst_pad_unlink (peer, pad);
    g_mutex_lock (&self->lock);
    self->refusal = GST_FLOW_NOT_LINKED;
    g_mutex_unlock (&self->lock);
  }
  gst_pad_set_active (pad, FALSE);
}

/* Whether the main stream has nothing to work on, and gets nothing until this one moves. */
static gboolean
starves_main_stream (GstCudaVisionSidePad *self, GstPad *main_pad)
{
  if (!GST_PAD_STREAM_TRYLOCK (main_pad))
    return FALSE;
  GST_PAD_STREAM_UNLOCK (main_pad);
  return gst_cuda_vision_trace_upstream (main_pad, GST_PAD (self)).common_source;
}

static void
grow_queue (GstCudaVisionSidePad *self, GstObject *element)
{
  gboolean warn = FALSE;

  g_mutex_lock (&self->lock);
  if (self->capacity < LARGEST_CAPACITY) {
    self->capacity *= 2;
    GST_DEBUG_OBJECT (self, "starving the main stream: capacity is now %u", self->capacity);
  } else if (self->live) {
    /* Enough to catch up with the source before the next check. */
    while (self->pairer.frames.length > LARGEST_CAPACITY * 3 / 4)
      gst_cuda_vision_pairer_lose_oldest (&self->pairer);
  } else {
    warn = !self->warned;
    self->warned = TRUE;
  }
  g_mutex_unlock (&self->lock);

  if (warn) {
    GST_ELEMENT_WARNING (element, CORE, THREAD,
        (_ ("The %s stream is %d frames ahead, and holds up the source of the main stream. Put "
            "a larger queue before that pad."),
            GST_PAD_NAME (self), LARGEST_CAPACITY),
        (NULL));
  }
}

/* Gives GST_FLOW_EOS if the queue is full and the main stream has ended, and
 * GST_FLOW_CUSTOM_SUCCESS if it is only full. */
static GstFlowReturn
try_adding (GstCudaVisionSidePad *self, GstCudaVisionSideFrame *frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const gint64 deadline = g_get_monotonic_time () + STARVATION_US;

  while (!self->flushing && self->pairer.frames.length >= self->capacity) {
    if (self->main_ended)
      return GST_FLOW_EOS;
    if (!g_cond_wait_until (&self->changed, &self->lock, deadline))
      return GST_FLOW_CUSTOM_SUCCESS;
  }
  if (self->flushing)
    return self->refusal;

  frame->epoch = self->epoch;
  frame->index = frame->span.clipped ? -1 : self->frames++;
  gst_cuda_vision_pairer_add (&self->pairer, frame);
  self->stalled = FALSE;
  g_cond_broadcast (&self->changed);
  return GST_FLOW_OK;
}

/* Called with the lock held. */
static void
add_gap (GstCudaVisionSidePad *self, GstClockTime start, GstClockTime duration)
{
  if (self->segment.format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (start))
    return;
  gst_cuda_vision_pairer_add_gap (&self->pairer,
      gst_segment_to_running_time (&self->segment, GST_FORMAT_TIME,
          start + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0)));
  g_cond_broadcast (&self->changed);
}

static GstFlowReturn
gst_cuda_vision_side_pad_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (pad);
  GstPad *main_pad = GST_BASE_TRANSFORM_SINK_PAD (parent);
  g_autoptr (GstBuffer) owned = buffer;
  GstCudaVisionSideFrame frame = { .buffer = owned,
    .info = self->info,
    .span = gst_cuda_vision_get_span (buffer, &self->info, &self->segment),
    .serial = gst_cuda_vision_next_serial (),
    .guessed_tags = self->guessed_tags };
  GstFlowReturn flow;

  if (!gst_pad_has_current_caps (pad))
    return GST_FLOW_NOT_NEGOTIATED;
  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0) {
    g_mutex_lock (&self->lock);
    add_gap (self, GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer));
    g_mutex_unlock (&self->lock);
    return GST_FLOW_OK;
  }
  /* Outside the segment. */
  if (self->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID (buffer) &&
      !GST_CLOCK_TIME_IS_VALID (frame.span.start))
    return GST_FLOW_OK;

  while ((flow = try_adding (self, &frame)) == GST_FLOW_CUSTOM_SUCCESS) {
    if (starves_main_stream (self, main_pad))
      grow_queue (self, parent);
  }
  /* A tee would end its other branches too. */
  if (flow == GST_FLOW_EOS && gst_cuda_vision_trace_upstream (main_pad, pad).side_has_tee)
    return GST_FLOW_OK;
  return flow;
}

static void
begin_epoch (GstCudaVisionSidePad *self)
{
  self->epoch = gst_cuda_vision_next_serial ();
  self->frames = 0;
}

static gboolean
gst_cuda_vision_side_pad_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (pad);
  g_autoptr (GstEvent) owned = event;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClockTime start, duration;
  GstCaps *caps;

  g_cond_broadcast (&self->changed);
  GST_DEBUG_OBJECT (self, "%" GST_PTR_FORMAT, owned);
  switch (GST_EVENT_TYPE (owned)) {
    case GST_EVENT_FLUSH_START:
      gst_cuda_vision_pairer_flush (&self->pairer);
      self->flushing = TRUE;
      break;
    case GST_EVENT_FLUSH_STOP:
      gst_cuda_vision_pairer_flush (&self->pairer);
      self->flushing = self->stalled = self->left_behind = FALSE;
      self->flushed = TRUE;
      begin_epoch (self);
      self->flush_seqnum = gst_event_get_seqnum (event);
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_EOS:
      gst_cuda_vision_pairer_set_ended (&self->pairer, GST_EVENT_TYPE (event) == GST_EVENT_EOS);
      break;
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      self->guessed_tags = gst_cuda_vision_find_guessed_tags (pad, caps);
      return gst_cuda_vision_video_info_from_caps (&self->info, caps);
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &self->segment);
      break;
    case GST_EVENT_GAP:
      gst_event_parse_gap (event, &start, &duration);
      add_gap (self, start, duration);
      break;
    default:
      break;
  }
  return TRUE;
}

/* For the queue, and the frame that waits to enter it. */
static void
reserve_buffers (GstQuery *query)
{
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (caps && gst_cuda_vision_video_info_from_caps (&info, caps))
    gst_query_add_allocation_pool (query, NULL, info.size, USUAL_CAPACITY + 1, 0);
}

static gboolean
gst_cuda_vision_side_pad_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_CAPS:
    case GST_QUERY_ACCEPT_CAPS:
      return gst_pad_query_default (pad, parent, query);
    case GST_QUERY_ALLOCATION:
      gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
      gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
      reserve_buffers (query);
      return GST_CUDA_VISION_SIDE_PAD (pad)->answer (pad, parent, query);
    default:
      return GST_CUDA_VISION_SIDE_PAD (pad)->answer (pad, parent, query);
  }
}

static gboolean
gst_cuda_vision_side_pad_activate_mode (
    GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (pad);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  gst_cuda_vision_pairer_clear (&self->pairer);
  begin_epoch (self);
  self->capacity = USUAL_CAPACITY;
  self->stalled = self->left_behind = self->live = self->warned = FALSE;
  self->flushing = !active;
  g_cond_broadcast (&self->changed);
  return mode == GST_PAD_MODE_PUSH;
}

static void
gst_cuda_vision_side_pad_finalize (GObject *object)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (object);

  gst_cuda_vision_pairer_clear (&self->pairer);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (gst_cuda_vision_side_pad_parent_class)->finalize (object);
}

static void
gst_cuda_vision_side_pad_class_init (GstCudaVisionSidePadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_side_pad_finalize;
}

static void
gst_cuda_vision_side_pad_init (GstCudaVisionSidePad *self)
{
  GstPad *pad = GST_PAD (self);

  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  self->refusal = GST_FLOW_FLUSHING;

  /* The direction property is set only after this, and a chain function needs it. */
  GST_PAD_DIRECTION (pad) = GST_PAD_SINK;
  GST_PAD_SET_ACCEPT_TEMPLATE (pad);
  gst_pad_set_chain_function (pad, gst_cuda_vision_side_pad_chain);
  gst_pad_set_event_function (pad, gst_cuda_vision_side_pad_event);
  gst_pad_set_query_function (pad, gst_cuda_vision_side_pad_query);
  gst_pad_set_activatemode_function (pad, gst_cuda_vision_side_pad_activate_mode);
}
