/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/match/ransac.h"
#include "cuda/match/stages.h"

#define HYPOTHESIS_GRAIN 64

/* By columns and of a fixed length, so that scoring vectorises. Unused entries hold NaN. */
typedef struct
{
  const GcvRansac *ransac;
  gfloat x[GCV_SCORING_SUBSET], y[GCV_SCORING_SUBSET], reference_x[GCV_SCORING_SUBSET],
      reference_y[GCV_SCORING_SUBSET];
} ScoringSubset;

GCV_INLINE gint
score_model (const ScoringSubset *subset, GcvModelKind kind, GcvModel model)
{
  const gfloat threshold = subset->ransac->threshold;
  gint score = 0;

  for (gint i = 0; i < GCV_SCORING_SUBSET; i++) {
    const GcvPointPair pair = { subset->x[i], subset->y[i], subset->reference_x[i],
      subset->reference_y[i] };

    score += gcv_residual_score (gcv_model_residual (&model, kind, pair), threshold);
  }
  return score;
}

GCV_VECTORISED static void
hypothesise_rows (gpointer data, gint begin, gint end, gint worker)
{
  const ScoringSubset *subset = data;
  const GcvRansac *ransac = subset->ransac;

  for (gint index = begin; index < end; index++) {
    const GcvModel model = gcv_ransac_hypothesise (ransac, ransac->kind, *ransac->count, index);

    ransac->models[index] = model;
    ransac->scores[index] = ransac->kind == GCV_MODEL_FUNDAMENTAL
        ? score_model (subset, GCV_MODEL_FUNDAMENTAL, model)
        : score_model (subset, GCV_MODEL_HOMOGRAPHY, model);
  }
}

void
gcv_match_hypothesise_cpu (GcvStream *stream, const GcvRansac *ransac)
{
  const gint count = *ransac->count;
  ScoringSubset subset = { .ransac = ransac };

  if (gcv_ransac_has_too_few_matches (ransac, count))
    return;
  for (gint i = 0; i < GCV_SCORING_SUBSET; i++) {
    const GcvPointPair pair =
        i < count ? gcv_ransac_get_scoring_sample (ransac, count, i) : gcv_point_pair_none ();

    subset.x[i] = pair.x;
    subset.y[i] = pair.y;
    subset.reference_x[i] = pair.reference_x;
    subset.reference_y[i] = pair.reference_y;
  }
  gcv_parallel_for (GCV_HYPOTHESES, HYPOTHESIS_GRAIN, hypothesise_rows, &subset);
}

/* Adds in the GPU's order, so that both back ends round alike. */
GCV_VECTORISED static void
refit (const GcvRansac *ransac, gfloat threshold, GcvModel *model)
{
  gfloat sums[GCV_REFIT_SUMS] = { 0 };

  for (gint first = 0; first < GCV_REFIT_PARTS; first += GCV_REFIT_TREE) {
    gfloat parts[GCV_REFIT_TREE][GCV_REFIT_SUMS] = { { 0 } };

    for (gint part = 0; part < GCV_REFIT_TREE; part++) {
      for (gint row = first + part; row < *ransac->count; row += GCV_REFIT_PARTS)
        gcv_refit_add (parts[part], model, ransac->kind, threshold, ransac->pairs[row]);
    }
    for (gint k = 0; k < GCV_REFIT_SUMS; k++) {
      for (gint half = GCV_REFIT_TREE / 2; half > 0; half /= 2) {
        for (gint part = 0; part < half; part++)
          parts[part][k] += parts[part + half][k];
      }
      sums[k] += parts[0][k];
    }
  }
  gcv_refit_step (model, ransac->kind, sums);
}

void
gcv_match_refine_cpu (GcvStream *stream, const GcvRansac *ransac)
{
  const gint count = *ransac->count;
  gint evidence = 0;
  guint64 best = 0;

  if (gcv_ransac_has_too_few_matches (ransac, count))
    return;
  for (gint index = 0; index < GCV_HYPOTHESES; index++)
    best = MAX (best, gcv_ransac_rank (ransac, index));

  GcvModel model = ransac->models[~(guint32) best];
  for (gint step = 0; step < gcv_ransac_count_steps (ransac); step++)
    refit (ransac, gcv_ransac_get_step_threshold (ransac, step), &model);
  for (gint row = 0; row < count; row++)
    evidence += gcv_ransac_is_inlier (ransac, ransac->kind, &model, row) &&
        !gcv_ransac_is_repeat (ransac, row);
  gcv_ransac_write_candidate (ransac, &model, count, evidence);
}
