/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the motion stage gives its users, and how either back end reads it. The middle of the
 * frame's first pixel is at (0, 0). */
#pragma once

#include "cuda/image/plane.h"

G_BEGIN_DECLS

#define GCV_GREY_MAX_LEVELS 10
/* A pyramid's values are grey levels of 0 to 255, times this. */
#define GCV_GREY_UNIT 16

typedef struct
{
  guint16 *values;
  gint width, height;
  gint stride;
} GcvGreyLevel;

/* Level 0 is the frame. Each next one holds the means of 2 by 2 pixels, with its size rounded up,
 * until no side is over 64. So pixel i of level l lies at (i + 0.5) * 2^l - 0.5. */
typedef struct
{
  GcvGreyLevel levels[GCV_GREY_MAX_LEVELS];
  gint level_count;
} GcvGreyPyramid;

typedef struct __attribute__ ((aligned (8)))
{
  gfloat x, y;
} GcvVector;

/* For each pixel of one level of this frame's pyramid, by rows without padding: how far what it
 * shows has moved since the last frame, in pixels of the frame. */
typedef struct
{
  GcvVector *vectors;
  gint width, height;
  gint level;
} GcvFlow;

typedef struct
{
  /* The affine map of the scene from the last frame to this one. The identity unless @found. */
  gfloat map[2][3];
  /* FALSE if too little of the frame has detail that moves as one. It means nothing at a cut. */
  gboolean found;
  /* The share of the frames' detail that the flow does not explain, from 0 to 1. */
  gfloat change;
  gboolean cut;
  /* The share that it does not explain, or that moves so fast that it may soon be lost. */
  gfloat activity;
} GcvCamera;

/* Outside the level, the nearest pixel. */
GCV_INLINE gint
gcv_grey_at (const GcvGreyLevel *level, gint x, gint y)
{
  return level->values[gcv_clamp (y, 0, level->height - 1) * level->stride +
      gcv_clamp (x, 0, level->width - 1)];
}

GCV_INLINE gfloat
gcv_grey_between (const GcvGreyLevel *level, gfloat x, gfloat y)
{
  const gfloat left = floorf (x), top = floorf (y);
  const gint column = (gint) left, row = (gint) top;

  return gcv_lerp (gcv_lerp ((gfloat) gcv_grey_at (level, column, row),
                       (gfloat) gcv_grey_at (level, column + 1, row), x - left),
      gcv_lerp ((gfloat) gcv_grey_at (level, column, row + 1),
          (gfloat) gcv_grey_at (level, column + 1, row + 1), x - left),
      y - top);
}

/* What this frame shows at (@x, @y) was there minus the result in the last one. */
GCV_INLINE GcvVector
gcv_flow_at (const GcvFlow *flow, gfloat x, gfloat y)
{
  const gfloat scale = 1.0f / (gfloat) (1 << flow->level);
  const gfloat u = gcv_clampf ((x + 0.5f) * scale - 0.5f, 0, (gfloat) (flow->width - 1));
  const gfloat v = gcv_clampf ((y + 0.5f) * scale - 0.5f, 0, (gfloat) (flow->height - 1));
  const gint left = (gint) u, right = MIN (left + 1, flow->width - 1);
  const GcvVector *above = flow->vectors + (gint) v * flow->width;
  const GcvVector *below = flow->vectors + MIN ((gint) v + 1, flow->height - 1) * flow->width;
  const gfloat across = u - (gfloat) left, down = v - floorf (v);
  const GcvVector vector = { gcv_lerp (gcv_lerp (above[left].x, above[right].x, across),
                                 gcv_lerp (below[left].x, below[right].x, across), down),
    gcv_lerp (gcv_lerp (above[left].y, above[right].y, across),
        gcv_lerp (below[left].y, below[right].y, across), down) };

  return vector;
}

/* What the last frame showed at (@x, @y) is now there plus the result. This inverts the flow by
 * iteration, so it is a guess for what has been covered, or has moved by more than its size. */
GCV_INLINE GcvVector
gcv_flow_from (const GcvFlow *flow, gfloat x, gfloat y)
{
  GcvVector vector = gcv_flow_at (flow, x, y);

  for (gint i = 0; i < 2; i++)
    vector = gcv_flow_at (flow, x + vector.x, y + vector.y);
  return vector;
}

/* The flow that the camera's motion alone would give at (@x, @y) of this frame. */
GCV_INLINE GcvVector
gcv_camera_flow_at (const GcvCamera *camera, gfloat x, gfloat y)
{
  const gfloat (*map)[3] = camera->map;
  const gfloat u = x - map[0][2], v = y - map[1][2];
  const gfloat inverse = 1 / (map[0][0] * map[1][1] - map[0][1] * map[1][0]);
  const GcvVector vector = { x - (map[1][1] * u - map[0][1] * v) * inverse,
    y - (map[0][0] * v - map[1][0] * u) * inverse };

  return vector;
}

G_END_DECLS
