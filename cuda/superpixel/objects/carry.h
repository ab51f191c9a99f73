/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describing the cells, and carrying each mask along the flow. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/superpixel/lab.h"
#include "cuda/superpixel/objects/work.h"

/* Shading changes lightness more than it does hue. */
#define GCV_OBJ_LIGHTNESS_WEIGHT 0.36f
/* In units of CIELAB: colours this far apart are half alike. */
#define GCV_OBJ_COLOUR_SPREAD 7.0f
/* In units of CIELAB. */
#define GCV_OBJ_LIGHT_CHANGE 6
/* The chroma at which its bins are four times as wide as at grey. */
#define GCV_OBJ_CHROMA_KNEE 25.0f
/* In cells. It keeps the sums within an integer. */
#define GCV_OBJ_MAX_MOTION 256

GCV_INLINE GcvObjColour
gcv_obj_colour (const GcvObjWork *work, GcvRgb rgb)
{
  const guint32 lab = gcv_sp_lab (work->linear_light, rgb.r, rgb.g, rgb.b);
  const GcvObjColour colour = { (gfloat) gcv_sp_channel (lab, 0) / GCV_SP_LAB_STEPS,
    (gfloat) (gcv_sp_channel (lab, 1) - GCV_SP_LAB_CENTRE) / GCV_SP_LAB_STEPS,
    (gfloat) (gcv_sp_channel (lab, 2) - GCV_SP_LAB_CENTRE) / GCV_SP_LAB_STEPS, 1 };

  return colour;
}

/* Squared, in spreads. */
GCV_INLINE gfloat
gcv_obj_colour_distance (GcvObjColour first, GcvObjColour second)
{
  const gfloat l = first.l - second.l, a = first.a - second.a, b = first.b - second.b;

  return (GCV_OBJ_LIGHTNESS_WEIGHT * l * l + a * a + b * b) *
      (1 / (GCV_OBJ_COLOUR_SPREAD * GCV_OBJ_COLOUR_SPREAD));
}

/* Grey lies in the middle of a bin. Most things are dull, so bins widen with the chroma. */
GCV_INLINE gint
gcv_obj_chroma_bin (gfloat chroma)
{
  const gfloat half = GCV_OBJ_COLOUR_SIDE / 2.0f;

  return (gint) gcv_clampf (
      chroma / (GCV_OBJ_CHROMA_KNEE + fabsf (chroma)) * (half + 2) + half + 0.5f, 0,
      GCV_OBJ_COLOUR_SIDE - 1);
}

GCV_INLINE gint
gcv_obj_colour_bin (GcvObjColour colour)
{
  const gint l =
      (gint) gcv_clampf (colour.l * (GCV_OBJ_COLOUR_SIDE / 100.0f), 0, GCV_OBJ_COLOUR_SIDE - 1);

  return (l * GCV_OBJ_COLOUR_SIDE + gcv_obj_chroma_bin (colour.a)) * GCV_OBJ_COLOUR_SIDE +
      gcv_obj_chroma_bin (colour.b);
}

/* The middle of quarter @index of a cell. Four pixels stand for all. */
GCV_INLINE gint
gcv_obj_quarter (const GcvObjWork *work, gint cell, gint index, gint size)
{
  return MIN ((4 * cell + 1 + 2 * index) << work->level >> 2, size - 1);
}

/* The four cells around where a cell was in the last frame. */
typedef struct
{
  gint index[4];
  gfloat weight[4];
} GcvObjSource;

GCV_INLINE GcvObjSource
gcv_obj_source (const GcvObjWork *work, gint x, gint y)
{
  const GcvVector flow = work->flow.vectors[gcv_obj_index (work, 0, x, y)];
  const gfloat scale = 1 / (gfloat) (1 << work->level);
  const gfloat u = gcv_clampf ((gfloat) x - flow.x * scale, 0, (gfloat) (work->columns - 1));
  const gfloat v = gcv_clampf ((gfloat) y - flow.y * scale, 0, (gfloat) (work->rows - 1));
  const gint left = (gint) u, right = MIN (left + 1, work->columns - 1);
  const gint top = (gint) v * work->columns,
             bottom = MIN ((gint) v + 1, work->rows - 1) * work->columns;
  const gfloat s = u - (gfloat) left, t = v - floorf (v);
  const GcvObjSource source = { { top + left, top + right, bottom + left, bottom + right },
    { (1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t } };

  return source;
}

/* Returns 1 if the cell has become clearly lighter, and -1 if darker. */
GCV_INLINE gint
gcv_obj_describe (
    const GcvObjWork *work, const GcvFrame *frame, const GcvObjSource *source, gint x, gint y)
{
  const gint cell = gcv_obj_index (work, 0, x, y);
  const gfloat side = (gfloat) (1 << work->level);
  const GcvVector flow = work->flow.vectors[cell];
  const GcvVector scene = gcv_camera_flow_at (
      work->camera, ((gfloat) x + 0.5f) * side - 0.5f, ((gfloat) y + 0.5f) * side - 0.5f);
  const GcvVector motion = { gcv_clampf ((flow.x - scene.x) / side, -GCV_OBJ_MAX_MOTION,
                                 GCV_OBJ_MAX_MOTION),
    gcv_clampf ((flow.y - scene.y) / side, -GCV_OBJ_MAX_MOTION, GCV_OBJ_MAX_MOTION) };
  GcvObjColour before = { 0, 0, 0, 0 };
  GcvRgb sum = { 0, 0, 0 };

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const GcvRgb rgb = gcv_frame_rgb (frame, gcv_obj_quarter (work, x, i % 2, work->width),
        gcv_obj_quarter (work, y, i / 2, work->height));
    const GcvObjColour last = work->last_colours[source->index[i]];

    sum.r += rgb.r;
    sum.g += rgb.g;
    sum.b += rgb.b;
    before.l += source->weight[i] * last.l;
    before.a += source->weight[i] * last.a;
    before.b += source->weight[i] * last.b;
  }

  GcvObjColour colour = gcv_obj_colour (work, gcv_rgb_scale (sum, 0.25f));
  colour.trust = 1 / (1 + gcv_obj_colour_distance (colour, before));
  work->colours[cell] = colour;
  work->motions[cell] = motion;
  return (colour.l > before.l + GCV_OBJ_LIGHT_CHANGE) -
      (colour.l < before.l - GCV_OBJ_LIGHT_CHANGE);
}

GCV_INLINE gfloat
gcv_obj_seed_share (const GcvObjWork *work, gint object, gint x, gint y)
{
  gint inside = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    inside += work->seed[gcv_obj_quarter (work, y, i / 2, work->height) * work->width +
                  gcv_obj_quarter (work, x, i % 2, work->width)] == object + 1;
  }
  /* Half a cell counts, so that a thin object is not lost at once. */
  return MIN ((gfloat) inside * 0.3f, 1);
}

/* Sets the prior of a cell that has been described, and adds it to @totals if it is the object's.
 */
GCV_INLINE void
gcv_obj_carry (const GcvObjWork *work, gint object, const GcvObjSource *source, gint x, gint y,
    GcvObjTotals *totals)
{
  const gfloat *mask = work->masks + gcv_obj_index (work, object, 0, 0);
  gfloat prior = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    prior += source->weight[i] * mask[source->index[i]];
  if (work->seed)
    prior = gcv_obj_seed_share (work, object, x, y);
  work->priors[gcv_obj_index (work, object, x, y)] = prior;
  if (prior <= 0.5f)
    return;

  const GcvObjColour colour = work->colours[gcv_obj_index (work, 0, x, y)];
  const GcvVector motion = work->motions[gcv_obj_index (work, 0, x, y)];
  const GcvObjModel *model = &work->models[object];
  const gint bin = gcv_obj_colour_bin (colour);

  gcv_obj_add_place (totals, x, y);
  totals->of[GCV_OBJ_MOTION_X] += (gint) (motion.x * GCV_OBJ_FIXED);
  totals->of[GCV_OBJ_MOTION_Y] += (gint) (motion.y * GCV_OBJ_FIXED);
  totals->of[GCV_OBJ_TRUST] += (gint) (colour.trust * GCV_OBJ_FIXED);
  totals->of[GCV_OBJ_FAMILIAR] +=
      model->first[1][bin] + model->recent[1][bin] > 1.0f / GCV_OBJ_COLOUR_BINS;
}
