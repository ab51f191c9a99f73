/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/flip/stages.h"
#include "cuda/flip/thumbnail.h"

#define ROWS_AT_A_TIME 8

typedef struct
{
  const GcvFrame *frame;
  GcvThumbnail *thumbnail;
} Work;

/* What column @x adds to the cell at @column and @row. */
GCV_INLINE guint64
sum_column (const GcvFrame *frame, gint column, gint row, gint x)
{
  const gint end = gcv_thumbnail_end (frame->height, GCV_THUMBNAIL_HEIGHT, row);
  guint32 sum = 0;

  for (gint y = gcv_thumbnail_first (frame->height, GCV_THUMBNAIL_HEIGHT, row); y < end; y++) {
    gfloat samples[3] = { (gfloat) gcv_frame_sample (frame, 0, x, y) };

    for (gint c = 1; c < 3 && gcv_thumbnail_is_rgb (frame); c++)
      samples[c] = (gfloat) gcv_frame_sample (frame, c, x, y);
    sum += gcv_thumbnail_weight (frame->height, GCV_THUMBNAIL_HEIGHT, row, y) *
        gcv_thumbnail_luma (frame, samples);
  }
  return (guint64) sum * gcv_thumbnail_weight (frame->width, GCV_THUMBNAIL_WIDTH, column, x);
}

GCV_VECTORISED static void
average_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Work *work = data;
  const GcvFrame frame = *work->frame;

  for (gint cell = begin * GCV_THUMBNAIL_WIDTH; cell < end * GCV_THUMBNAIL_WIDTH; cell++) {
    const gint column = cell % GCV_THUMBNAIL_WIDTH;
    const gint right = gcv_thumbnail_end (frame.width, GCV_THUMBNAIL_WIDTH, column);
    guint64 sum = 0;

    for (gint x = gcv_thumbnail_first (frame.width, GCV_THUMBNAIL_WIDTH, column); x < right; x++)
      sum += sum_column (&frame, column, cell / GCV_THUMBNAIL_WIDTH, x);
    work->thumbnail->cells[cell] = gcv_thumbnail_average (&frame, sum);
  }
}

void
gcv_flip_make_thumbnail_cpu (GcvStream *stream, const GcvFrame *frame, GcvThumbnail *thumbnail)
{
  gcv_parallel_for (
      GCV_THUMBNAIL_HEIGHT, ROWS_AT_A_TIME, average_rows, &(Work){ frame, thumbnail });
}

GCV_VECTORISED static GcvThumbnailSums
correlate_pair (const GcvThumbnail *thumbnail, const GcvThumbnail *other)
{
  GcvThumbnailSums sums = { 0 };

  for (gint i = 0; i < GCV_THUMBNAIL_CELLS; i++)
    gcv_thumbnail_accumulate (&sums, thumbnail->cells[i], other->cells[i]);
  return sums;
}

void
gcv_flip_correlate_cpu (GcvStream *stream, const GcvThumbnail *thumbnails, gint count, gint other,
    GcvThumbnailSums *sums)
{
  for (gint i = 0; i < count; i++)
    sums[i] = correlate_pair (&thumbnails[i], &thumbnails[other]);
}
