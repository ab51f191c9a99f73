/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/superpixel/lab.h"
#include "cuda/superpixel/stages.h"

#define ROW_GRAIN 16

typedef struct
{
  const GcvSpWork *work;
  const GcvFrame *frame;
} Job;

GCV_VECTORISED static void
convert_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const gfloat *linear_light = job->work->linear_light;
  const gint width = job->work->width;
  gfloat red[GCV_MAX_FRAME_SIDE], green[GCV_MAX_FRAME_SIDE], blue[GCV_MAX_FRAME_SIDE];

  for (gint y = begin; y < end; y++) {
    guint32 *colours = job->work->colours + gcv_sp_index (job->work, 0, y);

    gcv_frame_read_rgb_row (job->frame, y, red, green, blue);
#pragma omp simd
    for (gint x = 0; x < width; x++)
      colours[x] = gcv_sp_lab (linear_light, red[x], green[x], blue[x]);
  }
}

void
gcv_sp_convert_cpu (GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame)
{
  Job job = { work, frame };

  gcv_parallel_for (work->height, ROW_GRAIN, convert_rows, &job);
}
