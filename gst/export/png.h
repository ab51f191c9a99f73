/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves a frame as a PNG file, without needing an encoder plugin. */
#pragma once

#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* As 8-bit grey or RGB. @frame is in host memory.  */
gboolean gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error);

G_END_DECLS
