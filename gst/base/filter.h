/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of every element: negotiation, the allocation query, drawing and errors. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"
#include "gst/common.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_DRAW_AUTO,
  GST_CUDA_VISION_DRAW_NOW,
  GST_CUDA_VISION_DRAW_LATER,
} GstCudaVisionDraw;

/* One buffer on its way through an element. */
typedef struct
{
  /* Writable, though its memory may be shared. */
  GstBuffer *buffer;
  const GstVideoInfo *info;
  /* When the overlays on it are drawn. */
  GstCudaVisionDraw draw;
} GstCudaVisionFrameState;

#define GST_TYPE_CUDA_VISION_FILTER (gst_cuda_vision_filter_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCudaVisionFilter, gst_cuda_vision_filter, GST, CUDA_VISION_FILTER, GstBaseTransform)

struct _GstCudaVisionFilterClass
{
  GstBaseTransformClass parent_class;

  /* The element's own work, before any drawing. It sets @error with GST_FLOW_ERROR. */
  GstFlowReturn (*process) (
      GstCudaVisionFilter *self, GstCudaVisionFrameState *state, GError **error);
};

/* Gives the element a stream on @device. Without this call it draws wherever the overlays are. */
gboolean gst_cuda_vision_filter_set_device (
    GstCudaVisionFilter *self, GcvDevice *device, GError **error);
/* Returns: (transfer none) (nullable) */
GcvStream *gst_cuda_vision_filter_get_stream (GstCudaVisionFilter *self);

/* For an element about to read the frame on its GPU: if later elements or the drawing will too,
 * swaps a buffer of plain system memory for one that keeps the upload. */
gboolean gst_cuda_vision_filter_keep_upload (GstCudaVisionFilter *self,
    GstCudaVisionFrameState *state, gboolean adds_overlay, GError **error);

/* Adds our part to the answer to an allocation query, on any sink pad. */
void gst_cuda_vision_filter_answer_allocation (GstCudaVisionFilter *self, GstQuery *query);

G_END_DECLS
