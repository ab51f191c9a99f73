/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What caps say about colour. */
#pragma once

#include "cuda/image/frame.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* A custom meta with the int "stops": the light of a PQ frame was halved so many times to fit. */
#define GST_CUDA_VISION_LIGHT_META_NAME "GstCudaVisionLightMeta"

/* As gst_video_info_from_caps(), which drops all colour tags if the matrix is missing. */
gboolean gst_cuda_vision_video_info_from_caps (GstVideoInfo *info, const GstCaps *caps);

/* GStreamer's own guess for a frame whose matrix is unknown. */
GstVideoColorMatrix gst_cuda_vision_guess_matrix (const GstVideoInfo *info);

GcvColorimetry gst_cuda_vision_buffer_get_colorimetry (GstBuffer *buffer, const GstVideoInfo *info);

G_END_DECLS
