/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of matching, and a match. */
#pragma once

#include "cuda/image/frame.h"
#include "cuda/match/model.h"

G_BEGIN_DECLS

#define GCV_MATCH_MAX_LENGTH 256

#define GCV_TRACKER_MAX_WINDOW 32
#define GCV_TRAIL_LENGTH 8
#define GCV_MAX_INSTANCES 32

typedef enum
{
  GCV_MARKS_NONE,
  /* x, y in the frame and in the reference. */
  GCV_MARKS_SEGMENTS,
  /* x, y in the frame, and the keypoint's size and angle. */
  GCV_MARKS_KEYPOINTS,
} GcvMarks;

typedef struct
{
  /* As for GcvMatcher. */
  gdouble ratio;
  /* A match with the reference must also pass in the other direction. */
  gboolean cross_check;
  /* 0 to GCV_TRACKER_MAX_WINDOW. */
  gint window;
  GcvModelKind model;
  /* An inlier is nearer to the model than so many pixels. */
  gdouble inlier_threshold;
  /* Beyond those that any model fits, and those that chance would give. */
  gint min_inliers;
  /* The share of the reference's detail that must show in the frame, if both have pixels. */
  gdouble min_coverage;
  /* 1 to GCV_MAX_INSTANCES copies are looked for. */
  gint max_instances;
  /* The reference is the frame before. It is there once, at much the same scale, so it needs no
   * more than the cross-check and one plain round of RANSAC. */
  gboolean consecutive;
  /* For drawing. */
  GcvMarks marks;
  gboolean trails;
} GcvTrackerParams;

/* The size at which features were found, and their pixels at any size, or with a width of 0. */
typedef struct
{
  gint width, height;
  GcvFrame pixels;
} GcvPicture;

/* A row of the matches array. Inliers have the number of their instance, from 1. */
typedef struct
{
  gint32 index, reference_index, inlier;
} GcvMatch;

G_END_DECLS
