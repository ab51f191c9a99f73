/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans a smooth path for a virtual camera, on the host.
 *
 * This is model predictive control: for each frame the caller plans over the frames that it knows
 * or predicts, uses the plan's first point, and hands that in as the past of the next plan. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

/* So many paths, such as x and y, are planned at once and apart from each other. */
#define GCV_PATH_CHANNELS 4
#define GCV_PATH_ORDER 3

typedef struct
{
  gdouble v[GCV_PATH_CHANNELS];
} GcvPathValues;

typedef struct
{
  /* The path is drawn towards @target, and stays within @reach of @middle. A reach of 0 pins it. */
  GcvPathValues target, middle, reach;
  /* The plan. */
  GcvPathValues position;
} GcvPathPoint;

typedef struct
{
  /* What squared velocity, acceleration and jerk cost, where squared distance from the target costs
   * 1. For a time scale of n frames they are about n^2, n^4 and n^6. */
  GcvPathValues stiffness[GCV_PATH_ORDER];
  /* The velocity that costs nothing. */
  GcvPathValues velocity;
  /* Above 0. Keeps the path off its limits, to leave room for surprises. Near the middle it draws
   * as a target with this weight would. */
  gdouble barrier;
} GcvPathCosts;

/* The points before @first are the past, and only their positions count. */
void gcv_path_plan (GcvPathPoint *points, gint first, gint count, const GcvPathCosts *costs);

G_END_DECLS
