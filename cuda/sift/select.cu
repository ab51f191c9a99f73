/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts candidates into buckets before they are oriented, and lists the keypoints after. */
#include "cuda/core/launch.cuh"
#include "cuda/sift/stages.h"
#include "cuda/sift/work.h"

#include <cub/block/block_scan.cuh>

#define SORT_THREADS 1024
#define SORT_BLOCKS 48
#define MERGE_THREADS 256
#define MERGE_BLOCKS_PER_MULTIPROCESSOR 8
#define MERGED_RUNS 8
#define LIST_THREADS 64

static_assert (GCV_SIFT_BUCKETS == 4 * SORT_THREADS, "a thread scans one vector of buckets");

/* Every block works out the buckets' starts for itself, which saves a launch. */
static __global__ void
__launch_bounds__ (SORT_THREADS) sort_into_buckets (GcvSiftCounters *counters,
    const GcvSiftCandidate *__restrict__ candidates, gint capacity, const GcvSiftRanking ranking)
{
  using Scan = cub::BlockScan<gint, SORT_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  __shared__ gint starts[GCV_SIFT_BUCKETS];
  const gint first_bucket = 4 * threadIdx.x;
  const int4 quad = ((const int4 *) counters->buckets)[threadIdx.x];
  const gint sizes[4] = { quad.x, quad.y, quad.z, quad.w };
  const gint count = min (counters->found, capacity);
  /* Warps take turns among the blocks, so that a short list is spread over all of them. */
  gint index =
      (threadIdx.x / GCV_WARP * gridDim.x + blockIdx.x) * GCV_WARP + threadIdx.x % GCV_WARP;
  GcvSiftCandidate candidate = index < count ? candidates[index] : GcvSiftCandidate{};
  gint start;

  Scan (storage).ExclusiveSum (sizes[0] + sizes[1] + sizes[2] + sizes[3], start);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const gint bucket = first_bucket + i, end = start + sizes[i];

    starts[bucket] = start;
    if (blockIdx.x == 0 && start < ranking.limit) {
      ranking.bucket_starts[bucket] = start;
      if (sizes[i] > GCV_SIFT_BUCKET_LIMIT / 2)
        atomicMax (&counters->fullest, sizes[i]);
      if (end >= ranking.limit || bucket == GCV_SIFT_BUCKETS - 1)
        ranking.bucket_starts[bucket + 1] = counters->grouped = end;
    }
    start = end;
  }
  __syncthreads ();

  while (index < count) {
    const gint bucket = gcv_sift_bucket (candidate.key);

    if (starts[bucket] < ranking.limit)
      ranking.grouped[starts[bucket] + atomicAdd (&counters->sorted[bucket], 1)] = candidate;
    index += gridDim.x * SORT_THREADS;
    if (index < count)
      candidate = candidates[index];
  }
}

/* How many of the ordered candidates from @begin to @end come before @key. */
static __device__ __forceinline__ gint
count_stronger (const GcvSiftCandidate *candidates, gint begin, gint end, guint64 key)
{
  gint low = begin;

  while (low < end) {
    const gint middle = (low + end) / 2;

    if (candidates[middle].key > key)
      low = middle + 1;
    else
      end = middle;
  }
  return low - begin;
}

/* Within each bucket, makes one ordered run of every MERGED_RUNS that are @length long. */
static __global__ void
__launch_bounds__ (MERGE_THREADS)
    merge_runs (const GcvSiftCounters *counters, const gint *bucket_starts,
        const GcvSiftCandidate *__restrict__ from, GcvSiftCandidate *__restrict__ to, gint length)
{
  for (gint i = blockIdx.x * MERGE_THREADS + threadIdx.x; i < counters->grouped;
       i += gridDim.x * MERGE_THREADS) {
    const GcvSiftCandidate candidate = from[i];
    const gint *bucket = &bucket_starts[gcv_sift_bucket (candidate.key)];
    const gint first = bucket[0] + (i - bucket[0]) / length / MERGED_RUNS * MERGED_RUNS * length;
    gint place = first;

    for (gint run = 0, begin = first; run < MERGED_RUNS && begin < bucket[1];
         run++, begin += length)
      place += count_stronger (from, begin, min (begin + length, bucket[1]), candidate.key);
    to[place] = candidate;
  }
}

void
gcv_sift_sort_cuda (const GcvSiftWork *work)
{
  const GcvSiftSearch *search = &work->search;
  const GcvSiftRanking *ranking = &work->ranking;

  gcv_launch (work->stream, sort_into_buckets, SORT_BLOCKS, SORT_THREADS, 0, search->counters,
      search->candidates, search->capacity, *ranking);

  /* There and back, by way of the search's list, which is no longer needed. */
  const auto merge = [&] (const GcvSiftCandidate *from, GcvSiftCandidate *to, gint64 length) {
    gcv_launch (work->stream, merge_runs,
        gcv_resident_blocks (work->stream, MERGE_BLOCKS_PER_MULTIPROCESSOR), MERGE_THREADS, 0,
        search->counters, ranking->bucket_starts, from, to, (gint) MIN (length, search->capacity));
  };
  for (gint64 length = 1; ranking->merges && length < search->capacity;
       length *= MERGED_RUNS * MERGED_RUNS) {
    merge (ranking->grouped, search->candidates, length);
    merge (search->candidates, ranking->grouped, length * MERGED_RUNS);
  }
}

/* This thread's part of the sum of @counts from @begin to @end, which are multiples of 16. */
static __device__ __forceinline__ gint
add_counts (const guint8 *counts, gint begin, gint end)
{
  guint sum = 0;

  for (gint i = begin / 16 + threadIdx.x; i < end / 16; i += LIST_THREADS) {
    const uint4 words = ((const uint4 *) counts)[i];

    sum = __dp4a (words.x + words.y + words.z + words.w, 0x01010101u, sum);
  }
  return sum;
}

/* A block finds its first row by adding up the angles of all candidates before its own. */
static __global__ void
__launch_bounds__ (LIST_THREADS, 1) list_keypoints (GcvSiftCounters *counters,
    const GcvSiftRanking ranking, gint capacity, GcvSiftKeypoint *keypoints, gint rows)
{
  using Scan = cub::BlockScan<gint, LIST_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage[2];
  const gint found = counters->found, fullest = counters->fullest;
  const gint count =
      gcv_sift_exceeds_bucket_limit (&ranking, fullest) ? 0 : min (found, ranking.limit);
  gint summed = 0, partial = 0;

  for (gint first = blockIdx.x * LIST_THREADS; first < max (count, 1);
       first += gridDim.x * LIST_THREADS) {
    const gint rank = first + threadIdx.x;
    const gint angles = rank < count ? ranking.angle_counts[rank] : 0;
    GcvSiftCandidate candidate = rank < count ? ranking.ranked[rank] : GcvSiftCandidate{};
    const gfloat first_angle = rank < count ? ranking.angles[rank][0] : 0;
    gint unused, before, row;

    partial += add_counts (ranking.angle_counts, summed, first);
    summed = first;
    Scan (storage[0]).ExclusiveSum (partial, unused, before);
    Scan (storage[1]).ExclusiveSum (angles, row);
    row += before;

    for (gint i = 0; i < min (angles, rows - row); i++) {
      candidate.point.angle = i == 0 ? first_angle : ranking.angles[rank][i];
      keypoints[row + i] = candidate.point;
    }
    if (rank == max (count - 1, 0)) {
      gcv_sift_summarise (counters, &ranking,
          { found, row + angles, candidate.key, fullest, FALSE }, capacity, rows);
    }
    __syncthreads ();
  }
}

void
gcv_sift_list_cuda (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint rows)
{
  const gint blocks =
      MIN (gcv_div_up (work->ranking.limit, LIST_THREADS), gcv_resident_blocks (work->stream, 1));

  gcv_launch (work->stream, list_keypoints, blocks, LIST_THREADS, 0, work->search.counters,
      work->ranking, work->search.capacity, keypoints, rows);
}
