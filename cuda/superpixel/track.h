/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How far each region has moved since the last frame.
 *
 * The flow blurs the outlines of things, and is a guess where they are flat. So it only proposes:
 * of the vectors in and around a region, the one that fits the region's own lattice is taken. The
 * camera's motion wins a close call, so that flat regions move with the scene. */
#pragma once

#include "cuda/superpixel/lattice.h"

enum
{
  GCV_SP_WITH_CAMERA,
  GCV_SP_AT_REST,
  GCV_SP_AS_BEFORE,
  /* The flow in the middle and on four sides of where the camera, or its last motion, takes it. */
  GCV_SP_BY_FLOW,
  GCV_SP_CANDIDATES = GCV_SP_BY_FLOW + 2 * 5,
};

/* In grey levels. A hidden pixel must not outweigh the rest. */
#define GCV_SP_MAX_DIFFERENCE 40
/* The mean difference that a camera's noise gives. */
#define GCV_SP_NOISE 3.0f
/* A mean change above this is taken for one of the light. */
#define GCV_SP_LIGHT_CHANGE 1.5f
/* What a candidate pays for each pixel by which the flow at its end disagrees, and for how many. */
#define GCV_SP_DISAGREEMENT_COST 1.0f
#define GCV_SP_MAX_DISAGREEMENT 4.0f
/* In radii of its ellipse, where the neighbours are. */
#define GCV_SP_BEYOND 1.6f
#define GCV_SP_STATIC_RECOVERY 0.125f
/* The speed against the scene, in pixels of the flow, from which a region counts as foreground. */
#define GCV_SP_FOREGROUND_SPEED 2.0f
#define GCV_SP_FOREGROUND_RATE 0.25f

GCV_INLINE GcvSpShift
gcv_sp_shift (GcvVector motion)
{
  const GcvSpShift shift = { (gint16) rintf (gcv_clampf (motion.x, -G_MAXINT16, G_MAXINT16)),
    (gint16) rintf (gcv_clampf (motion.y, -G_MAXINT16, G_MAXINT16)) };

  return shift;
}

GCV_INLINE gfloat
gcv_sp_vector_distance (GcvVector first, GcvVector second)
{
  return fabsf (first.x - second.x) + fabsf (first.y - second.y);
}

GCV_INLINE GcvVector
gcv_sp_scene_motion (const GcvSpMotion *motion, const GcvSpEllipse *ellipse)
{
  const gfloat (*map)[3] = motion->camera->map;
  const GcvVector vector = { (map[0][0] - 1) * ellipse->x + map[0][1] * ellipse->y + map[0][2],
    map[1][0] * ellipse->x + (map[1][1] - 1) * ellipse->y + map[1][2] };

  return vector;
}

GCV_INLINE GcvVector
gcv_sp_candidate (
    const GcvSpMotion *motion, const GcvSpEllipse *ellipse, GcvVector last, gint index)
{
  const GcvVector scene = gcv_sp_scene_motion (motion, ellipse), rest = { 0, 0 };

  if (index < GCV_SP_BY_FLOW)
    return index == GCV_SP_WITH_CAMERA ? scene : index == GCV_SP_AT_REST ? rest : last;

  const GcvVector guess = index % 2 ? scene : last;
  const gint side = (index - GCV_SP_BY_FLOW) / 2;
  const gfloat away = side == 0 ? 0 : side % 2 ? -GCV_SP_BEYOND : GCV_SP_BEYOND;
  const GcvSpPoint point = gcv_sp_ellipse_point (ellipse, side < 3 ? away : 0, side < 3 ? 0 : away);
  const GcvVector vector =
      gcv_flow_at (&motion->flow, (gfloat) point.x + guess.x, (gfloat) point.y + guess.y);

  /* The flow is known at the end of each vector, so look again from there. */
  return gcv_flow_at (&motion->flow, (gfloat) point.x + vector.x, (gfloat) point.y + vector.y);
}

/* In grey levels a sample. Noise alone lets the best of many candidates gain a margin, which is
 * wider in a small region, whose samples share pixels. */
GCV_INLINE gfloat
gcv_sp_candidate_penalty (const GcvSpMotion *motion, const GcvSpEllipse *ellipse, GcvVector vector,
    gint index, gfloat distinct_samples)
{
  const GcvVector flow = gcv_flow_at (&motion->flow, ellipse->x + vector.x, ellipse->y + vector.y);
  const gfloat disagreement =
      gcv_sp_vector_distance (flow, vector) / (gfloat) (1 << motion->flow.level);
  const gfloat margin = GCV_SP_NOISE / 2 / sqrtf (distinct_samples);

  return GCV_SP_DISAGREEMENT_COST * MIN (disagreement, GCV_SP_MAX_DISAGREEMENT) +
      (index == GCV_SP_WITH_CAMERA ? 0 : margin);
}

/* A pixel of the last frame. */
typedef struct
{
  GcvSpPoint point;
  gint grey;
} GcvSpSample;

GCV_INLINE GcvSpSample
gcv_sp_sample (const GcvSpMotion *motion, const GcvSpEllipse *ellipse, gint index)
{
  const GcvSpPoint point = gcv_sp_lattice_point (ellipse, index);
  const GcvSpSample sample = { point, gcv_grey_at (&motion->previous, point.x, point.y) };

  return sample;
}

/* In the pyramid's units. */
GCV_INLINE gint
gcv_sp_change (const GcvSpMotion *motion, GcvSpSample sample, GcvSpShift shift)
{
  return gcv_grey_at (&motion->current, sample.point.x + shift.x, sample.point.y + shift.y) -
      sample.grey;
}

/* Pixels that leave the frame with the scene do not count against it. */
GCV_INLINE gint
gcv_sp_difference (const GcvSpWork *work, const GcvSpMotion *motion, GcvSpSample sample,
    GcvSpShift shift, gint index)
{
  const gint change = gcv_sp_change (motion, sample, shift);

  if (index == GCV_SP_WITH_CAMERA &&
      !gcv_sp_is_inside (work, sample.point.x + shift.x, sample.point.y + shift.y))
    return 0;
  return MIN (ABS (change), GCV_SP_MAX_DIFFERENCE * GCV_GREY_UNIT);
}

/* From a sum in the pyramid's units to grey levels. */
GCV_INLINE gfloat
gcv_sp_per_sample (gint sum, gint samples)
{
  return (gfloat) sum / (gfloat) (GCV_GREY_UNIT * MAX (samples, 1));
}

GCV_INLINE gfloat
gcv_sp_distinct_samples (const GcvSpWork *work, gint region, gint samples)
{
  return MIN ((gfloat) MAX (samples, 1), work->wholes[region].area);
}

/* The lowest is the best. */
GCV_INLINE guint
gcv_sp_candidate_score (gint index, gfloat cost)
{
  return (gcv_float_bits (cost) & ~0xfu) | (guint) index;
}

GCV_INLINE gint
gcv_sp_chosen_index (guint score)
{
  return (gint) (score & 0xf);
}

/* 1 if the region has become lighter, and -1 if darker. */
GCV_INLINE gint
gcv_sp_light_vote (gfloat change)
{
  return (change > GCV_SP_LIGHT_CHANGE) - (change < -GCV_SP_LIGHT_CHANGE);
}

/* Whether the frame's edge lies just behind a moving region, which so takes in newly visible area.
 */
GCV_INLINE gboolean
gcv_sp_borders_new_area (const GcvSpWork *work, const GcvSpEllipse *ellipse, GcvSpShift shift)
{
  const gfloat reach_x = GCV_SP_BEYOND * ellipse->xu;
  const gfloat reach_y = GCV_SP_BEYOND * (ellipse->yv + fabsf (ellipse->yu));

  return (shift.x > 0 && ellipse->x < reach_x) || (shift.y > 0 && ellipse->y < reach_y) ||
      (shift.x < 0 && ellipse->x + reach_x > (gfloat) work->width) ||
      (shift.y < 0 && ellipse->y + reach_y > (gfloat) work->height);
}

/* A region is static if its shift leaves no more @difference than noise does. Its score recovers
 * slowly, so that the region has time to fit what has changed. */
GCV_INLINE void
gcv_sp_update_history (const GcvSpWork *work, const GcvSpMotion *motion,
    const GcvSpEllipse *ellipse, GcvVector vector, gfloat difference, GcvSpHistory *history)
{
  const GcvSpShift shift = gcv_sp_shift (vector);
  const gfloat most = gcv_sp_borders_new_area (work, ellipse, shift)
      ? 0
      : MIN (history->static_score + GCV_SP_STATIC_RECOVERY, 1);
  const gfloat speed = gcv_sp_vector_distance (vector, gcv_sp_scene_motion (motion, ellipse)) /
      (GCV_SP_FOREGROUND_SPEED * (gfloat) (1 << motion->flow.level));

  history->motion = vector;
  history->shift = shift;
  history->static_score = gcv_clampf (2 - difference / GCV_SP_NOISE, 0, most);
  history->foreground = gcv_lerp (history->foreground, MIN (speed, 1), GCV_SP_FOREGROUND_RATE);
}
