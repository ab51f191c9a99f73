/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Geometric models: making one from a random sample, and testing a match against it.
 *
 * Each kind is a 3x3 matrix M, with p in the reference and q in the frame: q ~ M p for the
 * transforms, and q' M p = 0 for the fundamental matrix. The kinds differ only in the linear
 * equations that a match gives and in the constraints on M, so they share one solver. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

typedef enum
{
  GCV_MODEL_HOMOGRAPHY,
  GCV_MODEL_AFFINE,
  GCV_MODEL_SIMILARITY,
  GCV_MODEL_FUNDAMENTAL,
  GCV_MODEL_NONE,
} GcvModelKind;

#define GCV_MODEL_SIZE 9
#define GCV_MAX_SAMPLE 8
/* SIFT does not match across a view that squeezes one axis more than this. */
#define GCV_MAX_SQUEEZE 8.0f
#define GCV_MAX_ZOOM 64.0f

/* A row of the points array. */
typedef struct __attribute__ ((aligned (16)))
{
  gfloat x, y, reference_x, reference_y;
} GcvPointPair;

/* The matrix acts on points that are centred and scaled to about 1, where floats are enough. */
typedef struct
{
  GcvPointPair centre;
  gfloat scale, reference_scale;
  gfloat m[GCV_MODEL_SIZE];
} GcvModel;

/* A match's squared distance from a model, in pixels, is @error / @divisor. A divisor of 0 or less
 * rules it out. */
typedef struct
{
  gfloat error, divisor;
} GcvResidual;

GCV_INLINE gint
gcv_model_sample_size (GcvModelKind kind)
{
  return kind == GCV_MODEL_FUNDAMENTAL ? 8
      : kind == GCV_MODEL_HOMOGRAPHY   ? 4
      : kind == GCV_MODEL_AFFINE       ? 3
                                       : 2;
}

/* The @index-th row r with r.M = 0 for a transform that is less than a homography. The first two
 * make it affine, and two more a similarity. */
GCV_INLINE gfloat
gcv_model_constraint (gint index, gint k)
{
  switch (index) {
    case 0:
      return k == 6;
    case 1:
      return k == 7;
    case 2:
      return (k == 0) - (k == 4);
    default:
      return (k == 1) + (k == 3);
  }
}

GCV_INLINE GcvPointPair
gcv_model_normalise (const GcvModel *model, GcvPointPair pair)
{
  const GcvPointPair normalised = { (pair.x - model->centre.x) * model->scale,
    (pair.y - model->centre.y) * model->scale,
    (pair.reference_x - model->centre.reference_x) * model->reference_scale,
    (pair.reference_y - model->centre.reference_y) * model->reference_scale };

  return normalised;
}

/* Element @row of M p. */
GCV_INLINE gfloat
gcv_model_map (const GcvModel *model, GcvPointPair normalised, gint row)
{
  const gfloat *m = model->m + 3 * row;

  return fmaf (m[0], normalised.reference_x, fmaf (m[1], normalised.reference_y, m[2]));
}

/* The squared gradients of q' M p, by pixel of the frame and of the reference. */
GCV_INLINE void
gcv_model_epipolar_slopes (const GcvModel *model, GcvPointPair n, gfloat slopes[2])
{
  const gfloat *m = model->m;
  const gfloat a = gcv_model_map (model, n, 0), b = gcv_model_map (model, n, 1);
  const gfloat c = fmaf (m[0], n.x, fmaf (m[3], n.y, m[6]));
  const gfloat d = fmaf (m[1], n.x, fmaf (m[4], n.y, m[7]));

  slopes[0] = fmaf (a, a, b * b) * (model->scale * model->scale);
  slopes[1] = fmaf (c, c, d * d) * (model->reference_scale * model->reference_scale);
}

GCV_INLINE gfloat
gcv_model_epipolar_error (const GcvModel *model, GcvPointPair n)
{
  return fmaf (gcv_model_map (model, n, 0), n.x,
      fmaf (gcv_model_map (model, n, 1), n.y, gcv_model_map (model, n, 2)));
}

/* For a transform, the distance in the frame. For the fundamental matrix, the greater distance from
 * an epipolar line: by Sampson's, all matches to a point at the epipole would fit. */
GCV_INLINE GcvResidual
gcv_model_residual (const GcvModel *model, GcvModelKind kind, GcvPointPair pair)
{
  const GcvPointPair n = gcv_model_normalise (model, pair);
  GcvResidual residual;

  if (kind == GCV_MODEL_FUNDAMENTAL) {
    const gfloat error = gcv_model_epipolar_error (model, n);
    gfloat slopes[2];

    gcv_model_epipolar_slopes (model, n, slopes);
    residual.error = error * error;
    residual.divisor = MIN (slopes[0], slopes[1]);
  } else {
    const gfloat w = gcv_model_map (model, n, 2);
    const gfloat dx = fmaf (-w, n.x, gcv_model_map (model, n, 0));
    const gfloat dy = fmaf (-w, n.y, gcv_model_map (model, n, 1));

    residual.error = fmaf (dx, dx, dy * dy);
    residual.divisor = w * fabsf (w) * (model->scale * model->scale);
  }
  return residual;
}

GCV_INLINE gboolean
gcv_residual_is_within (GcvResidual residual, gfloat distance)
{
  return residual.error < distance * distance * residual.divisor;
}

/* A close fit counts for more, which tells a good model from one that merely has many inliers. */
GCV_INLINE gint
gcv_residual_score (GcvResidual residual, gfloat threshold)
{
  return gcv_residual_is_within (residual, threshold) +
      gcv_residual_is_within (residual, 0.4f * threshold);
}

/* Whether a camera could give this view of a plane, judged at the model's centre. */
GCV_INLINE gboolean
gcv_model_is_plausible (const GcvModel *model, GcvModelKind kind)
{
  const gfloat *m = model->m;
  const gfloat unit = model->reference_scale / (model->scale * m[8] * m[8]);
  const gfloat a = (m[0] * m[8] - m[2] * m[6]) * unit, b = (m[1] * m[8] - m[2] * m[7]) * unit;
  const gfloat c = (m[3] * m[8] - m[5] * m[6]) * unit, d = (m[4] * m[8] - m[5] * m[7]) * unit;
  const gfloat area = a * d - b * c;

  return kind == GCV_MODEL_FUNDAMENTAL ||
      (area > 1 / (GCV_MAX_ZOOM * GCV_MAX_ZOOM) && area < GCV_MAX_ZOOM * GCV_MAX_ZOOM &&
          a * a + b * b + c * c + d * d < (GCV_MAX_SQUEEZE + 1 / GCV_MAX_SQUEEZE) * area);
}

/* The match, of @count, that comes @place-th in sample @index. One that is drawn twice only wastes
 * the sample. */
GCV_INLINE gint
gcv_model_draw (gint index, gint place, gint count)
{
  guint32 bits = (guint32) (index * GCV_MAX_SAMPLE + place + 1) * 0x9e3779b9u;

  bits = (bits ^ bits >> 16) * 0x85ebca6bu;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
  return (gint) ((guint64) (bits ^ bits >> 16) * (guint32) count >> 32);
}

GCV_INLINE void
gcv_model_centre_on (GcvModel *model, const GcvPointPair *sample, gint size)
{
  GcvPointPair centre = { 0, 0, 0, 0 };
  /* Not 0, for a sample of one point over and over. */
  gfloat spread = 1, reference_spread = 1;

  GCV_UNROLL
  for (gint i = 0; i < size; i++) {
    centre.x += sample[i].x * (1.0f / size);
    centre.y += sample[i].y * (1.0f / size);
    centre.reference_x += sample[i].reference_x * (1.0f / size);
    centre.reference_y += sample[i].reference_y * (1.0f / size);
  }
  GCV_UNROLL
  for (gint i = 0; i < size; i++) {
    spread += fabsf (sample[i].x - centre.x) + fabsf (sample[i].y - centre.y);
    reference_spread += fabsf (sample[i].reference_x - centre.reference_x) +
        fabsf (sample[i].reference_y - centre.reference_y);
  }
  model->centre = centre;
  model->scale = 2 * size / spread;
  model->reference_scale = 2 * size / reference_spread;
}

/* The @index-th of the eight rows r with r.M = 0. */
GCV_INLINE void
gcv_model_equation (
    const GcvModel *model, GcvModelKind kind, const GcvPointPair *sample, gint index, gfloat *row)
{
  const gboolean epipolar = kind == GCV_MODEL_FUNDAMENTAL;
  const gint constraint = epipolar ? -1 : index - 2 * gcv_model_sample_size (kind);
  const GcvPointPair n = gcv_model_normalise (model,
      sample[constraint >= 0 ? 0
              : epipolar     ? index
                             : index / 2]);
  const gfloat p[3] = { n.reference_x, n.reference_y, 1 };
  const gfloat q[3][3] = { { 1, 0, -n.x }, { 0, 1, -n.y }, { n.x, n.y, 1 } };

  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++) {
    row[k] = constraint >= 0 ? gcv_model_constraint (constraint, k)
                             : q[epipolar ? 2 : index % 2][k / 3] * p[k % 3];
  }
}

GCV_INLINE gfloat
gcv_model_dot (const gfloat *a, const gfloat *b)
{
  gfloat sum = a[0] * b[0];

  GCV_UNROLL
  for (gint k = 1; k < GCV_MODEL_SIZE; k++)
    sum = fmaf (a[k], b[k], sum);
  return sum;
}

/* Leaves the last of @rows at right angles to the others, by Gram and Schmidt. That needs no
 * pivoting, and gives one of the solutions if there are many, as for the fundamental matrix of a
 * flat scene. */
GCV_INLINE void
gcv_model_orthogonalise (gfloat rows[GCV_MODEL_SIZE][GCV_MODEL_SIZE])
{
  GCV_UNROLL
  for (gint i = 0; i < GCV_MODEL_SIZE - 1; i++) {
    const gfloat length = gcv_model_dot (rows[i], rows[i]);
    const gfloat inverse = length > 1e-9f ? -1 / length : 0;

    GCV_UNROLL
    for (gint j = i + 1; j < GCV_MODEL_SIZE; j++) {
      const gfloat share = gcv_model_dot (rows[i], rows[j]) * inverse;

      GCV_UNROLL
      for (gint k = 0; k < GCV_MODEL_SIZE; k++)
        rows[j][k] = fmaf (share, rows[i][k], rows[j][k]);
    }
  }
}

/* The model through @sample. An implausible one is all zeros, which nothing fits.
 * @kind should be a constant, so that the loops unroll. */
GCV_INLINE GcvModel
gcv_model_from_sample (GcvModelKind kind, const GcvPointPair *sample)
{
  const gint size = gcv_model_sample_size (kind);
  const gfloat anything[] = { 0.71f, -0.37f, 0.23f, 0.53f, 0.43f, -0.61f, 0.17f, 0.29f, 1.9f };
  gfloat rows[GCV_MODEL_SIZE][GCV_MODEL_SIZE];
  gfloat *solution = rows[GCV_MODEL_SIZE - 1];
  GcvModel model;

  gcv_model_centre_on (&model, sample, size);
  GCV_UNROLL
  for (gint i = 0; i < GCV_MODEL_SIZE - 1; i++)
    gcv_model_equation (&model, kind, sample, i, rows[i]);
  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    solution[k] = anything[k];
  gcv_model_orthogonalise (rows);

  /* The sign puts the sample in front of the camera. */
  const gfloat gain =
      copysignf (1 / sqrtf (gcv_model_dot (solution, solution) + 1e-20f), solution[8]);
  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    model.m[k] = solution[k] * gain;

  const gboolean plausible = gcv_model_is_plausible (&model, kind);
  GCV_UNROLL
  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    model.m[k] = plausible ? model.m[k] : 0;
  return model;
}

G_END_DECLS
