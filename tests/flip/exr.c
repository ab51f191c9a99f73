/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/flip/exr.h"

#include <gio/gio.h>
#include <math.h>

#define BLOCK_LINES 16
#define ZIP_COMPRESSION 3

static guint32
read_word (const gchar *at)
{
  guint32 word;

  memcpy (&word, at, sizeof word);
  return GUINT32_FROM_LE (word);
}

static gfloat
half_to_float (guint half)
{
  const gint exponent = (gint) (half >> 10 & 31), mantissa = (gint) (half & 1023);
  const gfloat size = exponent ? ldexpf ((gfloat) (1024 + mantissa), exponent - 25)
                               : ldexpf ((gfloat) mantissa, -24);

  return half >> 15 ? -size : size;
}

/* An attribute is a name, a type, a size and a value. Returns what follows the last. */
static const gchar *
skip_attributes (const gchar *at)
{
  while (*at) {
    const gchar *name = at;

    at += strlen (at) + 1;
    at += strlen (at) + 1;
    if (g_str_equal (name, "compression"))
      g_assert_cmpint (at[4], ==, ZIP_COMPRESSION);
    at += 4 + read_word (at);
  }
  return at + 1;
}

/* Gives the low bytes of all values, and then the high bytes. */
static guint8 *
inflate_block (const gchar *packed, gsize packed_size, gsize size)
{
  g_autoptr (GZlibDecompressor) zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  g_autoptr (GError) error = NULL;
  guint8 *bytes = g_malloc (size);
  gsize read, written;

  g_converter_convert (G_CONVERTER (zlib), packed, packed_size, bytes, size,
      G_CONVERTER_INPUT_AT_END, &read, &written, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (written, ==, size);
  for (gsize i = 1; i < size; i++)
    bytes[i] += bytes[i - 1] - 128;
  return bytes;
}

gfloat *
exr_load (const gchar *path, gint width, gint height)
{
  gfloat *planes = g_new (gfloat, (gsize) 3 * width * height);
  g_autofree gchar *file = NULL;

  g_assert_true (g_file_get_contents (path, &file, NULL, NULL));
  const gchar *offsets = skip_attributes (file + 8);

  for (gint top = 0; top < height; top += BLOCK_LINES, offsets += 8) {
    const gchar *block = file + read_word (offsets);
    const gint count = 3 * width * MIN (BLOCK_LINES, height - top);
    g_autofree guint8 *bytes = inflate_block (block + 8, read_word (block + 4), (gsize) 2 * count);

    for (gint i = 0; i < count; i++) {
      const gint plane = 2 - i / width % 3, y = top + i / (3 * width);

      planes[(plane * height + y) * width + i % width] =
          half_to_float (bytes[i] | bytes[count + i] << 8);
    }
  }
  return planes;
}
