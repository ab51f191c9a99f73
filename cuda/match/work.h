/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/match/params.h"
#include "cuda/motion/fields.h"
#include "cuda/sift/params.h"

G_BEGIN_DECLS

/* A full window, and both directions for the reference, go in one launch. */
#define GCV_MAX_SEARCHES 36
#define GCV_RATIO_UNIT 1000000
#define GCV_NO_DISTANCE G_MAXINT32

/* The rows are as long as the batch says, and aligned to 16 bytes. */
typedef struct
{
  const guint8 *queries, *candidates;
  /* For each query, a candidate or -1. */
  gint32 *matches;
  gint query_count, candidate_count;
  /* If set, in device memory: the count, of which the one above is only a bound. */
  const gint *pending_queries, *pending_candidates;
  /* The matches go this many times the count of queries further on. */
  gint row;
} GcvSearch;

typedef struct
{
  /* 64, 128 or 256. */
  gint length;
  /* In GCV_RATIO_UNIT. */
  gint ratio;
  gint count;
  GcvSearch searches[GCV_MAX_SEARCHES];
} GcvSearchBatch;

/* The squared distances to the two nearest candidates so far, and which the nearest is. */
typedef struct
{
  gint32 first, second, index;
} GcvNearest;

/* The extremes of some floats, as gcv_float_rank() of the highest and of minus the lowest. All
 * zeros is the empty range. */
typedef struct
{
  guint32 highest, negated_lowest;
} GcvFloatRange;

/* Copies descriptors into rows of bytes that are padded with zeros. */
typedef struct
{
  /* Floats if there is a @range, else bytes. */
  gconstpointer from;
  const GcvFloatRange *range;
  guint8 *to;
  gint rows, length, padded_length;
} GcvPadding;

#define GCV_HYPOTHESES 4096
/* They are scored on at most this many matches, evenly spread. */
#define GCV_SCORING_SUBSET 512
/* The refit adds in this many strided parts, which fixes the order of its sums. */
#define GCV_REFIT_PARTS 256
#define GCV_REFIT_TREE 32

/* What the searches found between the frame and another picture. */
typedef struct
{
  /* NULL if there is no such picture. */
  const gint32 *forward;
  /* NULL for no cross-check. */
  const gint32 *backward;
  const GcvSiftKeypoint *keypoints;
  /* For each of the frame's points, whether it needs no cross-check. May be NULL. */
  guint8 *supported;
} GcvLinks;

/* A match, with the turn from the reference to the frame times the scale. */
typedef struct
{
  GcvPointPair pair;
  gfloat cosine, sine;
  /* How far its neighbours may be, in the frame. */
  gfloat reach;
} GcvPose;

typedef struct
{
  gint count, inliers;
  GcvModel models[GCV_MAX_INSTANCES];
} GcvInstances;

/* For the host, which reads it after the wait. */
typedef struct
{
  gint count;
  GcvInstances found;
} GcvFit;

GCV_INLINE GcvPointPair
gcv_point_pair_none (void)
{
  const GcvPointPair none = { NAN, NAN, NAN, NAN };

  return none;
}

/* Lists the matches with the reference. */
typedef struct
{
  const GcvSiftKeypoint *keypoints;
  /* As in GcvSiftFeatures. */
  gint count;
  const gint *pending_count;

  GcvLinks reference;
  /* For each of the frame's points. May be NULL. */
  GcvPose *poses;
  GcvMatch *matches;
  GcvPointPair *pairs;
  gint *match_count;
  GcvFit *fit;
} GcvLinking;

/* The best model of a round. */
typedef struct
{
  GcvModel model;
  /* Its inliers at distinct places, and whether they are enough and the view is plausible. */
  gint evidence;
  gboolean fits;
} GcvCandidate;

typedef struct
{
  GcvModelKind kind;
  gfloat threshold;
  gint min_inliers;
  /* The pool: matches that no round has explained yet. The poses may be NULL. */
  gint *count;
  GcvPointPair *pairs;
  GcvPose *poses;
  /* GCV_HYPOTHESES of each. */
  GcvModel *models;
  gint32 *scores;
  GcvCandidate *candidate;
} GcvRansac;

typedef struct
{
  gfloat m[2][3];
} GcvAffine;

typedef struct
{
  const GcvCamera *camera;
  /* The motion stage's pixels for each of the features' picture. */
  GcvVector scale;
} GcvCameraView;

/* How the scene has moved since a reference that is an earlier frame. */
typedef struct
{
  /* This frame's share. Its camera is NULL if there is no such reference. */
  GcvCameraView view;
  /* The share of the frames before, and the length of their path, by which its error grows. */
  GcvAffine earlier;
  gfloat path;
} GcvSceneMotion;

#define GCV_MAX_CELLS 128

/* A cell's pixels in the frame, all from 0 to 255. */
typedef struct
{
  gint darkest, lightest, mean;
  /* How nearly it has only two tones, and how steep its edges are. */
  gint purity, sharpness;
} GcvCellLook;

/* A part of the reference, as the candidate places it in the frame. */
typedef struct
{
  gint column, row;
  gint weight;
  /* Whether an earlier instance lies there. */
  gboolean in_frame, taken, agrees;
  /* The reference is ink on paper here, and the frame has each where the other should be. */
  gboolean other_strokes;
  /* The matches that put it a little off the candidate. */
  gint near_misses;
  GcvCellLook look;
} GcvCell;

typedef struct
{
  GcvRansac ransac;
  /* As the link stage left them. */
  const gint *match_count;
  GcvMatch *matches;
  const GcvPointPair *pairs;
  const GcvPose *poses;

  GcvSceneMotion scene;
  GcvPicture frame, reference;
  gfloat min_coverage;
  /* GCV_MAX_CELLS, or NULL if a candidate is not verified. */
  GcvCell *cells;
  gint max_instances;
  GcvInstances *found;
  GcvFit *fit;
} GcvInstanceSearch;

typedef struct
{
  GcvMarks style;
  gboolean all_inliers;
  gint capacity;
  const gint *count;
  const GcvMatch *matches;
  const GcvPointPair *pairs;
  const GcvSiftKeypoint *keypoints;
  GcvPointPair *inliers, *outliers;
} GcvMarking;

G_END_DECLS
