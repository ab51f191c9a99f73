/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/gaze/head.h"
#include "cuda/saliency/gaze/stages.h"

void
gcv_gaze_head_cpu (GcvStream *stream, const GcvGazeHead *head)
{
  const GcvFeatures *features = &head->features;
  const GcvPlane *map = &head->map;
  gfloat highest = -GCV_LARGEST_LOGIT;
  gdouble total = 0;

  for (gint i = 0; i < map->width * map->height; i++) {
    const gint x = i % map->width, y = i / map->width;
    const gfloat *in =
        (const gfloat *) features->values + y / 2 * features->stride + x / 2 * features->channels;
    const gfloat *weights = head->weights + (y % 2 * 2 + x % 2) * features->channels;
    gfloat response = 0;

    for (gint channel = 0; channel < features->channels; channel++)
      response += weights[channel] * in[channel];
    map->values[i] = gcv_gaze_logit (head, response, x, y);
    highest = MAX (highest, map->values[i]);
  }
  for (gint i = 0; i < map->width * map->height; i++) {
    map->values[i] = expf (map->values[i] - highest);
    total += map->values[i];
  }
  for (gint i = 0; i < map->width * map->height; i++)
    map->values[i] /= (gfloat) total;
}
