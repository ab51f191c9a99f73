/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tracker's stages after the search, and what they do for one point or match. */
#pragma once

#include "cuda/match/refit.h"
#include "cuda/match/tracker.h"

G_BEGIN_DECLS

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

/* Lists the matches with the reference, and carries on the tracks. */
typedef struct
{
  const GcvSiftKeypoint *keypoints;
  gint count;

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

typedef struct
{
  void (*link) (GcvStream *stream, const GcvLinking *linking);
  /* Fills in the models and their scores. */
  void (*hypothesise) (GcvStream *stream, const GcvRansac *ransac);
  /* Refits the best model and, if it counts as found, reports it and flags its inliers. */
  void (*refine) (GcvStream *stream, const GcvRansac *ransac);
  void (*mark) (GcvStream *stream, const GcvMarking *marking);
} GcvTrackerStages;

const GcvTrackerStages *gcv_tracker_stages_cpu (void);
const GcvTrackerStages *gcv_tracker_stages_cuda (void);

GCV_INLINE GcvPointPair
gcv_point_pair_none (void)
{
  const GcvPointPair none = { NAN, NAN, NAN, NAN };

  return none;
}

/* @other, unless the cross-check rejects it as point @index's match. */
GCV_INLINE gint
gcv_links_confirm (const GcvLinks *links, gint index, gint other)
{
  const gint back = other >= 0 && links->backward ? links->backward[other] : index;

  return back == index ? other : -1;
}

/* Point @index's match in the other picture, or -1. */
GCV_INLINE gint
gcv_links_follow (const GcvLinks *links, gint index)
{
  return gcv_links_confirm (links, index, links->forward ? links->forward[index] : -1);
}

GCV_INLINE GcvPointPair
gcv_linking_get_pair (const GcvLinking *linking, const GcvLinks *links, gint index, gint other)
{
  const GcvPointPair pair = { linking->keypoints[index].x, linking->keypoints[index].y,
    links->keypoints[other].x, links->keypoints[other].y };

  return pair;
}

GCV_INLINE void
gcv_linking_write_match (const GcvLinking *linking, gint row, gint index, gint other)
{
  const GcvMatch match = { index, other, 0 };

  linking->pairs[row] = gcv_linking_get_pair (linking, &linking->reference, index, other);
  linking->matches[row] = match;
}

GCV_INLINE void
gcv_linking_write_track (const GcvLinking *linking, gint index)
{
  const gint other = gcv_links_follow (&linking->previous, index);

  linking->tracks[index] =
      other >= 0 ? linking->previous_tracks[other] : linking->first_new_track + index;
  if (!linking->trails)
    return;

  GcvPointPair trail[GCV_TRAIL_LENGTH];
  trail[0] = other >= 0 ? gcv_linking_get_pair (linking, &linking->previous, index, other)
                        : gcv_point_pair_none ();
  GCV_UNROLL
  for (gint age = 1; age < GCV_TRAIL_LENGTH; age++) {
    trail[age] = other >= 0 && linking->previous_trails
        ? linking->previous_trails[other * GCV_TRAIL_LENGTH + age - 1]
        : gcv_point_pair_none ();
  }
  GCV_UNROLL
  for (gint age = 0; age < GCV_TRAIL_LENGTH; age++)
    linking->trails[index * GCV_TRAIL_LENGTH + age] = trail[age];
}

/* The fewest inliers, among @count matches, that make a detection. A wrong match lands near an
 * epipolar line far more often than near a point. */
GCV_INLINE gint
gcv_ransac_get_min_consensus (const GcvRansac *ransac, gint count)
{
  const gint by_chance = ransac->kind == GCV_MODEL_FUNDAMENTAL ? count / 5 : count / 50;

  return gcv_model_sample_size (ransac->kind) + by_chance + ransac->min_inliers;
}

GCV_INLINE gboolean
gcv_ransac_has_too_few_matches (const GcvRansac *ransac, gint count)
{
  return count < gcv_ransac_get_min_consensus (ransac, count);
}

GCV_INLINE GcvPointPair
gcv_ransac_get_scoring_sample (const GcvRansac *ransac, gint count, gint index)
{
  return ransac->pairs[(guint64) index * MAX (count, GCV_SCORING_SUBSET) / GCV_SCORING_SUBSET];
}

/* Orders the hypotheses by score, the first of equals being best. */
GCV_INLINE guint64
gcv_ransac_rank (const GcvRansac *ransac, gint index)
{
  return (guint64) ransac->scores[index] << 32 | ~(guint32) index;
}

GCV_INLINE gboolean
gcv_ransac_is_inlier (const GcvRansac *ransac, GcvModelKind kind, const GcvModel *model, gint row)
{
  return gcv_residual_is_within (
      gcv_model_residual (model, kind, ransac->pairs[row]), ransac->threshold);
}

/* A keypoint with several angles fills adjacent rows, but is only one piece of evidence. */
GCV_INLINE gboolean
gcv_ransac_is_repeat (const GcvRansac *ransac, gint row)
{
  const GcvPointPair pair = ransac->pairs[row], before = ransac->pairs[MAX (row - 1, 0)];

  return row > 0 && pair.x == before.x && pair.y == before.y;
}

GCV_INLINE gboolean
gcv_ransac_is_found (const GcvRansac *ransac, const GcvModel *model, gint count, gint evidence)
{
  return evidence >= gcv_ransac_get_min_consensus (ransac, count) &&
      gcv_model_is_plausible (model, ransac->kind);
}

GCV_INLINE void
gcv_marking_write (const GcvMarking *marking, gint row)
{
  const GcvMatch match = marking->matches[row];
  const gboolean inlier = match.inlier || marking->all_inliers;
  GcvPointPair mark = marking->pairs[row];

  if (marking->style == GCV_MARKS_KEYPOINTS) {
    mark.reference_x = marking->keypoints[match.index].size;
    mark.reference_y = marking->keypoints[match.index].angle;
  }
  marking->inliers[row] = inlier ? mark : gcv_point_pair_none ();
  marking->outliers[row] = inlier ? gcv_point_pair_none () : mark;
}

G_END_DECLS
