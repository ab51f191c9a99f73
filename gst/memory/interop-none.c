/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a build without CUDA, where no buffer and no element ever has a context. */
#include "gst/memory/interop.h"

GstCudaVisionShared *
gst_cuda_vision_interop_get_shared (GstBuffer *buffer)
{
  return NULL;
}

gboolean
gst_cuda_vision_interop_is_device (GstCudaVisionShared *shared, const GcvDevice *device)
{
  return FALSE;
}

gboolean
gst_cuda_vision_interop_is_on_gpu (GstCudaVisionShared *shared, gint device_id)
{
  return FALSE;
}

GcvDevice *
gst_cuda_vision_interop_new_device (GstCudaVisionShared *shared, GError **error)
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
    GstElement *element, GstContext *context, gint device_id, GstCudaVisionShared **shared)
{
}

gboolean
gst_cuda_vision_interop_answer (GstElement *element, GstQuery *query, GstCudaVisionShared *shared)
{
  return FALSE;
}

gboolean
gst_cuda_vision_interop_follow (GcvContext *context, GstBuffer *buffer, GError **error)
{
  return TRUE;
}

GstBuffer *
gst_cuda_vision_interop_acquire (
    GstBufferPool **pool, GstCudaVisionShared *shared, const GstVideoInfo *info, GError **error)
{
  gcv_cuda_probe (-1, error);
  return NULL;
}
