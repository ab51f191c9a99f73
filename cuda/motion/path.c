/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A primal-dual interior point method. Each Newton step solves one banded system. */
#include "cuda/motion/path.h"

#define BAND (GCV_PATH_ORDER + 1)
#define MAX_ITERATIONS 24
/* A step stops this far along the way to a limit. */
#define STEP_SHARE 0.98
/* Of the reach. */
#define TOLERANCE 1e-3
#define LEAST_REACH 1e-9

#define FOR_CHANNELS(c) _Pragma ("omp simd") for (gint c = 0; c < GCV_PATH_CHANNELS; c++)

typedef gdouble Channels[GCV_PATH_CHANNELS];

/* One point's part of the problem. GCV_PATH_ORDER rows of zeros lie before and after the points. */
typedef struct
{
  /* The cost's second derivatives by this point and the one so many before it. */
  Channels band[BAND];
  /* From the middle. */
  Channels offset, reach, gradient;
  /* The dual variables of the lower and upper limit, and one over the distances to those. */
  Channels lower, upper, per_below, per_above;
  /* L of L D L', with 1 / D in place of its diagonal, and L times D. */
  Channels factor[BAND], scaled[BAND];
  Channels step, lower_step, upper_step;
} Row;

GCV_INLINE void
add_differences (Row *rows, gint count, const GcvPathCosts *costs)
{
  static const gdouble taps[GCV_PATH_ORDER][BAND] = { { 1, -1 }, { 1, -2, 1 }, { 1, -3, 3, -1 } };

  for (gint order = 1; order <= GCV_PATH_ORDER; order++) {
    const gdouble *tap = taps[order - 1];

    for (gint last = order; last < count; last++) {
      for (gint i = 0; i <= order; i++) {
        for (gint j = i; j <= order; j++)
          FOR_CHANNELS (c)
        rows[last - i].band[j - i][c] += costs->stiffness[order - 1].v[c] * tap[i] * tap[j];
      }
    }
  }
}

/* Starts in the middle, with dual variables as large as the forces there. */
GCV_INLINE void
start (Row *rows, GcvPathPoint *points, gint first, gint count, const GcvPathCosts *costs)
{
  for (gint i = first; i < count; i++)
    points[i].position = points[i].middle;
  for (gint i = first; i < count; i++) {
    Row *row = &rows[i];
    const gint at_end = (i == count - 1) - (i == 0);

    FOR_CHANNELS (c)
    {
      row->gradient[c] = points[i].middle.v[c] - points[i].target.v[c] -
          at_end * costs->stiffness[0].v[c] * costs->velocity.v[c];
    }
    for (gint j = MAX (i - GCV_PATH_ORDER, 0); j < MIN (i + BAND, count); j++) {
      const gdouble *weight = rows[MAX (i, j)].band[ABS (i - j)];

      FOR_CHANNELS (c)
      row->gradient[c] += weight[c] * (points[j].position.v[c] - points[i].position.v[c]);
    }
    FOR_CHANNELS (c)
    {
      row->reach[c] = MAX (points[i].reach.v[c], LEAST_REACH);
      row->lower[c] = row->upper[c] =
          costs->barrier / 2 * row->reach[c] + 0.01 * fabs (row->gradient[c]);
    }
  }
}

/* The product of a distance and its dual variable that this step aims at. */
GCV_INLINE gdouble
aim (const Row *row, gint c, gdouble barrier, const Channels gap)
{
  return MAX (barrier * row->reach[c], gap[c]) * row->reach[c];
}

GCV_INLINE void
find_step (Row *rows, gint first, gint count, gdouble barrier, const Channels gap)
{
  for (Row *row = rows + first; row < rows + count; row++) {
    FOR_CHANNELS (c)
    {
      const gdouble below = row->per_below[c] = 1 / (row->reach[c] + row->offset[c]);
      const gdouble above = row->per_above[c] = 1 / (row->reach[c] - row->offset[c]);
      gdouble diagonal = 1 + row->band[0][c] + row->lower[c] * below + row->upper[c] * above;
      gdouble force = aim (row, c, barrier, gap) * (below - above) - row->gradient[c] -
          (1 + row->band[0][c]) * row->offset[c];

      GCV_UNROLL
      for (gint k = GCV_PATH_ORDER; k > 0; k--) {
        gdouble scaled = row->band[k][c];

        GCV_UNROLL
        for (gint m = GCV_PATH_ORDER; m > k; m--)
          scaled -= row->scaled[m][c] * row[-k].factor[m - k][c];
        row->scaled[k][c] = scaled;
        row->factor[k][c] = scaled * row[-k].factor[0][c];
        diagonal -= scaled * row->factor[k][c];
        force -= row->band[k][c] * row[-k].offset[c] + row[k].band[k][c] * row[k].offset[c] +
            row->factor[k][c] * row[-k].step[c];
      }
      row->factor[0][c] = 1 / diagonal;
      row->step[c] = force;
    }
  }
  for (Row *row = rows + count - 1; row >= rows + first; row--) {
    FOR_CHANNELS (c)
    {
      gdouble step = row->step[c] * row->factor[0][c];

      GCV_UNROLL
      for (gint k = GCV_PATH_ORDER; k > 0; k--)
        step -= row[k].factor[k][c] * row[k].step[c];
      row->step[c] = step;
    }
  }
}

/* Goes as far as the limits allow, and narrows @gap. Returns whether the plan has settled. */
GCV_INLINE gboolean
take_step (Row *rows, gint first, gint count, gdouble barrier, Channels gap)
{
  Channels primal = { 0 }, dual = { 0 }, total = { 0 };
  gboolean settled = TRUE;

  for (Row *row = rows + first; row < rows + count; row++) {
    FOR_CHANNELS (c)
    {
      const gdouble product = aim (row, c, barrier, gap), step = row->step[c];
      const gdouble lower = (product - row->lower[c] * step) * row->per_below[c] - row->lower[c];
      const gdouble upper = (product + row->upper[c] * step) * row->per_above[c] - row->upper[c];
      const gdouble of_distance = MAX (-step * row->per_below[c], step * row->per_above[c]);
      const gdouble of_dual = MAX (-lower / row->lower[c], -upper / row->upper[c]);

      row->lower_step[c] = lower;
      row->upper_step[c] = upper;
      primal[c] = MAX (primal[c], of_distance);
      dual[c] = MAX (dual[c], of_dual);
    }
  }
  for (gint c = 0; c < GCV_PATH_CHANNELS; c++) {
    settled &= primal[c] < 1 && dual[c] < 1 &&
        fabs (rows[first].step[c]) < TOLERANCE * rows[first].reach[c] + LEAST_REACH;
    primal[c] = STEP_SHARE / MAX (primal[c], STEP_SHARE);
    dual[c] = STEP_SHARE / MAX (dual[c], STEP_SHARE);
  }
  for (Row *row = rows + first; row < rows + count; row++) {
    FOR_CHANNELS (c)
    {
      row->offset[c] += primal[c] * row->step[c];
      row->lower[c] += dual[c] * row->lower_step[c];
      row->upper[c] += dual[c] * row->upper_step[c];
      total[c] += (row->lower[c] * (row->reach[c] + row->offset[c]) +
                      row->upper[c] * (row->reach[c] - row->offset[c])) /
          row->reach[c];
    }
  }
  FOR_CHANNELS (c) gap[c] = 0.05 * total[c] / (count - first);
  return settled;
}

GCV_VECTORISED void
gcv_path_plan (GcvPathPoint *points, gint first, gint count, const GcvPathCosts *costs)
{
  g_autofree Row *padded = g_new0 (Row, count + 2 * GCV_PATH_ORDER);
  Row *rows = padded + GCV_PATH_ORDER;
  const gdouble barrier = costs->barrier / 2;
  Channels gap = { 0 };

  add_differences (rows, count, costs);
  start (rows, points, first, count, costs);
  for (gint i = 0; i < MAX_ITERATIONS; i++) {
    find_step (rows, first, count, barrier, gap);
    if (take_step (rows, first, count, barrier, gap))
      break;
  }
  for (gint i = first; i < count; i++)
    FOR_CHANNELS (c) points[i].position.v[c] += rows[i].offset[c];
}
