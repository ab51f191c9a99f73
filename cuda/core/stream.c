/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/stream-private.h"

/* Runs @call and returns if this is a CUDA context. */
#ifdef HAVE_CUDA
#include "cuda/core/queue.h"
#define ON_CUDA(stream, call) \
  G_STMT_START \
  { \
    if ((stream)->queue) { \
      call; \
      return; \
    } \
  } \
  G_STMT_END
#else
#define ON_CUDA(stream, call) ((void) 0)
#endif

/* Past this, a frame's rows are too few to pay for waking another thread. */
#define MAX_WORKERS 16

GcvStream *
gcv_stream_new (GcvDevice *device, GError **error)
{
  g_autoptr (GcvStream) stream = g_new0 (GcvStream, 1);

  stream->device = gcv_device_ref (device);
  stream->worker_count = MIN ((gint) g_get_num_processors (), MAX_WORKERS);
#ifdef HAVE_CUDA
  if (gcv_device_get_backend (device) == GCV_BACKEND_CUDA) {
    stream->queue = gcv_queue_new (device, error);
    if (!stream->queue)
      return NULL;
  }
#endif
  return g_steal_pointer (&stream);
}

void
gcv_stream_free (GcvStream *stream)
{
#ifdef HAVE_CUDA
  g_clear_pointer (&stream->queue, gcv_queue_free);
#endif
  g_clear_pointer (&stream->workers, gcv_workers_free);
  gcv_device_unref (stream->device);
  g_free (stream);
}

GcvDevice *
gcv_stream_get_device (const GcvStream *stream)
{
  return stream->device;
}

GcvBackend
gcv_stream_get_backend (const GcvStream *stream)
{
  return gcv_device_get_backend (stream->device);
}

gboolean
gcv_stream_wait (GcvStream *stream, GError **error)
{
#ifdef HAVE_CUDA
  if (stream->queue)
    return gcv_queue_run (stream->queue, error);
#endif
  return TRUE;
}

void
gcv_stream_discard (GcvStream *stream)
{
  ON_CUDA (stream, gcv_queue_reset (stream->queue));
}

void
gcv_stream_fork (GcvStream *stream, gint branch)
{
  ON_CUDA (stream, gcv_queue_fork (stream->queue, branch));
}

void
gcv_stream_resume (GcvStream *stream, gint branch)
{
  ON_CUDA (stream, gcv_queue_resume (stream->queue, branch));
}

void
gcv_stream_join (GcvStream *stream, gint branch)
{
  ON_CUDA (stream, gcv_queue_join (stream->queue, branch));
}

void
gcv_stream_fill (GcvStream *stream, gpointer words, guint32 value, gsize count)
{
  ON_CUDA (stream, gcv_transfer_fill (stream, words, value, count));
  for (gsize i = 0; i < count; i++)
    ((guint32 *) words)[i] = value;
}

void
gcv_stream_copy (GcvStream *stream, gpointer to, gconstpointer from, gsize size)
{
  gcv_stream_copy_rows (stream, to, 0, from, 0, size, 1);
}

void
gcv_stream_copy_rows (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows)
{
  if (row_size == 0)
    return;

  ON_CUDA (stream, gcv_transfer_copy (stream, to, to_stride, from, from_stride, row_size, rows));
  for (gint y = 0; y < rows; y++)
    memcpy ((guint8 *) to + y * to_stride, (const guint8 *) from + y * from_stride, row_size);
}

void
gcv_stream_for_rows (GcvStream *stream, gint rows, gint grain, GcvRowFunc func, gpointer data)
{
  if (rows <= 0)
    return;
  if (rows <= grain || stream->worker_count == 1) {
    func (data, 0, rows, 0);
    return;
  }

  if (!stream->workers)
    stream->workers = gcv_workers_new (stream->worker_count);
  gcv_workers_run (stream->workers, rows, grain, func, data);
}

gint
gcv_stream_get_workers (const GcvStream *stream)
{
  return stream->worker_count;
}
