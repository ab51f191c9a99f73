/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/follow.h"
#include "cuda/match/stages.h"

namespace {

/* Tracks take unequal times, and a block holds its place until the slowest is done. */
constexpr int FOLLOW_WARPS = 2, FOLLOW_BLOCKS_PER_MULTIPROCESSOR = 7;
constexpr int WRITE_WARPS = 4;
constexpr int JUDGE_THREADS = 128;

__global__ void
__launch_bounds__ (FOLLOW_WARPS *GCV_WARP, FOLLOW_BLOCKS_PER_MULTIPROCESSOR)
    follow_kernel (const __grid_constant__ GcvTracking work)
{
  const int index = blockIdx.x * FOLLOW_WARPS + threadIdx.x / GCV_WARP;

  if (index < work.count_before)
    gcv_track_follow (&work, index);
}

__global__ void
judge_kernel (const __grid_constant__ GcvTracking work)
{
  const int index = blockIdx.x * JUDGE_THREADS + threadIdx.x;

  if (index < work.count_before)
    gcv_track_judge (&work, index);
}

__global__ void
__launch_bounds__ (GCV_BLOCK_THREADS) select_kernel (const __grid_constant__ GcvTracking work)
{
  gcv_tracks_select (&work);
}

__global__ void
__launch_bounds__ (WRITE_WARPS *GCV_WARP) write_kernel (const __grid_constant__ GcvTracking work)
{
  const int index = blockIdx.x * WRITE_WARPS + threadIdx.x / GCV_WARP;

  if (index < work.counts->tracks)
    gcv_track_write (&work, index);
}

} // namespace

void
gcv_match_follow_cuda (GcvStream *stream, const GcvTracking *work)
{
  gcv_launch (stream, follow_kernel, gcv_div_up (work->count_before, FOLLOW_WARPS),
      FOLLOW_WARPS * GCV_WARP, 0, *work);
}

void
gcv_match_renew_cuda (GcvStream *stream, const GcvTracking *work)
{
  gcv_launch (stream, judge_kernel, gcv_div_up (work->count_before, JUDGE_THREADS), JUDGE_THREADS,
      0, *work);
  gcv_launch (stream, select_kernel, 1, GCV_BLOCK_THREADS, 0, *work);
  gcv_launch (stream, write_kernel, gcv_div_up (work->capacity_after, WRITE_WARPS),
      WRITE_WARPS * GCV_WARP, 0, *work);
}
