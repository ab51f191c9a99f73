/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills and copies of device or pinned memory, in order with a stream's kernels. */
#pragma once

#include "cuda/core/stream.h"

G_BEGIN_DECLS

typedef void GcvFill32 (GcvStream *stream, gpointer words, guint32 value, gsize count);
typedef void GcvCopyRows (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows);

GcvFill32 gcv_stream_fill;
GcvCopyRows gcv_stream_copy_rows;
void gcv_stream_copy (GcvStream *stream, gpointer to, gconstpointer from, gsize size);

/* The back ends. */
GcvFill32 gcv_fill_cuda;
GcvCopyRows gcv_copy_rows_cuda;

G_END_DECLS
