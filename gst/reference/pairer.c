/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/pairer.h"

#include "gst/common.h"

#define GST_CAT_DEFAULT gst_cuda_vision_pairing_debug

/* More than two containers' timestamps for one frame differ by. */
#define ROUNDING (2 * GST_MSECOND)

typedef enum
{
  UNDECIDED,
  UNPAIRED,
  THE_OLDEST,
} Decision;

GstCudaVisionSpan
gst_cuda_vision_get_span (GstBuffer *buffer, const GstVideoInfo *info, const GstSegment *segment)
{
  const GstClockTime stated =
      GST_BUFFER_DURATION (buffer) > 0 ? GST_BUFFER_DURATION (buffer) : GST_CLOCK_TIME_NONE;
  const GstClockTime nominal = info->fps_n > 0
      ? gst_util_uint64_scale_int (GST_SECOND, info->fps_d, info->fps_n)
      : GST_CLOCK_TIME_NONE;
  GstCudaVisionSpan span = { GST_CLOCK_TIME_NONE, MIN (stated, nominal), FALSE };

  if (segment->format != GST_FORMAT_TIME)
    return span;

  /* Files of variable rate may give their clock's rate as the frame rate. */
  if (nominal <= ROUNDING && GST_CLOCK_TIME_IS_VALID (stated))
    span.duration = stated;
  if (GST_CLOCK_TIME_IS_VALID (span.duration))
    span.duration = (GstClockTime) ((gdouble) span.duration / ABS (segment->rate));
  span.start = gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  span.clipped = segment->rate > 0 && segment->start > 0 &&
      GST_BUFFER_PTS (buffer) == segment->start && stated <= ROUNDING && stated < nominal;
  return span;
}

static const GstCudaVisionSpan *
span_at (GstCudaVisionPairer *self, guint index)
{
  const GstCudaVisionSideFrame *frame = g_queue_peek_nth (&self->frames, index);

  return frame ? &frame->span : NULL;
}

static void
drop_oldest (GstCudaVisionPairer *self)
{
  g_autofree GstCudaVisionSideFrame *frame = g_queue_pop_head (&self->frames);

  GST_TRACE ("done with the frame at %" GST_TIME_FORMAT, GST_TIME_ARGS (frame->span.start));
  gst_buffer_unref (frame->buffer);
}

void
gst_cuda_vision_pairer_add (GstCudaVisionPairer *self, const GstCudaVisionSideFrame *frame)
{
  const gboolean sent_again = self->sole.buffer && self->sole_flushed &&
      GST_BUFFER_PTS (self->sole.buffer) == GST_BUFFER_PTS (frame->buffer);

  if (self->sole.buffer && !self->is_still && !sent_again)
    self->has_several = TRUE;
  gst_clear_buffer (&self->sole.buffer);
  self->is_still = self->sole_flushed = FALSE;
  if (!self->has_several) {
    self->sole = *frame;
    gst_buffer_ref (frame->buffer);
  }
  g_queue_push_tail (&self->frames, g_memdup2 (frame, sizeof *frame));
  gst_buffer_ref (frame->buffer);
}

void
gst_cuda_vision_pairer_add_gap (GstCudaVisionPairer *self, GstClockTime end)
{
  if (GST_CLOCK_TIME_IS_VALID (end))
    self->gap_end = end;
}

void
gst_cuda_vision_pairer_set_ended (GstCudaVisionPairer *self, gboolean ended)
{
  self->ended = ended;
  if (ended && self->sole.buffer && !self->sole_flushed)
    self->is_still = TRUE;
}

void
gst_cuda_vision_pairer_flush (GstCudaVisionPairer *self)
{
  while (self->frames.length > 0)
    drop_oldest (self);
  self->sole_flushed = TRUE;
  self->ended = FALSE;
  self->gap_end = 0;
  self->to_skip = 0;
}

void
gst_cuda_vision_pairer_clear (GstCudaVisionPairer *self)
{
  gst_cuda_vision_pairer_flush (self);
  gst_clear_buffer (&self->sole.buffer);
  *self = (GstCudaVisionPairer){ 0 };
}

void
gst_cuda_vision_pairer_take (GstCudaVisionPairer *self, GstCudaVisionSideFrame *frame)
{
  *frame = *(GstCudaVisionSideFrame *) g_queue_peek_head (&self->frames);
  gst_buffer_ref (frame->buffer);
  drop_oldest (self);
}

static void
catch_up (GstCudaVisionPairer *self)
{
  for (; self->to_skip > 0 && self->frames.length > 0; self->to_skip--)
    drop_oldest (self);
}

void
gst_cuda_vision_pairer_skip (GstCudaVisionPairer *self)
{
  self->to_skip++;
  catch_up (self);
}

void
gst_cuda_vision_pairer_lose_oldest (GstCudaVisionPairer *self)
{
  drop_oldest (self);
  self->to_skip--;
}

/* How much longer @side lasts than @own, if either is a clipped frame, which only its end
 * identifies. */
static GstClockTimeDiff
overhang (const GstCudaVisionSpan *own, const GstCudaVisionSpan *side)
{
  if (!own->clipped && !side->clipped)
    return 0;
  return GST_CLOCK_DIFF (MIN (own->duration, GST_SECOND), MIN (side->duration, GST_SECOND));
}

/* How far @side is ahead of the main frame. */
static GstClockTimeDiff
lead (const GstCudaVisionPairingRequest *request, const GstCudaVisionSpan *side)
{
  return GST_CLOCK_DIFF (request->span.start, side->start) + request->offset +
      overhang (&request->span, side);
}

/* The paired frame is nearer than this. */
static GstClockTimeDiff
reach (const GstCudaVisionPairingRequest *request, const GstCudaVisionSpan *side)
{
  const GstClockTime duration = MIN (request->span.duration, side->duration);

  if (request->tolerance)
    return (GstClockTimeDiff) request->tolerance + 1;
  if (!GST_CLOCK_TIME_IS_VALID (duration) || request->span.clipped || side->clipped)
    return ROUNDING;
  return (GstClockTimeDiff) (duration / 2);
}

/* But for rounding, @side has the main frame's time. Then no later frame is better, though a file
 * with faulty timestamps may have more with that time. */
static gboolean
coincides (const GstCudaVisionPairingRequest *request, const GstCudaVisionSpan *side)
{
  GstCudaVisionPairingRequest strict = *request;

  strict.tolerance = 0;
  return ABS (lead (request, side)) <
      MIN (ROUNDING, MIN (reach (request, side), reach (&strict, side)));
}

static gboolean
is_in_gap (GstCudaVisionPairer *self, const GstCudaVisionPairingRequest *request)
{
  const GstCudaVisionSpan next = { self->gap_end, GST_CLOCK_TIME_NONE, FALSE };

  return self->gap_end > 0 && lead (request, &next) >= reach (request, &next);
}

static Decision
decide_by_time (
    GstCudaVisionPairer *self, const GstCudaVisionPairingRequest *request, gboolean final)
{
  while (self->frames.length >= 2 && GST_CLOCK_TIME_IS_VALID (span_at (self, 1)->start) &&
      !coincides (request, span_at (self, 0)) &&
      lead (request, span_at (self, 1)) < ABS (lead (request, span_at (self, 0))))
    drop_oldest (self);

  const GstCudaVisionSpan *oldest = span_at (self, 0);
  final = final || self->frames.length >= 2 || is_in_gap (self, request);
  if (!oldest)
    return final ? UNPAIRED : UNDECIDED;

  const GstClockTimeDiff ahead = lead (request, oldest);
  if (ABS (ahead) < reach (request, oldest) && (final || ahead >= 0 || coincides (request, oldest)))
    return THE_OLDEST;
  /* A first frame may yet turn out to be a still. */
  return final || (ahead >= 0 && self->has_several) ? UNPAIRED : UNDECIDED;
}

static Decision
decide_by_order (
    GstCudaVisionPairer *self, const GstCudaVisionPairingRequest *request, gboolean final)
{
  const GstCudaVisionSpan *own = &request->span;
  const GstCudaVisionSpan *oldest = span_at (self, 0);

  if (oldest && overhang (own, oldest) <= -(GstClockTimeDiff) ROUNDING)
    drop_oldest (self);
  catch_up (self);
  if (self->to_skip >= 0 && (oldest = span_at (self, 0)))
    return overhang (own, oldest) < (GstClockTimeDiff) ROUNDING ? THE_OLDEST : UNPAIRED;
  if (self->to_skip >= 0 && !final)
    return UNDECIDED;

  self->to_skip++;
  return UNPAIRED;
}

gboolean
gst_cuda_vision_pairer_pair (GstCudaVisionPairer *self, const GstCudaVisionPairingRequest *request,
    gboolean last_chance, GstCudaVisionSideFrame *paired)
{
  const gboolean final = last_chance || self->ended;
  const gboolean by_order = request->pairing == GST_CUDA_VISION_PAIRING_ORDER ||
      !GST_CLOCK_TIME_IS_VALID (request->span.start) ||
      (self->frames.length > 0 && !GST_CLOCK_TIME_IS_VALID (span_at (self, 0)->start));

  if (self->is_still) {
    *paired = self->sole;
    paired->index = -1;
    gst_buffer_ref (paired->buffer);
    return TRUE;
  }

  const Decision decision =
      by_order ? decide_by_order (self, request, final) : decide_by_time (self, request, final);
  paired->buffer = NULL;
  if (decision == THE_OLDEST) {
    *paired = *(GstCudaVisionSideFrame *) g_queue_peek_head (&self->frames);
    gst_buffer_ref (paired->buffer);
    if (by_order || !request->tolerance)
      drop_oldest (self);
  }
  return decision != UNDECIDED;
}
