/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the buffer that a warping element puts out. */
#pragma once

#include "cuda/image/matrix.h"
#include "gst/base/chain.h"

G_BEGIN_DECLS

/* @to_input takes the pixels of @output to those of @input's picture. The new buffer is in the kind
 * of memory that @member's caps name, from *@cuda_pool if that is CUDA's. It has @input's metas,
 * moved with the picture. Waits for @member's stream.
 *
 * Returns: (transfer full) */
GstBuffer *gst_cuda_vision_buffer_warp (GstBuffer *input, const GstCudaVisionMember *member,
    const GstVideoInfo *output, GcvMatrix to_input, GstBufferPool **cuda_pool, GError **error);

G_END_DECLS
