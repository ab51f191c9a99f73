/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of matching, and a match. */
#pragma once

#include "cuda/match/model.h"
#include "cuda/motion/motion.h"
#include "cuda/sift/params.h"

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

typedef enum
{
  GCV_REFERENCE_PICTURE,
  /* The frame before. It is there once, at much the same scale, so it needs no more than the
   * cross-check and one plain round of RANSAC. */
  GCV_REFERENCE_PREVIOUS,
  /* The last frame that had no reference. */
  GCV_REFERENCE_FIRST,
} GcvReferenceKind;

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
  GcvReferenceKind reference_kind;
  /* Whether to make tracks, which needs the frame's motion, and how many to keep beyond those on
   * its keypoints. */
  gboolean tracking;
  gint carried_tracks;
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

/* All on the stream's device. */
typedef struct
{
  GcvSiftFeatures features;
  GcvPicture picture;
  /* Of a frame, or NULL. It may be of another size too. */
  const GcvMotion *motion;
  /* The frame has been cropped, turned or warped since, so its motion says nothing of the features.
   */
  gboolean displaced;
} GcvView;

/* The motion's pixels for each of the picture's. */
static inline GcvVector
gcv_view_get_scale (const GcvView *view)
{
  const GcvGreyLevel *level = &view->motion->pyramid.levels[0];
  const GcvVector scale = { (gfloat) level->width / (gfloat) view->picture.width,
    (gfloat) level->height / (gfloat) view->picture.height };

  return scale;
}

/* A row of the matches array. Inliers have the number of their instance, from 1. */
typedef struct
{
  gint32 index, reference_index, inlier;
} GcvMatch;

G_END_DECLS
