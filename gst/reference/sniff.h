/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an image file's bytes show, and its decoder does not say. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* jpegdec fills in what is missing, without a word. */
gboolean gst_cuda_vision_is_cut_jpeg (const guint8 *file, gsize size);
gboolean gst_cuda_vision_is_png_of_16_bit_rgb (const guint8 *file, gsize size);

G_END_DECLS
