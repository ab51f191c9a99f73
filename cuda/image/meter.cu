/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/image/meter.h"
#include "cuda/image/stages.h"

/* The value of @rank among the block's, bit by bit. */
static __device__ guint
select_rank (guint value, gint rank)
{
  guint found = 0;

  for (guint bit = 1 << 15; bit > 0; bit >>= 1)
    found |= __syncthreads_count (value < (found | bit)) <= rank ? bit : 0;
  return found;
}

static __global__ void
__launch_bounds__ (GCV_METER_SAMPLES) meter_frame (const __grid_constant__ GcvMetering metering)
{
  const GcvMeterSample sample = gcv_meter_sample (&metering.frame, (gint) threadIdx.x);

  /* Most frames plainly reach the ordinary span, and then the ranks make no difference. */
  if (gcv_meter_is_neutral (&metering) &&
      __syncthreads_count (sample.value >= GCV_METER_ORDINARY_SPAN * GCV_METER_UNIT) >
          GCV_METER_LOW_RANK) {
    if (threadIdx.x == 0)
      gcv_meter_report (&metering, 0, G_MAXUINT16, 0);
    return;
  }

  const guint low = select_rank (sample.value, GCV_METER_LOW_RANK);
  const guint high = select_rank (sample.value, GCV_METER_HIGH_RANK);
  const guint difference = select_rank (sample.difference, GCV_METER_NOISE_RANK);

  if (threadIdx.x == 0)
    gcv_meter_report (&metering, low, high, difference);
}

void
gcv_image_meter_cuda (GcvStream *stream, const GcvMetering *metering)
{
  gcv_launch (stream, meter_frame, 1, GCV_METER_SAMPLES, 0, *metering);
}
