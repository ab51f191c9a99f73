/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Leaving out what a mask excludes. */
#include "cuda/superpixel/masking.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums.cuh"

#define BLOCK_ROWS 8
#define BLOCK dim3 (GCV_WARP, BLOCK_ROWS)

/* A thread for each pixel. Growth is noted once all exclusions stand. */
template <bool GROWTH>
static __global__ void
exclude_pixels (GcvSpWork work, GcvSpSeedGrid seeds)
{
  const gint x = (gint) (blockIdx.x * GCV_WARP + threadIdx.x);
  const gint y = (gint) (blockIdx.y * BLOCK_ROWS + threadIdx.y);

  if (!gcv_sp_is_inside (&work, x, y))
    return;
  if (GROWTH)
    gcv_sp_note_growth (&work, &seeds, work.state->count, x, y);
  else
    gcv_sp_exclude_pixel (&work, &seeds, work.state->count, x, y);
}

void
gcv_sp_exclude_cuda (
    GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds, gboolean moving)
{
  const dim3 grid = gcv_grid (work->width, work->height, BLOCK);

  gcv_launch (stream, exclude_pixels<false>, grid, BLOCK, 0, *work, *seeds);
  if (moving)
    gcv_launch (stream, exclude_pixels<true>, grid, BLOCK, 0, *work, *seeds);
}

/* A block for each row, and a thread for each of its pixels in turn. */
static __global__ void
__launch_bounds__ (TABLE_THREADS) list_islands (GcvSpWork work)
{
  const gint y = (gint) blockIdx.x;
  gint count = 0;

  for (gint left = 0; left < work.width; left += TABLE_THREADS) {
    const gint x = left + (gint) threadIdx.x;
    const gboolean found = x < work.width && gcv_sp_is_island (&work, x, y);
    const gint place = block_place (found, &count);

    if (found)
      gcv_sp_islands_of_row (&work, y)[place] = gcv_sp_index (&work, x, y);
  }
  if (threadIdx.x == 0)
    work.island_counts[y] = count;
}

/* One block, whose threads have all read the count before the barriers of place_rows(). */
static __global__ void
__launch_bounds__ (TABLE_THREADS) keep_islands (GcvSpWork work)
{
  const gint count = work.state->count;
  const gint islands = place_rows (
      work.height, [&] (gint y) { return work.island_counts[y]; },
      [&] (gint y, gint size, gint place) { gcv_sp_keep_islands (&work, y, count + place); });

  if (threadIdx.x == 0)
    work.state->count = min (count + islands, work.capacity);
}

void
gcv_sp_number_islands_cuda (GcvStream *stream, const GcvSpWork *work)
{
  gcv_launch (stream, list_islands, work->height, TABLE_THREADS, 0, *work);
  gcv_launch (stream, keep_islands, 1, TABLE_THREADS, 0, *work);
}
