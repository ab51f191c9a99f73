/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The picture of an image file, in a device's memory. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct _GstCudaVisionStill GstCudaVisionStill;

typedef enum
{
  GST_CUDA_VISION_STILL_PICTURE,
  /* The samples as they are stored, with no profile or gamma applied. */
  GST_CUDA_VISION_STILL_LABELS,
  /* GRAY8 of 0 or 255. It is 0 where the file is black or transparent; a file that is all black
   * with some transparency has its mask in alpha alone. */
  GST_CUDA_VISION_STILL_MASK,
} GstCudaVisionStillKind;

/* Fails at once if @pad, which may be NULL, starts flushing. An error names the file. */
GstCudaVisionStill *gst_cuda_vision_still_load (const gchar *location, GstCudaVisionStillKind kind,
    GcvStream *stream, GstPad *pad, GError **error);
void gst_cuda_vision_still_free (GstCudaVisionStill *still);
const GcvFrame *gst_cuda_vision_still_get_frame (const GstCudaVisionStill *still);

G_END_DECLS
