/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/rows.h"
#include "gst/export/file.h"
#include "gst/export/png.h"

#include <gio/gio.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"
#define CRC_POLYNOMIAL 0xedb88320u
#define COLOUR_TYPE_GREY 0
#define COLOUR_TYPE_RGB 2
/* Each byte is stored less that of the pixel to its left. */
#define FILTER_SUB 1
#define FASTEST_LEVEL 1

static guint32
checksum (const guint8 *data, gsize size)
{
  guint32 table[256], crc = G_MAXUINT32;

  for (guint32 byte = 0; byte < G_N_ELEMENTS (table); byte++) {
    table[byte] = byte;
    for (gint bit = 0; bit < 8; bit++)
      table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? CRC_POLYNOMIAL : 0);
  }
  for (gsize i = 0; i < size; i++)
    crc = table[(crc ^ data[i]) & 0xff] ^ crc >> 8;
  return ~crc;
}

static void
append_word (GByteArray *file, guint32 word)
{
  const guint32 big_endian = GUINT32_TO_BE (word);

  g_byte_array_append (file, (const guint8 *) &big_endian, sizeof big_endian);
}

static void
append_chunk (GByteArray *file, const gchar *type, const guint8 *data, guint size)
{
  append_word (file, size);

  const guint start = file->len;
  g_byte_array_append (file, (const guint8 *) type, strlen (type));
  g_byte_array_append (file, data, size);
  append_word (file, checksum (file->data + start, file->len - start));
}

static void
filter_row (const GcvFrame *frame, gint y, gint channels, gfloat *planes, guint8 *row)
{
  const gsize width = frame->width;

  gcv_frame_read_rgb_row (frame, y, planes, planes + width, planes + 2 * width);
  *row++ = FILTER_SUB;
  for (gint c = 0; c < channels; c++) {
    guint8 left = 0;

    for (gsize x = 0; x < width; x++) {
      const guint8 level = (guint8) (planes[c * width + x] + 0.5f);

      row[x * channels + c] = level - left;
      left = level;
    }
  }
}

static GBytes *
compress (const GcvFrame *frame, gint channels, GError **error)
{
  const gsize row_size = 1 + (gsize) frame->width * channels;
  g_autofree gfloat *planes = g_new (gfloat, 3 * (gsize) frame->width);
  g_autofree guint8 *row = g_malloc (row_size);
  g_autoptr (GZlibCompressor) zlib =
      g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB, FASTEST_LEVEL);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = g_converter_output_stream_new (memory, G_CONVERTER (zlib));

  for (gint y = 0; y < frame->height; y++) {
    filter_row (frame, y, channels, planes, row);
    if (!g_output_stream_write_all (stream, row, row_size, NULL, NULL, error))
      return NULL;
  }
  if (!g_output_stream_close (stream, NULL, error))
    return NULL;
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}

gboolean
gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error)
{
  const gboolean grey = frame->component_count == 1;
  g_autoptr (GBytes) pixels = compress (frame, grey ? 1 : 3, error);
  g_autoptr (GByteArray) file = g_byte_array_new ();
  guint8 header[13] = { [8] = 8, [9] = grey ? COLOUR_TYPE_GREY : COLOUR_TYPE_RGB };

  if (!pixels)
    return FALSE;
  GST_WRITE_UINT32_BE (header, frame->width);
  GST_WRITE_UINT32_BE (header + 4, frame->height);
  append_chunk (file, "IHDR", header, sizeof header);
  append_chunk (file, "IDAT", g_bytes_get_data (pixels, NULL), g_bytes_get_size (pixels));
  append_chunk (file, "IEND", NULL, 0);
  return gst_cuda_vision_file_save (
      path, SIGNATURE, strlen (SIGNATURE), file->data, file->len, error);
}
