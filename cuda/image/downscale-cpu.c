/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/image/stages.h"
#include "cuda/image/taps-cpu.h"

#define GRAIN 8

typedef struct
{
  const GcvDownscaler *downscaler;
  const GcvFrame *frame;
} Job;

GCV_VECTORISED static void
downscale_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvDownscaler *downscaler = job->downscaler;
  const GcvTaps *down = &downscaler->resize.y;
  const gint width = job->frame->width;
  gfloat *rgb = downscaler->scratch + worker * GCV_DOWNSCALE_SCRATCH_ROWS * width,
         *sums = rgb + 3 * width;
  gint held_row = -1;

  for (gint y = begin; y < end; y++) {
    const gint first = gcv_taps_first (down, y);

    gcv_row_clear (sums, 3 * width);
    for (gint row = first; row < first + down->count; row++) {
      const gfloat weight = gcv_taps_weight (down, y, row);

      if (weight == 0)
        continue;
      if (row != held_row)
        gcv_frame_read_rgb_row (job->frame, row, rgb, rgb + width, rgb + 2 * width);
      held_row = row;
      gcv_row_accumulate (sums, rgb, weight, 3 * width);
    }
    for (gint colour = 0; colour < 3; colour++) {
      gcv_row_resize (&downscaler->resize.x, sums + colour * width,
          gcv_downscaler_plane (downscaler, colour) + y * downscaler->width);
    }
  }
}

void
gcv_image_downscale_cpu (GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame)
{
  Job job = { downscaler, frame };

  gcv_parallel_for (downscaler->height, GRAIN, downscale_rows, &job);
}
