/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/link.h"

#include "cuda/core/launch.cuh"
#include "cuda/match/pose.h"
#include "cuda/match/stages.h"

#include <cub/block/block_scan.cuh>

namespace {

constexpr int LINK_THREADS = 256;
constexpr int MARK_THREADS = 128;

__global__ void
pose_kernel (const __grid_constant__ GcvLinking linking)
{
  const int index = blockIdx.x * LINK_THREADS + threadIdx.x;

  if (index < gcv_linking_get_count (&linking))
    gcv_pose_write (&linking, index);
}

__global__ void
support_kernel (const __grid_constant__ GcvLinking linking)
{
  const int index = (blockIdx.x * LINK_THREADS + threadIdx.x) / GCV_WARP;
  const int count = gcv_linking_get_count (&linking);

  if (index < count)
    gcv_pose_find_support (&linking, index, count);
}

/* This thread's share of the matches among the points before @end. */
__device__ __forceinline__ int
count_links (const GcvLinks &links, int end)
{
  constexpr int IN_FLIGHT = 8;
  int count = 0;

  for (int first = threadIdx.x; first < end; first += IN_FLIGHT * LINK_THREADS) {
    int others[IN_FLIGHT];

#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      const int index = first + i * LINK_THREADS;

      others[i] = links.forward && index < end ? links.forward[index] : -1;
    }
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++)
      count +=
          others[i] >= 0 && gcv_links_confirm (&links, first + i * LINK_THREADS, others[i]) >= 0;
  }
  return count;
}

/* A point for each thread. To learn where its matches go, a block counts those of all earlier
 * points again, which is quicker than waiting for the other blocks. */
__global__ void
__launch_bounds__ (LINK_THREADS) link_kernel (const __grid_constant__ GcvLinking linking)
{
  using Scan = cub::BlockScan<guint64, LINK_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  const int first = blockIdx.x * LINK_THREADS, index = first + threadIdx.x;
  const int count = gcv_linking_get_count (&linking),
            last_block = max (count - 1, 0) / LINK_THREADS;

  if ((int) blockIdx.x > last_block)
    return;

  const int other = index < count ? gcv_links_follow (&linking.reference, index) : -1;
  /* The earlier blocks' matches in the high half, and this one's in the low. */
  guint64 counts = other >= 0, before, total;

  counts |= (guint64) count_links (linking.reference, first) << 32;
  Scan (storage).ExclusiveSum (counts, before, total);

  const int earlier = total >> 32;
  if (other >= 0)
    gcv_linking_write_match (&linking, earlier + (guint32) before, index, other);
  if ((int) blockIdx.x == last_block && threadIdx.x == 0)
    *linking.match_count = linking.fit->count = earlier + (guint32) total;
}

__global__ void
mark_kernel (const __grid_constant__ GcvMarking marking)
{
  const int row = blockIdx.x * MARK_THREADS + threadIdx.x;

  if (row < *marking.count)
    gcv_marking_write (&marking, row);
}

} // namespace

void
gcv_match_pose_cuda (GcvStream *stream, const GcvLinking *linking)
{
  gcv_launch (
      stream, pose_kernel, gcv_div_up (linking->count, LINK_THREADS), LINK_THREADS, 0, *linking);
  if (linking->reference.supported) {
    gcv_launch (stream, support_kernel, gcv_div_up (linking->count, LINK_THREADS / GCV_WARP),
        LINK_THREADS, 0, *linking);
  }
}

void
gcv_match_link_cuda (GcvStream *stream, const GcvLinking *linking)
{
  const int blocks = MAX (gcv_div_up (linking->count, LINK_THREADS), 1);

  gcv_launch (stream, link_kernel, blocks, LINK_THREADS, 0, *linking);
}

void
gcv_match_mark_cuda (GcvStream *stream, const GcvMarking *marking)
{
  gcv_launch (
      stream, mark_kernel, gcv_div_up (marking->capacity, MARK_THREADS), MARK_THREADS, 0, *marking);
}
