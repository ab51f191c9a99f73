/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/saliency/crop/bars.h"
#include "cuda/saliency/stages.h"

/* A lane for each line, so that a block's counts cross the bus together. */
static __global__ void
__launch_bounds__ (GCV_WARP *GCV_LINE_SAMPLES) count_lit (const GcvFrame frame, guint8 *lit)
{
  __shared__ guint8 samples[GCV_LINE_SAMPLES][GCV_WARP];
  const gint line = blockIdx.x * GCV_WARP + threadIdx.x;
  const gboolean exists = line < frame.width + frame.height;
  gint count = 0;

  samples[threadIdx.y][threadIdx.x] = exists && gcv_line_is_lit (&frame, line, threadIdx.y);
  __syncthreads ();
  if (!exists || threadIdx.y > 0)
    return;
  for (gint i = 0; i < GCV_LINE_SAMPLES; i++)
    count += samples[i][threadIdx.x];
  lit[line] = (guint8) count;
}

void
gcv_saliency_count_lit_cuda (GcvStream *stream, const GcvFrame *frame, guint8 *lit)
{
  gcv_launch (stream, count_lit, gcv_div_up (frame->width + frame->height, GCV_WARP),
      dim3 (GCV_WARP, GCV_LINE_SAMPLES), 0, *frame, lit);
}
