/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes GStreamer's analytics metadata through a warp. GStreamer's own transforms cannot turn it.
 */
#pragma once

#include "cuda/image/matrix.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* If @meta, of @from, is analytics metadata, gives @to a copy and returns TRUE. @transform maps the
 * pixels of @from, before any crop meta, to those of @info.
 *
 * Detections and masks move. Those that end up outside are left out, and so are the classes, tracks
 * and other entries that only they were related to. All else is kept, with its relations. */
gboolean gst_cuda_vision_analytics_warp (
    GstBuffer *to, GstMeta *meta, GstBuffer *from, GcvMatrix transform, const GstVideoInfo *info);

G_END_DECLS
