/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/core/reduce.cuh"
#include "cuda/saliency/gaze/cues.h"
#include "cuda/saliency/gaze/stages.h"

#include <cuda_fp16.h>

/* A warp for each cell. */
static __global__ void
__launch_bounds__ (GCV_WARP) find_cues (const GcvCues cues)
{
  GcvCuePair sum = { 0, 0 };

  if (gcv_cues_exist (&cues)) {
    GCV_UNROLL
    for (gint i = 0; i < GCV_CUE_SAMPLES; i += GCV_WARP) {
      const GcvCuePair sample = gcv_cues_sample (&cues, blockIdx.x, blockIdx.y, i + threadIdx.x);

      sum.speed += sample.speed;
      sum.change += sample.change;
    }
  }

  const GcvCueCell cell = gcv_cues_finish (
      &cues, blockIdx.x, blockIdx.y, { gcv_warp_sum (sum.speed), gcv_warp_sum (sum.change) });
  if (threadIdx.x == 0) {
    __half2 *pairs =
        (__half2 *) cues.features.values + gcv_cues_offset (&cues, blockIdx.x, blockIdx.y) / 2;

    pairs[0] = __floats2half2_rn (cell.x_squared, cell.y_squared);
    pairs[1] = __floats2half2_rn (cell.motion.speed, cell.motion.change);
  }
}

void
gcv_gaze_cues_cuda (GcvStream *stream, const GcvCues *cues)
{
  gcv_launch (
      stream, find_cues, dim3 (cues->features.width, cues->features.height), GCV_WARP, 0, *cues);
}
