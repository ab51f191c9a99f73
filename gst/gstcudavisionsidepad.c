/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/gstcudavisionsidepad.h"
#include "gst/gstcudavisionanalyser.h"

#include <glib/gi18n-lib.h>

/* The nearest frame is known from two. The third keeps the other thread one frame ahead. */
#define CAPACITY 3
/* For streams that state no duration: more than two containers' rounding. */
#define FALLBACK_TOLERANCE (2 * GST_MSECOND)
/* A main stream that is catching up is past its deadlines, but its partners are on their way. */
#define GRACE_US (20 * G_TIME_SPAN_MILLISECOND)
/* How long a thread waits for frames that, it seems, only it could deliver. */
#define OWN_THREAD_PATIENCE_US (3 * G_TIME_SPAN_SECOND)

typedef enum
{
  UNDECIDED,
  NO_PARTNER,
  FIRST_IN_QUEUE,
  THE_STILL,
} Decision;

struct _GstCudaVisionSidePad
{
  GstPad parent;

  /* The pad's streaming thread's. */
  GstVideoInfo info;
  GstSegment segment;

  GMutex lock;
  GCond changed;
  GstCudaVisionSideFrame queue[CAPACITY];
  guint length;
  /* The first frame, for as long as it is the only one. */
  GstCudaVisionSideFrame sole;
  guint64 received;
  gboolean is_still;
  /* No frame will come before this running time. */
  GstClockTime gap_end;
  guint to_skip;
  GThread *thread;

  gboolean flushing, ended, stalled;
  gboolean main_flushing, main_ended;
  gboolean seeking;
  /* The main stream has moved and this one could not follow, so their times mean nothing. */
  gboolean left_behind;
  guint32 flush_seqnum;
};

G_DEFINE_TYPE (GstCudaVisionSidePad, gst_cuda_vision_side_pad, GST_TYPE_PAD)

guint64
gst_cuda_vision_next_serial (void)
{
  static _Atomic guint64 serial;

  return ++serial;
}

GstClockTime
gst_cuda_vision_get_frame_duration (GstBuffer *buffer, const GstVideoInfo *info)
{
  if (GST_BUFFER_DURATION_IS_VALID (buffer) && GST_BUFFER_DURATION (buffer) > 0)
    return GST_BUFFER_DURATION (buffer);
  return info->fps_n > 0 ? gst_util_uint64_scale_int (GST_SECOND, info->fps_d, info->fps_n)
                         : GST_CLOCK_TIME_NONE;
}

static void
drop_first (GstCudaVisionSidePad *self)
{
  gst_buffer_unref (self->queue[0].buffer);
  memmove (self->queue, self->queue + 1, --self->length * sizeof self->queue[0]);
  g_cond_broadcast (&self->changed);
}

static void
drop_all (GstCudaVisionSidePad *self)
{
  while (self->length > 0)
    drop_first (self);
}

static GstClockTimeDiff
lead (const GstCudaVisionSideRequest *request, GstClockTime running_time)
{
  return GST_CLOCK_DIFF (request->running_time, running_time) + request->offset;
}

static Decision
decide_by_time (GstCudaVisionSidePad *self, const GstCudaVisionSideRequest *request)
{
  while (self->length >= 2 && GST_CLOCK_TIME_IS_VALID (self->queue[1].running_time) &&
      lead (request, self->queue[1].running_time) <
          ABS (lead (request, self->queue[0].running_time)))
    drop_first (self);

  const gboolean in_gap =
      GST_CLOCK_TIME_IS_VALID (self->gap_end) && lead (request, self->gap_end) > 0;
  if (self->length == 0)
    return self->ended || in_gap ? NO_PARTNER : UNDECIDED;

  const GstCudaVisionSideFrame *first = &self->queue[0];
  const GstClockTimeDiff first_lead = lead (request, first->running_time);
  const GstClockTime distance = ABS (first_lead);
  const GstClockTime duration =
      MIN (request->duration, gst_cuda_vision_get_frame_duration (first->buffer, &first->info));
  const GstClockTime unmistakable =
      GST_CLOCK_TIME_IS_VALID (duration) ? duration / 2 : FALLBACK_TOLERANCE;
  const gboolean near_enough =
      request->tolerance ? distance <= request->tolerance : distance < unmistakable;

  if (near_enough && (distance < unmistakable || first_lead >= 0))
    return FIRST_IN_QUEUE;
  if (self->length >= 2 || self->ended || in_gap)
    return near_enough ? FIRST_IN_QUEUE : NO_PARTNER;
  /* A first frame may yet turn out to be a still. */
  return first_lead >= 0 && self->received > 1 ? NO_PARTNER : UNDECIDED;
}

static gboolean
pairs_by_order (GstCudaVisionSidePad *self, const GstCudaVisionSideRequest *request)
{
  return request->pairing == GST_CUDA_VISION_PAIRING_ORDER ||
      !GST_CLOCK_TIME_IS_VALID (request->running_time) ||
      (self->length > 0 && !GST_CLOCK_TIME_IS_VALID (self->queue[0].running_time));
}

static Decision
decide (GstCudaVisionSidePad *self, const GstCudaVisionSideRequest *request)
{
  if (self->is_still)
    return THE_STILL;
  if (self->seeking)
    return UNDECIDED;
  if (self->left_behind || !gst_pad_is_active (GST_PAD (self)))
    return NO_PARTNER;
  if (!pairs_by_order (self, request))
    return decide_by_time (self, request);

  for (; self->to_skip > 0 && self->length > 0; self->to_skip--)
    drop_first (self);
  return self->length > 0 ? FIRST_IN_QUEUE : self->ended ? NO_PARTNER : UNDECIDED;
}

/* Called with the lock held. Gives UNDECIDED if the wait was cut short. */
static Decision
await_decision (GstCudaVisionSidePad *self, const GstCudaVisionSideRequest *request, GError **error)
{
  const gint64 start = g_get_monotonic_time ();
  Decision decision = UNDECIDED;

  while (!self->main_flushing && (decision = decide (self, request)) == UNDECIDED) {
    if (request->deadline) {
      const gint64 deadline = MAX (request->deadline, self->stalled ? 0 : start + GRACE_US);

      if (!g_cond_wait_until (&self->changed, &self->lock, deadline)) {
        self->stalled = TRUE;
        self->to_skip += pairs_by_order (self, request);
        return NO_PARTNER;
      }
    } else if (self->thread != g_thread_self ()) {
      g_cond_wait (&self->changed, &self->lock);
    } else if (!g_cond_wait_until (&self->changed, &self->lock, start + OWN_THREAD_PATIENCE_US)) {
      g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_THREAD,
          _ ("Both inputs are fed by one thread, which would wait for itself. Put a queue before "
             "the "
             "sink pad and another before the %s pad."),
          GST_PAD_NAME (self));
      break;
    }
  }
  return decision;
}

GstFlowReturn
gst_cuda_vision_side_pad_pair (GstCudaVisionSidePad *self, const GstCudaVisionSideRequest *request,
    GstCudaVisionSideFrame *frame, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const Decision decision = await_decision (self, request, error);

  frame->buffer = NULL;
  if (decision == UNDECIDED)
    return self->main_flushing && !*error ? GST_FLOW_FLUSHING : GST_FLOW_ERROR;
  if (decision == NO_PARTNER)
    return GST_FLOW_OK;

  *frame = decision == THE_STILL ? self->sole : self->queue[0];
  gst_buffer_ref (frame->buffer);
  if (decision == FIRST_IN_QUEUE && pairs_by_order (self, request))
    drop_first (self);
  return GST_FLOW_OK;
}

void
gst_cuda_vision_side_pad_skip (GstCudaVisionSidePad *self)
{
  g_mutex_lock (&self->lock);
  if (self->length > 0 && self->to_skip == 0)
    drop_first (self);
  else
    self->to_skip++;
  g_mutex_unlock (&self->lock);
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
  set_flag (self, &self->main_flushing, flushing);
}

void
gst_cuda_vision_side_pad_set_main_ended (GstCudaVisionSidePad *self, gboolean ended)
{
  set_flag (self, &self->main_ended, ended);
}

static gboolean
is_flushing_seek (GstEvent *seek)
{
  GstSeekFlags flags;

  gst_event_parse_seek (seek, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
  return (flags & GST_SEEK_FLAG_FLUSH) != 0;
}

void
gst_cuda_vision_side_pad_begin_seek (GstCudaVisionSidePad *self, GstEvent *seek)
{
  /* Until both streams have moved, their running times do not go together. */
  set_flag (self, &self->seeking, is_flushing_seek (seek));
}

void
gst_cuda_vision_side_pad_end_seek (GstCudaVisionSidePad *self, GstEvent *seek, gboolean main_moved)
{
  g_mutex_lock (&self->lock);
  /* Two streams from one source have both moved already. */
  const gboolean must_follow =
      main_moved && !self->is_still && self->flush_seqnum != gst_event_get_seqnum (seek);
  g_mutex_unlock (&self->lock);

  if (must_follow && !gst_pad_push_event (GST_PAD (self), gst_event_ref (seek)))
    set_flag (self, &self->left_behind, TRUE);
  set_flag (self, &self->seeking, FALSE);
}

static GstClockTime
to_running_time (GstCudaVisionSidePad *self, GstClockTime timestamp)
{
  return self->segment.format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (&self->segment, GST_FORMAT_TIME, timestamp)
      : GST_CLOCK_TIME_NONE;
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (pad);
  g_autoptr (GstBuffer) owned = buffer;
  const GstCudaVisionSideFrame frame = { buffer, self->info,
    to_running_time (self, GST_BUFFER_PTS (buffer)), gst_cuda_vision_next_serial () };

  if (!gst_pad_has_current_caps (pad))
    return GST_FLOW_NOT_NEGOTIATED;
  /* Outside the segment. */
  if (self->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID (buffer) &&
      !GST_CLOCK_TIME_IS_VALID (frame.running_time))
    return GST_FLOW_OK;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  self->thread = g_thread_self ();
  while (self->length == CAPACITY && !self->flushing && !self->main_ended)
    g_cond_wait (&self->changed, &self->lock);
  if (self->flushing)
    return GST_FLOW_FLUSHING;
  if (self->length == CAPACITY)
    return GST_FLOW_EOS;

  /* A still that is sent again, after a flush, starts the count afresh. */
  self->received = self->is_still ? 1 : self->received + 1;
  self->is_still = self->stalled = FALSE;
  gst_clear_buffer (&self->sole.buffer);
  if (self->received == 1) {
    self->sole = frame;
    gst_buffer_ref (buffer);
  }
  self->queue[self->length++] = frame;
  g_steal_pointer (&owned);
  g_cond_broadcast (&self->changed);
  return GST_FLOW_OK;
}

static void
reset_stream (GstCudaVisionSidePad *self)
{
  drop_all (self);
  self->flushing = self->ended = self->stalled = self->left_behind = FALSE;
  self->gap_end = GST_CLOCK_TIME_NONE;
  self->to_skip = 0;
  self->thread = NULL;
}

static gboolean
event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (pad);
  g_autoptr (GstEvent) owned = event;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClockTime start, duration;
  GstCaps *caps;

  g_cond_broadcast (&self->changed);
  switch (GST_EVENT_TYPE (owned)) {
    case GST_EVENT_FLUSH_START:
      self->flushing = TRUE;
      drop_all (self);
      break;
    case GST_EVENT_FLUSH_STOP:
      reset_stream (self);
      self->flush_seqnum = gst_event_get_seqnum (event);
      break;
    case GST_EVENT_STREAM_START:
      self->ended = FALSE;
      break;
    case GST_EVENT_CAPS:
      self->thread = g_thread_self ();
      gst_event_parse_caps (event, &caps);
      return gst_video_info_from_caps (&self->info, caps);
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &self->segment);
      break;
    case GST_EVENT_GAP:
      gst_event_parse_gap (event, &start, &duration);
      self->gap_end =
          to_running_time (self, start + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0));
      break;
    case GST_EVENT_EOS:
      self->ended = TRUE;
      self->is_still = self->sole.buffer != NULL;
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
  if (caps && gst_video_info_from_caps (&info, caps))
    gst_query_add_allocation_pool (query, NULL, info.size, CAPACITY + 1, 0);
}

static gboolean
query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_CAPS:
    case GST_QUERY_ACCEPT_CAPS:
      return gst_pad_query_default (pad, parent, query);
    case GST_QUERY_ALLOCATION:
      gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
      gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
      reserve_buffers (query);
      gst_cuda_vision_filter_answer_allocation (GST_CUDA_VISION_FILTER (parent), query);
      return TRUE;
    default:
      return gst_cuda_vision_analyser_answer_context (GST_CUDA_VISION_ANALYSER (parent), query);
  }
}

static gboolean
activate_mode (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (pad);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  reset_stream (self);
  gst_clear_buffer (&self->sole.buffer);
  self->received = 0;
  self->is_still = FALSE;
  self->flushing = !active;
  g_cond_broadcast (&self->changed);
  return mode == GST_PAD_MODE_PUSH;
}

static void
finalize (GObject *object)
{
  GstCudaVisionSidePad *self = GST_CUDA_VISION_SIDE_PAD (object);

  drop_all (self);
  gst_clear_buffer (&self->sole.buffer);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (gst_cuda_vision_side_pad_parent_class)->finalize (object);
}

static void
gst_cuda_vision_side_pad_class_init (GstCudaVisionSidePadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
}

static void
gst_cuda_vision_side_pad_init (GstCudaVisionSidePad *self)
{
  GstPad *pad = GST_PAD (self);

  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  self->gap_end = GST_CLOCK_TIME_NONE;

  /* The direction property is set only after this, and a chain function needs it. */
  GST_PAD_DIRECTION (pad) = GST_PAD_SINK;
  GST_PAD_SET_ACCEPT_TEMPLATE (pad);
  gst_pad_set_chain_function (pad, chain);
  gst_pad_set_event_function (pad, event);
  gst_pad_set_query_function (pad, query);
  gst_pad_set_activatemode_function (pad, activate_mode);
}
