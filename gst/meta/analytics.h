/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's analytics metadata, beside our own. Each function does nothing before the version
 * that has what it needs: 1.24, and 1.26 for masks. */
#pragma once

#include "cuda/core/array.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* Adds @region, which @element has put on @buffer, as a detection with a track of the same id. */
void gst_cuda_vision_analytics_add_region (GstElement *element, GstBuffer *buffer,
    const GstVideoRegionOfInterestMeta *region, gfloat confidence, GstClockTime running_time);
/* @mask covers @area with bytes from 0, the background, to @objects. It is not downloaded. */
void gst_cuda_vision_analytics_add_mask (
    GstBuffer *buffer, GcvArray *mask, gint objects, GstVideoRectangle area);

/* Returns FALSE unless @meta is analytics metadata that needed, and got, a copy of its own kind. */
gboolean gst_cuda_vision_analytics_copy (GstBuffer *to, GstMeta *meta, GstBuffer *from);

/* gst_buffer_copy(), with the detections. */
GstBuffer *gst_cuda_vision_buffer_copy_shallow (GstBuffer *buffer);

typedef struct
{
  GQuark type;
  /* In the buffer's pixels, before any crop meta. It may lie partly or wholly outside. */
  GstVideoRectangle box;
} GstCudaVisionRegion;

/* Returns: (transfer full) (element-type GstCudaVisionRegion): @buffer's regions of interest, and
 * the bounds of its detections, bar those that gst_cuda_vision_analytics_add_region() made of them
 */
GArray *gst_cuda_vision_buffer_list_regions (GstBuffer *buffer);

G_END_DECLS
