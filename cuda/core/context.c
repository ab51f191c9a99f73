/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/context-private.h"

/* Runs @call and returns if this is a CUDA context. */
#ifdef HAVE_CUDA
#include "cuda/core/queue.h"
#define ON_CUDA(context, call) \
  G_STMT_START \
  { \
    if ((context)->queue) { \
      call; \
      return; \
    } \
  } \
  G_STMT_END
#else
#define ON_CUDA(context, call) ((void) 0)
#endif

/* Past this, a frame's rows are too few to pay for waking another thread. */
#define MAX_WORKERS 16

GcvContext *
gcv_context_new (GcvDevice *device, GError **error)
{
  g_autoptr (GcvContext) context = g_new0 (GcvContext, 1);

  context->device = gcv_device_ref (device);
  context->worker_count = MIN ((gint) g_get_num_processors (), MAX_WORKERS);
#ifdef HAVE_CUDA
  if (gcv_device_get_backend (device) == GCV_BACKEND_CUDA) {
    context->queue = gcv_queue_new (device, error);
    if (!context->queue)
      return NULL;
  }
#endif
  return g_steal_pointer (&context);
}

void
gcv_context_free (GcvContext *context)
{
#ifdef HAVE_CUDA
  g_clear_pointer (&context->queue, gcv_queue_free);
#endif
  g_clear_pointer (&context->workers, gcv_workers_free);
  gcv_device_unref (context->device);
  g_free (context);
}

GcvDevice *
gcv_context_get_device (const GcvContext *context)
{
  return context->device;
}

GcvBackend
gcv_context_get_backend (const GcvContext *context)
{
  return gcv_device_get_backend (context->device);
}

gboolean
gcv_context_wait (GcvContext *context, GError **error)
{
#ifdef HAVE_CUDA
  if (context->queue)
    return gcv_queue_run (context->queue, error);
#endif
  return TRUE;
}

void
gcv_context_discard (GcvContext *context)
{
  ON_CUDA (context, gcv_queue_reset (context->queue));
}

void
gcv_context_fork (GcvContext *context, gint lane)
{
  ON_CUDA (context, gcv_queue_fork (context->queue, lane));
}

void
gcv_context_resume (GcvContext *context, gint lane)
{
  ON_CUDA (context, gcv_queue_resume (context->queue, lane));
}

void
gcv_context_join (GcvContext *context, gint lane)
{
  ON_CUDA (context, gcv_queue_join (context->queue, lane));
}

void
gcv_context_fill (GcvContext *context, gpointer words, guint32 value, gsize count)
{
  ON_CUDA (context, gcv_transfer_fill (context, words, value, count));
  for (gsize i = 0; i < count; i++)
    ((guint32 *) words)[i] = value;
}

void
gcv_context_copy (GcvContext *context, gpointer to, gconstpointer from, gsize size)
{
  gcv_context_copy_rows (context, to, 0, from, 0, size, 1);
}

void
gcv_context_copy_rows (GcvContext *context, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows)
{
  if (row_size == 0)
    return;

  ON_CUDA (context, gcv_transfer_copy (context, to, to_stride, from, from_stride, row_size, rows));
  for (gint y = 0; y < rows; y++)
    memcpy ((guint8 *) to + y * to_stride, (const guint8 *) from + y * from_stride, row_size);
}

void
gcv_context_for_rows (GcvContext *context, gint rows, gint grain, GcvRowFunc func, gpointer data)
{
  if (rows <= 0)
    return;
  if (rows <= grain || context->worker_count == 1) {
    func (data, 0, rows, 0);
    return;
  }

  if (!context->workers)
    context->workers = gcv_workers_new (context->worker_count);
  gcv_workers_run (context->workers, rows, grain, func, data);
}

gint
gcv_context_get_workers (const GcvContext *context)
{
  return context->worker_count;
}
