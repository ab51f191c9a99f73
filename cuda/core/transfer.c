/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/transfer.h"

typedef struct
{
  GcvFill32 *fill;
  GcvCopyRows *copy_rows;
} Stages;

static void
fill_cpu (GcvStream *stream, gpointer words, guint32 value, gsize count)
{
  for (gsize i = 0; i < count; i++)
    ((guint32 *) words)[i] = value;
}

static void
copy_rows_cpu (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows)
{
  for (gint y = 0; y < rows; y++)
    memcpy ((guint8 *) to + y * to_stride, (const guint8 *) from + y * from_stride, row_size);
}

static const Stages stages_cpu = { fill_cpu, copy_rows_cpu };
#ifdef HAVE_CUDA
static const Stages stages_cuda = { gcv_fill_cuda, gcv_copy_rows_cuda };
#endif

void
gcv_stream_fill (GcvStream *stream, gpointer words, guint32 value, gsize count)
{
  GCV_STAGES (stream, stages)->fill (stream, words, value, count);
}

void
gcv_stream_copy_rows (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows)
{
  if (row_size > 0)
    GCV_STAGES (stream, stages)
        ->copy_rows (stream, to, to_stride, from, from_stride, row_size, rows);
}

void
gcv_stream_copy (GcvStream *stream, gpointer to, gconstpointer from, gsize size)
{
  gcv_stream_copy_rows (stream, to, 0, from, 0, size, 1);
}
