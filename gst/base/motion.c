/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/motion.h"

#include "gst/common.h"

#define GST_CAT_DEFAULT gst_cuda_vision_chain_debug

const GcvMotion *
gst_cuda_vision_motion_submit (GstCudaVisionMotion *self, GstCudaVisionFrameState *state,
    GcvStream *stream, const GcvFrame *frame, gboolean restart, GError **error)
{
  const GcvMotion *offered = state->motion;

  if (self->current)
    return self->current;
  if (!self->estimator &&
      !(self->estimator = gcv_motion_estimator_new (stream, frame->width, frame->height, error)))
    return NULL;
  if (restart)
    gcv_motion_estimator_restart (self->estimator);
  self->current = gcv_motion_estimator_submit (self->estimator, frame, offered, error);
  GST_LOG ("%s the motion",
      offered && self->current && offered->flow_memory == self->current->flow_memory ? "shared"
                                                                                     : "computed");
  return self->current;
}

gboolean
gst_cuda_vision_motion_offer (
    GstCudaVisionMotion *self, GstCudaVisionFrameState *state, GcvStream *stream, GError **error)
{
  if (!self->current)
    return TRUE;
  if (!gcv_stream_follow (stream, self->current->stream, error))
    return FALSE;
  state->motion = self->current;
  return TRUE;
}

void
gst_cuda_vision_motion_collect (GstCudaVisionMotion *self)
{
  if (self->current)
    gcv_motion_estimator_collect (self->estimator);
  else if (self->estimator)
    gcv_motion_estimator_restart (self->estimator);
  self->current = NULL;
}

void
gst_cuda_vision_motion_clear (GstCudaVisionMotion *self)
{
  g_clear_pointer (&self->estimator, gcv_motion_estimator_free);
  self->current = NULL;
}
