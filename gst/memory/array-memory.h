/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result array as read-only GstMemory. A plain map downloads it once; a map with GST_MAP_CUDA
 * gives its address on the GPU, and fails if it was made on the CPU. */
#pragma once

#include "cuda/core/array.h"

#include <gst/gst.h>

G_BEGIN_DECLS

GstMemory *gst_cuda_vision_array_memory_new (GcvArray *array);
/* Returns: (transfer none) (nullable): NULL for any other memory */
GcvArray *gst_cuda_vision_array_memory_get_array (GstMemory *memory);

G_END_DECLS
