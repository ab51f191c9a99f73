/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/motion/pyramid.h"
#include "cuda/motion/stages.h"

#define GRAIN 32

typedef struct
{
  const GcvFrame *frame;
  const GcvGreyLevel *level;
} Job;

GCV_VECTORISED static void
read_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvGreyLevel level = *job->level;
  g_autofree gfloat *grey = g_new (gfloat, level.width);

  for (gint y = begin; y < end; y++) {
    guint16 *row = level.values + y * level.stride;

    gcv_frame_read_grey_row (job->frame, y, grey);
    for (gint x = 0; x < level.width; x++)
      row[x] = (guint16) gcv_grey_quantise (grey[x]);
  }
}

GCV_VECTORISED static void
halve (const GcvGreyLevel *from, const GcvGreyLevel *to)
{
  const gsize pairs = from->width / 2;

  for (gint y = 0; y < to->height; y++) {
    const guint16 *above = from->values + 2 * y * from->stride;
    const guint16 *below = from->values + MIN (2 * y + 1, from->height - 1) * from->stride;
    guint16 *restrict row = to->values + y * to->stride;

    for (gsize x = 0; x < pairs; x++)
      row[x] =
          (guint16) gcv_grey_mean (above[2 * x], above[2 * x + 1], below[2 * x], below[2 * x + 1]);
    row[to->width - 1] = gcv_grey_halve (from, to->width - 1, y);
  }
}

void
gcv_motion_build_pyramid_cpu (
    GcvStream *stream, const GcvFrame *frame, const GcvGreyPyramid *pyramid)
{
  gcv_parallel_for (frame->height, GRAIN, read_rows, &(Job){ frame, pyramid->levels });
  for (gint i = 1; i < pyramid->level_count; i++)
    halve (&pyramid->levels[i - 1], &pyramid->levels[i]);
}
