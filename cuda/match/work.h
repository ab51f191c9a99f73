/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/match/params.h"
#include "cuda/sift/params.h"

G_BEGIN_DECLS

/* A full window, and both directions for tracks and for the reference, go in one launch. */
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
} GcvLinks;

/* For the host, which reads it after the wait. */
typedef struct
{
  GcvModel model;
  gint count, inliers;
  gboolean found;
} GcvFit;

GCV_INLINE GcvPointPair
gcv_point_pair_none (void)
{
  const GcvPointPair none = { NAN, NAN, NAN, NAN };

  return none;
}

/* Lists the matches with the reference, and carries on the tracks. */
typedef struct
{
  const GcvSiftKeypoint *keypoints;
  /* As in GcvSiftFeatures. */
  gint count;
  const gint *pending_count;

  GcvLinks reference;
  GcvMatch *matches;
  GcvPointPair *pairs;
  gint *match_count;
  GcvFit *fit;

  GcvLinks previous;
  const gint64 *previous_tracks;
  gint64 *tracks;
  gint64 first_new_track;
  /* Either may be NULL. */
  const GcvPointPair *previous_trails;
  GcvPointPair *trails;
} GcvLinking;

typedef struct
{
  GcvModelKind kind;
  gfloat threshold;
  gint min_inliers;
  const gint *count;
  const GcvPointPair *pairs;
  GcvMatch *matches;
  /* GCV_HYPOTHESES of each. */
  GcvModel *models;
  gint32 *scores;
  GcvFit *fit;
} GcvRansac;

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
