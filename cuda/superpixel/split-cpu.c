/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Proposing splits, and choosing among splits and merges, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/superpixel/split.h"
#include "cuda/superpixel/stages.h"

#define REGION_GRAIN 32

typedef struct
{
  const GcvSpWork *work;
  const GcvSpObjective *objective;
} Job;

/* By columns, so that the loops over them are vectorised. */
typedef struct
{
  gint x[GCV_SP_SAMPLES], y[GCV_SP_SAMPLES], inside[GCV_SP_SAMPLES];
  guint32 colours[GCV_SP_SAMPLES];
} Points;

GCV_INLINE void
read_points (const GcvSpWork *work, gint region, GcvSpLattice *lattice, Points *points)
{
  for (gint i = 0; i < GCV_SP_SAMPLES; i++) {
    const GcvSpPoint point = gcv_sp_lattice_point (&lattice->ellipse, i);

    points->x[i] = point.x;
    points->y[i] = point.y;
  }
  for (gint i = 0; i < GCV_SP_SAMPLES; i++) {
    const gboolean in_frame = gcv_sp_is_inside (work, points->x[i], points->y[i]);
    const gint index = in_frame ? gcv_sp_index (work, points->x[i], points->y[i]) : 0;

    points->inside[i] = in_frame & (work->labels[index] == region);
    points->colours[i] = work->colours[index];
    lattice->inside |= (guint64) points->inside[i] << i;
  }
}

/* Over the points of the region that leave by @cut. */
GCV_INLINE GcvSpPointSums
sum_points (const Points *points, GcvSpCut cut)
{
  GcvSpPointSums sums = { 0 };

  for (gint i = 0; i < GCV_SP_SAMPLES; i++) {
    gcv_sp_add_point (&sums, (GcvSpPoint){ points->x[i], points->y[i] }, points->colours[i],
        points->inside[i] & gcv_sp_side (cut, points->x[i], points->y[i]));
  }
  return sums;
}

GCV_VECTORISED static void
propose_split (const Job *job, gint region)
{
  const GcvSpWork *work = job->work;
  const gint64 *moments = work->moments[region].of;
  GcvSpLattice lattice = { .ellipse = gcv_sp_ellipse (moments) };
  Points points;

  read_points (work, region, &lattice, &points);

  const GcvSpPointSums all = sum_points (&points, (GcvSpCut){ .limit = -1 });
  work->lattices[region] = lattice;
  work->wholes[region] = gcv_sp_whole (moments, &all);
  for (gint direction = 0; direction < GCV_SP_DIRECTIONS; direction++) {
    const GcvSpCut line = gcv_sp_line (&lattice.ellipse, work->present[region].shift, direction);
    const GcvSpPointSums leaving = sum_points (&points, line);
    const gfloat gain =
        gcv_sp_split_gain (&all, &leaving, gcv_sp_point_weight (moments, &all), job->objective);

    if (direction == 0 || gain > work->splits[region].gain)
      work->splits[region] = (GcvSpSplit){ line, gain };
  }
}

static void
propose_splits (gpointer job, gint begin, gint end, gint worker)
{
  for (gint region = begin; region < end; region++)
    propose_split (job, region);
}

void
gcv_sp_propose_cpu (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective)
{
  Job job = { work, objective };

  gcv_parallel_for (work->state->count, REGION_GRAIN, propose_splits, &job);
}

/* The lowest threshold with @rank keys at or below it. */
static guint32
find_threshold (const GcvSpWork *work, gint rank)
{
  guint32 threshold = 0;

  for (guint32 bit = 1u << 31; bit; bit >>= 1) {
    gint below = 0;

    for (gint region = 0; region < work->state->count; region++) {
      below += (work->split_keys[region] < (threshold | bit)) +
          (gcv_sp_merge_key (work, region) < (threshold | bit));
    }
    threshold |= below < rank ? bit : 0;
  }
  return threshold;
}

GCV_VECTORISED static void
rate_moves (const GcvSpWork *work, const GcvSpObjective *objective)
{
  for (gint region = 0; region < work->state->count; region++)
    work->split_keys[region] = gcv_sp_split_key (work, objective, region);
  for (gint i = 0; i < *work->edge_count; i++) {
    gint from;
    const guint64 offer = gcv_sp_offer (work, objective, work->edges[i], &from);

    work->offers[from] = MAX (work->offers[from], offer);
  }
}

void
gcv_sp_plan_cpu (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective)
{
  const gint count = work->state->count;

  rate_moves (work, objective);
  const guint32 threshold = find_threshold (work, gcv_sp_threshold_rank (count, objective));
  for (gint region = 0; region < count; region++)
    work->assignments[region] = gcv_sp_assignment (work, threshold, region);
}
