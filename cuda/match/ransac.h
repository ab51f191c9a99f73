/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What RANSAC does for one hypothesis or match. */
#pragma once

#include "cuda/match/refit.h"
#include "cuda/match/work.h"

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
