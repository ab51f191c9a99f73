/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling without a sort. Errors become integers, and fine bins keep their count and sum. */
#pragma once

#include "cuda/flip/power.h"
#include "cuda/flip/work.h"

/* The end of gcv_flip_filter_cpu(). */
void gcv_flip_pool_cpu (const GcvFlipTask *task);

GCV_INLINE guint32
gcv_flip_level (gfloat error)
{
  const gint level = (gint) fmaf (error, GCV_FLIP_LEVELS, 0.5f);

  return (guint32) MIN (level, GCV_FLIP_LEVELS - 1);
}

GCV_INLINE guint64
gcv_flip_bin_new (guint32 count, guint32 offsets)
{
  return (guint64) count << GCV_FLIP_COUNT_SHIFT | offsets;
}

GCV_INLINE guint32
gcv_flip_bin_count (guint64 bin)
{
  return (guint32) (bin >> GCV_FLIP_COUNT_SHIFT);
}

/* The sum of the levels in @bin, which is bin number @index. */
GCV_INLINE guint64
gcv_flip_bin_sum (guint64 bin, gint index)
{
  const guint32 count = gcv_flip_bin_count (bin);

  return (guint64) count * (guint32) (index << GCV_FLIP_OFFSET_BITS) +
      (bin - gcv_flip_bin_new (count, 0));
}

/* A quartile is the mean of the bin in which the running sum passes its share of @total. Finds
 * those in the bins from @first on, which sum to @sum and follow bins that sum to @before. */
GCV_INLINE void
gcv_flip_find_quartiles (const guint64 *bins, gint first, guint64 before, guint64 sum,
    guint64 total, GcvFlipPooled *pooled)
{
  for (guint quarters = 1; quarters <= 3; quarters++) {
    const guint64 share = quarters * total / 4;
    guint64 running = before, last = 0;
    gint index = first;

    if (share < before || share >= before + sum)
      continue;
    for (; running <= share; index++) {
      last = gcv_flip_bin_sum (bins[index], index);
      running += last;
    }
    pooled->quartiles[quarters - 1] = (gfloat) last / (gfloat) gcv_flip_bin_count (bins[index - 1]);
  }
}
