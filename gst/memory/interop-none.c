/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a build without CUDA, where no buffer and no element ever has a context. */
#include "gst/memory/interop.h"

GstCudaContext *
gst_cuda_vision_interop_get_context (GstBuffer *buffer)
{
  return NULL;
}

gboolean
gst_cuda_vision_interop_is_device (GstCudaContext *cuda_context, const GcvDevice *device)
{
  return FALSE;
}

gboolean
gst_cuda_vision_interop_is_on_gpu (GstCudaContext *cuda_context, gint device_id)
{
  return FALSE;
}

GcvDevice *
gst_cuda_vision_interop_new_device (GstCudaContext *cuda_context, GError **error)
{
  return gcv_device_new_cuda (-1, error);
}

GstContext *
gst_cuda_vision_interop_get_default (gint device_id, GError **error)
{
  gcv_cuda_probe (device_id, error);
  return NULL;
}

void
gst_cuda_vision_interop_offer (
    GstElement *element, GstContext *context, gint device_id, GstCudaContext **cuda_context)
{
}

gboolean
gst_cuda_vision_interop_answer (GstElement *element, GstQuery *query, GstCudaContext *cuda_context)
{
  return FALSE;
}

gboolean
gst_cuda_vision_interop_follow (GcvStream *stream, GstBuffer *buffer, GError **error)
{
  return TRUE;
}

GstBuffer *
gst_cuda_vision_interop_acquire (
    GstBufferPool **pool, GstCudaContext *cuda_context, const GstVideoInfo *info, GError **error)
{
  gcv_cuda_probe (-1, error);
  return NULL;
}
