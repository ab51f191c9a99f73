/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranks and angles. */
#include "cuda/sift/team.cuh"

#define BINS GCV_SIFT_ORIENTATION_BINS

template <GcvSiftProfile PROFILE>
struct Workspace
{
  gfloat patch[GcvSiftTeam<PROFILE>::PATCH_SIZE];
  guint32 votes[BINS];
  gfloat heights[BINS];
  gfloat angles[GCV_SIFT_MAX_ANGLES];
};

template <GcvSiftProfile PROFILE>
static __device__ __forceinline__ void
cast_votes (const GcvSiftSpot &spot, Workspace<PROFILE> &space)
{
  using Team = GcvSiftTeam<PROFILE>;

  for (gint bin = threadIdx.x; bin < BINS; bin += Team::SIZE)
    space.votes[bin] = 0;

  if constexpr (Team::PATCHES) {
    Team::visit_patch (spot, GCV_SIFT_ORIENTATION_SPACING * spot.sigma, 0, space.patch,
        [&] (gint column, gint row) {
          guint32 second;
          gint bin;
          const guint32 first =
              gcv_sift_patch_orientation (space.patch, column, row, &bin, &second);

          atomicAdd (&space.votes[bin], first);
          atomicAdd (&space.votes[gcv_sift_wrap_bin (bin + 1)], second);
        });
  } else {
    const GcvSiftWindow window = gcv_sift_orientation_window (&spot);
    const gint width = max (window.right - window.left + 1, 0);

    Team::sync ();
    for (gint i = threadIdx.x; i < width * (window.bottom - window.top + 1); i += Team::SIZE) {
      const gint x = window.left + i % width, y = window.top + i / width;
      gint bin;
      const guint32 votes = gcv_sift_window_orientation (
          &spot, gcv_sift_plane_row (&spot.plane, y) + x, x - window.x, y - window.y, &bin);

      atomicAdd (&space.votes[gcv_sift_wrap_bin (bin)], votes);
    }
  }
  Team::sync ();
}

/* For one warp. Leaves the angles of the peaks that reach @ratio of the highest. */
template <GcvSiftProfile PROFILE>
static __device__ __forceinline__ gint
find_peaks (Workspace<PROFILE> &space, gfloat ratio)
{
  const gint lane = threadIdx.x;
  gfloat highest = 0;

  for (gint bin = lane; bin < BINS; bin += GCV_WARP) {
    space.heights[bin] = gcv_sift_smooth_bin (space.votes, bin);
    highest = fmaxf (highest, space.heights[bin]);
  }
  __syncwarp ();
  highest = gcv_sift_over_warp (highest, [] (gfloat a, gfloat b) { return fmaxf (a, b); });

  /* Of two neighbouring bins, one at most is a peak. */
  gint peak = -1;
  for (gint bin = 2 * lane; bin < min (2 * lane + 2, BINS); bin++)
    peak = gcv_sift_is_peak (space.heights, bin, ratio * highest) ? bin : peak;

  const guint peaks = __ballot_sync (GCV_ALL_LANES, peak >= 0);
  if (peak >= 0)
    space.angles[__popc (peaks & ((1u << lane) - 1))] = gcv_sift_peak_angle (space.heights, peak);
  __syncwarp ();
  return __popc (peaks);
}

/* Returns the number of angles, and gives each of the team's first threads one of them. */
template <GcvSiftProfile PROFILE>
static __device__ __forceinline__ gint
find_angles (const GcvSiftPyramid &pyramid, const GcvSiftKeypoint &point, bool upright,
    gfloat ratio, gfloat *angle)
{
  using Team = GcvSiftTeam<PROFILE>;
  __shared__ Workspace<PROFILE> spaces[Team::PER_BLOCK];
  Workspace<PROFILE> &space = spaces[threadIdx.y];
  gint count = 0;

  if (!upright) {
    cast_votes (gcv_sift_locate (PROFILE, &pyramid, &point), space);
    if (threadIdx.x < GCV_WARP)
      count = find_peaks (space, ratio);
  }
  *angle = (gint) threadIdx.x < count ? space.angles[threadIdx.x] : 0;
  Team::sync ();
  return max (count, 1);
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
__launch_bounds__ (GCV_SIFT_TEAM_BLOCK)
    rank_and_orient (const __grid_constant__ GcvSiftPyramid pyramid, const GcvSiftTally *tally,
        const GcvSiftRanking ranking, bool upright)
{
  using Team = GcvSiftTeam<PROFILE>;
  const gint grouped = tally->grouped;
  const gint count = gcv_sift_is_too_crowded (&ranking, tally->fullest) ? 0 : grouped;

  for (gint i = Team::index (); i < count; i += Team::count ()) {
    const GcvSiftCandidate candidate = ranking.grouped[i];
    const gint rank = ranking.merges ? i : find_rank (ranking, candidate.key);

    if (rank >= ranking.limit)
      continue;

    gfloat angle;
    const gint angles =
        find_angles<PROFILE> (pyramid, candidate.point, upright, GCV_SIFT_PEAK_RATIO, &angle);
    if ((gint) threadIdx.x < angles)
      ranking.angles[rank][threadIdx.x] = angle;
    if (threadIdx.x == 0) {
      ranking.ranked[rank] = candidate;
      ranking.angle_counts[rank] = angles;
    }
  }
}

template <GcvSiftProfile PROFILE>
static __global__ void
__launch_bounds__ (GCV_SIFT_TEAM_BLOCK)
    orient_given (const __grid_constant__ GcvSiftPyramid pyramid, GcvSiftKeypoint *keypoints,
        gint count, bool upright)
{
  using Team = GcvSiftTeam<PROFILE>;

  for (gint i = Team::index (); i < count; i += Team::count ()) {
    gfloat angle;

    find_angles<PROFILE> (pyramid, keypoints[i], upright, 1, &angle);
    if (threadIdx.x == 0)
      keypoints[i].angle = angle;
  }
}

void
gcv_sift_cuda_rank (const GcvSiftWork *work)
{
  /* The last bucket that counts reaches a little past the limit. */
  const gint count = work->ranking.limit + work->ranking.limit / 16;

  gcv_sift_with_team (work, [&] (auto team) {
    team.launch (work->context, rank_and_orient<team.PROFILE>, count, work->pyramid,
        work->search.tally, work->ranking, work->search.params.upright != FALSE);
  });
}

void
gcv_sift_cuda_orient (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint count)
{
  gcv_sift_with_team (work, [&] (auto team) {
    team.launch (work->context, orient_given<team.PROFILE>, count, work->pyramid, keypoints, count,
        work->search.params.upright != FALSE);
  });
}
