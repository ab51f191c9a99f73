/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. A cell is a pixel of the flow. */
#pragma once

#include "cuda/image/mask.h"
#include "cuda/motion/fields.h"

#define GCV_MAX_OBJECTS 64

/* The bins of each axis of the histograms. */
#define GCV_OBJ_COLOUR_SIDE 16
#define GCV_OBJ_COLOUR_BINS (GCV_OBJ_COLOUR_SIDE * GCV_OBJ_COLOUR_SIDE * GCV_OBJ_COLOUR_SIDE)
#define GCV_OBJ_MOTION_SIDE 32
#define GCV_OBJ_MOTION_BINS (GCV_OBJ_MOTION_SIDE * GCV_OBJ_MOTION_SIDE)

#define GCV_OBJ_PASSES 3
/* A pass looks at so many pairs of opposite cells. */
#define GCV_OBJ_TAP_PAIRS 6
#define GCV_OBJ_DIRECTIONS (GCV_OBJ_PASSES * GCV_OBJ_TAP_PAIRS)

/* The unit of fractions in sums, which are integers so that their order does not matter. */
#define GCV_OBJ_FIXED 16

/* Over a set of cells or pixels. All start at 0, so the left and top edges are kept as their
 * distances from GCV_OBJ_FAR. */
enum
{
  /* Maxima. */
  GCV_OBJ_LEFT,
  GCV_OBJ_TOP,
  GCV_OBJ_RIGHT,
  GCV_OBJ_BOTTOM,
  /* Sums. */
  GCV_OBJ_AREA,
  GCV_OBJ_MOTION_X,
  GCV_OBJ_MOTION_Y,
  GCV_OBJ_TRUST,
  GCV_OBJ_FAMILIAR,
  GCV_OBJ_TOTALS,
};
#define GCV_OBJ_FAR 65536

typedef struct
{
  gint of[GCV_OBJ_TOTALS];
} GcvObjTotals;

typedef struct __attribute__ ((aligned (16)))
{
  /* In units of CIELAB. */
  gfloat l, a, b;
  /* From 0 to 1: how like the cell it is that the flow says it came from. */
  gfloat trust;
} GcvObjColour;

/* Of one frame. The first index of a histogram is 1 for the object, and 0 for what is around it. */
typedef struct
{
  /* Over the last mask as the flow carries it, and over the new one's pixels. */
  GcvObjTotals carried, pixels;
  gint cells;
  gint motions[2][GCV_OBJ_MOTION_BINS];
  gint colours[2][GCV_OBJ_COLOUR_BINS];
} GcvObjCounts;

/* What is known of an object from frame to frame. */
typedef struct
{
  /* In cells: the last mask's, which is 0 once the object is lost, and what the flow alone has
   * lately made of it. */
  gfloat area, expected_area;
  /* The square of its speed, falling slowly from each peak. */
  gfloat recent_speed;
  gfloat first[2][GCV_OBJ_COLOUR_BINS], recent[2][GCV_OBJ_COLOUR_BINS];
  /* The log odds for the object that a colour gives. */
  gfloat odds[GCV_OBJ_COLOUR_BINS];
} GcvObjModel;

/* A row of the result, in pixels. All zeros for an object that is lost or masked. */
typedef struct
{
  gint x, y, width, height, area;
} GcvObjectBox;

typedef struct
{
  gint width, height;
  gint columns, rows, level;
  gint count;
  /* Unit vectors, each a golden angle from the last. */
  GcvVector directions[GCV_OBJ_DIRECTIONS];
  const gfloat *linear_light;

  /* For each cell. */
  GcvObjColour *colours, *last_colours;
  /* In cells, less the camera's. */
  GcvVector *motions;
  /* 0, or an object's number. */
  guint8 *owners;

  /* For each object, a plane of cells. The first two run from 0 to 1. The rest are log odds, and
   * hold only within the object's window. */
  gfloat *masks, *priors;
  gfloat *evidence, *beliefs[2];

  /* For each object. The counts, like the number of cells that have become lighter less those
   * that have become darker, are zeros between frames. */
  GcvObjModel *models;
  GcvObjCounts *counts;
  gint *light_votes;
  /* For the host. */
  GcvObjectBox *report;
  gboolean *followed;

  /* Of this frame. With a @seed, the objects are those that it shows. */
  GcvFlow flow;
  const GcvCamera *camera;
  const guint8 *seed;
  /* It hides objects in the result, and they are still followed behind it. */
  GcvMaskView mask;
  guint8 *labels;
  GcvObjectBox *boxes;
} GcvObjWork;

GCV_INLINE gint
gcv_obj_index (const GcvObjWork *work, gint object, gint x, gint y)
{
  return (object * work->rows + y) * work->columns + x;
}

GCV_INLINE void
gcv_obj_add_place (GcvObjTotals *totals, gint x, gint y)
{
  totals->of[GCV_OBJ_LEFT] = MAX (totals->of[GCV_OBJ_LEFT], GCV_OBJ_FAR - x);
  totals->of[GCV_OBJ_TOP] = MAX (totals->of[GCV_OBJ_TOP], GCV_OBJ_FAR - y);
  totals->of[GCV_OBJ_RIGHT] = MAX (totals->of[GCV_OBJ_RIGHT], x + 1);
  totals->of[GCV_OBJ_BOTTOM] = MAX (totals->of[GCV_OBJ_BOTTOM], y + 1);
  totals->of[GCV_OBJ_AREA]++;
}
