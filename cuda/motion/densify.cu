/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/motion/densify.h"
#include "cuda/motion/stages.h"

#define ROWS 16

static __global__ void
__launch_bounds__ (GCV_TILE_SIDE *ROWS, 2)
    densify_tiles (const GcvMotionWork work, const GcvPatchGrid unbound, const GcvFlow flow)
{
  __shared__ GcvFlowTile tile;
  const GcvPatchGrid grid = gcv_grid_bind (&work, &unbound);
  const GcvAffineFlow camera = gcv_affine_flow_on_level (&work, grid.level);
  const gint left = blockIdx.x * GCV_TILE_SIDE, top = blockIdx.y * GCV_TILE_SIDE;
  const gint thread = threadIdx.y * GCV_TILE_SIDE + threadIdx.x;

  if (thread < GCV_TILE_LOCALS * GCV_TILE_LOCALS)
    gcv_tile_load (&tile, &grid, &camera, left, top, thread);
  __syncthreads ();
  if (thread < GCV_TILE_POOLED * GCV_TILE_POOLED)
    gcv_tile_pool (&tile, &work, left, top, thread);
  __syncthreads ();

  GCV_UNROLL
  for (gint row = 0; row < GCV_TILE_SIDE; row += ROWS) {
    const gint x = left + threadIdx.x, y = top + row + threadIdx.y;

    if (x < flow.width && y < flow.height)
      gcv_tile_store (&tile, &grid, &camera, &flow, x, y);
  }
}

void
gcv_motion_densify_cuda (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid, const GcvFlow *flow)
{
  gcv_launch (stream, densify_tiles,
      gcv_grid (flow->width, flow->height, dim3 (GCV_TILE_SIDE, GCV_TILE_SIDE)),
      dim3 (GCV_TILE_SIDE, ROWS), 0, *work, *grid, *flow);
}
