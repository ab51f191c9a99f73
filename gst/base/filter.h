/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of every element: negotiation, the allocation query, drawing and errors. */
#pragma once

#include "gst/base/chain.h"
#include "gst/common.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

#define GST_TYPE_CUDA_VISION_FILTER (gst_cuda_vision_filter_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCudaVisionFilter, gst_cuda_vision_filter, GST, CUDA_VISION_FILTER, GstBaseTransform)

struct _GstCudaVisionFilterClass
{
  GstBaseTransformClass parent_class;

  /* The element's own work, as in GstCudaVisionMemberClass. All but collect are optional. */
  gboolean (*can_join) (GstCudaVisionFilter *self, GstCudaVisionFrameState *state);
  GstFlowReturn (*submit) (
      GstCudaVisionFilter *self, GstCudaVisionFrameState *state, GError **error);
  gboolean (*collect) (GstCudaVisionFilter *self, GstCudaVisionFrameState *state, GError **error);
  void (*abandon) (GstCudaVisionFilter *self);
  /* When its chain has ended, and no other element needs what this one offered. */
  void (*finish) (GstCudaVisionFilter *self);
};

/* Gives the element a stream on @device. Without this call it draws wherever the overlays are. */
gboolean gst_cuda_vision_filter_set_device (
    GstCudaVisionFilter *self, GcvDevice *device, GError **error);
/* Returns: (transfer none) (nullable) */
GcvStream *gst_cuda_vision_filter_get_stream (GstCudaVisionFilter *self);

/* For an element that works on after its chain has ended: what it knows of its neighbours, and a
 * way to count that work in `processing-time`. */
const GstCudaVisionMember *gst_cuda_vision_filter_get_member (GstCudaVisionFilter *self);
void gst_cuda_vision_filter_add_time (GstCudaVisionFilter *self, GstClockTime time);

/* For an element about to read the frame on its GPU: if later elements or the drawing will too,
 * swaps a buffer of plain system memory for one that keeps the upload. */
gboolean gst_cuda_vision_filter_keep_upload (GstCudaVisionFilter *self,
    GstCudaVisionFrameState *state, gboolean adds_overlay, GError **error);

/* Streaming thread. Whether its source is live. */
gboolean gst_cuda_vision_filter_is_live (GstCudaVisionFilter *self);
/* With @keep, this element and ours upstream of it ignore QoS events, and pass none on. */
void gst_cuda_vision_filter_keep_frames (GstCudaVisionFilter *self, gboolean keep);

/* Whether it has posted an error for a frame of this stream. */
gboolean gst_cuda_vision_filter_has_failed (GstCudaVisionFilter *self);

/* Adds our part to the answer to an allocation query, on any sink pad. */
void gst_cuda_vision_filter_answer_allocation (GstCudaVisionFilter *self, GstQuery *query);

G_END_DECLS
