/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/geometry.h"
#include "cuda/match/refit.h"

/* Newton's steps towards a determinant of 0, from a start that is close. */
#define RANK_STEPS 4

/* Homogeneous, so that corners behind the camera can be clipped away. */
typedef struct
{
  gint count;
  gdouble corners[GCV_OUTLINE_MAX_CORNERS][3];
} Polygon;

static void
multiply (const gdouble *a, const gdouble *b, gdouble *product)
{
  for (gint k = 0; k < GCV_MODEL_SIZE; k++) {
    const gdouble *row = a + k / 3 * 3, *column = b + k % 3;

    product[k] = row[0] * column[0] + row[1] * column[3] + row[2] * column[6];
  }
}

static gdouble
squared_norm (const gdouble *m)
{
  gdouble sum = 0;

  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    sum += m[k] * m[k];
  return sum;
}

static void
make_singular (gdouble *m)
{
  for (gint step = 0; step < RANK_STEPS; step++) {
    gdouble cofactors[GCV_MODEL_SIZE];
    const gdouble determinant = gcv_matrix_cofactors (m, cofactors);
    const gdouble slope = squared_norm (cofactors);

    for (gint k = 0; slope > 0 && k < GCV_MODEL_SIZE; k++)
      m[k] -= determinant * cofactors[k] / slope;
  }
}

/* The refit leaves rounding errors in what its constraints fix. */
static void
enforce_kind (gdouble *m, GcvModelKind kind)
{
  if (kind == GCV_MODEL_FUNDAMENTAL)
    make_singular (m);
  if (kind == GCV_MODEL_AFFINE || kind == GCV_MODEL_SIMILARITY)
    m[6] = m[7] = 0;
  if (kind == GCV_MODEL_SIMILARITY) {
    m[4] = m[0];
    m[3] = -m[1];
  }
}

void
gcv_model_get_matrix (const GcvModel *model, GcvModelKind kind, gdouble matrix[GCV_MODEL_SIZE])
{
  const gboolean epipolar = kind == GCV_MODEL_FUNDAMENTAL;
  const gdouble s = model->scale, r = model->reference_scale;
  const GcvPointPair c = model->centre;
  const gdouble from_reference[] = { r, 0, -r * c.reference_x, 0, r, -r * c.reference_y, 0, 0, 1 };
  const gdouble to_points[] = { 1 / s, 0, c.x, 0, 1 / s, c.y, 0, 0, 1 };
  const gdouble to_lines[] = { s, 0, 0, 0, s, 0, -s * c.x, -s * c.y, 1 };
  gdouble m[GCV_MODEL_SIZE], half[GCV_MODEL_SIZE];

  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    m[k] = model->m[k];
  enforce_kind (m, kind);
  multiply (m, from_reference, half);
  multiply (epipolar ? to_lines : to_points, half, matrix);

  const gdouble unit = epipolar || matrix[8] == 0 ? sqrt (squared_norm (matrix)) : fabs (matrix[8]);
  for (gint k = 0; k < GCV_MODEL_SIZE; k++)
    matrix[k] /= unit;
}

static void
polygon_add (Polygon *polygon, const gdouble *from, const gdouble *to, gdouble share)
{
  /* Rounding can make a degenerate outline cross a line more than twice. */
  if (polygon->count == GCV_OUTLINE_MAX_CORNERS)
    return;
  for (gint k = 0; k < 3; k++)
    polygon->corners[polygon->count][k] = from[k] + share * (to[k] - from[k]);
  polygon->count++;
}

/* Keeps the side on which a x + b y + c w is positive. */
static void
polygon_clip (Polygon *polygon, gdouble a, gdouble b, gdouble c)
{
  Polygon kept = { 0 };

  for (gint i = 0; i < polygon->count; i++) {
    const gdouble *from = polygon->corners[i], *to = polygon->corners[(i + 1) % polygon->count];
    const gdouble here = a * from[0] + b * from[1] + c * from[2];
    const gdouble there = a * to[0] + b * to[1] + c * to[2];

    if (here > 0)
      polygon_add (&kept, from, to, 0);
    if ((here > 0) != (there > 0))
      polygon_add (&kept, from, to, here / (here - there));
  }
  *polygon = kept;
}

GcvOutline
gcv_outline_project (const gdouble homography[GCV_MODEL_SIZE], GcvBox box, GcvBox bounds)
{
  const gdouble xs[] = { box.left, box.right, box.right, box.left };
  const gdouble ys[] = { box.top, box.top, box.bottom, box.bottom };
  Polygon polygon = { .count = 4 };
  GcvOutline outline = { 0 };

  for (gint i = 0; i < polygon.count; i++) {
    for (gint k = 0; k < 3; k++) {
      const gdouble *row = homography + 3 * k;

      polygon.corners[i][k] = row[0] * xs[i] + row[1] * ys[i] + row[2];
    }
  }
  /* Only points in front of the camera are on the inner side of two opposite edges. */
  polygon_clip (&polygon, 1, 0, -bounds.left);
  polygon_clip (&polygon, -1, 0, bounds.right);
  polygon_clip (&polygon, 0, 1, -bounds.top);
  polygon_clip (&polygon, 0, -1, bounds.bottom);

  for (gint i = 0; i < polygon.count; i++) {
    const gdouble *corner = polygon.corners[i];

    if (corner[2] > 0) {
      outline.corners[outline.count][0] = corner[0] / corner[2];
      outline.corners[outline.count++][1] = corner[1] / corner[2];
    }
  }
  return outline;
}

GcvBox
gcv_outline_get_box (const GcvOutline *outline)
{
  GcvBox box = { INFINITY, INFINITY, -INFINITY, -INFINITY };

  for (gint i = 0; i < outline->count; i++) {
    const gdouble x = outline->corners[i][0], y = outline->corners[i][1];

    box = (GcvBox){ MIN (box.left, x), MIN (box.top, y), MAX (box.right, x), MAX (box.bottom, y) };
  }
  return box;
}
