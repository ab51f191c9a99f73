/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where an object is looked for: around its carried mask, and nowhere if that shows something else.
 * Lengths are in cells, and an object's size is the root of its area. */
#pragma once

#include "cuda/superpixel/objects/carry.h"

/* The margin around the carried mask, besides a share of its size. */
#define GCV_OBJ_MIN_MARGIN 6
#define GCV_OBJ_MARGIN 0.25f
/* Motions are alike within the flow's noise, and within a share of the object's speed. Squared. */
#define GCV_OBJ_MOTION_NOISE 0.25f
#define GCV_OBJ_MOTION_SHARE 0.05f
/* An object is lost if under this share of it has colours that it has had before. */
#define GCV_OBJ_MIN_FAMILIAR 0.25f
/* At a cut, an object is lost unless the flow explains it this well. */
#define GCV_OBJ_MIN_TRUST_AT_CUT 0.5f

typedef struct
{
  /* Empty if the object is lost. */
  gint left, top, right, bottom;
  gfloat area, size;
  /* The squares of its mean speed against the scene, and of the spread of motions. */
  gfloat speed, spread;
  /* Most of the frame has become lighter, or darker. The colours then have no say. */
  gboolean relit;
} GcvObjWindow;

GCV_INLINE GcvObjWindow
gcv_obj_window (const GcvObjWork *work, gint object)
{
  const gint *totals = work->counts[object].carried.of;
  const gfloat area = (gfloat) totals[GCV_OBJ_AREA], scale = 1 / (GCV_OBJ_FIXED * MAX (area, 1));
  const gfloat x = (gfloat) totals[GCV_OBJ_MOTION_X] * scale;
  const gfloat y = (gfloat) totals[GCV_OBJ_MOTION_Y] * scale;
  const gint margin = GCV_OBJ_MIN_MARGIN + (gint) (GCV_OBJ_MARGIN * sqrtf (area));
  GcvObjWindow window = { MAX (GCV_OBJ_FAR - totals[GCV_OBJ_LEFT] - margin, 0),
    MAX (GCV_OBJ_FAR - totals[GCV_OBJ_TOP] - margin, 0),
    MIN (totals[GCV_OBJ_RIGHT] + margin, work->columns),
    MIN (totals[GCV_OBJ_BOTTOM] + margin, work->rows), area, sqrtf (area), x * x + y * y,
    GCV_OBJ_MOTION_NOISE + GCV_OBJ_MOTION_SHARE * (x * x + y * y),
    2 * ABS (*work->light_votes) > work->columns * work->rows };
  const gboolean replaced =
      !window.relit && (gfloat) totals[GCV_OBJ_FAMILIAR] < GCV_OBJ_MIN_FAMILIAR * area;
  const gboolean cut_away =
      work->camera->cut && (gfloat) totals[GCV_OBJ_TRUST] * scale < GCV_OBJ_MIN_TRUST_AT_CUT;

  if (area == 0 || (!work->seed && (work->models[object].area == 0 || replaced || cut_away)))
    window.left = window.top = window.right = window.bottom = 0;
  return window;
}

GCV_INLINE gboolean
gcv_obj_in_window (const GcvObjWindow *window, gint x, gint y)
{
  return x >= window->left && x < window->right && y >= window->top && y < window->bottom;
}

/* The cells of the window, at least one, that are the object's if @inside, or else are not. */
GCV_INLINE gfloat
gcv_obj_side_area (const GcvObjWindow *window, gfloat area, gboolean inside)
{
  const gint all = (window->right - window->left) * (window->bottom - window->top);

  return MAX (inside ? area : (gfloat) all - area, 1);
}
