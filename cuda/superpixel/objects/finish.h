/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the cells' owners to the colour models for the next frame, and to the result. */
#pragma once

#include "cuda/superpixel/objects/label.h"

/* A frame's share in the recent colours, and in the expected area. */
#define GCV_OBJ_COLOUR_RATE 0.2f
#define GCV_OBJ_AREA_RATE 0.1f
#define GCV_OBJ_COLOUR_FLOOR 0.00002f
#define GCV_OBJ_SPEED_DECAY 0.8f
/* What a bin of colour gives to each neighbour along an axis. */
#define GCV_OBJ_BIN_SPILL 0.15f

GCV_INLINE gfloat
gcv_obj_blurred_count (const gint *counts, gint bin)
{
  gfloat sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < 27; i++) {
    gfloat weight = 1;
    gint other = 0;

    GCV_UNROLL
    for (gint axis = 0, digits = i, unit = 1; axis < 3;
         axis++, digits /= 3, unit *= GCV_OBJ_COLOUR_SIDE) {
      const gint step = digits % 3 - 1;

      other +=
          unit * gcv_clamp (bin / unit % GCV_OBJ_COLOUR_SIDE + step, 0, GCV_OBJ_COLOUR_SIDE - 1);
      weight *= step ? GCV_OBJ_BIN_SPILL : 1 - 2 * GCV_OBJ_BIN_SPILL;
    }
    sum += weight * (gfloat) counts[other];
  }
  return sum;
}

/* The first frame's colours keep a mask from drifting, and the recent ones let it turn. */
GCV_INLINE void
gcv_obj_learn (const GcvObjWork *work, gint object, const GcvObjWindow *window, gint bin)
{
  const GcvObjCounts *counts = &work->counts[object];
  GcvObjModel *model = &work->models[object];
  gfloat areas[2], shares[2];

  GCV_UNROLL
  for (gint side = 0; side < 2; side++) {
    areas[side] = gcv_obj_side_area (window, (gfloat) counts->cells, side);

    const gfloat share = gcv_obj_blurred_count (counts->colours[side], bin) / areas[side];
    if (work->seed)
      model->first[side][bin] = share;
    model->recent[side][bin] = work->seed || window->relit
        ? share
        : gcv_lerp (model->recent[side][bin], share, GCV_OBJ_COLOUR_RATE);
    shares[side] = (model->first[side][bin] + model->recent[side][bin]) / 2 + GCV_OBJ_COLOUR_FLOOR;
  }
  /* Halfway between weighing the two sides by their areas, and alike. */
  model->odds[bin] = gcv_obj_log_odds (sqrtf (areas[1] / areas[0]) * shares[1], shares[0]);
}

/* Where the four cells around a pixel differ, those nearby vote by how like the pixel they are. */
GCV_INLINE gint
gcv_obj_label_pixel (const GcvObjWork *work, const GcvFrame *frame, gint x, gint y)
{
  if (work->mask.data && gcv_mask_excludes (&work->mask, x, y))
    return 0;
  if (work->seed)
    return work->seed[y * work->width + x];

  const gint side = 1 << work->level;
  const gint left = ((2 * x + 1 + side) >> (work->level + 1)) - 1;
  const gint top = ((2 * y + 1 + side) >> (work->level + 1)) - 1;
  gint owners[4];

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    owners[i] = work->owners[gcv_obj_index (work, 0, gcv_clamp (left + i % 2, 0, work->columns - 1),
        gcv_clamp (top + i / 2, 0, work->rows - 1))];
  }
  if (owners[0] == owners[1] && owners[0] == owners[2] && owners[0] == owners[3])
    return owners[0];

  const GcvObjColour colour = gcv_obj_colour (work, gcv_frame_rgb (frame, x, y));
  const gfloat u = ((gfloat) x + 0.5f) / (gfloat) side - 0.5f;
  const gfloat v = ((gfloat) y + 0.5f) / (gfloat) side - 0.5f;
  gfloat votes[4] = { 0, 0, 0, 0 };

  GCV_UNROLL
  for (gint i = 0; i < 16; i++) {
    const gint column = left - 1 + i % 4, row = top - 1 + i / 4;
    const gint cell = gcv_obj_index (
        work, 0, gcv_clamp (column, 0, work->columns - 1), gcv_clamp (row, 0, work->rows - 1));
    const gfloat dx = (gfloat) column - u, dy = (gfloat) row - v;
    const gfloat distance =
        1 + dx * dx + dy * dy + gcv_obj_colour_distance (colour, work->colours[cell]);
    const gfloat weight = 1 / (distance * distance);

    GCV_UNROLL
    for (gint j = 0; j < 4; j++)
      votes[j] += work->owners[cell] == owners[j] ? weight : 0;
  }
  GCV_UNROLL
  for (gint j = 1; j < 4; j++) {
    owners[0] = votes[j] > votes[0] ? owners[j] : owners[0];
    votes[0] = MAX (votes[0], votes[j]);
  }
  return owners[0];
}

GCV_INLINE void
gcv_obj_publish (const GcvObjWork *work, gint object)
{
  const GcvObjCounts *counts = &work->counts[object];
  const gint *pixels = counts->pixels.of;
  const gint x = GCV_OBJ_FAR - pixels[GCV_OBJ_LEFT], y = GCV_OBJ_FAR - pixels[GCV_OBJ_TOP];
  const GcvObjectBox none = { 0, 0, 0, 0, 0 };
  const GcvObjectBox box = { x, y, pixels[GCV_OBJ_RIGHT] - x, pixels[GCV_OBJ_BOTTOM] - y,
    pixels[GCV_OBJ_AREA] };
  const gfloat carried = (gfloat) MAX (counts->carried.of[GCV_OBJ_AREA], 1);
  const gboolean followed = box.area || (work->mask.data && counts->cells);
  GcvObjModel *model = &work->models[object];

  work->followed[object] = followed;
  work->report[object] = work->boxes[object] = box.area ? box : none;
  model->expected_area = work->seed
      ? carried
      : carried * gcv_lerp (model->expected_area / MAX (model->area, 1), 1, GCV_OBJ_AREA_RATE);
  model->recent_speed = work->seed
      ? 0
      : MAX (gcv_obj_window (work, object).speed, GCV_OBJ_SPEED_DECAY * model->recent_speed);
  model->area = (gfloat) (followed ? counts->cells : 0);
}
