/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where results and overlays lie on a buffer whose picture has been moved since they were made.
 *
 * Each result and layer holds a map from its analysed frame to the buffer, as it was at the last of
 * our elements. What stock elements have done since is in a second meta. Only that one has tags, so
 * only it hears of their changes, and only it is lost where they cannot be told. */
#pragma once

#include "cuda/image/matrix.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

#define GST_CUDA_VISION_GEOMETRY_META_NAME "GstCudaVisionGeometryMeta"

/* An element's knowledge of its surroundings. Starts as zeros. */
typedef struct
{
  /* A scaler downstream has add-borders=false. */
  gboolean stretches;
  gboolean warned;
} GstCudaVisionGeometry;

void gst_cuda_vision_geometry_register (void);
/* Call it when the pipeline downstream of @srcpad may have changed. */
void gst_cuda_vision_geometry_look_downstream (GstCudaVisionGeometry *self, GstPad *srcpad);

/* For a writable @buffer that has come in through @sinkpad: brings all maps up to date. If a change
 * is unknown, results lose their maps, and overlays are dropped with a warning. */
void gst_cuda_vision_geometry_enter (
    GstCudaVisionGeometry *self, GstPad *sinkpad, GstBuffer *buffer);
/* For a writable @buffer whose maps are up to date, once its regions of interest are added. */
void gst_cuda_vision_geometry_leave (const GstCudaVisionGeometry *self, GstBuffer *buffer);

/* For an element that warps, between those two. @output has a copy of the input's metas, and
 * @transform maps the input's pixels, before any crop meta, to those of @info. Moves all results,
 * overlays and regions of interest, and removes the regions that end up outside. */
void gst_cuda_vision_buffer_transform_geometry (
    GstBuffer *output, GcvMatrix transform, const GstVideoInfo *info);

/* The map from a result's coordinates to the buffer's, before any crop meta. NULL is unknown. */
void gst_cuda_vision_result_set_placement (GstStructure *result, const GcvMatrix *placement);
/* Returns FALSE if it is unknown. */
gboolean gst_cuda_vision_result_get_placement (const GstStructure *result, GcvMatrix *placement);
/* For a user of a result without one. */
const gchar *gst_cuda_vision_describe_lost_geometry (void);

/* The bounds of @box under @transform, within @width by @height. Returns FALSE if nothing is left.
 */
gboolean gst_cuda_vision_rectangle_transform (
    GstVideoRectangle *box, GcvMatrix transform, gint width, gint height);

G_END_DECLS
