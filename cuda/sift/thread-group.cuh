/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The threads that work on one keypoint: a warp for a patch, a whole block for a window. */
#pragma once

#include "cuda/core/reduce.cuh"
#include "cuda/sift/patch.h"

#define GCV_SIFT_GROUP_BLOCK 128
#define GCV_SIFT_GROUP_BLOCKS_PER_MULTIPROCESSOR 16

template <GcvSiftProfile PROFILE_>
struct GcvSiftThreadGroup
{
  static constexpr GcvSiftProfile PROFILE = PROFILE_;
  static constexpr bool PATCHES = PROFILE == GCV_SIFT_PROFILE_FAST;
  static constexpr gint SIZE = PATCHES ? GCV_WARP : GCV_SIFT_GROUP_BLOCK;
  static constexpr gint PER_BLOCK = GCV_SIFT_GROUP_BLOCK / SIZE;

  /* Starts groups that loop over @count keypoints at most. */
  template <typename Kernel, typename... Arguments>
  static void launch (GcvStream *stream, Kernel kernel, gint count, const Arguments &...arguments)
  {
    const gint blocks = MIN (gcv_div_up (count, PER_BLOCK),
        gcv_resident_blocks (stream, GCV_SIFT_GROUP_BLOCKS_PER_MULTIPROCESSOR));

    gcv_launch (stream, kernel, blocks, dim3 (SIZE, PER_BLOCK), 0, arguments...);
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
};

/* For a block. Asks for all of @window at once, rather than waiting for it piece by piece. */
static __device__ __forceinline__ void
gcv_sift_prefetch_window (const GcvSiftPlane &plane, const GcvSiftWindow &window)
{
  constexpr gint ROW_THREADS = 4, FLOATS = 16;

  if (window.left > window.right || window.top > window.bottom)
    return;
  for (gint y = window.top - 1 + threadIdx.x / ROW_THREADS; y <= window.bottom + 1;
       y += GCV_SIFT_GROUP_BLOCK / ROW_THREADS) {
    for (gint x = (window.left & -FLOATS) + threadIdx.x % ROW_THREADS * FLOATS; x <= window.right;
         x += ROW_THREADS * FLOATS)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(gcv_sift_plane_row (&plane, y) + x));
  }
}

/* For a warp, which takes @ACROSS samples of a row at a time: as many as touch the fewest rows of
 * the plane. */
template <gint ACROSS>
static __device__ __forceinline__ void
gcv_sift_sample_patch (const GcvSiftLattice &lattice, gfloat *patch)
{
  constexpr gint STEPS = GCV_SIFT_PATCH * GCV_SIFT_PATCH / GCV_WARP;
  constexpr gint STEPS_ACROSS = GCV_SIFT_PATCH / ACROSS;
  const auto column_of = [] (gint step) {
    return threadIdx.x % ACROSS + step % STEPS_ACROSS * ACROSS;
  };
  const auto row_of = [] (gint step) {
    return threadIdx.x / ACROSS + step / STEPS_ACROSS * (GCV_WARP / ACROSS);
  };
  guint16 upper[STEPS][2], lower[STEPS][2];
  gint across[STEPS], down[STEPS];

  GCV_UNROLL
  for (gint i = 0; i < STEPS; i++) {
    const guint offset =
        gcv_sift_patch_place (&lattice, column_of (i), row_of (i), &across[i], &down[i]);
    const guint16 *first = &lattice.plane.levels[offset];
    const guint16 *second = &lattice.plane.levels[offset + lattice.plane.stride];

    upper[i][0] = __ldg (first);
    upper[i][1] = __ldg (first + 1);
    lower[i][0] = __ldg (second);
    lower[i][1] = __ldg (second + 1);
  }
  GCV_UNROLL
  for (gint i = 0; i < STEPS; i++)
    patch[row_of (i) * GCV_SIFT_PATCH + column_of (i)] =
        gcv_sift_interpolate (upper[i], lower[i], across[i], down[i]);
  __syncwarp ();
}

/* Calls @use with the group of @work's profile. */
template <typename Use>
static void
gcv_sift_with_thread_group (const GcvSiftWork *work, Use use)
{
  if (work->pyramid.profile == GCV_SIFT_PROFILE_OPENCV)
    use (GcvSiftThreadGroup<GCV_SIFT_PROFILE_OPENCV> ());
  else
    use (GcvSiftThreadGroup<GCV_SIFT_PROFILE_FAST> ());
}
