/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/flip/composite.h"
#include "cuda/flip/pool.h"
#include "cuda/flip/stages.h"

/* Enough to be worth a set of bins of their own. */
#define PIXELS_AT_A_TIME 65536

typedef struct
{
  const GcvFlipTask *task;
  GcvFlipHistogram *fine_histogram;
  GMutex lock;
} Pooling;

GCV_VECTORISED static void
bin_pixels (gpointer data, gint begin, gint end, gint worker)
{
  Pooling *pooling = data;
  const GcvFlipTask *task = pooling->task;
  GcvFlipHistogram *fine_histogram = pooling->fine_histogram;
  guint64 bins[GCV_FLIP_FINE_BINS] = { 0 };
  guint32 lowest = G_MAXUINT32, highest = 0;

  for (gint i = begin; i < end; i++) {
    const guint32 level = gcv_flip_level (task->map[i]);
    const guint32 bits = gcv_float_bits (task->map[i]);

    if (task->mask.data && gcv_flip_is_masked (task, i % task->width, i / task->width)) {
      task->map[i] = 0;
      continue;
    }
    bins[level >> GCV_FLIP_OFFSET_BITS] += gcv_flip_bin_new (1, level & GCV_FLIP_OFFSET_MASK);
    lowest = MIN (lowest, bits);
    highest = MAX (highest, bits);
  }

  g_mutex_lock (&pooling->lock);
  for (gint i = 0; i < GCV_FLIP_FINE_BINS; i++)
    fine_histogram->bins[i] += bins[i];
  fine_histogram->lowest_inverted = MAX (fine_histogram->lowest_inverted, ~lowest);
  fine_histogram->highest = MAX (fine_histogram->highest, highest);
  g_mutex_unlock (&pooling->lock);
}

void
gcv_flip_pool_cpu (const GcvFlipTask *task)
{
  const GcvFlipPooling *into = &task->pooling;
  GcvFlipHistogram *fine_histogram = into->fine_histogram;
  GcvFlipPooled *pooled = into->pooled;
  Pooling pooling = { .task = task, .fine_histogram = fine_histogram };

  g_mutex_init (&pooling.lock);
  gcv_parallel_for (task->width * task->height, PIXELS_AT_A_TIME, bin_pixels, &pooling);
  g_mutex_clear (&pooling.lock);

  *pooled = (GcvFlipPooled){ .min = gcv_bits_float (~fine_histogram->lowest_inverted),
    .max = gcv_bits_float (fine_histogram->highest) };
  memset (into->histogram, 0, GCV_FLIP_HISTOGRAM_BINS * sizeof *into->histogram);
  for (gint i = 0; i < GCV_FLIP_FINE_BINS; i++) {
    pooled->pixels += gcv_flip_bin_count (fine_histogram->bins[i]);
    pooled->sum += gcv_flip_bin_sum (fine_histogram->bins[i], i);
    into->histogram[i / GCV_FLIP_FINE_PER_BIN] += gcv_flip_bin_count (fine_histogram->bins[i]);
  }
  gcv_flip_find_quartiles (fine_histogram->bins, 0, 0, pooled->sum, pooled->sum, pooled);
  memset (fine_histogram, 0, sizeof *fine_histogram);
}
