/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/core/reduce.cuh"
#include "cuda/saliency/stages.h"
#include "cuda/saliency/temporal.h"

#define SMOOTH_THREADS 256

/* @total starts at 0. */
static __device__ __forceinline__ gint
sum_over_block (gint value, gint *total)
{
  value = gcv_warp_sum (value);
  if (threadIdx.x % GCV_WARP == 0)
    atomicAdd (total, value);
  __syncthreads ();
  return *total;
}

static __global__ void
__launch_bounds__ (GCV_THUMBNAIL_CELLS)
    detect_cut_kernel (const GcvCutDetection detection, GcvScene *scene)
{
  __shared__ gint earlier[GCV_THUMBNAIL_CELLS], totals[2];
  const gint cell = threadIdx.x, earlier_spread = scene->spread;
  const gint value = gcv_thumbnail_cell (&detection.picture, cell);
  gint fewest_changed = GCV_THUMBNAIL_CELLS;

  earlier[cell] = scene->thumbnail[cell];
  if (cell < 2)
    totals[cell] = 0;
  __syncthreads ();

  const gint mean = sum_over_block (value, &totals[0]) / GCV_THUMBNAIL_CELLS;
  const gint spread = sum_over_block (abs (value - mean), &totals[1]) / GCV_THUMBNAIL_CELLS;
  for (gint shift = 0; shift < GCV_CUT_SHIFTS; shift++) {
    const gboolean changed =
        gcv_cell_changed (earlier, cell, value, shift, spread + earlier_spread);

    fewest_changed = min (fewest_changed, __syncthreads_count (changed));
  }

  gfloat flicker = 0;
#pragma unroll 8
  for (gint i = cell; i < detection.flicker.width * detection.flicker.height;
       i += GCV_THUMBNAIL_CELLS)
    flicker = fmaxf (flicker, detection.flicker.values[i]);
  const gboolean moving = __syncthreads_or (flicker >= detection.flicker_threshold);

  scene->thumbnail[cell] = value;
  if (cell == 0) {
    scene->spread = spread;
    scene->peak = 0;
    scene->cut = detection.find_cuts && gcv_is_cut (fewest_changed);
    scene->ignore_change = scene->cut || !moving;
  }
}

void
gcv_saliency_detect_cut_cuda (GcvStream *stream, const GcvCutDetection *detection, GcvScene *scene)
{
  gcv_launch (stream, detect_cut_kernel, 1, GCV_THUMBNAIL_CELLS, 0, *detection, scene);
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
