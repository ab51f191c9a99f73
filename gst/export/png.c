/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/export/png.h"

#include "cuda/image/rows.h"
#include "gst/export/file.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <png.h>
#include <zlib.h>

typedef struct
{
  gint width, height;
  guint8 colour_type, depth;
  /* In bytes. */
  gsize pixel_size;
  /* One of them is given. Labels are u8 with a palette, and else i32. */
  const GcvFrame *frame;
  gconstpointer labels;
} Encoder;

static void
read_labels (const Encoder *self, gint y, guint8 *row)
{
  const gsize width = self->width, start = y * width;

  if (self->colour_type == PNG_COLOR_TYPE_PALETTE) {
    memcpy (row, (const guint8 *) self->labels + start, width);
    return;
  }
  for (gsize x = 0; x < width; x++) {
    const gint32 label = ((const gint32 *) self->labels)[start + x];

    if (self->colour_type == PNG_COLOR_TYPE_GRAY)
      GST_WRITE_UINT16_BE (row + 2 * x, label);
    else
      GST_WRITE_UINT24_LE (row + 3 * x, label);
  }
}

static void
read_row (const Encoder *self, gint y, gfloat *planes, guint8 *row)
{
  const gsize width = self->width;

  gcv_frame_read_rgb_row (self->frame, y, planes, planes + width, planes + 2 * width);
  for (gsize c = 0; c < self->pixel_size; c++) {
    for (gsize x = 0; x < width; x++)
      row[x * self->pixel_size + c] = (guint8) (planes[c * width + x] + 0.5f);
  }
}

/* The bits of an index are dealt out to red, green and blue, from their highest down. */
static void
set_palette (png_structp png, png_infop info)
{
  png_color palette[PNG_MAX_PALETTE_LENGTH] = { 0 };

  for (guint index = 0; index < G_N_ELEMENTS (palette); index++) {
    png_byte *channels[] = { &palette[index].red, &palette[index].green, &palette[index].blue };

    for (guint bit = 0; bit < 8; bit++)
      *channels[bit % 3] |= (index >> bit & 1) << (7 - bit / 3);
  }
  png_set_PLTE (png, info, palette, G_N_ELEMENTS (palette));
}

static void
append_bytes (png_structp png, png_bytep data, size_t size)
{
  g_byte_array_append (png_get_io_ptr (png), data, size);
}

static void
flush_nothing (png_structp png)
{
}

static gboolean
encode (const Encoder *self, png_structp png, png_infop info, gfloat *planes, guint8 *row)
{
  if (setjmp (png_jmpbuf (png)))
    return FALSE;

  png_set_IHDR (png, info, self->width, self->height, self->depth, self->colour_type,
      PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (self->colour_type == PNG_COLOR_TYPE_PALETTE)
    set_palette (png, info);
  /* Differences of camera pixels seldom repeat, so a search for matches would only cost time. */
  png_set_filter (png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_strategy (png, Z_RLE);
  png_write_info (png, info);
  for (gint y = 0; y < self->height; y++) {
    if (self->labels)
      read_labels (self, y, row);
    else
      read_row (self, y, planes, row);
    png_write_row (png, row);
  }
  png_write_end (png, NULL);
  return TRUE;
}

static gboolean
save (const gchar *path, Encoder encoder, GError **error)
{
  png_structp png = png_create_write_struct (PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
  png_infop info = png_create_info_struct (png);
  g_autofree gfloat *planes = g_new (gfloat, (gsize) 3 * encoder.width);
  g_autofree guint8 *row = g_malloc (encoder.width * encoder.pixel_size);
  g_autoptr (GByteArray) file = g_byte_array_new ();

  png_set_write_fn (png, file, append_bytes, flush_nothing);
  const gboolean encoded = info && encode (&encoder, png, info, planes, row);
  png_destroy_write_struct (&png, &info);
  if (encoded)
    return gst_cuda_vision_file_save (path, file->data, file->len, error);

  g_autofree gchar *shown = g_filename_display_name (path);
  return gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      _ ("Could not write to \"%s\": %s."), shown, g_strerror (ENOMEM));
}

gboolean
gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error)
{
  const gboolean is_grey = frame->component_count == 1;

  return save (path,
      (Encoder){ frame->width, frame->height, is_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, 8,
          is_grey ? 1 : 3, .frame = frame },
      error);
}

gboolean
gst_cuda_vision_png_save_labels (const gchar *path, GcvArray *labels, GError **error)
{
  Encoder encoder = { labels->columns, labels->rows, PNG_COLOR_TYPE_PALETTE, 8, 1,
    .labels = gcv_array_read (labels, error) };

  if (!encoder.labels)
    return FALSE;
  if (labels->type == GCV_TYPE_I32) {
    gint32 highest = 0;

    for (gint i = 0; i < labels->rows * labels->columns; i++)
      highest = MAX (highest, ((const gint32 *) encoder.labels)[i]);

    /* White is kept for -1. */
    const gboolean fits_grey = highest < G_MAXUINT16;
    encoder.colour_type = fits_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB;
    encoder.depth = fits_grey ? 16 : 8;
    encoder.pixel_size = fits_grey ? 2 : 3;
  }
  return save (path, encoder, error);
}
