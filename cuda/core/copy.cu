/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills and copies as kernels, which a kept graph can point at other memory. */
#include "cuda/core/launch.cuh"
#include "cuda/core/transfer.h"

#define THREADS 256
#define BLOCKS_PER_MULTIPROCESSOR 8
#define MAX_GRID_ROWS 65535

static __global__ void
fill_words (guint32 *words, guint32 value, gsize count)
{
  for (gsize i = blockIdx.x * THREADS + threadIdx.x; i < count; i += (gsize) gridDim.x * THREADS)
    words[i] = value;
}

/* @Unit is the widest type that every row is aligned to. */
template <typename Unit>
static __global__ void
copy_rows (
    guint8 *to, gsize to_stride, const guint8 *from, gsize from_stride, gsize row_size, gint rows)
{
  const gsize first = blockIdx.x * THREADS + threadIdx.x;
  const gsize units = row_size / sizeof (Unit);
  const gsize leftover = units * sizeof (Unit) + first;

  for (gsize y = blockIdx.y; y < (gsize) rows; y += gridDim.y) {
    guint8 *to_row = to + y * to_stride;
    const guint8 *from_row = from + y * from_stride;

    for (gsize i = first; i < units; i += (gsize) gridDim.x * THREADS)
      ((Unit *) to_row)[i] = ((const Unit *) from_row)[i];
    if (leftover < row_size)
      to_row[leftover] = from_row[leftover];
  }
}

static guint
blocks_for (const GcvStream *stream, gsize items)
{
  return MIN ((items + THREADS - 1) / THREADS,
      (gsize) gcv_resident_blocks (stream, BLOCKS_PER_MULTIPROCESSOR));
}

void
gcv_fill_cuda (GcvStream *stream, gpointer words, guint32 value, gsize count)
{
  gcv_launch (
      stream, fill_words, blocks_for (stream, count), THREADS, 0, (guint32 *) words, value, count);
}

void
gcv_copy_rows_cuda (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows)
{
  const gboolean aligned =
      ((guintptr) to | (guintptr) from | to_stride | from_stride) % sizeof (uint4) == 0;
  const dim3 grid (blocks_for (stream, aligned ? row_size / sizeof (uint4) + 1 : row_size),
      MIN (rows, MAX_GRID_ROWS));

  gcv_launch (stream, aligned ? copy_rows<uint4> : copy_rows<guint8>, grid, THREADS, 0,
      (guint8 *) to, to_stride, (const guint8 *) from, from_stride, row_size, rows);
}
