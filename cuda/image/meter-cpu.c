/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/meter.h"
#include "cuda/image/stages.h"

/* The value of @rank, bit by bit. */
GCV_VECTORISED static guint
select_rank (const guint values[GCV_METER_SAMPLES], gint rank)
{
  guint found = 0;

  for (guint bit = 1 << 15; bit > 0; bit >>= 1) {
    gint below = 0;

    for (gint i = 0; i < GCV_METER_SAMPLES; i++)
      below += values[i] < (found | bit);
    found |= below <= rank ? bit : 0;
  }
  return found;
}

void
gcv_image_meter_cpu (GcvStream *stream, const GcvMetering *metering)
{
  guint values[GCV_METER_SAMPLES], differences[GCV_METER_SAMPLES];

  for (gint i = 0; i < GCV_METER_SAMPLES; i++) {
    const GcvMeterSample sample = gcv_meter_sample (&metering->frame, i);

    values[i] = sample.value;
    differences[i] = sample.difference;
  }
  gcv_meter_report (metering, select_rank (values, GCV_METER_LOW_RANK),
      select_rank (values, GCV_METER_HIGH_RANK), select_rank (differences, GCV_METER_NOISE_RANK));
}
