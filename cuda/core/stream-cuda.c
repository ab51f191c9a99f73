/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/stream-cuda.h"

#include "cuda/core/graph.h"
#include "cuda/core/stream-private.h"

/* A query holds a lock that other threads need for launching. */
#define POLL_INTERVAL_US 8

typedef struct
{
  GcvStream stream;
  cudaStream_t handle;
  cudaEvent_t handover;
  gint64 expected_wait_us;
  GcvRecording recording;
  GcvGraphCache graphs;
} CudaStream;

GcvRecording *
gcv_stream_get_recording (GcvStream *stream)
{
  return &((CudaStream *) stream)->recording;
}

cudaStream_t
gcv_stream_get_handle (GcvStream *stream)
{
  return ((CudaStream *) stream)->handle;
}

/* With the context pushed. */
static gboolean
wait_for_handle (CudaStream *self, cudaStream_t handle, GError **error)
{
  return (self->handover ||
             GCV_CUDA_CALL (
                 error, cudaEventCreateWithFlags, &self->handover, cudaEventDisableTiming)) &&
      GCV_CUDA_CALL (error, cudaEventRecord, self->handover, handle) &&
      GCV_CUDA_CALL (error, cudaStreamWaitEvent, self->handle, self->handover, 0);
}

gboolean
gcv_stream_follow_handle (GcvStream *stream, cudaStream_t handle, GError **error)
{
  gcv_device_push (stream->device);
  const gboolean idle = cudaStreamQuery (handle) == cudaSuccess;
  const gboolean ok = idle || wait_for_handle ((CudaStream *) stream, handle, error);
  gcv_device_pop (stream->device);
  /* So that a stream which follows this one waits for @handle too. */
  stream->busy |= !idle;
  return ok;
}

static gboolean
cuda_stream_submit (GcvStream *stream, GError **error)
{
  CudaStream *self = (CudaStream *) stream;
  gboolean ok = TRUE;

  if (self->recording.steps->len > 0) {
    gcv_trace_begin ("launch");
    gcv_device_push (stream->device);
    ok = gcv_graph_cache_launch (&self->graphs, &self->recording, self->handle, error);
    gcv_device_pop (stream->device);
    gcv_trace_end ();
    stream->busy = TRUE;
  }
  gcv_recording_reset (&self->recording);
  return ok;
}

static gboolean
cuda_stream_follow (GcvStream *stream, GcvStream *other, GError **error)
{
  gcv_device_push (stream->device);
  const gboolean ok = wait_for_handle ((CudaStream *) stream, gcv_stream_get_handle (other), error);
  gcv_device_pop (stream->device);
  return ok;
}

static gboolean
cuda_stream_synchronize (GcvStream *stream, GError **error)
{
  CudaStream *self = (CudaStream *) stream;

  gcv_trace_begin ("wait");
  gcv_device_push (stream->device);
  const gboolean ok = gcv_cuda_wait (self->handle, &self->expected_wait_us, error);
  gcv_device_pop (stream->device);
  gcv_trace_end ();
  return ok;
}

static gboolean
cuda_stream_poll (GcvStream *stream)
{
  cudaError_t status;

  gcv_device_push (stream->device);
  while ((status = cudaStreamQuery (gcv_stream_get_handle (stream))) == cudaErrorNotReady) {
    const gint64 next = g_get_monotonic_time () + POLL_INTERVAL_US;

    while (g_get_monotonic_time () < next)
      continue;
  }
  gcv_device_pop (stream->device);
  return status == cudaSuccess;
}

static void
cuda_stream_reset (GcvStream *stream)
{
  gcv_recording_reset (gcv_stream_get_recording (stream));
}

static void
cuda_stream_set_urgency (GcvStream *stream, GcvUrgency urgency)
{
  gcv_stream_get_recording (stream)->urgency = (gint) urgency;
}

static void
cuda_stream_resume (GcvStream *stream, gint branch)
{
  gcv_recording_resume (gcv_stream_get_recording (stream), branch);
}

static void
cuda_stream_join (GcvStream *stream, gint branch)
{
  gcv_recording_join (gcv_stream_get_recording (stream), branch);
}

static void
cuda_stream_fork (GcvStream *stream, gint branch)
{
  const gint parent = gcv_stream_get_recording (stream)->branch;

  cuda_stream_resume (stream, branch);
  cuda_stream_join (stream, parent);
}

static void
cuda_stream_finalize (GcvStream *stream)
{
  CudaStream *self = (CudaStream *) stream;

  gcv_device_push (stream->device);
  gcv_graph_cache_clear (&self->graphs);
  if (self->handover)
    cudaEventDestroy (self->handover);
  cudaStreamDestroy (self->handle);
  gcv_device_pop (stream->device);
  gcv_recording_clear (&self->recording);
}

GcvStream *
gcv_stream_new_cuda (GcvDevice *device, GError **error)
{
  static const GcvStreamClass klass = { cuda_stream_submit, cuda_stream_follow,
    cuda_stream_synchronize, cuda_stream_poll, cuda_stream_reset, cuda_stream_fork,
    cuda_stream_resume, cuda_stream_join, cuda_stream_set_urgency, cuda_stream_finalize };
  cudaStream_t handle = NULL;

  gcv_device_push (device);
  const gboolean ok =
      GCV_CUDA_CALL (error, cudaStreamCreateWithFlags, &handle, cudaStreamNonBlocking);
  gcv_device_pop (device);
  if (!ok)
    return NULL;

  CudaStream *self = g_new (CudaStream, 1);
  *self = (CudaStream){ .stream.klass = &klass, .handle = handle, .graphs.device = device };
  gcv_recording_init (&self->recording);
  return &self->stream;
}
