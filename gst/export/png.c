/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libpng compresses in one thread. Here strips of rows are deflated side by side: each ends on a
 * byte boundary, so that they join into one zlib stream, and is an IDAT chunk of its own. */
#include "gst/export/png.h"

#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "gst/export/file.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <gst/gst.h>
#include <zlib.h>

#define STRIP_ROWS 16
/* What a sync flush adds to deflateBound(). */
#define FLUSH_SIZE 16

#define SIGNATURE "\x89PNG\r\n\x1a\n"
#define ZLIB_HEADER "\x78\x01"
#define COLOUR_TYPE_GREY 0
#define COLOUR_TYPE_RGB 2
#define FILTER_SUB 1
#define FILTER_UP 2

typedef struct
{
  /* NULL if there was no memory for it. */
  GByteArray *chunk;
  /* Of the filtered rows. */
  gsize size;
  gulong adler;
} Strip;

typedef struct
{
  const GcvFrame *frame;
  gsize channels;
  Strip *strips;
} Encoder;

static void
append_chunk (GByteArray *file, const gchar *type, gconstpointer data, guint size)
{
  const guint32 length = GUINT32_TO_BE (size);
  const guint start = file->len + sizeof length;

  g_byte_array_append (file, (const guint8 *) &length, sizeof length);
  g_byte_array_append (file, (const guint8 *) type, 4);
  g_byte_array_append (file, data, size);

  const guint32 crc = GUINT32_TO_BE (crc32 (0, file->data + start, file->len - start));
  g_byte_array_append (file, (const guint8 *) &crc, sizeof crc);
}

static void
read_row (const Encoder *self, gint y, gfloat *planes, guint8 *row)
{
  const gsize width = self->frame->width;

  gcv_frame_read_rgb_row (self->frame, y, planes, planes + width, planes + 2 * width);
  for (gsize c = 0; c < self->channels; c++) {
    for (gsize x = 0; x < width; x++)
      row[x * self->channels + c] = (guint8) (planes[c * width + x] + 0.5f);
  }
}

/* Each row is its filter's number, then its differences. The first needs no other strip. */
static void
filter_rows (const Encoder *self, gint top, gsize rows, guint8 *filtered)
{
  const gsize size = self->frame->width * self->channels;
  g_autofree gfloat *planes = g_new (gfloat, (gsize) 3 * self->frame->width);
  g_autofree guint8 *pair = g_malloc0 (2 * size);

  for (gsize y = 0; y < rows; y++) {
    guint8 *row = pair + y % 2 * size, *out = filtered + y * (size + 1) + 1;
    const guint8 *above = pair + (y + 1) % 2 * size;

    read_row (self, top + (gint) y, planes, row);
    out[-1] = y > 0 ? FILTER_UP : FILTER_SUB;
    for (gsize i = 0; i < size; i++)
      out[i] = row[i] - above[i];
    for (gsize i = self->channels; y == 0 && i < size; i++)
      out[i] -= row[i - self->channels];
  }
}

static void
encode_strip (const Encoder *self, gint index)
{
  Strip *strip = &self->strips[index];
  const gint top = index * STRIP_ROWS, rows = MIN (STRIP_ROWS, self->frame->height - top);
  z_stream stream = { 0 };

  /* Differences of camera pixels seldom repeat, so a search for matches would only cost time. */
  if (deflateInit2 (&stream, 1, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL - 1, Z_RLE) != Z_OK)
    return;
  strip->size = rows * (self->frame->width * self->channels + 1);

  const gsize capacity = deflateBound (&stream, strip->size) + FLUSH_SIZE;
  g_autofree guint8 *filtered = g_malloc (strip->size), *packed = g_malloc (capacity);
  filter_rows (self, top, rows, filtered);
  strip->adler = adler32 (1, filtered, strip->size);

  stream.next_in = filtered;
  stream.avail_in = strip->size;
  stream.next_out = packed;
  stream.avail_out = capacity;
  deflate (&stream, top + rows == self->frame->height ? Z_FINISH : Z_SYNC_FLUSH);
  strip->chunk = g_byte_array_new ();
  append_chunk (strip->chunk, "IDAT", packed, stream.total_out);
  deflateEnd (&stream);
}

static void
encode_strips (gpointer data, gint begin, gint end, gint worker)
{
  for (gint i = begin; i < end; i++)
    encode_strip (data, i);
}

gboolean
gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error)
{
  const gint count = (frame->height + STRIP_ROWS - 1) / STRIP_ROWS;
  g_autofree Strip *strips = g_new0 (Strip, count);
  Encoder encoder = { frame, frame->component_count == 1 ? 1 : 3, strips };
  g_autoptr (GByteArray) file = g_byte_array_new ();
  guint8 header[13] = { [8] = 8, encoder.channels == 1 ? COLOUR_TYPE_GREY : COLOUR_TYPE_RGB };
  gulong adler = 1;
  gboolean complete = TRUE;

  gcv_parallel_for (count, 1, encode_strips, &encoder);

  GST_WRITE_UINT32_BE (header, frame->width);
  GST_WRITE_UINT32_BE (header + 4, frame->height);
  g_byte_array_append (file, (const guint8 *) SIGNATURE, strlen (SIGNATURE));
  append_chunk (file, "IHDR", header, sizeof header);
  append_chunk (file, "IDAT", ZLIB_HEADER, strlen (ZLIB_HEADER));
  for (gint i = 0; i < count; i++) {
    g_autoptr (GByteArray) chunk = strips[i].chunk;

    complete &= chunk != NULL;
    if (chunk)
      g_byte_array_append (file, chunk->data, chunk->len);
    adler = adler32_combine (adler, strips[i].adler, (z_off_t) strips[i].size);
  }

  const guint32 checksum = GUINT32_TO_BE (adler);
  append_chunk (file, "IDAT", &checksum, sizeof checksum);
  append_chunk (file, "IEND", "", 0);
  if (complete)
    return gst_cuda_vision_file_save (path, file->data, file->len, error);

  g_autofree gchar *shown = g_filename_display_name (path);
  return gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      _ ("Could not write to \"%s\": %s."), shown, g_strerror (ENOMEM));
}
