/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/stages.h"
#include "cuda/saliency/temporal.h"

void
gcv_saliency_judge_change_cpu (GcvStream *stream, const GcvChange *change, GcvScene *scene)
{
  gboolean flickers = FALSE;

  for (gint i = 0; i < change->flicker.width * change->flicker.height && !flickers; i++)
    flickers = change->flicker.values[i] >= change->flicker_threshold;
  *scene = gcv_judge_change (change, flickers);
}

void
gcv_saliency_smooth_cpu (GcvStream *stream, const GcvSmoothing *smoothing)
{
  for (gint y = 0; y < smoothing->map.height; y++) {
    for (gint x = 0; x < smoothing->map.width; x++)
      smoothing->scene->peak = fmaxf (smoothing->scene->peak, gcv_smooth_cell (smoothing, x, y));
  }
}
