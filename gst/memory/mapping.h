/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer's pixels as a GcvFrame in a device's memory, wherever they came in. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"
#include "gst/memory/colorimetry.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* Any size, so that one past the limit gets an error that says so. */
#define GST_CUDA_VISION_SIZE_CAPS \
  "width = " GST_VIDEO_SIZE_RANGE ", height = " GST_VIDEO_SIZE_RANGE \
  ", framerate = " GST_VIDEO_FPS_RANGE
#define GST_CUDA_VISION_FORMAT_NAME(id, name, ...) name ", "
#define GST_CUDA_VISION_FORMAT_CAPS \
  "format = (string) { " GCV_FOR_EACH_FORMAT (GST_CUDA_VISION_FORMAT_NAME) \
      GST_CUDA_VISION_NEWER_FORMATS "}, " GST_CUDA_VISION_SIZE_CAPS
#if GST_CHECK_VERSION(1, 24, 0)
#define GST_CUDA_VISION_NEWER_FORMATS GCV_FOR_EACH_NEWER_FORMAT (GST_CUDA_VISION_FORMAT_NAME)
#else
#define GST_CUDA_VISION_NEWER_FORMATS ""
#endif
#define GST_CUDA_VISION_SYSTEM_CAPS "video/x-raw, " GST_CUDA_VISION_FORMAT_CAPS

/* CUDA memory comes first, or cudaupload would take the chance to pass system memory through. */
#ifdef HAVE_CUDA
#define GST_CUDA_VISION_CAPS \
  "video/x-raw(memory:CUDAMemory), " GST_CUDA_VISION_FORMAT_CAPS "; " GST_CUDA_VISION_SYSTEM_CAPS
#else
#define GST_CUDA_VISION_CAPS GST_CUDA_VISION_SYSTEM_CAPS
#endif

typedef struct
{
  /* Narrowed to the buffer's crop meta, if it has one. */
  GcvFrame frame;

  /*< private >*/
  GstBuffer *buffer;
  const GstVideoInfo *info;
  GstMapFlags flags;
  GstVideoFrame video;
  gboolean video_mapped;
  /* A copy, if the stream cannot reach the buffer's own memory. */
  GstBuffer *staged;
} GstCudaVisionMapping;

/* @buffer and @info must last until the mapping is closed. For GST_MAP_READWRITE, see
 * gst_cuda_vision_buffer_can_be_drawn_on(). */
gboolean gst_cuda_vision_mapping_open (GstCudaVisionMapping *mapping, GstBuffer *buffer,
    const GstVideoInfo *info, GcvStream *stream, GstMapFlags flags, GError **error);
/* Call it once the stream's work on the frame is done. Only a write mapping can fail. */
gboolean gst_cuda_vision_mapping_close (GstCudaVisionMapping *mapping, GError **error);

/* The part of @buffer that is the picture. */
GstVideoRectangle gst_cuda_vision_buffer_get_picture (GstBuffer *buffer, const GstVideoInfo *info);
/* Whether @stream can map @buffer without a staged copy. */
gboolean gst_cuda_vision_buffer_is_within_reach (GstBuffer *buffer, const GcvStream *stream);
/* Whether nobody else sees its memory. */
gboolean gst_cuda_vision_buffer_can_be_drawn_on (GstBuffer *buffer);

/* Returns: (transfer full): a copy of @buffer, with its metas. With a @cuda_pool (see
 * gst_cuda_vision_interop_acquire()), CUDA memory is copied to CUDA memory; anything else is copied
 * to a mirror on @stream's device. Keep both buffers until the next wait for @stream. */
GstBuffer *gst_cuda_vision_buffer_copy (GstBuffer *buffer, const GstVideoInfo *info,
    GcvStream *stream, GstBufferPool **cuda_pool, GError **error);

/* For gst_buffer_foreach_meta(): copies to the buffer @to all that do not describe memory. */
gboolean gst_cuda_vision_buffer_copy_meta (GstBuffer *from, GstMeta **meta, gpointer to);

G_END_DECLS
