/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that this plugin asks of libgstcuda. A build without CUDA has a version that finds no CUDA
 * memory and no context. */
#pragma once

#include "cuda/core/stream.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* GST_MAP_CUDA and its caps feature, without the toolkit's headers. */
#define GST_CUDA_VISION_MAP_CUDA ((GstMapFlags) (GST_MAP_FLAG_LAST << 1))
#define GST_CUDA_VISION_CUDA_FEATURE "memory:CUDAMemory"
#define GST_CUDA_VISION_CONTEXT_TYPE "gst.cuda.context"

/* As in libgstcuda's headers, which need the toolkit's. */
typedef struct _GstCudaContext GstCudaContext;

/* Returns: (transfer none) (nullable): the context of @buffer, if it is one CUDA memory */
GstCudaContext *gst_cuda_vision_interop_get_context (GstBuffer *buffer);
gboolean gst_cuda_vision_interop_is_device (GstCudaContext *cuda_context, const GcvDevice *device);
/* Any context is on GPU -1. */
gboolean gst_cuda_vision_interop_is_on_gpu (GstCudaContext *cuda_context, gint device_id);
GcvDevice *gst_cuda_vision_interop_new_device (GstCudaContext *cuda_context, GError **error);

/* Returns: (transfer full): the context for pipelines that bring none. They all get the same one
 * while it is in use, because a GPU runs one context at a time. */
GstContext *gst_cuda_vision_interop_get_default (gint device_id, GError **error);

/* As gst_cuda_handle_set_context() and gst_cuda_handle_context_query(). */
void gst_cuda_vision_interop_offer (
    GstElement *element, GstContext *context, gint device_id, GstCudaContext **cuda_context);
gboolean gst_cuda_vision_interop_answer (
    GstElement *element, GstQuery *query, GstCudaContext *cuda_context);

/* Set, within a chain, on a buffer whose memory nothing but a decoder has written. */
#define GST_CUDA_VISION_BUFFER_FLAG_DECODED GST_VIDEO_BUFFER_FLAG_LAST

/* Makes @stream's work wait for what upstream still has to do on @buffer, which is mapped. */
gboolean gst_cuda_vision_interop_follow (GcvStream *stream, GstBuffer *buffer, GError **error);

/* A buffer of CUDA memory in @cuda_context, from *@pool, which is replaced if it does not fit. */
GstBuffer *gst_cuda_vision_interop_acquire (
    GstBufferPool **pool, GstCudaContext *cuda_context, const GstVideoInfo *info, GError **error);

static inline void
gst_cuda_vision_clear_pool (GstBufferPool **pool)
{
  if (*pool)
    gst_buffer_pool_set_active (*pool, FALSE);
  gst_clear_object (pool);
}

G_END_DECLS
