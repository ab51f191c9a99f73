/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Proposing splits, and choosing among splits and merges, on the CPU. */
#include "cuda/superpixel/split.h"
#include "cuda/superpixel/stages.h"

#define REGION_GRAIN 32

typedef struct
{
  const GcvSpWork *work;
  const GcvSpGoal *goal;
} Job;

GCV_VECTORISED static void
propose_split (const Job *job, gint region)
{
  const GcvSpWork *work = job->work;
  const gint64 *moments = work->moments[region].of;
  GcvSpLattice lattice = { .spread = gcv_sp_spread (moments) };
  GcvSpPointSums all = { 0 }, leaving[GCV_SP_DIRECTIONS] = { 0 };
  GcvSpCut lines[GCV_SP_DIRECTIONS];

  for (gint d = 0; d < GCV_SP_DIRECTIONS; d++)
    lines[d] = gcv_sp_line (&lattice.spread, work->present[region].shift, d);
  for (gint i = 0; i < GCV_SP_SAMPLES; i++) {
    const GcvSpPoint point = gcv_sp_lattice_point (&lattice.spread, i);

    if (gcv_sp_label_at (work, point.x, point.y) != region)
      continue;

    const guint32 colour = work->colours[gcv_sp_index (work, point.x, point.y)];
    work->lattice_lumas[region * GCV_SP_SAMPLES + i] = (guint8) gcv_sp_luma (colour);
    lattice.inside |= (guint64) 1 << i;
    gcv_sp_add_point (&all, point, colour);
    for (gint d = 0; d < GCV_SP_DIRECTIONS; d++) {
      if (gcv_sp_side (lines[d], point.x, point.y))
        gcv_sp_add_point (&leaving[d], point, colour);
    }
  }
  work->lattices[region] = lattice;
  work->wholes[region] = gcv_sp_whole (moments, &all);

  for (gint d = 0; d < GCV_SP_DIRECTIONS; d++) {
    const gfloat gain =
        gcv_sp_split_gain (&all, &leaving[d], gcv_sp_point_weight (moments, &all), job->goal);

    if (d == 0 || gain > work->splits[region].gain)
      work->splits[region] = (GcvSpSplit){ lines[d], gain };
  }
}

static void
propose_splits (gpointer job, gint begin, gint end, gint worker)
{
  for (gint region = begin; region < end; region++)
    propose_split (job, region);
}

void
gcv_sp_propose_cpu (GcvContext *context, const GcvSpWork *work, const GcvSpGoal *goal)
{
  Job job = { work, goal };

  gcv_context_for_rows (context, work->state->count, REGION_GRAIN, propose_splits, &job);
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
rate_moves (const GcvSpWork *work, const GcvSpGoal *goal)
{
  for (gint region = 0; region < work->state->count; region++)
    work->split_keys[region] = gcv_sp_split_key (work, goal, region);
  for (gint i = 0; i < *work->edge_count; i++) {
    gint from;
    const guint64 offer = gcv_sp_offer (work, goal, work->edges[i], &from);

    work->offers[from] = MAX (work->offers[from], offer);
  }
}

void
gcv_sp_plan_cpu (GcvContext *context, const GcvSpWork *work, const GcvSpGoal *goal)
{
  const gint count = work->state->count;

  rate_moves (work, goal);
  const guint32 threshold = find_threshold (work, gcv_sp_threshold_rank (count, goal));
  for (gint region = 0; region < count; region++)
    work->routes[region] = gcv_sp_route (work, threshold, region);
}
