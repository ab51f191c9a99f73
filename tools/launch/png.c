/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/png.h"

#include <glib/gstdio.h>
#include <png.h>

GstVideoFormat
launch_png_choose_format (const GstVideoInfo *info)
{
  const gboolean deep = GST_VIDEO_INFO_COMP_DEPTH (info, 0) > 8;

  if (GST_VIDEO_INFO_IS_GRAY (info))
    return deep ? GST_VIDEO_FORMAT_GRAY16_BE : GST_VIDEO_FORMAT_GRAY8;
  return deep ? GST_VIDEO_FORMAT_RGBA64_BE : GST_VIDEO_FORMAT_RGBA;
}

/* The cICP chunk has the codes of ITU-T H.273. */
static void
write_colour_tags (png_structp png, const GstVideoColorimetry *tags)
{
  const png_byte codes[] = { gst_video_color_primaries_to_iso (tags->primaries),
    gst_video_transfer_function_to_iso (tags->transfer), 0, 1 };

  if (tags->transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      tags->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    png_write_chunk (png, (png_const_bytep) "cICP", codes, sizeof codes);
}

static void
give_up (png_structp png, png_const_charp message)
{
  png_longjmp (png, 1);
}

static gboolean
write_image (png_structp png, png_infop header, const GstVideoFrame *frame, gboolean with_alpha)
{
  if (setjmp (png_jmpbuf (png)))
    return FALSE;

  const GstVideoInfo *info = &frame->info;
  const gint colour = with_alpha ? PNG_COLOR_TYPE_RGB_ALPHA : PNG_COLOR_TYPE_RGB;
  const gint type = GST_VIDEO_INFO_IS_GRAY (info) ? PNG_COLOR_TYPE_GRAY : colour;

  png_set_IHDR (png, header, info->width, info->height, (gint) GST_VIDEO_INFO_COMP_DEPTH (info, 0),
      type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_compression_level (png, 1);
  png_set_filter (png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_write_info (png, header);
  write_colour_tags (png, &info->colorimetry);
  if (type == PNG_COLOR_TYPE_RGB)
    png_set_filler (png, 0, PNG_FILLER_AFTER);
  for (gssize y = 0; y < info->height; y++)
    png_write_row (png, (png_const_bytep) frame->data[0] + y * info->stride[0]);
  png_write_end (png, NULL);
  return TRUE;
}

gboolean
launch_png_save (const gchar *path, const GstVideoFrame *frame, gboolean with_alpha)
{
  FILE *file = g_fopen (path, "wbe");

  if (!file)
    return FALSE;

  png_structp png = png_create_write_struct (PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
  png_infop header = png_create_info_struct (png);
  png_init_io (png, file);
  const gboolean written = header && write_image (png, header, frame, with_alpha);
  png_destroy_write_struct (&png, &header);
  return fclose (file) == 0 && written;
}
