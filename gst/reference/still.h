/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A still picture from a file, of any kind that GStreamer decodes, whatever its name. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

typedef struct _GstCudaVisionStill GstCudaVisionStill;

/* Decodes the file into the memory of @stream's device. An error names the file. */
GstCudaVisionStill *gst_cuda_vision_still_load (
    const gchar *location, GcvStream *stream, GError **error);
void gst_cuda_vision_still_free (GstCudaVisionStill *still);
const GcvFrame *gst_cuda_vision_still_get_frame (const GstCudaVisionStill *still);

G_END_DECLS
