/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/stream-private.h"

GcvStream *
gcv_stream_new (GcvDevice *device, GError **error)
{
#ifdef HAVE_CUDA
  GcvStream *stream = gcv_device_get_backend (device) == GCV_BACKEND_CUDA
      ? gcv_stream_new_cuda (device, error)
      : g_new0 (GcvStream, 1);
#else
  GcvStream *stream = g_new0 (GcvStream, 1);
#endif

  if (stream)
    stream->device = gcv_device_ref (device);
  return stream;
}

void
gcv_stream_free (GcvStream *stream)
{
  if (stream->klass)
    stream->klass->finalize (stream);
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

void
gcv_stream_set_urgency (GcvStream *stream, GcvUrgency urgency)
{
  if (stream->klass)
    stream->klass->set_urgency (stream, urgency);
}

gboolean
gcv_stream_submit (GcvStream *stream, GError **error)
{
  return !stream->klass || stream->klass->submit (stream, error);
}

static gboolean
synchronize (GcvStream *stream, GError **error)
{
  const gboolean busy = stream->klass && stream->busy;

  stream->busy = FALSE;
  return !busy || stream->klass->synchronize (stream, error);
}

gboolean
gcv_stream_wait (GcvStream *stream, GError **error)
{
  const gboolean submitted = gcv_stream_submit (stream, error);

  /* Also after a failure: the caller is about to free what the earlier kernels use. */
  return synchronize (stream, submitted ? error : NULL) && submitted;
}

gboolean
gcv_stream_poll (GcvStream *stream)
{
  return !stream->klass || stream->klass->poll (stream);
}

gboolean
gcv_stream_follow (GcvStream *stream, GcvStream *other, GError **error)
{
  if (stream == other || !other->busy)
    return TRUE;
  if (stream->device != other->device)
    return synchronize (other, error);
  stream->busy = TRUE;
  return stream->klass->follow (stream, other, error);
}

gboolean
gcv_stream_take_over (GcvStream *stream, GcvStream *other, GError **error)
{
  if (!gcv_stream_follow (stream, other, error))
    return FALSE;
  if (stream != other)
    other->busy = FALSE;
  return TRUE;
}

void
gcv_stream_discard (GcvStream *stream)
{
  if (stream->klass)
    stream->klass->reset (stream);
  synchronize (stream, NULL);
}

void
gcv_stream_fork (GcvStream *stream, gint branch)
{
  if (stream->klass)
    stream->klass->fork (stream, branch);
}

void
gcv_stream_resume (GcvStream *stream, gint branch)
{
  if (stream->klass)
    stream->klass->resume (stream, branch);
}

void
gcv_stream_join (GcvStream *stream, gint branch)
{
  if (stream->klass)
    stream->klass->join (stream, branch);
}
