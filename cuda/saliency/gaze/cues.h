/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the gaze network is told of motion relative to the camera, on a coarse grid. */
#pragma once

#include "cuda/saliency/gaze/work.h"

G_BEGIN_DECLS

/* A cell is sampled at this many points across and down. */
#define GCV_CUE_SIDE 8
#define GCV_CUE_SAMPLES (GCV_CUE_SIDE * GCV_CUE_SIDE)

/* Neither alone will do: flow is a guess where there is no detail, and change depends on contrast.
 */
typedef struct
{
  /* In the frame's mean side a second, and in grey levels. */
  gfloat speed, change;
} GcvCuePair;

/* Viewers favour the middle of video more than that of a still, so only in video does a cell have
 * its place. */
typedef struct
{
  gfloat x_squared, y_squared;
  GcvCuePair motion;
} GcvCueCell;

#define GCV_CUE_CHANNELS 4

/* Flow that explains little is noise, as between unrelated pictures. */
GCV_INLINE gboolean
gcv_cues_exist (const GcvCues *cues)
{
  return cues->camera && !cues->camera->cut && cues->camera->change < 0.7f;
}

GCV_INLINE gint
gcv_cues_offset (const GcvCues *cues, gint column, gint row)
{
  return row * cues->features.stride + (column + 1) * cues->features.channels - GCV_CUE_CHANNELS;
}

GCV_INLINE GcvCuePair
gcv_cues_sample (const GcvCues *cues, gint column, gint row, gint index)
{
  /* The flow's noise in its own pixels, which would look like speed at a high frame rate. */
  const gfloat noise = 0.04f;
  const GcvFlow *flow = &cues->flow;
  const gfloat size = (gfloat) (1 << flow->level);
  const gint x = (2 * (column * GCV_CUE_SIDE + index % GCV_CUE_SIDE) + 1) * flow->width /
      (2 * GCV_CUE_SIDE * cues->features.width);
  const gint y = (2 * (row * GCV_CUE_SIDE + index / GCV_CUE_SIDE) + 1) * flow->height /
      (2 * GCV_CUE_SIDE * cues->features.height);
  const GcvVector scene = gcv_camera_flow_at (
      cues->camera, ((gfloat) x + 0.5f) * size - 0.5f, ((gfloat) y + 0.5f) * size - 0.5f);
  const GcvVector moved = flow->vectors[y * flow->width + x];
  const gfloat u = (gfloat) x - scene.x / size, v = (gfloat) y - scene.y / size;
  const gfloat right = (gfloat) (flow->width - 1), bottom = (gfloat) (flow->height - 1);
  const gfloat dx = moved.x - scene.x, dy = moved.y - scene.y;
  GcvCuePair sample = { 0, 0 };

  /* What a pan has just brought in has nothing to be compared with. */
  if (u > -0.5f && u < right + 0.5f && v > -0.5f && v < bottom + 0.5f) {
    const gfloat before =
        gcv_grey_between (&cues->before, gcv_clampf (u, 0, right), gcv_clampf (v, 0, bottom));
    const gfloat side = sqrtf ((gfloat) flow->width * (gfloat) flow->height);

    sample.speed =
        gcv_clampf (sqrtf (dx * dx + dy * dy) / size - noise, 0, side) / (side * cues->interval);
    sample.change = fabsf ((gfloat) gcv_grey_at (&cues->now, x, y) - before) / GCV_GREY_UNIT;
  }
  return sample;
}

/* From the @sum of a cell's samples. All four are about 1 for a runner in a corner. */
GCV_INLINE GcvCueCell
gcv_cues_finish (const GcvCues *cues, gint column, gint row, GcvCuePair sum)
{
  const gfloat slow = 0.01f, fastest = 2;
  const gfloat x = (gfloat) (2 * column + 1) / (gfloat) cues->features.width - 1;
  const gfloat y = (gfloat) (2 * row + 1) / (gfloat) cues->features.height - 1;
  const gfloat is_video = cues->is_video || gcv_cues_exist (cues) ? 1 : 0;
  const GcvCueCell cell = { is_video * x * x, is_video * y * y,
    { log1pf (gcv_clampf (sum.speed / GCV_CUE_SAMPLES, 0, fastest) / slow) / 3,
        log1pf (sum.change / GCV_CUE_SAMPLES) / 3 } };

  return cell;
}

G_END_DECLS
