/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The overlays that are still to be drawn on a buffer.
 *
 * In the answer to an allocation query, its API type says that another of our elements follows. */
#pragma once

#include "cuda/draw/layer.h"

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct
{
  GstMeta meta;
  /* Of GcvLayer. The last of our elements draws the pending ones; the deferred ones wait for a
   * cudavisionoverlay. */
  GArray *pending;
  GArray *deferred;
  /* The pixels have something drawn on them. */
  gboolean drawn;
  /* An element has drawn because it took itself for the last. */
  gboolean drawn_as_last;
  /* Names the run of a chain that has done the buffer's work ahead of its pads, or 0. */
  guint64 ticket;
} GstCudaVisionOverlayMeta;

#define GST_CUDA_VISION_OVERLAY_META_API_TYPE (gst_cuda_vision_overlay_meta_api_get_type ())
GType gst_cuda_vision_overlay_meta_api_get_type (void);

/* Returns: (transfer none) (nullable) */
GstCudaVisionOverlayMeta *gst_cuda_vision_buffer_get_overlay (GstBuffer *buffer);
/* Adds an empty one to @buffer, which is writable, if it has none. */
GstCudaVisionOverlayMeta *gst_cuda_vision_buffer_ensure_overlay (GstBuffer *buffer);

gboolean gst_cuda_vision_buffer_has_pending_layers (GstBuffer *buffer);

/* An array of GcvLayer that holds references to the layers' arrays. */
GArray *gst_cuda_vision_layers_new (void);
void gst_cuda_vision_layers_add (GArray *layers, const GcvLayer *layer);
void gst_cuda_vision_layers_add_all (GArray *to, const GArray *from);
/* Leaves @from empty. */
void gst_cuda_vision_layers_move (GArray *to, GArray *from);

G_END_DECLS
