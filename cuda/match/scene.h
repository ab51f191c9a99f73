/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion, in the pixels of the picture that the features were found in. */
#pragma once

#include "cuda/match/work.h"

/* What has moved by less than these pixels stands still. */
#define GCV_STILL_PIXELS 0.35f
/* The scene has surely moved once that is by these pixels, and this share of the camera's path. */
#define GCV_MOVED_PIXELS 0.7f
#define GCV_MOVED_SHARE 0.05f

GCV_INLINE GcvAffine
gcv_affine_identity (void)
{
  const GcvAffine identity = { { { 1, 0, 0 }, { 0, 1, 0 } } };

  return identity;
}

/* @w is 1 for a point, and 0 for a direction. */
GCV_INLINE GcvVector
gcv_affine_map (const GcvAffine *a, GcvVector v, gfloat w)
{
  const GcvVector mapped = { fmaf (a->m[0][0], v.x, fmaf (a->m[0][1], v.y, a->m[0][2] * w)),
    fmaf (a->m[1][0], v.x, fmaf (a->m[1][1], v.y, a->m[1][2] * w)) };

  return mapped;
}

/* From the last frame to this one. */
GCV_INLINE GcvAffine
gcv_camera_view_get_map (const GcvCameraView *view)
{
  const gfloat (*m)[3] = view->camera->map;
  const GcvVector s = view->scale, origin = { 0.5f * (s.x - 1), 0.5f * (s.y - 1) };
  const GcvAffine map = { { { m[0][0], m[0][1] * s.y / s.x,
                                ((m[0][0] - 1) * origin.x + m[0][1] * origin.y + m[0][2]) / s.x },
      { m[1][0] * s.x / s.y, m[1][1],
          (m[1][0] * origin.x + (m[1][1] - 1) * origin.y + m[1][2]) / s.y } } };

  return map;
}

/* Whether the match stays where it is while the scene moves, as a caption or a clock does. The
 * scene behind the letters shifts their keypoints a little, so it need only be nearer to its old
 * place than to where the scene went, and within @threshold. */
GCV_INLINE gboolean
gcv_scene_is_fixed_to_screen (const GcvSceneMotion *scene, GcvPointPair pair, gfloat threshold)
{
  if (!scene->view.camera || scene->view.camera->cut)
    return FALSE;

  const GcvAffine map = gcv_camera_view_get_map (&scene->view);
  const GcvVector from = { pair.reference_x, pair.reference_y };
  const GcvVector to = gcv_affine_map (&map, gcv_affine_map (&scene->earlier, from, 1), 1);
  const gfloat moved =
      sqrtf ((to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y));
  const gfloat missed =
      sqrtf ((to.x - pair.x) * (to.x - pair.x) + (to.y - pair.y) * (to.y - pair.y));
  const gfloat still = MAX (MIN (missed, threshold), GCV_STILL_PIXELS);

  return moved > GCV_MOVED_PIXELS + GCV_MOVED_SHARE * scene->path &&
      (pair.x - from.x) * (pair.x - from.x) + (pair.y - from.y) * (pair.y - from.y) < still * still;
}

/* Adds a frame's motion, whose camera is in host memory, to the earlier ones'. */
static inline void
gcv_scene_advance (GcvSceneMotion *scene, const GcvCameraView *view, const GcvPicture *picture)
{
  const GcvAffine map = gcv_camera_view_get_map (view), before = scene->earlier;
  gfloat furthest = 0;

  for (gint k = 0; k < 4; k++) {
    const GcvVector from = { (gfloat) (k & 1 ? picture->width : 0),
      (gfloat) (k & 2 ? picture->height : 0) };
    const GcvVector to = gcv_affine_map (&map, from, 1);

    furthest = MAX (furthest, hypotf (to.x - from.x, to.y - from.y));
  }
  /* The noise of a camera at rest must not add up. */
  if (furthest < GCV_STILL_PIXELS && !view->camera->cut)
    return;
  scene->path += view->camera->cut ? INFINITY : furthest;
  for (gint k = 0; k < 3; k++) {
    const GcvVector column = { before.m[0][k], before.m[1][k] };
    const GcvVector mapped = gcv_affine_map (&map, column, k == 2);

    scene->earlier.m[0][k] = mapped.x;
    scene->earlier.m[1][k] = mapped.y;
  }
}
