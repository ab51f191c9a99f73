/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds still scenes, and smooths the map over time. */
#pragma once

#include "cuda/saliency/work.h"

G_BEGIN_DECLS

GCV_INLINE GcvScene
gcv_judge_change (const GcvChange *change, gboolean flickers)
{
  const gboolean cut = change->cut && *change->cut;
  const GcvScene scene = { cut, cut || !flickers, 0 };

  return scene;
}

/* Returns the new value. */
GCV_INLINE gfloat
gcv_smooth_cell (const GcvSmoothing *smoothing, gint x, gint y)
{
  /* Otherwise a map would never quite fade, and its last trace would still give regions. */
  const gfloat faintest = 1e-9f;
  const gint cell = y * smoothing->map.width + x;
  const gboolean cut = smoothing->scene->cut;
  const gfloat now = smoothing->map.values[y * smoothing->map.stride + x];
  const gfloat blend = gcv_lerp (smoothing->smoothed[cell], now, smoothing->share);
  const gfloat value = cut || smoothing->share >= 1 || blend < faintest ? now : blend;

  smoothing->smoothed[cell] = smoothing->result[cell] = smoothing->pinned[cell] = value;
  if (cell == 0)
    *smoothing->pinned_cut = cut;
  return value;
}

G_END_DECLS
