/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The threads that work on one keypoint: a warp for a patch, a whole block for a window. */
#pragma once

#include "cuda/launch.cuh"
#include "cuda/sift/gradients.h"

#define GCV_SIFT_TEAM_BLOCK 64
#define GCV_SIFT_TEAM_BLOCKS_PER_MULTIPROCESSOR 32

template <GcvSiftProfile PROFILE_>
struct GcvSiftTeam
{
  static constexpr GcvSiftProfile PROFILE = PROFILE_;
  static constexpr bool PATCHES = PROFILE == GCV_SIFT_PROFILE_FAST;
  static constexpr gint SIZE = PATCHES ? GCV_WARP : GCV_SIFT_TEAM_BLOCK;
  static constexpr gint PER_BLOCK = GCV_SIFT_TEAM_BLOCK / SIZE;
  static constexpr gint PATCH_SIZE = PATCHES ? GCV_SIFT_PATCH * GCV_SIFT_PATCH : 1;

  /* Starts teams that loop over @count keypoints at most. */
  template <typename Kernel, typename... Arguments>
  static void launch (GcvContext *context, Kernel kernel, gint count, const Arguments &...arguments)
  {
    const gint blocks = MIN (gcv_div_up (count, PER_BLOCK),
        gcv_resident_blocks (context, GCV_SIFT_TEAM_BLOCKS_PER_MULTIPROCESSOR));

    gcv_launch (context, kernel, blocks, dim3 (SIZE, PER_BLOCK), 0, arguments...);
  }

  static __device__ gint index ()
  {
    return blockIdx.x * PER_BLOCK + threadIdx.y;
  }

  static __device__ gint count ()
  {
    return gridDim.x * PER_BLOCK;
  }

  static __device__ void sync ()
  {
    if (PATCHES)
      __syncwarp ();
    else
      __syncthreads ();
  }

  /* Samples a patch, and calls @visit (column, row) for each of its gradients. */
  template <typename Visit>
  static __device__ __forceinline__ void visit_patch (
      const GcvSiftSpot &spot, gfloat step_x, gfloat step_y, gfloat *patch, Visit visit)
  {
    constexpr gint STEPS = GCV_SIFT_PATCH * GCV_SIFT_PATCH / SIZE;
    gfloat samples[STEPS];

    /* Eight by four samples at a time, which touch few rows of the plane at any angle. */
    const auto column_of = [] (gint step) { return threadIdx.x % 8 + step % 2 * 8; };
    const auto row_of = [] (gint step) { return threadIdx.x / 8 + step / 2 * 4; };
    GCV_UNROLL
    for (gint i = 0; i < STEPS; i++) {
      gfloat across, down;
      const gfloat *upper = spot.plane.data +
          gcv_sift_patch_place (&spot, step_x, step_y, column_of (i), row_of (i), &across, &down);

      samples[i] = gcv_sift_interpolate (upper, upper + spot.plane.stride, across, down);
    }
    GCV_UNROLL
    for (gint i = 0; i < STEPS; i++)
      patch[row_of (i) * GCV_SIFT_PATCH + column_of (i)] = samples[i];
    sync ();

    constexpr gint ROWS_AT_ONCE = SIZE / GCV_SIFT_PATCH;
    const gint column = threadIdx.x % GCV_SIFT_PATCH, first_row = threadIdx.x / GCV_SIFT_PATCH;
    if (column < GCV_SIFT_PATCH_GRADIENTS) {
      GCV_UNROLL
      for (gint i = 0; i < GCV_SIFT_PATCH_GRADIENTS / ROWS_AT_ONCE; i++)
        visit (column, first_row + ROWS_AT_ONCE * i);
    }
  }
};

/* Calls @use with the team of @work's profile. */
template <typename Use>
static void
gcv_sift_with_team (const GcvSiftWork *work, Use use)
{
  if (work->pyramid.profile == GCV_SIFT_PROFILE_OPENCV)
    use (GcvSiftTeam<GCV_SIFT_PROFILE_OPENCV> ());
  else
    use (GcvSiftTeam<GCV_SIFT_PROFILE_FAST> ());
}

/* Gives every lane @combine over the warp's values. */
template <typename T, typename Combine>
static __device__ __forceinline__ T
gcv_sift_over_warp (T value, Combine combine)
{
  GCV_UNROLL
  for (gint distance = GCV_WARP / 2; distance > 0; distance /= 2)
    value = combine (value, __shfl_xor_sync (GCV_ALL_LANES, value, distance));
  return value;
}

template <typename T>
static __device__ __forceinline__ T
gcv_sift_warp_sum (T value)
{
  return gcv_sift_over_warp (value, [] (T a, T b) { return a + b; });
}
