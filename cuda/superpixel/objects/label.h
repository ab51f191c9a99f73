/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which cells are an object's: evidence for each, then mean-field passes over a sparse
 * neighbourhood that agrees in colour and motion. All are log odds for the object. */
#pragma once

#include "cuda/superpixel/objects/window.h"

/* The weights of the evidence. That of colour is 1. */
#define GCV_OBJ_PRIOR_WEIGHT 1.2f
#define GCV_OBJ_MOTION_WEIGHT 0.5f
#define GCV_OBJ_SPEED_WEIGHT 1.0f
#define GCV_OBJ_NEARNESS_WEIGHT 0.3f
#define GCV_OBJ_ISOLATION_WEIGHT 4.0f
#define GCV_OBJ_AREA_WEIGHT 2.0f
#define GCV_OBJ_BIAS 0.4f
/* No histogram says more than this. */
#define GCV_OBJ_MAX_ODDS 3.0f
#define GCV_OBJ_MOTION_FLOOR 0.002f

/* How far a cell looks, in sizes of the object. Each pass looks half as far as the last. */
#define GCV_OBJ_REACH 0.35f
#define GCV_OBJ_EVIDENCE_WEIGHT 0.5f
#define GCV_OBJ_NEIGHBOUR_WEIGHT 1.25f
#define GCV_OBJ_OWN_WEIGHT 0.2f
/* The weight of a difference of motion between neighbours, beside one of colour. */
#define GCV_OBJ_PAIR_MOTION 0.3f
/* The square of a speed that is nearly rest, and the gain that undoes the blur of carrying. */
#define GCV_OBJ_REST_SPEED 0.05f
#define GCV_OBJ_SHARPENING 1.2f
#define GCV_OBJ_CERTAIN 2.0f

GCV_INLINE gfloat
gcv_obj_log_odds (gfloat object, gfloat rest)
{
  return gcv_clampf (gcv_sp_log (object / rest), -GCV_OBJ_MAX_ODDS, GCV_OBJ_MAX_ODDS);
}

/* Bins are half a spread wide near rest, and grow with the speed. */
GCV_INLINE gint
gcv_obj_motion_bin (const GcvObjWindow *window, GcvVector motion)
{
  const gfloat half = GCV_OBJ_MOTION_SIDE / 2.0f, knee = half / 2 * sqrtf (window->spread);
  const gint x = (gint) (motion.x / (knee + fabsf (motion.x)) * half + half);
  const gint y = (gint) (motion.y / (knee + fabsf (motion.y)) * half + half);

  return y * GCV_OBJ_MOTION_SIDE + x;
}

/* The count that a cell of the window adds 1 to. */
GCV_INLINE gint *
gcv_obj_motion_count (
    const GcvObjWork *work, gint object, const GcvObjWindow *window, gint x, gint y)
{
  const gboolean inside = work->priors[gcv_obj_index (work, object, x, y)] > 0.5f;
  const gint bin = gcv_obj_motion_bin (window, work->motions[gcv_obj_index (work, 0, x, y)]);

  return &work->counts[object].motions[inside][bin];
}

/* A spiral, of which each offset also stands for its opposite. */
typedef struct
{
  gint x[GCV_OBJ_TAP_PAIRS], y[GCV_OBJ_TAP_PAIRS];
} GcvObjTaps;

GCV_INLINE GcvObjTaps
gcv_obj_taps (const GcvObjWork *work, const GcvObjWindow *window, gint pass)
{
  const gfloat reach = (1 + GCV_OBJ_REACH * window->size) / (gfloat) (1 << pass);
  GcvObjTaps taps;

  GCV_UNROLL
  for (gint i = 0; i < GCV_OBJ_TAP_PAIRS; i++) {
    const GcvVector direction = work->directions[pass * GCV_OBJ_TAP_PAIRS + i];
    const gfloat radius = 1 + reach * (((gfloat) i + 0.5f) / GCV_OBJ_TAP_PAIRS);

    taps.x[i] = (gint) rintf (radius * direction.x);
    taps.y[i] = (gint) rintf (radius * direction.y);
  }
  return taps;
}

/* From how much of the carried mask lies around the cell. With none, colour cannot outweigh it, or
 * specks would take root wherever the window has the object's colours. */
GCV_INLINE gfloat
gcv_obj_nearness (const GcvObjWork *work, gint object, const GcvObjTaps *taps, gint x, gint y)
{
  gfloat sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < 2 * GCV_OBJ_TAP_PAIRS; i++) {
    const gint sign = i % 2 ? -1 : 1;

    sum += work->priors[gcv_obj_index (work, object,
        gcv_clamp (x + sign * taps->x[i / 2], 0, work->columns - 1),
        gcv_clamp (y + sign * taps->y[i / 2], 0, work->rows - 1))];
  }

  const gfloat isolation = MAX (1 - sum - work->priors[gcv_obj_index (work, object, x, y)], 0);
  return GCV_OBJ_NEARNESS_WEIGHT *
      gcv_sp_log ((sum + 0.25f) / (2 * GCV_OBJ_TAP_PAIRS - sum + 0.25f)) -
      GCV_OBJ_ISOLATION_WEIGHT * isolation;
}

/* A cell is likelier the object's if it moves as the object does, and if both move at all. */
GCV_INLINE gfloat
gcv_obj_motion_evidence (
    const GcvObjWork *work, gint object, const GcvObjWindow *window, GcvVector motion)
{
  const GcvObjCounts *counts = &work->counts[object];
  const gint bin = gcv_obj_motion_bin (window, motion);
  const gfloat speed = motion.x * motion.x + motion.y * motion.y;
  gfloat shares[2];

  GCV_UNROLL
  for (gint side = 0; side < 2; side++) {
    shares[side] = GCV_OBJ_MOTION_FLOOR +
        (gfloat) counts->motions[side][bin] / gcv_obj_side_area (window, window->area, side);
  }
  return GCV_OBJ_MOTION_WEIGHT * gcv_obj_log_odds (shares[1], shares[0]) +
      GCV_OBJ_SPEED_WEIGHT * window->speed / (window->speed + 1) *
      (2 * speed / (speed + 2 * window->spread) - 1.5f);
}

/* Holds back a mask that grows or shrinks by more than the flow accounts for. */
GCV_INLINE gfloat
gcv_obj_balance (const GcvObjModel *model)
{
  return GCV_OBJ_BIAS +
      GCV_OBJ_AREA_WEIGHT * gcv_clampf (gcv_sp_log (model->expected_area / model->area), -1, 1);
}

/* @taps are the first pass's. */
GCV_INLINE void
gcv_obj_weigh (const GcvObjWork *work, gint object, const GcvObjWindow *window,
    const GcvObjTaps *taps, gint x, gint y)
{
  const gint cell = gcv_obj_index (work, 0, x, y), index = gcv_obj_index (work, object, x, y);
  const GcvObjModel *model = &work->models[object];
  const GcvObjColour colour = work->colours[cell];
  const gfloat evidence = GCV_OBJ_PRIOR_WEIGHT * colour.trust * (2 * work->priors[index] - 1) +
      model->odds[gcv_obj_colour_bin (colour)] +
      gcv_obj_motion_evidence (work, object, window, work->motions[cell]) +
      gcv_obj_nearness (work, object, taps, x, y) + gcv_obj_balance (model);

  work->evidence[index] = evidence;
  work->beliefs[0][index] = gcv_clampf (evidence, -GCV_OBJ_CERTAIN, GCV_OBJ_CERTAIN);
}

GCV_INLINE void
gcv_obj_smooth (const GcvObjWork *work, gint object, const GcvObjWindow *window,
    const GcvObjTaps *taps, gint pass, gint x, gint y)
{
  const gint cell = gcv_obj_index (work, 0, x, y), plane = gcv_obj_index (work, object, 0, 0);
  const gfloat *beliefs = work->beliefs[pass % 2] + plane;
  const gfloat per_motion = GCV_OBJ_PAIR_MOTION / window->spread;
  const GcvObjColour colour = work->colours[cell];
  const GcvVector motion = work->motions[cell];
  gfloat total = GCV_OBJ_OWN_WEIGHT, sum = total * beliefs[cell];

  GCV_UNROLL
  for (gint i = 0; i < 2 * GCV_OBJ_TAP_PAIRS; i++) {
    const gint sign = i % 2 ? -1 : 1;
    const gint u = x + sign * taps->x[i / 2], v = y + sign * taps->y[i / 2];
    const gboolean counts = gcv_obj_in_window (window, u, v);
    const gint other = counts ? gcv_obj_index (work, 0, u, v) : cell;
    const GcvVector other_motion = work->motions[other];
    const gfloat dx = other_motion.x - motion.x, dy = other_motion.y - motion.y;
    const gfloat distance = 1 + gcv_obj_colour_distance (colour, work->colours[other]) +
        (dx * dx + dy * dy) * per_motion;
    const gfloat weight = (gfloat) counts / (distance * distance);

    sum += weight * beliefs[other];
    total += weight;
  }
  work->beliefs[(pass + 1) % 2][plane + cell] =
      gcv_clampf (GCV_OBJ_EVIDENCE_WEIGHT * work->evidence[plane + cell] +
              GCV_OBJ_NEIGHBOUR_WEIGHT * sum / total,
          -GCV_OBJ_CERTAIN, GCV_OBJ_CERTAIN);
}

/* From 0 to 1. Where nothing has moved for a while there is no news, and colour alone would wear
 * the mask away, so the prior stands. */
GCV_INLINE gfloat
gcv_obj_membership (const GcvObjWork *work, gint object, const GcvObjWindow *window, gint x, gint y)
{
  const gint index = gcv_obj_index (work, object, x, y);

  if (!gcv_obj_in_window (window, x, y))
    return 0;
  if (work->seed || window->relit)
    return work->priors[index];

  const gint cell = gcv_obj_index (work, 0, x, y);
  const GcvVector motion = work->motions[cell];
  const gfloat speed = MAX (window->speed, work->models[object].recent_speed) +
      motion.x * motion.x + motion.y * motion.y;
  const gfloat rest = gcv_clampf (
      3 * work->colours[cell].trust * GCV_OBJ_REST_SPEED / (GCV_OBJ_REST_SPEED + speed) - 1, 0, 1);
  const gfloat belief = work->beliefs[GCV_OBJ_PASSES % 2][index] * (0.5f / GCV_OBJ_CERTAIN);
  const gfloat prior = gcv_clampf (GCV_OBJ_SHARPENING * (work->priors[index] - 0.5f), -0.5f, 0.5f);

  return 0.5f + gcv_lerp (belief, prior, rest);
}

/* Gives the cell to the object that wants it most, and sets the masks. Returns its owner. */
GCV_INLINE gint
gcv_obj_decide (const GcvObjWork *work, const GcvObjWindow *windows, gint x, gint y)
{
  gfloat best = 0.5f;
  gint owner = 0;

  for (gint object = 0; object < work->count; object++) {
    const gfloat membership = gcv_obj_membership (work, object, &windows[object], x, y);

    work->masks[gcv_obj_index (work, object, x, y)] = MIN (membership, 1 - membership);
    owner = membership > best ? object + 1 : owner;
    best = MAX (best, membership);
  }
  if (owner)
    work->masks[gcv_obj_index (work, owner - 1, x, y)] = best;
  work->owners[gcv_obj_index (work, 0, x, y)] = (guint8) owner;
  return owner;
}

/* The count that a cell of the window adds 1 to. */
GCV_INLINE gint *
gcv_obj_colour_count (const GcvObjWork *work, gint object, gint owner, gint x, gint y)
{
  const gint bin = gcv_obj_colour_bin (work->colours[gcv_obj_index (work, 0, x, y)]);

  return &work->counts[object].colours[owner == object + 1][bin];
}
