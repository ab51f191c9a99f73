/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* System memory with a copy on the GPU.
 *
 * To other elements it is ordinary memory. Ours use the copy, so a frame is uploaded once for all
 * of them, and downloaded only if it was drawn on and someone then maps it. A write map puts the
 * copy out of date. On the CPU device there is no copy, and it is just recycled memory. */
#pragma once

#include "cuda/core/device.h"

#include <gst/gst.h>

G_BEGIN_DECLS

GstMemory *gst_cuda_vision_mirror_new (GcvDevice *device, gsize size, GError **error);
gboolean gst_cuda_vision_is_mirror (GstMemory *memory, const GcvDevice *device);

/* The memory's first byte on the GPU: up to date, with GST_MAP_READ. With GST_MAP_WRITE, the host's
 * side is out of date from now on. */
guint8 *gst_cuda_vision_mirror_get_device_data (
    GstMemory *memory, GstMapFlags flags, GError **error);

/* Answers an allocation query so that upstream writes its frames straight into mirrors. */
void gst_cuda_vision_mirror_propose (GcvDevice *device, GstQuery *query);

/* Brings back what the device has drawn on @buffer, if it is a mirror. */
gboolean gst_cuda_vision_mirror_download (GstBuffer *buffer, GError **error);

G_END_DECLS
