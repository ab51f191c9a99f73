/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels with a block for each tile share. */
#pragma once

#include "cuda/superpixel/components.h"
#include "cuda/superpixel/sums.cuh"

#define TILE GCV_SP_TILE
#define TILE_PIXELS GCV_SP_TILE_PIXELS
#define TILE_THREADS (TILE_PIXELS / GCV_SP_SEGMENT)
#define WARP_PATCHES (TILE_PIXELS / LANE_PIXELS / TILE_THREADS)

/* Claims -> the tiles' runs, and the parents of their components. */
void gcv_sp_find_tile_components (
    GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds);

static __device__ __forceinline__ GcvSpTileRuns &
own_tile (const GcvSpWork &work)
{
  return work.tiles[blockIdx.y * gridDim.x + blockIdx.x];
}

/* From an index within this block's tile. */
static __device__ __forceinline__ GcvSpPoint
frame_point (guint local)
{
  return { (gint) (blockIdx.x * TILE + local % TILE), (gint) (blockIdx.y * TILE + local / TILE) };
}

static __device__ __forceinline__ guint32
frame_index (const GcvSpWork &work, guint local)
{
  return (guint32) gcv_sp_index (&work, frame_point (local).x, frame_point (local).y);
}

/* Within the tile, the first pixel of one of a warp's patches. */
static __device__ __forceinline__ guint
patch_corner (gint patch)
{
  const guint index = patch * (TILE_THREADS / GCV_WARP) + warp_index ();

  return (index / (TILE / PATCH) * TILE + index % (TILE / PATCH)) * PATCH;
}

/* In a forest that other threads are changing, where parents only ever fall. The root with the
 * higher number takes the other as its parent; if it had got one meanwhile, that is joined too. */
static __device__ __forceinline__ void
unite (guint32 *parents, guint32 first, guint32 second)
{
  while (first != second) {
    const guint32 later = max (first, second), earlier = min (first, second);

    first = atomicMin (&parents[later], earlier);
    second = first == later ? first : earlier;
  }
}
