/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Leaving out what a mask excludes, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/superpixel/masking.h"
#include "cuda/superpixel/stages.h"

#define ROW_GRAIN 64

void
gcv_sp_exclude_cpu (
    GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds, gboolean moving)
{
  const GcvSpWork own = *work;
  const GcvSpSeedGrid grid = *seeds;
  const gint count = work->state->count;

  for (gint y = 0; y < own.height; y++) {
    for (gint x = 0; x < own.width; x++)
      gcv_sp_exclude_pixel (&own, &grid, count, x, y);
  }
  for (gint y = 0; moving && y < own.height; y++) {
    for (gint x = 0; x < own.width; x++)
      gcv_sp_note_growth (&own, &grid, count, x, y);
  }
}

static void
list_islands (gpointer data, gint begin, gint end, gint worker)
{
  const GcvSpWork work = *(const GcvSpWork *) data;

  for (gint y = begin; y < end; y++) {
    gint count = 0;

    for (gint x = 0; x < work.width; x++) {
      if (gcv_sp_is_island (&work, x, y))
        gcv_sp_islands_of_row (&work, y)[count++] = gcv_sp_index (&work, x, y);
    }
    work.island_counts[y] = count;
  }
}

void
gcv_sp_number_islands_cpu (const GcvSpWork *work)
{
  gint count = work->state->count;

  gcv_parallel_for (work->height, ROW_GRAIN, list_islands, (gpointer) work);
  for (gint y = 0; y < work->height; y++) {
    gcv_sp_keep_islands (work, y, count);
    count += work->island_counts[y];
  }
  work->state->count = MIN (count, work->capacity);
}
