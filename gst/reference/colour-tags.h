/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which of an input's colour tags are its own. An encoder that writes none has seldom changed the
 * colours, so the other input's tags are a better guess than one from the frame's size. */
#pragma once

#include "cuda/image/frame.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_TAG_NONE = 0,
  GST_CUDA_VISION_TAG_MATRIX = 1 << 0,
  GST_CUDA_VISION_TAG_TRANSFER = 1 << 1,
  GST_CUDA_VISION_TAG_PRIMARIES = 1 << 2,
  GST_CUDA_VISION_TAG_ALL = (1 << 3) - 1,
} GstCudaVisionColourTags;

/* Those that the source of @caps, which arrive at the sink pad @pad, has left open. */
GstCudaVisionColourTags gst_cuda_vision_find_guessed_tags (GstPad *pad, const GstCaps *caps);

/* If both are Y'CbCr, gives the guessed tags of each the other's values. Where both guess, the
 * reference's guess holds. */
void gst_cuda_vision_share_tags (GstVideoInfo *info, GstCudaVisionColourTags guessed,
    GstVideoInfo *reference, GstCudaVisionColourTags reference_guessed);

/* Has the Y'CbCr @frame read by the tags in @info. */
void gst_cuda_vision_frame_retag (GcvFrame *frame, const GstVideoInfo *info);

G_END_DECLS
