/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/motion/densify.h"
#include "cuda/motion/stages.h"

typedef struct
{
  const GcvMotionWork *work;
  const GcvPatchGrid *grid;
  const GcvFlow *flow;
  GcvAffineFlow camera;
  gint columns;
} Job;

GCV_VECTORISED static void
densify_tiles (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvPatchGrid grid = *job->grid;
  const GcvFlow flow = *job->flow;
  const GcvAffineFlow camera = job->camera;
  GcvFlowTile tile;

  for (gint index = begin; index < end; index++) {
    const gint left = index % job->columns * GCV_TILE_SIDE;
    const gint top = index / job->columns * GCV_TILE_SIDE;

    for (gint i = 0; i < GCV_TILE_LOCALS * GCV_TILE_LOCALS; i++)
      gcv_tile_load (&tile, &grid, &camera, left, top, i);
    for (gint i = 0; i < GCV_TILE_POOLED * GCV_TILE_POOLED; i++)
      gcv_tile_pool (&tile, job->work, left, top, i);
    for (gint y = top; y < MIN (top + GCV_TILE_SIDE, flow.height); y++) {
      for (gint x = left; x < MIN (left + GCV_TILE_SIDE, flow.width); x++)
        gcv_tile_store (&tile, &grid, &camera, &flow, x, y);
    }
  }
}

void
gcv_motion_densify_cpu (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid, const GcvFlow *flow)
{
  const GcvPatchGrid bound = gcv_grid_bind (work, grid);
  Job job = { work, &bound, flow, gcv_affine_flow_on_level (work, grid->level),
    gcv_div_up (flow->width, GCV_TILE_SIDE) };

  gcv_parallel_for (job.columns * gcv_div_up (flow->height, GCV_TILE_SIDE), 4, densify_tiles, &job);
}
