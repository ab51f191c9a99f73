/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding a pixel's component. The CPU has a parent for every pixel. CUDA has one only for the
 * first pixel of each component of a tile, and finds that through the runs of equal tags in the
 * tile's rows.
 */
#pragma once

#include "cuda/superpixel/work.h"

/* In @parents: the component is a region, and the other bits are its label. */
#define GCV_SP_KEPT 0x80000000u

/* The root of @pixel's component, or GCV_SP_KEPT and its label. */
GCV_INLINE guint32
gcv_sp_find (const guint32 *parents, guint32 pixel)
{
  for (guint32 parent = parents[pixel]; parent != pixel; parent = parents[pixel]) {
    pixel = parent;
    if (pixel & GCV_SP_KEPT)
      break;
  }
  return pixel;
}

#ifdef __CUDACC__

/* The number of the run that holds pixel @local of a tile. */
static __device__ __forceinline__ gint
gcv_sp_run_at (const guint32 *segments, guint local)
{
  const guint32 segment = segments[local / GCV_SP_SEGMENT];

  return (gint) (segment >> GCV_SP_SEGMENT) + __popc (segment << (31 - local % GCV_SP_SEGMENT)) - 1;
}

/* The first pixel that is connected to this one within its tile. */
static __device__ __forceinline__ guint32
gcv_sp_first_in_tile (const GcvSpWork *work, guint x, guint y)
{
  const GcvSpTileRuns *tile = &work->tiles[y / GCV_SP_TILE * work->tile_columns + x / GCV_SP_TILE];
  const guint column = x % GCV_SP_TILE, row = y % GCV_SP_TILE;
  const guint first = tile->firsts[gcv_sp_run_at (tile->segments, row * GCV_SP_TILE + column)];

  return gcv_sp_index (work, x - column + first % GCV_SP_TILE, y - row + first / GCV_SP_TILE);
}

#endif

/* As gcv_sp_find(), once all components are joined. */
GCV_INLINE guint32
gcv_sp_component_at (const GcvSpWork *work, gint x, gint y)
{
#ifdef __CUDA_ARCH__
  /* The trees are flat by then. Without a loop, several of these can wait for memory at once. */
  const guint32 parent = work->parents[gcv_sp_first_in_tile (work, x, y)];

  return parent & GCV_SP_KEPT ? parent : work->parents[parent];
#else
  return gcv_sp_find (work->parents, gcv_sp_index (work, x, y));
#endif
}
