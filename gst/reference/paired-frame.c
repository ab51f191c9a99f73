/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/paired-frame.h"

#include "gst/meta/results.h"

void
gst_cuda_vision_paired_frame_init (
    GstCudaVisionPairedFrame *self, const GstCudaVisionSideFrame *frame)
{
  const GstVideoRectangle picture =
      gst_cuda_vision_buffer_get_picture (frame->buffer, &frame->info);

  *self = (GstCudaVisionPairedFrame){
    .state = GST_CUDA_VISION_PAIR_FOUND,
    .source = GST_CUDA_VISION_PAIR_FROM_PAD,
    .width = picture.w,
    .height = picture.h,
    .pts = GST_BUFFER_PTS (frame->buffer),
    .serial = frame->serial,
    .results = gst_cuda_vision_buffer_get_results (frame->buffer),
    .buffer = frame->buffer,
    .info = frame->info,
    .guessed_tags = frame->guessed_tags,
    .epoch = frame->epoch,
    .index = frame->index,
  };
}

const GcvFrame *
gst_cuda_vision_paired_frame_get_pixels (
    GstCudaVisionPairedFrame *self, GcvStream *stream, GError **error)
{
  g_return_val_if_fail (self->frame || self->buffer, NULL);

  if (!self->frame &&
      gst_cuda_vision_mapping_open (
          &self->mapping, self->buffer, &self->info, stream, GST_MAP_READ, error))
    self->frame = &self->mapping.frame;
  return self->frame;
}

void
gst_cuda_vision_paired_frame_clear (GstCudaVisionPairedFrame *self)
{
  gst_cuda_vision_mapping_close (&self->mapping, NULL);
  gst_clear_buffer (&self->buffer);
  *self = (GstCudaVisionPairedFrame){ 0 };
}
