/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/convert.h"
#include "cuda/image/stages.h"

#define ROWS_AT_A_TIME 16

GCV_VECTORISED static void
convert_rows (gpointer data, gint begin, gint end, gint worker)
{
  /* A copy that no pixel written can alias. */
  const GcvConversion conversion = *(const GcvConversion *) data;

  for (gint y = begin; y < end; y++) {
    for (gint x = 0; x < conversion.from.width; x++)
      gcv_convert_pixel (&conversion, x, y);
  }
}

void
gcv_image_convert_cpu (GcvStream *stream, const GcvConversion *conversion)
{
  gcv_parallel_for (conversion->from.height, ROWS_AT_A_TIME, convert_rows, (gpointer) conversion);
}
