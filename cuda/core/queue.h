/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA side of a stream: records kernel launches, and runs them as a graph. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/core/device-cuda.h"

G_BEGIN_DECLS

#define GCV_MAX_KERNEL_ARGUMENTS 24

typedef struct _GcvQueue GcvQueue;

typedef struct
{
  gconstpointer kernel;
  dim3 grid;
  dim3 block;
  gsize shared_size;
} GcvLaunch;

/* What gcv_launch() in launch.cuh comes down to. Copies the arguments. */
void gcv_stream_record_kernel (GcvStream *stream, const GcvLaunch *launch,
    const gconstpointer *arguments, const gsize *argument_sizes, gint argument_count);

/* Records another library's captured work as one step. Before destroying @graph, call
 * gcv_stream_forget_graphs(), because a later graph may get its address. */
void gcv_stream_record_graph (GcvStream *stream, cudaGraph_t graph);
void gcv_stream_forget_graphs (GcvStream *stream);
cudaStream_t gcv_stream_get_handle (GcvStream *stream);
/* What @stream runs from now on waits, on the GPU, for what @handle holds now. */
gboolean gcv_stream_follow_handle (GcvStream *stream, cudaStream_t handle, GError **error);

/* The rest is for stream.c and device-cuda.c. */
GcvQueue *gcv_queue_new (GcvDevice *device, GError **error);
void gcv_queue_free (GcvQueue *queue);
gboolean gcv_queue_run (GcvQueue *queue, GError **error);
void gcv_queue_reset (GcvQueue *queue);
void gcv_queue_fork (GcvQueue *queue, gint branch);
void gcv_queue_resume (GcvQueue *queue, gint branch);
void gcv_queue_join (GcvQueue *queue, gint branch);

/* @built_for is the compute capability that the loaded code was compiled for. */
cudaError_t gcv_transfer_load_kernels (gint *built_for);
void gcv_transfer_fill (GcvStream *stream, gpointer words, guint32 value, gsize count);
void gcv_transfer_copy (GcvStream *stream, gpointer to, gsize to_stride, gconstpointer from,
    gsize from_stride, gsize row_size, gint rows);

G_END_DECLS
