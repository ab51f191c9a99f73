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
#define COLOUR_TYPE_PALETTE 3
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
  gint width, height;
  guint8 colour_type, depth;
  /* In bytes. */
  gsize pixel_size;
  /* One of them is given. Labels are u8 with a palette, and else i32. */
  const GcvFrame *frame;
  gconstpointer labels;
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
read_labels (const Encoder *self, gint y, guint8 *row)
{
  const gsize width = self->width, start = y * width;

  if (self->colour_type == COLOUR_TYPE_PALETTE) {
    memcpy (row, (const guint8 *) self->labels + start, width);
    return;
  }
  for (gsize x = 0; x < width; x++) {
    const gint32 label = ((const gint32 *) self->labels)[start + x];

    if (self->colour_type == COLOUR_TYPE_GREY)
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

/* Each row is its filter's number, then its differences. The first needs no other strip. */
static void
filter_rows (const Encoder *self, gint top, gsize rows, guint8 *filtered)
{
  const gsize size = self->width * self->pixel_size;
  g_autofree gfloat *planes = g_new (gfloat, (gsize) 3 * self->width);
  g_autofree guint8 *pair = g_malloc0 (2 * size);

  for (gsize y = 0; y < rows; y++) {
    guint8 *row = pair + y % 2 * size, *out = filtered + y * (size + 1) + 1;
    const guint8 *above = pair + (y + 1) % 2 * size;

    if (self->labels)
      read_labels (self, top + (gint) y, row);
    else
      read_row (self, top + (gint) y, planes, row);
    out[-1] = y > 0 ? FILTER_UP : FILTER_SUB;
    for (gsize i = 0; i < size; i++)
      out[i] = row[i] - above[i];
    for (gsize i = self->pixel_size; y == 0 && i < size; i++)
      out[i] -= row[i - self->pixel_size];
  }
}

static void
encode_strip (const Encoder *self, gint index)
{
  Strip *strip = &self->strips[index];
  const gint top = index * STRIP_ROWS, rows = MIN (STRIP_ROWS, self->height - top);
  z_stream stream = { 0 };

  /* Differences of camera pixels seldom repeat, so a search for matches would only cost time. */
  if (deflateInit2 (&stream, 1, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL - 1, Z_RLE) != Z_OK)
    return;
  strip->size = rows * (self->width * self->pixel_size + 1);

  const gsize capacity = deflateBound (&stream, strip->size) + FLUSH_SIZE;
  g_autofree guint8 *filtered = g_malloc (strip->size), *packed = g_malloc (capacity);
  filter_rows (self, top, rows, filtered);
  strip->adler = adler32 (1, filtered, strip->size);

  stream.next_in = filtered;
  stream.avail_in = strip->size;
  stream.next_out = packed;
  stream.avail_out = capacity;
  deflate (&stream, top + rows == self->height ? Z_FINISH : Z_SYNC_FLUSH);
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

/* The bits of an index are dealt out to red, green and blue, from their highest down. */
static void
append_palette (GByteArray *file)
{
  guint8 palette[256][3] = { 0 };

  for (guint index = 0; index < G_N_ELEMENTS (palette); index++) {
    for (guint bit = 0; bit < 8; bit++)
      palette[index][bit % 3] |= (index >> bit & 1) << (7 - bit / 3);
  }
  append_chunk (file, "PLTE", palette, sizeof palette);
}

static gboolean
save (const gchar *path, Encoder encoder, GError **error)
{
  const gint count = (encoder.height + STRIP_ROWS - 1) / STRIP_ROWS;
  g_autofree Strip *strips = encoder.strips = g_new0 (Strip, count);
  g_autoptr (GByteArray) file = g_byte_array_new ();
  guint8 header[13] = { [8] = encoder.depth, encoder.colour_type };
  gulong adler = 1;
  gboolean complete = TRUE;

  gcv_parallel_for (count, 1, encode_strips, &encoder);

  GST_WRITE_UINT32_BE (header, encoder.width);
  GST_WRITE_UINT32_BE (header + 4, encoder.height);
  g_byte_array_append (file, (const guint8 *) SIGNATURE, strlen (SIGNATURE));
  append_chunk (file, "IHDR", header, sizeof header);
  if (encoder.colour_type == COLOUR_TYPE_PALETTE)
    append_palette (file);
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

gboolean
gst_cuda_vision_png_save (const gchar *path, const GcvFrame *frame, GError **error)
{
  const gboolean is_grey = frame->component_count == 1;

  return save (path,
      (Encoder){ frame->width, frame->height, is_grey ? COLOUR_TYPE_GREY : COLOUR_TYPE_RGB, 8,
          is_grey ? 1 : 3, .frame = frame },
      error);
}

gboolean
gst_cuda_vision_png_save_labels (const gchar *path, GcvArray *labels, GError **error)
{
  Encoder encoder = { labels->columns, labels->rows, COLOUR_TYPE_PALETTE, 8, 1,
    .labels = gcv_array_read (labels, error) };

  if (!encoder.labels)
    return FALSE;
  if (labels->type == GCV_TYPE_I32) {
    gint32 bits = 0;

    for (gint i = 0; i < labels->rows * labels->columns; i++)
      bits |= ((const gint32 *) encoder.labels)[i];
    encoder.colour_type = bits > G_MAXUINT16 ? COLOUR_TYPE_RGB : COLOUR_TYPE_GREY;
    encoder.depth = bits > G_MAXUINT16 ? 8 : 16;
    encoder.pixel_size = bits > G_MAXUINT16 ? 3 : 2;
  }
  return save (path, encoder, error);
}
