/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums that the CPU's threads share. */
#pragma once

#include "cuda/superpixel/work.h"

#include <string.h>

#define GCV_SP_CACHED_SUMS 256

/* One thread's additions to the rows of a table, held back because atomic ones are slow. */
typedef struct
{
  gint64 *table;
  gint columns;
  gint rows[GCV_SP_CACHED_SUMS];
  gint64 sums[GCV_SP_CACHED_SUMS][GCV_SP_MOMENTS];
} GcvSpSumCache;

static inline void
gcv_sp_sum_cache_init (GcvSpSumCache *cache, gpointer table, gint columns)
{
  memset (cache, 0, sizeof *cache);
  cache->table = table;
  cache->columns = columns;
}

static inline void
gcv_sp_sum_cache_evict (GcvSpSumCache *cache, gint place)
{
  gint64 *row = cache->table + (gsize) cache->rows[place] * cache->columns;

  for (gint i = 0; i < cache->columns; i++) {
    if (cache->sums[place][i])
      __atomic_fetch_add (&row[i], cache->sums[place][i], __ATOMIC_RELAXED);
    cache->sums[place][i] = 0;
  }
}

/* Where to add to @row, until the next call. */
GCV_INLINE gint64 *
gcv_sp_sum_cache_get (GcvSpSumCache *cache, gint row)
{
  const gint place = (gint) ((guint) row * 0x9e3779b1u >> 24);

  if (cache->rows[place] != row) {
    gcv_sp_sum_cache_evict (cache, place);
    cache->rows[place] = row;
  }
  return cache->sums[place];
}

static inline void
gcv_sp_sum_cache_flush (GcvSpSumCache *cache)
{
  for (gint place = 0; place < GCV_SP_CACHED_SUMS; place++)
    gcv_sp_sum_cache_evict (cache, place);
}

/* Where the run of equal @values that starts at @x ends. */
GCV_INLINE gint
gcv_sp_run_end (const gint *values, gint x, gint width)
{
  const gint value = values[x];

  while (x < width && values[x] == value)
    x++;
  return x;
}
