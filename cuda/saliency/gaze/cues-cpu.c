/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/saliency/gaze/cues.h"
#include "cuda/saliency/gaze/stages.h"

GCV_VECTORISED static void
find_rows (gpointer data, gint begin, gint end, gint worker)
{
  const GcvCues cues = *(const GcvCues *) data;
  const gboolean exist = gcv_cues_exist (&cues);

  for (gint row = begin; row < end; row++) {
    for (gint column = 0; column < cues.features.width; column++) {
      gfloat *values = (gfloat *) cues.features.values + gcv_cues_offset (&cues, column, row);
      GcvCuePair sum = { 0 };

      for (gint i = 0; exist && i < GCV_CUE_SAMPLES; i++) {
        const GcvCuePair sample = gcv_cues_sample (&cues, column, row, i);

        sum.speed += sample.speed;
        sum.change += sample.change;
      }

      const GcvCueCell cell = gcv_cues_finish (&cues, column, row, sum);
      memcpy (values, &cell, sizeof cell);
    }
  }
}

void
gcv_gaze_cues_cpu (GcvStream *stream, const GcvCues *cues)
{
  gcv_parallel_for (cues->features.height, 1, find_rows, (gpointer) cues);
}
