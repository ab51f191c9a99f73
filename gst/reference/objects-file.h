/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a picture in which each object is painted in one colour, on black or on nothing. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct
{
  gint width, height;
  gint count;
  /* For each pixel 0, or an object's number. They count from 1 in the order of the colours' blue,
   * then green, then red. */
  guint8 labels[];
} GstCudaVisionObjectsPicture;

/* Returns: (transfer full): free with g_free(). It has from 1 to @max_count objects. @pad is as for
 * an image file, and an error names the file. */
GstCudaVisionObjectsPicture *gst_cuda_vision_objects_file_read (
    const gchar *location, gint max_count, GstPad *pad, GError **error);

G_END_DECLS
