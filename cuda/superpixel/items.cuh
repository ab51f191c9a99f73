/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sharing out the regions and the edges, whose numbers only the device knows. */
#pragma once

#include "cuda/superpixel/lattice.h"
#include "cuda/superpixel/sums.cuh"

#define ITEM_THREADS 128
#define REGION_WARPS 8
#define REGION_THREADS (REGION_WARPS * GCV_WARP)
#define REGION_BLOCKS_PER_MULTIPROCESSOR 4
#define LANE_SAMPLES (GCV_SP_SAMPLES / GCV_WARP)

static inline gint
region_blocks (const GcvStream *stream, const GcvSpWork *work)
{
  return MIN (gcv_div_up (work->capacity, REGION_WARPS),
      gcv_resident_blocks (stream, REGION_BLOCKS_PER_MULTIPROCESSOR));
}

/* A warp for each region. */
template <typename OnRegion>
static __device__ __forceinline__ void
for_region (const GcvSpWork &work, OnRegion on_region)
{
  const gint count = work.state->count;

  for (gint region = (gint) blockIdx.x * REGION_WARPS + warp_index (); region < count;
       region += (gint) gridDim.x * REGION_WARPS)
    on_region (region);
}

/* The first row of blocks has a thread for each region, and the other three one for each edge. */
static inline dim3
item_grid (const GcvSpWork *work)
{
  return dim3 (gcv_div_up (work->capacity, ITEM_THREADS), 4);
}

template <typename OnRegion, typename OnEdge>
static __device__ __forceinline__ void
for_item (const GcvSpWork &work, OnRegion on_region, OnEdge on_edge)
{
  const gint region = (gint) (blockIdx.x * ITEM_THREADS + threadIdx.x);
  const gint edge = region + ((gint) blockIdx.y - 1) * (gint) gridDim.x * ITEM_THREADS;

  if (blockIdx.y == 0 && region < work.state->count)
    on_region (region);
  if (blockIdx.y > 0 && edge < *work.edge_count)
    on_edge (edge);
}
