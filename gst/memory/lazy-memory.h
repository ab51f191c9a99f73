/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Read-only system memory whose bytes are worked out when it is first mapped. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Runs in the thread that maps. @bytes start as zeros. If it returns FALSE, the map fails. */
typedef gboolean (*GstCudaVisionFillFunc) (guint8 *bytes, gconstpointer data);

/* Takes @data. */
GstMemory *gst_cuda_vision_lazy_memory_new (
    gsize size, GstCudaVisionFillFunc fill, gpointer data, GDestroyNotify free_data);

G_END_DECLS
