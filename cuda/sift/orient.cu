/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranks and angles. */
#include "cuda/sift/stages.h"
#include "cuda/sift/thread-group.cuh"

#define BINS GCV_SIFT_ORIENTATION_BINS

template <GcvSiftProfile PROFILE>
struct Workspace
{
  gfloat patch[GcvSiftThreadGroup<PROFILE>::PATCHES ? GCV_SIFT_PATCH * GCV_SIFT_PATCH : 1];
  /* The last one belongs to the first. */
  alignas (8) guint32 votes[BINS + 1];
};

template <GcvSiftProfile PROFILE>
static __device__ __forceinline__ void
cast_votes (const GcvSiftKeypointFrame &frame, Workspace<PROFILE> &space)
{
  using Group = GcvSiftThreadGroup<PROFILE>;

  GCV_UNROLL
  for (gint first = 0; first <= BINS; first += Group::SIZE) {
    if (first + threadIdx.x <= BINS)
      space.votes[first + threadIdx.x] = 0;
  }

  if constexpr (Group::PATCHES) {
    const bool voting = threadIdx.x % GCV_SIFT_PATCH < GCV_SIFT_PATCH_GRADIENTS;
    const gint column = voting ? threadIdx.x % GCV_SIFT_PATCH : 0;
    const gfloat falloff = gcv_sift_orientation_falloff (column);

    gcv_sift_sample_patch<GCV_SIFT_PATCH> (
        gcv_sift_lattice (&frame, GCV_SIFT_ORIENTATION_SPACING * frame.sigma, 0), space.patch);
    /* Half of the warp works upwards, so that both halves are at rows of the same weight. */
    GCV_UNROLL
    for (gint i = 0; i < GCV_SIFT_PATCH_GRADIENTS / 2; i++) {
      const gint row = threadIdx.x < GCV_SIFT_PATCH ? i : GCV_SIFT_PATCH_GRADIENTS - 1 - i;
      const gfloat weight = falloff * __shfl_sync (GCV_ALL_LANES, falloff, i);
      guint32 second;
      gint bin;
      const guint32 first =
          gcv_sift_patch_orientation (space.patch, column, row, weight, &bin, &second);

      if (voting) {
        atomicAdd (&space.votes[bin], first);
        atomicAdd (&space.votes[bin + 1], second);
      }
    }
  } else {
    const GcvSiftWindow window = gcv_sift_orientation_window (&frame);
    const gint width = max (window.right - window.left + 1, 0);

    gcv_sift_prefetch_window (frame.plane, window);
    Group::sync ();
    for (gint i = threadIdx.x; i < width * (window.bottom - window.top + 1); i += Group::SIZE) {
      const gint x = window.left + i % width, y = window.top + i / width;
      gint bin;
      const guint32 votes = gcv_sift_window_orientation (
          &frame, gcv_sift_plane_row (&frame.plane, y) + x, x - window.x, y - window.y, &bin);

      atomicAdd (&space.votes[bin], votes);
    }
  }
  Group::sync ();
}

/* For one warp. Returns the lanes that have an @angle: that of a peak which reaches @ratio of the
 * highest. A lane takes two bins, of which one at most is a peak. */
static __device__ __forceinline__ guint
find_peaks (const guint32 *histogram, gfloat ratio, gfloat *angle)
{
  constexpr gint PAIRS = BINS / 2;
  const gint own = min (threadIdx.x, PAIRS - 1);
  const gint pairs[3] = { own == 0 ? PAIRS - 1 : own - 1, own, own == PAIRS - 1 ? 0 : own + 1 };
  guint32 votes[6];

  GCV_UNROLL
  for (gint i = 0; i < 3; i++) {
    const uint2 pair = ((const uint2 *) histogram)[pairs[i]];

    votes[2 * i] = pair.x + (pairs[i] == 0 ? histogram[BINS] : 0);
    votes[2 * i + 1] = pair.y;
  }

  const gfloat first = gcv_sift_smooth_bin (&votes[2]), second = gcv_sift_smooth_bin (&votes[3]);
  const gfloat before = __shfl_sync (GCV_ALL_LANES, second, pairs[0]);
  const gfloat after = __shfl_sync (GCV_ALL_LANES, first, pairs[2]);
  const gfloat highest =
      gcv_over_warp (fmaxf (first, second), [] (gfloat a, gfloat b) { return fmaxf (a, b); });
  const bool later = second > first;
  const gfloat heights[3] = { later ? first : before, later ? second : first,
    later ? after : second };
  const bool peak = threadIdx.x < PAIRS && gcv_sift_is_peak (&heights[1], ratio * highest);

  if (peak)
    *angle = gcv_sift_peak_angle (&heights[1], 2 * own + later);
  return __ballot_sync (GCV_ALL_LANES, peak);
}

/* Returns, to the group's first warp, the lanes that have an @angle: one at least. */
template <GcvSiftProfile PROFILE>
static __device__ __forceinline__ guint
find_angles (const GcvSiftPyramid &pyramid, const GcvSiftKeypoint &point, bool upright,
    gfloat ratio, gfloat *angle)
{
  using Group = GcvSiftThreadGroup<PROFILE>;
  __shared__ Workspace<PROFILE> spaces[Group::PER_BLOCK];
  Workspace<PROFILE> &space = spaces[threadIdx.y];
  guint lanes = 0;

  *angle = 0;
  if (!upright) {
    cast_votes (gcv_sift_locate (PROFILE, &pyramid, &point), space);
    if (Group::PATCHES || threadIdx.x < GCV_WARP)
      lanes = find_peaks (space.votes, ratio, angle);
  }
  Group::sync ();
  return max (lanes, 1);
}

/* Counts the greater keys in the candidate's bucket, and gives up at the limit. */
static __device__ __forceinline__ gint
find_rank (const GcvSiftRanking &ranking, guint64 key)
{
  const gint *bucket = &ranking.bucket_starts[gcv_sift_bucket (key)];
  const gint begin = bucket[0], end = bucket[1];
  gint rank = begin;

  for (gint first = begin; first < end && rank < ranking.limit; first += GCV_WARP) {
    const gint i = first + threadIdx.x % GCV_WARP;

    rank += __popc (__ballot_sync (GCV_ALL_LANES, i < end && ranking.grouped[i].key > key));
  }
  return rank;
}

template <GcvSiftProfile PROFILE>
static __global__ void
__launch_bounds__ (GCV_SIFT_GROUP_BLOCK)
    rank_and_orient (const __grid_constant__ GcvSiftPyramid pyramid,
        const GcvSiftCounters *counters, const GcvSiftRanking ranking, bool upright)
{
  using Group = GcvSiftThreadGroup<PROFILE>;
  const gint grouped = counters->grouped;
  const gint count = gcv_sift_exceeds_bucket_limit (&ranking, counters->fullest) ? 0 : grouped;

  for (gint i = Group::index (); i < count; i += Group::count ()) {
    const GcvSiftCandidate candidate = ranking.grouped[i];
    const gint rank = ranking.merges ? i : find_rank (ranking, candidate.key);

    if (rank >= ranking.limit)
      continue;

    gfloat angle;
    const guint lanes =
        find_angles<PROFILE> (pyramid, candidate.point, upright, GCV_SIFT_PEAK_RATIO, &angle);
    if (threadIdx.x < GCV_WARP && lanes >> threadIdx.x & 1)
      ranking.angles[rank][__popc (lanes & ((1u << threadIdx.x) - 1))] = angle;
    if (threadIdx.x == 0) {
      ranking.ranked[rank] = candidate;
      ranking.angle_counts[rank] = __popc (lanes);
    }
  }
}

template <GcvSiftProfile PROFILE>
static __global__ void
__launch_bounds__ (GCV_SIFT_GROUP_BLOCK)
    orient_given (const __grid_constant__ GcvSiftPyramid pyramid, GcvSiftKeypoint *keypoints,
        gint count, bool upright)
{
  using Group = GcvSiftThreadGroup<PROFILE>;

  for (gint i = Group::index (); i < count; i += Group::count ()) {
    gfloat angle;
    const guint lanes = find_angles<PROFILE> (pyramid, keypoints[i], upright, 1, &angle);

    if (threadIdx.x < GCV_WARP && (gint) threadIdx.x == __ffs (lanes) - 1)
      keypoints[i].angle = angle;
  }
}

void
gcv_sift_rank_cuda (const GcvSiftWork *work)
{
  /* The last bucket that counts reaches a little past the limit. */
  const gint count = work->ranking.limit + work->ranking.limit / 16;

  gcv_sift_with_thread_group (work, [&] (auto group) {
    group.launch (work->stream, rank_and_orient<group.PROFILE>, count, work->pyramid,
        work->search.counters, work->ranking, work->search.params.upright != FALSE);
  });
}

void
gcv_sift_orient_cuda (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint count)
{
  gcv_sift_with_thread_group (work, [&] (auto group) {
    group.launch (work->stream, orient_given<group.PROFILE>, count, work->pyramid, keypoints, count,
        work->search.params.upright != FALSE);
  });
}
