/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages of tracking. Positions are in the pixels of the picture
 * that the features were found in. */
#pragma once

#include "cuda/match/work.h"

G_BEGIN_DECLS

/* A patch has 16 by 16 samples, and a ring around them for their gradients. */
#define GCV_TEMPLATE_SIDE 16
#define GCV_TEMPLATE_STRIDE (GCV_TEMPLATE_SIDE + 2)
#define GCV_TEMPLATE_SIZE (GCV_TEMPLATE_STRIDE * GCV_TEMPLATE_STRIDE)

/* Grey levels, with 0 for a sample outside the frame. */
typedef struct
{
  guint8 at[GCV_TEMPLATE_SIZE];
} GcvTrackTemplate;

/* As the point looked at first, which holds it against drift, and when it was last seen. */
typedef struct
{
  GcvTrackTemplate first, latest;
} GcvTemplates;

/* Where a patch lies: its centre, and the steps to the next sample of a row and of a column. */
typedef struct
{
  GcvVector centre, across, down;
} GcvTrackWarp;

typedef struct
{
  gint64 id;
  GcvTrackWarp warp;
  /* Of its last keypoint, and its warp's steps at the time. */
  gfloat size, angle;
  GcvVector detected_across, detected_down;
  /* Frames since its start, and those of them in which it had a keypoint. */
  gint age, detections;
  /* Frames since it was last seen. */
  gint unseen;
  /* Whether it had a keypoint in the last frame. */
  gboolean detected;
} GcvTrack;

/* Its last places, the latest first, or NaN. */
typedef struct
{
  GcvVector at[GCV_TRAIL_LENGTH + 1];
} GcvTrail;

/* Oldest first. Lost tracks are among them. */
typedef struct
{
  GcvTrack *tracks;
  GcvTemplates *templates;
  GcvTrail *trails;
  guint8 *descriptors;
} GcvTrackList;

/* What became of a track in this frame. */
typedef struct
{
  /* Where it was found, and where the camera's motion alone puts it. */
  GcvTrackWarp warp, coasted;
  /* The keypoint that it lays claim to, or -1. After judging, only if it has won. */
  gint keypoint;
  gboolean seen;
  /* Only its descriptor led to the place. */
  gboolean jumped;
  /* Its first patch no longer serves. */
  gboolean stale;
} GcvSighting;

/* A track without a keypoint competes with a priority from 1 on, for a limited number of places. */
#define GCV_PRIORITY_DROPPED 0
#define GCV_PRIORITY_DETECTED 127
#define GCV_PRIORITIES 128
/* Added to the priority of a track that is seen. */
#define GCV_VERDICT_SEEN GCV_PRIORITIES

#define GCV_NO_CLAIM G_MAXUINT64

typedef struct
{
  /* The track of the earlier list that it continues, or the complement of its keypoint if new. */
  gint source;
  /* In the result, or -1 if it is not seen. */
  gint row;
} GcvTrackOrigin;

typedef struct
{
  gint tracks, seen;
} GcvTrackCounts;

/* A row of the track-points array. */
typedef struct
{
  gfloat x, y, age;
} GcvTrackPoint;

typedef struct
{
  GcvGreyPyramid pyramid;
  GcvFlow flow;
  GcvCameraView view;
  /* Of the picture. */
  gint width, height;

  const GcvSiftKeypoint *keypoints;
  const guint8 *descriptors;
  /* As in GcvSiftFeatures. */
  gint keypoint_count;
  const gint *pending_keypoints;

  GcvTrackList before, after;
  gint count_before, capacity_after;
  gint max_carried;
  /* As in GcvView. Only descriptors can link the points then. */
  gboolean displaced;
  gint64 first_new_id;

  /* For each earlier track: the keypoint that its descriptor matches or -1, and so on. */
  const gint32 *matches;
  GcvSighting *sightings;
  guint8 *verdicts;
  /* For each keypoint, the strongest claim, which is the least. Starts as GCV_NO_CLAIM. */
  guint64 *claims;
  /* Of the priorities. Zero between frames. */
  gint *histogram;
  GcvTrackOrigin *origins;
  /* The second is in pinned memory. */
  GcvTrackCounts *counts, *report;

  gint64 *keypoint_ids, *ids;
  GcvTrackPoint *points;
  /* May be NULL. */
  GcvPointPair *steps;
} GcvTracking;

GCV_INLINE gint
gcv_tracking_count_keypoints (const GcvTracking *work)
{
  return work->pending_keypoints ? *work->pending_keypoints : work->keypoint_count;
}

G_END_DECLS
