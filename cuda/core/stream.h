/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's line of work on a device.
 *
 * On the CPU, work is done when it is asked for. On CUDA it is recorded, and gcv_stream_wait()
 * runs the recording as one graph. Graphs are kept, so a sequence that has run before costs one
 * launch, and about a microsecond for each kernel whose grid or arguments have changed since.
 *
 * Recording cannot fail: gcv_stream_wait() reports any fault. */
#pragma once

#include "cuda/core/device.h"

G_BEGIN_DECLS

#define GCV_BRANCHES 12

typedef struct _GcvStream GcvStream;

GcvStream *gcv_stream_new (GcvDevice *device, GError **error);
void gcv_stream_free (GcvStream *stream);

GcvDevice *gcv_stream_get_device (const GcvStream *stream);
GcvBackend gcv_stream_get_backend (const GcvStream *stream);

/* One of two tables of stages. A build without CUDA need not have the second. */
#ifdef HAVE_CUDA
#define GCV_FOR_BACKEND(stream, cpu, cuda) \
  (gcv_stream_get_backend (stream) == GCV_BACKEND_CUDA ? (cuda) : (cpu))
#else
#define GCV_FOR_BACKEND(stream, cpu, cuda) (cpu)
#endif

/* Runs what has been recorded, and returns when it is done. */
gboolean gcv_stream_wait (GcvStream *stream, GError **error);
/* Drops what has been recorded, for a caller that gives up halfway. */
void gcv_stream_discard (GcvStream *stream);

/* Work in one branch runs in order, and branches run side by side. A recording starts in branch 0,
 * and ends when all its branches have. On the CPU these three do nothing.
 *
 * fork:   go on in @branch, after what the current branch holds so far.
 * resume: go on in @branch, after its own work only.
 * join:   stay in the current branch, and go on after what @branch holds so far. */
void gcv_stream_fork (GcvStream *stream, gint branch);
void gcv_stream_resume (GcvStream *stream, gint branch);
void gcv_stream_join (GcvStream *stream, gint branch);

/* Work on device or pinned memory, in order with the kernels. */
void gcv_stream_fill (GcvStream *stream, gpointer words, guint32 value, gsize count);
void gcv_stream_copy (GcvStream *stream, gpointer to, gconstpointer from, gsize size);
void gcv_stream_copy_rows (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows);

/* Does rows [@begin, @end). No two calls with the same @worker run at once, so it can index scratch
 * memory. A result must not depend on how the rows were shared out. */
typedef void (*GcvRowFunc) (gpointer data, gint begin, gint end, gint worker);

/* The CPU back end's threading: calls @func over [0, @rows), in runs of at least @grain rows (bar
 * the last), and returns when all are done. */
void gcv_stream_for_rows (GcvStream *stream, gint rows, gint grain, GcvRowFunc func, gpointer data);
/* One more than the highest @worker. */
gint gcv_stream_get_workers (const GcvStream *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvStream, gcv_stream_free)

G_END_DECLS
