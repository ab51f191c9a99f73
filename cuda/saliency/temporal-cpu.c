/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/stages.h"
#include "cuda/saliency/temporal.h"

void
gcv_saliency_detect_cut_cpu (GcvStream *stream, const GcvCutDetection *detection, GcvScene *scene)
{
  GcvScene now = { .spread = 0 };
  gint total = 0, fewest_changed = GCV_THUMBNAIL_CELLS;
  gboolean moving = FALSE;

  for (gint cell = 0; cell < GCV_THUMBNAIL_CELLS; cell++) {
    now.thumbnail[cell] = gcv_thumbnail_cell (&detection->picture, cell);
    total += now.thumbnail[cell];
  }
  for (gint cell = 0; cell < GCV_THUMBNAIL_CELLS; cell++)
    now.spread += ABS (now.thumbnail[cell] - total / GCV_THUMBNAIL_CELLS);
  now.spread /= GCV_THUMBNAIL_CELLS;

  for (gint shift = 0; shift < GCV_CUT_SHIFTS; shift++) {
    gint changed = 0;

    for (gint cell = 0; cell < GCV_THUMBNAIL_CELLS; cell++) {
      changed += gcv_cell_changed (
          scene->thumbnail, cell, now.thumbnail[cell], shift, now.spread + scene->spread);
    }
    fewest_changed = MIN (fewest_changed, changed);
  }
  for (gint i = 0; i < detection->flicker.width * detection->flicker.height && !moving; i++)
    moving = detection->flicker.values[i] >= detection->flicker_threshold;
  now.cut = detection->find_cuts && gcv_is_cut (fewest_changed);
  now.ignore_change = now.cut || !moving;
  *scene = now;
}

void
gcv_saliency_smooth_cpu (GcvStream *stream, const GcvSmoothing *smoothing)
{
  for (gint y = 0; y < smoothing->map.height; y++) {
    for (gint x = 0; x < smoothing->map.width; x++)
      smoothing->scene->peak = fmaxf (smoothing->scene->peak, gcv_smooth_cell (smoothing, x, y));
  }
}
