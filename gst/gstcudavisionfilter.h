/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of every element: negotiation, the back end, mapping, drawing and errors. */
#pragma once

#include "cuda/context.h"
#include "cuda/frame.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_debug);
#define GST_CAT_DEFAULT gst_cuda_vision_debug

#define GST_CUDA_VISION_AUTHOR "The gst-cudavision authors"

#define GST_TYPE_CUDA_VISION_FILTER (gst_cuda_vision_filter_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCudaVisionFilter, gst_cuda_vision_filter, GST, CUDA_VISION_FILTER, GstBaseTransform)

struct _GstCudaVisionFilterClass
{
  GstBaseTransformClass parent_class;
};

G_END_DECLS
