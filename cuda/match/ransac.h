/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What RANSAC does for one hypothesis or match. */
#pragma once

#include "cuda/match/pose.h"
#include "cuda/match/refit.h"

/* A guided sample tries this many matches. */
#define GCV_GUIDED_DRAWS 64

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

/* Replaces the matches after the first by ones that agree with its pose, as far as it draws any.
 * That finds one copy among many, and an object that has few of the matches. */
GCV_INLINE void
gcv_ransac_guide_sample (const GcvRansac *ransac, gint count, gint index, GcvPointPair *sample)
{
  const GcvPose first = ransac->poses[gcv_model_draw (index, 0, count)];

  GCV_UNROLL_LOADS
  for (gint draw = 0; draw < GCV_GUIDED_DRAWS; draw++) {
    const GcvPose other =
        ransac->poses[gcv_model_draw (GCV_HYPOTHESES + index * GCV_GUIDED_DRAWS, draw, count)];

    if (gcv_poses_agree (first, other, GCV_MAX_FRAME_SIDE)) {
      sample[3] = sample[2];
      sample[2] = sample[1];
      sample[1] = other.pair;
    }
  }
}

/* Half of a transform's samples are guided, if there are poses. */
GCV_INLINE GcvModel
gcv_ransac_hypothesise (const GcvRansac *ransac, GcvModelKind kind, gint count, gint index)
{
  GcvPointPair sample[GCV_MAX_SAMPLE];

  GCV_UNROLL
  for (gint i = 0; i < GCV_MAX_SAMPLE; i++)
    sample[i] = ransac->pairs[gcv_model_draw (index, i, count)];
  if (ransac->poses && kind != GCV_MODEL_FUNDAMENTAL && index >= GCV_HYPOTHESES / 2)
    gcv_ransac_guide_sample (ransac, count, index, sample);
  return gcv_model_from_sample (kind, sample);
}

/* A transform from a distant view starts further from the truth, and misses true matches at first.
 * So its refit takes one more step, and narrows down from a wider threshold. */
GCV_INLINE gboolean
gcv_ransac_starts_wide (const GcvRansac *ransac)
{
  return ransac->poses && ransac->kind != GCV_MODEL_FUNDAMENTAL;
}

GCV_INLINE gint
gcv_ransac_count_steps (const GcvRansac *ransac)
{
  return gcv_refit_count_steps (ransac->kind) + gcv_ransac_starts_wide (ransac);
}

GCV_INLINE gfloat
gcv_ransac_get_step_threshold (const GcvRansac *ransac, gint step)
{
  const gint later_steps = gcv_ransac_count_steps (ransac) - 1 - step;

  return ransac->threshold *
      (gcv_ransac_starts_wide (ransac) ? 1 + 0.6f * (gfloat) later_steps : 1);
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

GCV_INLINE void
gcv_ransac_write_candidate (
    const GcvRansac *ransac, const GcvModel *model, gint count, gint evidence)
{
  const GcvCandidate candidate = { *model, evidence,
    evidence >= gcv_ransac_get_min_consensus (ransac, count) &&
        gcv_model_is_plausible (model, ransac->kind) };

  *ransac->candidate = candidate;
}
