/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host makes of a model that was found. */
#pragma once

#include "cuda/match/model.h"

G_BEGIN_DECLS

/* Each of a box's four sides can add a corner to a convex outline. */
#define GCV_OUTLINE_MAX_CORNERS 8

typedef struct
{
  gdouble left, top, right, bottom;
} GcvBox;

typedef struct
{
  gint count;
  /* x, y of each. */
  gdouble corners[GCV_OUTLINE_MAX_CORNERS][2];
} GcvOutline;

/* In pixels, and exactly of its @kind. See GcvTrackerResult for its scale. */
void gcv_model_get_matrix (
    const GcvModel *model, GcvModelKind kind, gdouble matrix[GCV_MODEL_SIZE]);

/* The part of @box that @homography puts in front of the camera and inside @bounds. If that is all
 * of it, the corners run clockwise from its top left. */
GcvOutline gcv_outline_project (
    const gdouble homography[GCV_MODEL_SIZE], GcvBox box, GcvBox bounds);
/* @outline must have corners. */
GcvBox gcv_outline_get_box (const GcvOutline *outline);

G_END_DECLS
