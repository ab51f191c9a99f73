/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves a frame or labels as a PNG file, without needing an encoder plugin. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* As 8-bit grey or RGB. @frame is in host memory. */
gboolean gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error);

/* @labels has one for each pixel. Those of u8 become indices into the palette of PASCAL VOC and
 * DAVIS. Those of i32 become grey of 16 bits or, if one needs more, RGB with the lowest byte in
 * red, as in COCO; -1 becomes white. */
gboolean gst_cuda_vision_png_save_labels (const gchar *path, GcvArray *labels, GError **error);

G_END_DECLS
