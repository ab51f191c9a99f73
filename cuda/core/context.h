/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's line of work on a device.
 *
 * On the CPU, work is done when it is asked for. On CUDA it is recorded, and gcv_context_wait()
 * runs the recording as one graph. Graphs are kept, so a sequence that has run before costs one
 * launch, and about a microsecond for each kernel whose grid or arguments have changed since.
 *
 * Recording cannot fail: gcv_context_wait() reports any fault. */
#pragma once

#include "cuda/core/device.h"

G_BEGIN_DECLS

#define GCV_LANES 12

typedef struct _GcvContext GcvContext;

GcvContext *gcv_context_new (GcvDevice *device, GError **error);
void gcv_context_free (GcvContext *context);

GcvDevice *gcv_context_get_device (const GcvContext *context);
GcvBackend gcv_context_get_backend (const GcvContext *context);

/* One of two tables of stages. A build without CUDA need not have the second. */
#ifdef HAVE_CUDA
#define GCV_FOR_BACKEND(context, cpu, cuda) \
  (gcv_context_get_backend (context) == GCV_BACKEND_CUDA ? (cuda) : (cpu))
#else
#define GCV_FOR_BACKEND(context, cpu, cuda) (cpu)
#endif

/* Runs what has been recorded, and returns when it is done. */
gboolean gcv_context_wait (GcvContext *context, GError **error);
/* Drops what has been recorded, for a caller that gives up halfway. */
void gcv_context_discard (GcvContext *context);

/* Work in one lane runs in order, and lanes run side by side. A recording starts in lane 0, and
 * ends when all its lanes have. On the CPU these three do nothing.
 *
 * fork:   go on in @lane, after what the current lane holds so far.
 * resume: go on in @lane, after its own work only.
 * join:   stay in the current lane, and go on after what @lane holds so far. */
void gcv_context_fork (GcvContext *context, gint lane);
void gcv_context_resume (GcvContext *context, gint lane);
void gcv_context_join (GcvContext *context, gint lane);

/* Work on device or pinned memory, in order with the kernels. */
void gcv_context_fill (GcvContext *context, gpointer words, guint32 value, gsize count);
void gcv_context_copy (GcvContext *context, gpointer to, gconstpointer from, gsize size);
void gcv_context_copy_rows (GcvContext *context, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows);

/* Does rows [@begin, @end). No two calls with the same @worker run at once, so it can index scratch
 * memory. A result must not depend on how the rows were shared out. */
typedef void (*GcvRowFunc) (gpointer data, gint begin, gint end, gint worker);

/* The CPU back end's threading: calls @func over [0, @rows), in runs of at least @grain rows (bar
 * the last), and returns when all are done. */
void gcv_context_for_rows (
    GcvContext *context, gint rows, gint grain, GcvRowFunc func, gpointer data);
/* One more than the highest @worker. */
gint gcv_context_get_workers (const GcvContext *context);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvContext, gcv_context_free)

G_END_DECLS
