/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each stage is one block, which runs beside the search on the finer levels. */
#include "cuda/core/reduce.cuh"
#include "cuda/motion/camera.h"
#include "cuda/motion/stages.h"

#define THREADS 512
/* This many neighbouring lanes score one hypothesis, each in one region. */
#define SCORERS GCV_CAMERA_REGIONS
G_STATIC_ASSERT (THREADS / GCV_CAMERA_HYPOTHESES == SCORERS);

static __device__ __forceinline__ void
add_over_block (gint value, gint *total)
{
  value = gcv_warp_sum (value);
  if (threadIdx.x % GCV_WARP == 0)
    atomicAdd (total, value);
}

static __global__ void
__launch_bounds__ (THREADS) fit_camera (const GcvMotionWork work, const GcvPatchGrid grid)
{
  __shared__ GcvCameraSample samples[GCV_CAMERA_SAMPLES];
  __shared__ gint totals[GCV_CAMERA_ROUNDS][GCV_CAMERA_SUMS];
  __shared__ guint best;
  const gint thread = threadIdx.x;

  GCV_UNROLL
  for (gint i = thread; i < thread + GCV_CAMERA_SAMPLES; i += THREADS)
    samples[i] = gcv_camera_sample (&work, &grid, i);
  if (thread < GCV_CAMERA_ROUNDS * GCV_CAMERA_SUMS)
    totals[thread / GCV_CAMERA_SUMS][thread % GCV_CAMERA_SUMS] = 0;
  if (thread == 0)
    best = 0;
  __syncthreads ();

  GcvAffineFlow affine = gcv_camera_hypothesis (samples, thread / SCORERS);
  guint votes = gcv_camera_vote (&work, &affine, samples, thread % SCORERS);
  GCV_UNROLL
  for (gint distance = SCORERS / 2; distance > 0; distance /= 2)
    votes += __shfl_xor_sync (GCV_ALL_LANES, votes, distance);
  const guint key = gcv_warp_max (gcv_camera_key (votes, thread / SCORERS));
  if (thread % GCV_WARP == 0)
    atomicMax (&best, key);
  __syncthreads ();

  affine = gcv_camera_hypothesis (samples, gcv_camera_winner (best));
  for (gint round = 0; round < GCV_CAMERA_ROUNDS; round++) {
    gint sums[GCV_CAMERA_SUMS] = {}, own = 0;

    for (gint i = thread; i < GCV_CAMERA_SAMPLES; i += THREADS)
      gcv_camera_add (&work, &affine, &samples[i], sums);
    GCV_UNROLL
    for (gint i = 0; i < GCV_CAMERA_SUMS; i++) {
      const gint sum = gcv_warp_sum (sums[i]);

      own = thread % GCV_WARP == i ? sum : own;
    }
    if (thread % GCV_WARP < GCV_CAMERA_SUMS)
      atomicAdd (&totals[round][thread % GCV_WARP], own);
    __syncthreads ();
    affine = gcv_camera_refine (&work, affine, totals[round]);
  }
  if (thread == 0)
    gcv_camera_publish (&work, &affine, totals[GCV_CAMERA_ROUNDS - 1]);
}

void
gcv_motion_fit_camera_cuda (GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid)
{
  gcv_launch (stream, fit_camera, 1, THREADS, 0, *work, *grid);
}

static __global__ void
__launch_bounds__ (THREADS)
    detect_cut (const GcvMotionWork work, const GcvPatchGrid grid, gfloat last_activity)
{
  __shared__ GcvCutSums totals;
  const gint count = grid.columns * grid.rows;
  GcvCutSums sums = {};

  if (threadIdx.x == 0)
    totals = sums;
  __syncthreads ();
  for (gint i = threadIdx.x; i < count; i += THREADS)
    gcv_cut_add (&grid, i, &sums);
  add_over_block (sums.all, &totals.all);
  add_over_block (sums.changed, &totals.changed);
  add_over_block (sums.moved, &totals.moved);
  add_over_block (sums.active, &totals.active);
  add_over_block (sums.lost, &totals.lost);
  __syncthreads ();
  if (threadIdx.x == 0)
    gcv_cut_publish (&work, totals, count, last_activity);
}

void
gcv_motion_detect_cut_cuda (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid, gfloat last_activity)
{
  gcv_launch (stream, detect_cut, 1, THREADS, 0, *work, *grid, last_activity);
}
