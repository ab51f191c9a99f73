/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the borders, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/superpixel/model.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums-cpu.h"

/* A tile, and the first row and column of the next ones. */
#define SIDE (GCV_SP_TILE + 1)
#define EVEN_COLUMNS G_GUINT64_CONSTANT (0x5555555555555555)

typedef struct
{
  const GcvSpWork *work;
  const GcvSpWeights *weights;
  GcvSpPass pass;
  gint columns;
} Job;

typedef struct
{
  gint left, top;
  gint labels[SIDE][SIDE];
  /* A bit for each pixel that may want another label: it is on a border, and has not been looked
   * at since its neighbours last changed. */
  guint64 pending[SIDE];
  /* The columns and rows that may change. */
  guint64 columns;
  gint first_row, end_row;
} Tile;

void
gcv_sp_estimate_cpu (GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights)
{
  for (gint region = 0; region < work->state->count; region++)
    gcv_sp_estimate (work, weights, region);
}

GCV_INLINE void
load_tile (const GcvSpWork *work, Tile *tile)
{
  const gint first = MAX (-tile->left, 0), end = MIN (work->width - tile->left, SIDE);

  memset (tile->labels, GCV_SP_OUTSIDE, sizeof tile->labels);
  for (gint y = MAX (-tile->top, 0); y < MIN (work->height - tile->top, SIDE); y++) {
    memcpy (&tile->labels[y][first],
        work->labels + gcv_sp_index (work, tile->left + first, tile->top + y),
        (end - first) * sizeof (gint));
  }
  tile->columns = G_MAXUINT64 << MAX (first, 1) & G_MAXUINT64 >> MAX (GCV_SP_TILE - end, 0);
  tile->first_row = MAX (-tile->top, 1);
  tile->end_row = MIN (work->height - tile->top, GCV_SP_TILE);
}

GCV_INLINE void
find_borders (Tile *tile)
{
  memset (tile->pending, 0, sizeof tile->pending);
  for (gint y = tile->first_row; y < tile->end_row; y++) {
    const gint *row = (const gint *) tile->labels + (gsize) y * SIDE;

    for (gint half = 0; half < GCV_SP_TILE; half += 32, row += 32) {
      guint32 bits = 0;

#pragma omp simd reduction(| : bits)
      for (gint x = 0; x < 32; x++) {
        bits |= (guint32) ((row[x] != row[x - 1]) | (row[x] != row[x + 1]) |
                    (row[x] != row[x - SIDE]) | (row[x] != row[x + SIDE]))
            << x;
      }
      tile->pending[y] |= (guint64) bits << half;
    }
  }
}

GCV_INLINE void
find_dirty (const GcvSpWork *work, Tile *tile, gint seam)
{
  const gint first = MAX (-tile->left, 1);
  const gint end = MIN (work->width - tile->left, GCV_SP_TILE);

  for (gint y = 0; y < SIDE; y++)
    tile->pending[y] = y == seam ? G_MAXUINT64 : G_GUINT64_CONSTANT (1) << seam;
  for (gint y = tile->first_row; y < tile->end_row; y++) {
    const gint row = gcv_sp_index (work, tile->left, tile->top + y);
    guint64 bits = 0;

#pragma omp simd reduction(| : bits)
    for (gint x = first; x < end; x++)
      bits |= (guint64) (work->colours[row + x] / GCV_SP_DIRTY) << x;
    for (gint i = y - 1; i <= y + 1; i++)
      tile->pending[i] |= bits | bits << 1 | bits >> 1;
  }
}

GCV_INLINE void
visit (const Job *job, Tile *tile, GcvSpSumCache *cache, gint column, gint row)
{
  const GcvSpWork *work = job->work;
  const gint x = tile->left + column, y = tile->top + row;
  const guint32 colour = work->colours[gcv_sp_index (work, x, y)];
  gint *at = (gint *) tile->labels + (gsize) row * SIDE + column;
  const gint label = *at == GCV_SP_OUTSIDE
      ? *at
      : gcv_sp_choose (work->models, job->weights, at, SIDE, colour, x, y);
  gint moments[GCV_SP_MOMENTS];

  if (label == *at)
    return;

  gcv_sp_pixel_moments (x, y, colour, moments);
  gint64 *sums = gcv_sp_sum_cache_get (cache, *at);
  for (gint i = 0; i < GCV_SP_MOMENTS; i++)
    sums[i] -= moments[i];
  sums = gcv_sp_sum_cache_get (cache, label);
  for (gint i = 0; i < GCV_SP_MOMENTS; i++)
    sums[i] += moments[i];

  work->labels[gcv_sp_index (work, x, y)] = *at = label;
  work->colours[gcv_sp_index (work, x, y)] = colour | GCV_SP_DIRTY;
  tile->pending[row - 1] |= (guint64) 7 << (column - 1);
  tile->pending[row] |= (guint64) 5 << (column - 1);
  tile->pending[row + 1] |= (guint64) 7 << (column - 1);
}

/* Pixels whose x and y have the parities of the two low bits of @phase are not neighbours. */
GCV_INLINE void
sweep_class (const Job *job, Tile *tile, GcvSpSumCache *cache, gint phase)
{
  const guint64 columns = EVEN_COLUMNS << (phase & 1) & tile->columns;

  for (gint y = tile->first_row + ((tile->first_row ^ phase >> 1) & 1); y < tile->end_row; y += 2) {
    guint64 bits = tile->pending[y] & columns;

    tile->pending[y] &= ~columns;
    for (; bits; bits &= bits - 1)
      visit (job, tile, cache, __builtin_ctzll (bits), y);
  }
}

GCV_VECTORISED static void
sweep_tiles (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  GcvSpSumCache cache;
  Tile tile;

  gcv_sp_sum_cache_init (&cache, job->work->moments, GCV_SP_MOMENTS);
  for (gint i = begin; i < end; i++) {
    tile.left = i % job->columns * GCV_SP_TILE - job->pass.offset;
    tile.top = i / job->columns * GCV_SP_TILE - job->pass.offset;
    load_tile (job->work, &tile);
    if (job->pass.seam)
      find_dirty (job->work, &tile, job->pass.seam);
    else
      find_borders (&tile);
    for (gint phase = 0; phase < 4 * job->pass.sweeps; phase++)
      sweep_class (job, &tile, &cache, phase);
  }
  gcv_sp_sum_cache_flush (&cache);
}

void
gcv_sp_sweep_cpu (
    GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights, const GcvSpPass *pass)
{
  Job job = { work, weights, *pass, gcv_div_up (work->width + pass->offset, GCV_SP_TILE) };

  gcv_parallel_for (
      job.columns * gcv_div_up (work->height + pass->offset, GCV_SP_TILE), 2, sweep_tiles, &job);
}
