/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's stream, and how it gets a frame onto that stream's device and draws on it. */
#pragma once

#include "cuda/draw/draw.h"
#include "gst/base/frame-state.h"
#include "gst/memory/mapping.h"

G_BEGIN_DECLS

/* Starts as zeros, with the element filled in. */
typedef struct
{
  GstElement *element;
  gboolean cuda_caps;
  /* Replaced under the element's object lock, because a side pad's thread reads it. */
  GcvStream *stream;
  /* If not, it draws wherever the frame or the overlays are. */
  gboolean device_is_set;

  /*< private >*/
  GcvPainter *painter;
  GstBufferPool *cuda_pool;
  GstCudaVisionMapping mapping;
} GstCudaVisionDrawer;

gboolean gst_cuda_vision_drawer_use_device (
    GstCudaVisionDrawer *self, GcvDevice *device, GError **error);
void gst_cuda_vision_drawer_stop (GstCudaVisionDrawer *self);

/* Swaps a buffer of plain system memory for one that keeps its upload. */
gboolean gst_cuda_vision_drawer_keep_upload (
    GstCudaVisionDrawer *self, GstCudaVisionFrameState *state, GError **error);

/* The steps of drawing. Opening copies a frame that others can see. If it succeeds, collect
 * follows, with whether all went well in between. */
gboolean gst_cuda_vision_drawer_choose_device (
    GstCudaVisionDrawer *self, GstBuffer *buffer, const GArray *layers, GError **error);
gboolean gst_cuda_vision_drawer_open (
    GstCudaVisionDrawer *self, GstCudaVisionFrameState *state, GError **error);
gboolean gst_cuda_vision_drawer_submit (
    GstCudaVisionDrawer *self, const GArray *layers, const GcvVetoes *vetoes, GError **error);
gboolean gst_cuda_vision_drawer_collect (
    GstCudaVisionDrawer *self, gboolean submitted, GError **error);

G_END_DECLS
