/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 3x3 matrices, for colours and for maps between pictures. */
#pragma once

#include "cuda/core/common.h"

/* By rows. As a map it takes (x, y, 1), where the centre of the first pixel is (0, 0). */
typedef struct
{
  gdouble m[9];
} GcvMatrix;

#define GCV_MATRIX_IDENTITY (gcv_matrix_shift (0, 0))

static inline GcvMatrix
gcv_matrix_shift (gdouble x, gdouble y)
{
  const GcvMatrix shift = { { 1, 0, x, 0, 1, y, 0, 0, 1 } };

  return shift;
}

/* Keeps the picture's top left corner in place. */
static inline GcvMatrix
gcv_matrix_scale (gdouble x, gdouble y)
{
  const GcvMatrix scale = { { x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1 } };

  return scale;
}

/* @second after @first. */
static inline GcvMatrix
gcv_matrix_multiply (GcvMatrix second, GcvMatrix first)
{
  GcvMatrix product = { { 0 } };

  for (gint i = 0; i < 9; i++) {
    for (gint k = 0; k < 3; k++)
      product.m[i] += second.m[i / 3 * 3 + k] * first.m[3 * k + i % 3];
  }
  return product;
}

static inline GcvMatrix
gcv_matrix_invert (GcvMatrix matrix)
{
  const gdouble *m = matrix.m;
  GcvMatrix inverse = { { m[4] * m[8] - m[5] * m[7], m[2] * m[7] - m[1] * m[8],
      m[1] * m[5] - m[2] * m[4], m[5] * m[6] - m[3] * m[8], m[0] * m[8] - m[2] * m[6],
      m[2] * m[3] - m[0] * m[5], m[3] * m[7] - m[4] * m[6], m[1] * m[6] - m[0] * m[7],
      m[0] * m[4] - m[1] * m[3] } };
  const gdouble determinant = m[0] * inverse.m[0] + m[1] * inverse.m[3] + m[2] * inverse.m[6];

  for (gint i = 0; i < 9; i++)
    inverse.m[i] /= determinant;
  return inverse;
}

static inline gboolean
gcv_matrix_equal (GcvMatrix a, GcvMatrix b)
{
  for (gint i = 0; i < 9; i++) {
    if (!(fabs (a.m[i] - b.m[i]) < 1e-9))
      return FALSE;
  }
  return TRUE;
}

static inline void
gcv_matrix_apply (GcvMatrix matrix, gdouble *x, gdouble *y)
{
  const gdouble *m = matrix.m;
  const gdouble w = m[6] * *x + m[7] * *y + m[8], u = (m[0] * *x + m[1] * *y + m[2]) / w;

  *y = (m[3] * *x + m[4] * *y + m[5]) / w;
  *x = u;
}
