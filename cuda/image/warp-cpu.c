/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/stages.h"
#include "cuda/image/warp.h"

#define GRAIN 16

GCV_VECTORISED static void
warp_rows (gpointer data, gint begin, gint end, gint worker)
{
  const GcvWarp warp = *(const GcvWarp *) data;

  for (gint y = begin; y < end; y++) {
    for (gint x = 0; x < warp.to.width; x++) {
      if (warp.is_plain)
        gcv_warp_pixel (&warp, TRUE, x, y);
      else
        gcv_warp_pixel (&warp, FALSE, x, y);
    }
  }
}

void
gcv_image_warp_cpu (GcvStream *stream, const GcvWarp *warp)
{
  gcv_parallel_for (warp->to.height, GRAIN, warp_rows, (gpointer) warp);
}
