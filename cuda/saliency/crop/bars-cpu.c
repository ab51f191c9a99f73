/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/bars.h"
#include "cuda/saliency/stages.h"

GCV_VECTORISED void
gcv_saliency_count_lit_cpu (GcvStream *stream, const GcvFrame *frame, guint8 *lit)
{
  for (gint line = 0; line < frame->width + frame->height; line++) {
    gint count = 0;

    for (gint i = 0; i < GCV_LINE_SAMPLES; i++)
      count += gcv_line_is_lit (frame, line, i);
    lit[line] = (guint8) count;
  }
}
