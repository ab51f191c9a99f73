/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/content.h"

#include "gst/common.h"

#define GST_CAT_DEFAULT gst_cuda_vision_pairing_debug

#define DEFAULT_WINDOW_FRAMES 300
/* For a frame without one. */
#define USUAL_DURATION (GST_SECOND / 25)
/* A live frame waits for so many beyond the last partner, in case one was dropped. */
#define LIVE_FRAMES_AHEAD 2
/* From a common source, the partner has been sent already. */
#define COMMON_SOURCE_TIMEOUT_US G_TIME_SPAN_SECOND

typedef GstCudaVisionContent Content;
typedef GstCudaVisionContentRequest Request;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionPairedFrame, gst_cuda_vision_paired_frame_clear)

void
gst_cuda_vision_content_flush (Content *self)
{
  if (self->aligner)
    gcv_aligner_flush (self->aligner);
}

void
gst_cuda_vision_content_clear (Content *self)
{
  g_clear_pointer (&self->aligner, gcv_aligner_free);
}

static gdouble
get_duration (const GstCudaVisionSpan *span)
{
  const gboolean known = GST_CLOCK_TIME_IS_VALID (span->duration) && span->duration > 0;

  return (gdouble) (known ? span->duration : USUAL_DURATION) / GST_SECOND;
}

/* Without a timestamp, a frame follows the one @before. */
static gdouble
get_time (const GstCudaVisionSpan *span, GstClockTimeDiff offset, gdouble before)
{
  return GST_CLOCK_TIME_IS_VALID (span->start)
      ? (gdouble) ((GstClockTimeDiff) span->start + offset) / GST_SECOND
      : before + get_duration (span);
}

static gint64
get_deadline (const Content *self, const Request *request)
{
  const gint64 now = g_get_monotonic_time ();

  if (request->common_source) {
    GstBuffer *newest = request->following->tail ? request->following->tail->data : request->buffer;
    const GstCudaVisionSpan span =
        gst_cuda_vision_get_span (newest, request->info, request->segment);

    if (self->aligner &&
        self->side_time + get_duration (&span) / 2 > get_time (&span, 0, self->main_time))
      return now;
    return request->deadline ? request->deadline : now + COMMON_SOURCE_TIMEOUT_US;
  }
  if (!request->deadline)
    return G_MAXINT64;
  return self->aligner && gcv_aligner_count_ahead (self->aligner) >= LIVE_FRAMES_AHEAD
      ? now
      : request->deadline;
}

/* @reading keeps the frame mapped until the stream's next wait. */
static gboolean
add_reference (Content *self, const Request *request, const GstCudaVisionSideFrame *frame,
    GstCudaVisionPairedFrame *reading, GError **error)
{
  const gboolean waited = gcv_stream_wait (request->stream, error);
  const gdouble duration = get_duration (&frame->span);

  gst_cuda_vision_paired_frame_clear (reading);
  gst_cuda_vision_paired_frame_init (reading, frame);
  self->side_time = get_time (&frame->span, request->offset, self->side_time);
  if (!waited || self->side_time < -duration / 2)
    return waited;

  if (self->epoch != frame->epoch)
    gst_cuda_vision_content_clear (self);
  if (!self->aligner) {
    const gint fitting =
        (gint) MIN (GCV_ALIGNER_WINDOW_BYTES / frame->info.size, DEFAULT_WINDOW_FRAMES);

    self->epoch = frame->epoch;
    self->aligner =
        gcv_aligner_new (request->stream, request->window ? request->window : fitting, error);
  }

  GstCudaVisionPairedFrame note = *reading;
  const GcvFrame *pixels = self->aligner
      ? gst_cuda_vision_paired_frame_get_pixels (reading, request->stream, error)
      : NULL;
  note.buffer = NULL;
  note.results = NULL;
  return pixels &&
      gcv_aligner_add_reference (
          self->aligner, pixels, self->side_time, duration, g_memdup2 (&note, sizeof note), error);
}

static GstFlowReturn
fill_window (Content *self, GstCudaVisionSidePad *pad, const Request *request,
    GstCudaVisionPairedFrame *reading, GError **error)
{
  if (gst_cuda_vision_side_pad_get_status (pad).epoch != self->epoch)
    gst_cuda_vision_content_clear (self);

  while (!self->aligner || !gcv_aligner_is_full (self->aligner)) {
    GstCudaVisionSideFrame frame;
    const GstFlowReturn flow =
        gst_cuda_vision_side_pad_take (pad, get_deadline (self, request), &frame);

    if (!frame.buffer)
      return flow;
    if (!add_reference (self, request, &frame, reading, error))
      return GST_FLOW_ERROR;
  }
  return GST_FLOW_OK;
}

static gboolean
add_frame (
    Content *self, const Request *request, GstBuffer *buffer, const GcvFrame *frame, GError **error)
{
  const GstCudaVisionSpan span = gst_cuda_vision_get_span (buffer, request->info, request->segment);

  self->main_time = get_time (&span, 0, self->main_time);
  return gcv_aligner_add_frame (
      self->aligner, frame, self->main_time, request->deadline != 0, error);
}

static gboolean
add_frames (Content *self, const Request *request, GError **error)
{
  gboolean ok = gcv_aligner_count_undecided (self->aligner) > 0 ||
      add_frame (self, request, request->buffer, request->frame, error);

  for (const GList *item = g_queue_peek_nth_link (
           request->following, MAX (gcv_aligner_count_undecided (self->aligner) - 1, 0));
       ok && item; item = item->next) {
    GstCudaVisionMapping mapping;

    if (!gst_cuda_vision_mapping_open (
            &mapping, item->data, request->info, request->stream, GST_MAP_READ, error))
      return FALSE;
    ok = add_frame (self, request, item->data, &mapping.frame, error);
    gst_cuda_vision_mapping_close (&mapping, NULL);
  }
  return ok;
}

GstFlowReturn
gst_cuda_vision_content_pair (Content *self, GstCudaVisionSidePad *pad, const Request *request,
    GstCudaVisionPairedFrame *paired, GError **error)
{
  g_auto (GstCudaVisionPairedFrame) reading = { 0 };
  GstFlowReturn flow = fill_window (self, pad, request, &reading, error);
  const gboolean aligns =
      flow == GST_FLOW_OK && self->aligner && !gst_cuda_vision_side_pad_get_status (pad).is_still;

  if (flow == GST_FLOW_ERROR || (aligns && !add_frames (self, request, error)) ||
      !gcv_stream_wait (request->stream, error)) {
    gcv_stream_discard (request->stream);
    gst_cuda_vision_content_clear (self);
    return GST_FLOW_ERROR;
  }
  if (!aligns)
    return flow;

  const GcvAlignment alignment = gcv_aligner_decide (self->aligner);
  if (alignment.frame) {
    *paired = *(const GstCudaVisionPairedFrame *) alignment.note;
    paired->frame = alignment.frame;
    paired->repeated = alignment.repeated;
  }
  GST_LOG_OBJECT (pad, "main frame at %" GST_TIME_FORMAT ": partner %" G_GINT64_FORMAT,
      GST_TIME_ARGS (GST_BUFFER_PTS (request->buffer)), alignment.frame ? paired->index : -1);
  return GST_FLOW_OK;
}
