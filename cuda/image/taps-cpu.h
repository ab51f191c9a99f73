/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops that the CPU stages share. */
#pragma once

#include "cuda/image/taps.h"

#include <string.h>

/* Not fmaf: where the processor has none, that is a slow call. */
GCV_INLINE void
gcv_row_accumulate (gfloat *restrict sums, const gfloat *restrict row, gfloat weight, gint width)
{
  for (gint x = 0; x < width; x++)
    sums[x] += weight * row[x];
}

GCV_INLINE void
gcv_row_clear (gfloat *row, gint width)
{
  memset (row, 0, sizeof (gfloat) * width);
}

/* Row @y of @plane resized by @taps. */
GCV_INLINE void
gcv_rows_resize (const GcvTaps *taps, gint y, const gfloat *plane, gint width, gfloat *out)
{
  const gfloat *first = plane + (gsize) gcv_taps_first (taps, y) * width;

  gcv_row_clear (out, width);
  for (gint tap = 0; tap < taps->count; tap++)
    gcv_row_accumulate (
        out, first + (gsize) tap * width, taps->weights[tap * taps->size + y], width);
}

/* Several outputs at a time, because each one's additions have to wait for one another. */
GCV_INLINE void
gcv_row_resize (const GcvTaps *taps, const gfloat *restrict row, gfloat *restrict out)
{
  enum
  {
    AT_ONCE = 4
  };
  gint x = 0;

  for (; x + AT_ONCE <= taps->size; x += AT_ONCE) {
    const gfloat *sources[AT_ONCE];
    gfloat sums[AT_ONCE] = { 0 };

    for (gint i = 0; i < AT_ONCE; i++)
      sources[i] = row + gcv_taps_first (taps, x + i);
    for (gint tap = 0; tap < taps->count; tap++) {
      for (gint i = 0; i < AT_ONCE; i++)
        sums[i] += taps->weights[tap * taps->size + x + i] * sources[i][tap];
    }
    memcpy (out + x, sums, sizeof sums);
  }
  for (; x < taps->size; x++)
    out[x] = gcv_taps_apply (taps, x, row + gcv_taps_first (taps, x), 1);
}
