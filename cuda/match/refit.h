/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One Gauss-Newton step of a model towards the least weighted squared distances of its inliers.
 *
 * A match adds the Kronecker product of two symmetric 3x3 matrices to the normal equations, so
 * these take 6 x 6 sums, and their right side 3 x 3. Floats do for the sums, because each step
 * corrects the rounding of the one before. */
#pragma once

#include "cuda/match/model.h"

G_BEGIN_DECLS

#define GCV_REFIT_PRODUCTS 36
#define GCV_REFIT_SUMS (GCV_REFIT_PRODUCTS + GCV_MODEL_SIZE)
/* The distance at which a match's weight has fallen to a quarter, as a share of the threshold. */
#define GCV_REFIT_SOFTNESS 0.5f
/* Both relative to the trace. Damping keeps still what the matches do not determine. */
#define GCV_REFIT_DAMPING 1e-7
#define GCV_REFIT_STIFFNESS 1e4

/* Only the lower triangle is used. */
typedef struct
{
  gdouble left[GCV_MODEL_SIZE][GCV_MODEL_SIZE];
  gdouble right[GCV_MODEL_SIZE];
} GcvNormalEquations;

/* More change nothing that can be measured. A sample's fundamental matrix must first become
 * singular. */
GCV_INLINE gint
gcv_refit_count_steps (GcvModelKind kind)
{
  return kind == GCV_MODEL_FUNDAMENTAL ? 5 : 3;
}

/* Where a symmetric 3x3 matrix keeps an element, among six. */
GCV_INLINE gint
gcv_symmetric_index (gint i, gint j)
{
  return MAX (i, j) * (MAX (i, j) + 1) / 2 + MIN (i, j);
}

GCV_INLINE void
gcv_refit_add_products (
    gfloat *sums, GcvPointPair n, gfloat weight, const gfloat outer[6], const gfloat pull[3])
{
  const gfloat p[3] = { weight * n.reference_x, weight * n.reference_y, weight };
  const gfloat inner[6] = { p[0] * n.reference_x, p[1] * n.reference_x, p[1] * n.reference_y, p[0],
    p[1], p[2] };

  GCV_UNROLL
  for (gint i = 0; i < 6; i++) {
    GCV_UNROLL
    for (gint j = 0; j < 6; j++)
      sums[6 * i + j] = fmaf (outer[i], inner[j], sums[6 * i + j]);
  }
  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    sums[GCV_REFIT_PRODUCTS + k] = fmaf (pull[k / 3], p[k % 3], sums[GCV_REFIT_PRODUCTS + k]);
}

GCV_INLINE void
gcv_refit_add (
    gfloat *sums, const GcvModel *model, GcvModelKind kind, gfloat threshold, GcvPointPair pair)
{
  const GcvResidual residual = gcv_model_residual (model, kind, pair);
  const GcvPointPair n = gcv_model_normalise (model, pair);

  if (!gcv_residual_is_within (residual, threshold))
    return;

  /* Geman and McClure's weight. */
  const gfloat soft =
      GCV_REFIT_SOFTNESS * GCV_REFIT_SOFTNESS * threshold * threshold * residual.divisor;
  const gfloat trust = soft / (soft + residual.error);

  if (kind == GCV_MODEL_FUNDAMENTAL) {
    const gfloat error = gcv_model_epipolar_error (model, n);
    const gfloat outer[6] = { n.x * n.x, n.y * n.x, n.y * n.y, n.x, n.y, 1 };
    const gfloat pull[3] = { -error * n.x, -error * n.y, -error };
    gfloat slopes[2];

    gcv_model_epipolar_slopes (model, n, slopes);
    gcv_refit_add_products (sums, n, trust * trust / (slopes[0] + slopes[1]), outer, pull);
  } else {
    const gfloat w = gcv_model_map (model, n, 2), inverse = 1 / w;
    const gfloat u = gcv_model_map (model, n, 0) * inverse;
    const gfloat v = gcv_model_map (model, n, 1) * inverse;
    const gfloat dx = (n.x - u) * w, dy = (n.y - v) * w;
    const gfloat outer[6] = { 1, 0, 1, -u, -v, fmaf (u, u, v * v) };
    const gfloat pull[3] = { dx, dy, -fmaf (u, dx, v * dy) };

    gcv_refit_add_products (sums, n, (trust * inverse) * (trust * inverse), outer, pull);
  }
}

/* Asks that @row . step = @target, with a weight that the matches cannot outvote. */
GCV_INLINE void
gcv_refit_constrain (
    GcvNormalEquations *equations, const gdouble *row, gdouble target, gdouble weight)
{
  GCV_UNROLL
  for (gint i = 0; i < GCV_MODEL_SIZE; i++) {
    GCV_UNROLL
    for (gint j = 0; j <= i; j++)
      equations->left[i][j] = fma (weight * row[i], row[j], equations->left[i][j]);
    equations->right[i] = fma (weight * row[i], target, equations->right[i]);
  }
}

/* The derivative of the determinant by each element. Returns the determinant. */
GCV_INLINE gdouble
gcv_matrix_cofactors (const gdouble *m, gdouble *cofactors)
{
  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++) {
    const gint r1 = (k / 3 + 1) % 3 * 3, r2 = (k / 3 + 2) % 3 * 3;
    const gint c1 = (k + 1) % 3, c2 = (k + 2) % 3;

    cofactors[k] = m[r1 + c1] * m[r2 + c2] - m[r1 + c2] * m[r2 + c1];
  }
  return m[0] * cofactors[0] + m[1] * cofactors[1] + m[2] * cofactors[2];
}

GCV_INLINE void
gcv_refit_add_constraints (
    GcvNormalEquations *equations, const gdouble *m, GcvModelKind kind, gdouble weight)
{
  gdouble row[GCV_MODEL_SIZE];

  /* The matrix's own scale means nothing, so a step leaves it alone. */
  gcv_refit_constrain (equations, m, 0, weight);
  if (kind == GCV_MODEL_FUNDAMENTAL) {
    const gdouble determinant = gcv_matrix_cofactors (m, row);

    gcv_refit_constrain (equations, row, -determinant, weight);
  }
  GCV_UNROLL
  for (gint index = 0; index < GCV_MAX_SAMPLE - 2 * gcv_model_sample_size (kind); index++) {
    gdouble value = 0;

    GCV_UNROLL
    for (gint k = 0; k < GCV_MODEL_SIZE; k++) {
      row[k] = gcv_model_constraint (index, k);
      value += row[k] * m[k];
    }
    gcv_refit_constrain (equations, row, -value, weight);
  }
}

/* Good to 46 bits, in a fraction of the time that a GPU takes to divide doubles. */
GCV_INLINE gdouble
gcv_reciprocal (gdouble value)
{
  const gdouble guess = 1 / (gfloat) value;

  return fma (fma (-value, guess, 1.0), guess, guess);
}

/* Leaves the solution in the right side. FALSE if the left is not positive definite. */
GCV_INLINE gboolean
gcv_refit_solve (GcvNormalEquations *e)
{
  gboolean definite = TRUE;

  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++) {
    definite = definite && e->left[k][k] > 0;
    e->left[k][k] = gcv_reciprocal (e->left[k][k]);
    GCV_UNROLL
    for (gint i = k + 1; i < GCV_MODEL_SIZE; i++) {
      const gdouble factor = -e->left[i][k] * e->left[k][k];

      GCV_UNROLL
      for (gint j = k + 1; j <= i; j++)
        e->left[i][j] = fma (factor, e->left[j][k], e->left[i][j]);
      e->right[i] = fma (factor, e->right[k], e->right[i]);
    }
  }
  GCV_UNROLL
  for (gint k = GCV_MODEL_SIZE - 1; k >= 0; k--) {
    e->right[k] *= e->left[k][k];
    GCV_UNROLL
    for (gint j = 0; j < k; j++)
      e->right[j] = fma (-e->left[k][j], e->right[k], e->right[j]);
  }
  return definite;
}

/* Moves @model by the step that all matches' @sums ask for, if they determine one. */
GCV_INLINE void
gcv_refit_step (GcvModel *model, GcvModelKind kind, const gfloat *sums)
{
  GcvNormalEquations equations;
  gdouble m[GCV_MODEL_SIZE], trace = 0;

  GCV_UNROLL
  for (gint i = 0; i < GCV_MODEL_SIZE; i++) {
    GCV_UNROLL
    for (gint j = 0; j <= i; j++) {
      equations.left[i][j] =
          sums[6 * gcv_symmetric_index (i / 3, j / 3) + gcv_symmetric_index (i % 3, j % 3)];
    }
    equations.right[i] = sums[GCV_REFIT_PRODUCTS + i];
    trace += equations.left[i][i];
    m[i] = model->m[i];
  }
  GCV_UNROLL
  for (gint i = 0; i < GCV_MODEL_SIZE; i++)
    equations.left[i][i] += GCV_REFIT_DAMPING * trace;
  gcv_refit_add_constraints (&equations, m, kind, GCV_REFIT_STIFFNESS * trace);

  if (gcv_refit_solve (&equations)) {
    GCV_UNROLL
    for (gint k = 0; k < GCV_MODEL_SIZE; k++)
      model->m[k] = (gfloat) (m[k] + equations.right[k]);
  }
}

G_END_DECLS
