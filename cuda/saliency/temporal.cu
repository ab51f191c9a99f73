/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/core/reduce.cuh"
#include "cuda/saliency/stages.h"
#include "cuda/saliency/temporal.h"

#define SMOOTH_THREADS 256
#define CHANGE_THREADS 1024

static __global__ void
__launch_bounds__ (CHANGE_THREADS) judge_change (const GcvChange change, GcvScene *scene)
{
  gfloat flicker = -1;

#pragma unroll 8
  for (gint i = threadIdx.x; i < change.flicker.width * change.flicker.height; i += CHANGE_THREADS)
    flicker = fmaxf (flicker, change.flicker.values[i]);

  const gboolean flickers = __syncthreads_or (flicker >= change.flicker_threshold);
  if (threadIdx.x == 0)
    *scene = gcv_judge_change (&change, flickers);
}

void
gcv_saliency_judge_change_cuda (GcvStream *stream, const GcvChange *change, GcvScene *scene)
{
  gcv_launch (stream, judge_change, 1, CHANGE_THREADS, 0, *change, scene);
}

static __global__ void
smooth_map (const GcvSmoothing smoothing)
{
  const gint cell = blockIdx.x * SMOOTH_THREADS + threadIdx.x, width = smoothing.map.width;

  const gfloat value = cell < width * smoothing.map.height
      ? gcv_smooth_cell (&smoothing, cell % width, cell / width)
      : 0;
  const guint peak = gcv_warp_max (gcv_float_bits (fabsf (value)));

  if (threadIdx.x % GCV_WARP == 0)
    atomicMax ((guint *) &smoothing.scene->peak, peak);
}

void
gcv_saliency_smooth_cuda (GcvStream *stream, const GcvSmoothing *smoothing)
{
  gcv_launch (stream, smooth_map,
      gcv_div_up (smoothing->map.width * smoothing->map.height, SMOOTH_THREADS), SMOOTH_THREADS, 0,
      *smoothing);
}
