/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches recordings as CUDA graphs, and keeps the graphs for the next recording of that shape.
 * Both functions need the device's context pushed. */
#pragma once

#include "cuda/core/device-cuda.h"
#include "cuda/core/recording.h"

G_BEGIN_DECLS

/* Starts as zeros, with the device filled in. */
typedef struct
{
  GcvDevice *device;
  /* Most recently used first. */
  GQueue graphs;
} GcvGraphCache;

/* Leaves @recording to be reset. */
gboolean gcv_graph_cache_launch (
    GcvGraphCache *cache, GcvRecording *recording, cudaStream_t handle, GError **error);
void gcv_graph_cache_clear (GcvGraphCache *cache);

G_END_DECLS
