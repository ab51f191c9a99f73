/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/sniff.h"

#include <string.h>

#define JPEG_START 0xffd8
#define JPEG_END 0xffd9
#define JPEG_SCAN 0xffda

static guint
read_word (const guint8 *bytes)
{
  return bytes[0] << 8 | bytes[1];
}

gboolean
gst_cuda_vision_is_cut_jpeg (const guint8 *file, gsize size)
{
  gsize at = 2;

  if (size < 2 || read_word (file) != JPEG_START)
    return FALSE;
  /* The headers are skipped, as a thumbnail in them has an end of its own. */
  while (at + 4 <= size && file[at] == 0xff && read_word (file + at) != JPEG_SCAN)
    at += file[at + 1] == 0xff ? 1 : 2 + read_word (file + at + 2);
  while (at + 2 <= size && read_word (file + at) != JPEG_END)
    at++;
  return at + 2 > size;
}

gboolean
gst_cuda_vision_is_png_of_16_bit_rgb (const guint8 *file, gsize size)
{
  return size > 25 && memcmp (file + 12, "IHDR", 4) == 0 && file[24] == 16 && file[25] == 2;
}
