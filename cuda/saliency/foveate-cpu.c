/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/foveate.h"
#include "cuda/saliency/stages.h"

GCV_VECTORISED void
gcv_saliency_foveate_cpu (
    GcvStream *stream, const GcvFoveation *foveation, const GcvPlane *map, guint8 *rgba)
{
  gfloat pooled[GCV_FOCUS_CELLS], across[GCV_FOCUS_CELLS], peak = 0;

  for (gint cell = 0; cell < GCV_FOCUS_CELLS; cell++) {
    pooled[cell] = gcv_focus_pool (foveation, map, cell);
    peak = MAX (peak, pooled[cell]);
  }
  for (gint cell = 0; cell < GCV_FOCUS_CELLS; cell++)
    across[cell] = gcv_focus_widen (foveation, pooled, cell, 0);
  for (gint cell = 0; cell < GCV_FOCUS_CELLS; cell++) {
    foveation->focus.values[cell] =
        gcv_focus_opacity (gcv_focus_widen (foveation, across, cell, 1), peak);
  }
  for (gint y = 0; y < foveation->picture.height; y++) {
    for (gint x = 0; x < foveation->picture.width; x++)
      gcv_foveate_pixel (foveation, x, y, rgba);
  }
}
