/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/export/png.h"

#include "cuda/image/rows.h"
#include "gst/export/file.h"

#include <glib/gi18n-lib.h>
#include <png.h>

static guint8 *
interleave (const GcvFrame *frame, gsize channels)
{
  const gsize width = frame->width;
  g_autofree gfloat *planes = g_new (gfloat, 3 * width);
  guint8 *pixels = g_malloc_n (frame->height, width * channels), *out = pixels;

  for (gint y = 0; y < frame->height; y++) {
    gcv_frame_read_rgb_row (frame, y, planes, planes + width, planes + 2 * width);
    for (gsize x = 0; x < width; x++) {
      for (gsize c = 0; c < channels; c++)
        *out++ = (guint8) (planes[c * width + x] + 0.5f);
    }
  }
  return pixels;
}

gboolean
gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error)
{
  png_image image = { .version = PNG_IMAGE_VERSION,
    .width = frame->width,
    .height = frame->height,
    .format = frame->component_count == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB,
    .flags = PNG_IMAGE_FLAG_FAST };
  g_autofree guint8 *pixels = interleave (frame, PNG_IMAGE_PIXEL_CHANNELS (image.format));
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX (image);
  g_autofree guint8 *file = g_malloc (size);

  if (png_image_write_to_memory (&image, file, &size, FALSE, pixels, 0, NULL))
    return gst_cuda_vision_file_save (path, file, size, error);

  g_autofree gchar *shown = g_filename_display_name (path);
  return gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      _ ("Could not write to \"%s\": %s."), shown, image.message);
}
