/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/paired-frame.h"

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
