/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/graph.h"

/* Enough for the sequences that one element alternates between: first frame, later frames,
 * reference, drawing. */
#define KEPT_GRAPHS 8
/* Up to this many kernels in one branch are quicker launched one by one. */
#define DIRECT_LAUNCH_LIMIT 2
#define DEFAULT_SHARED_LIMIT (48 * 1024)

typedef struct
{
  /* What the executable graph does now. */
  GcvRecording recording;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t *nodes;
  cudaFunction_t *functions;
} Graph;

/* A step as the runtime takes it. */
typedef struct
{
  struct cudaKernelNodeParams parameters;
  gpointer arguments[GCV_MAX_KERNEL_ARGUMENTS];
} Kernel;

static void
kernel_init (Kernel *kernel, const GcvRecording *recording, guint index)
{
  const GcvStep *step = gcv_recording_get_step (recording, index);

  for (gint i = 0; i < step->argument_count; i++)
    kernel->arguments[i] = recording->arguments->data + step->offsets[i];
  kernel->parameters = (struct cudaKernelNodeParams){ .func = (gpointer) step->launch.kernel,
    .gridDim = step->launch.grid,
    .blockDim = step->launch.block,
    .sharedMemBytes = step->launch.shared_size,
    .kernelParams = kernel->arguments };
}

static gboolean
allow_shared_memory (const GcvDevice *device, const Kernel *kernel, GError **error)
{
  gconstpointer function = kernel->parameters.func;
  struct cudaFuncAttributes attributes;

  if (kernel->parameters.sharedMemBytes == 0)
    return TRUE;
  if (!GCV_CUDA_CALL (error, cudaFuncGetAttributes, &attributes, function))
    return FALSE;
  if (kernel->parameters.sharedMemBytes + attributes.sharedSizeBytes <= DEFAULT_SHARED_LIMIT)
    return TRUE;

  /* Always the device's limit, so that streams that share a kernel cannot lower each other's. */
  const gint limit =
      (gint) (gcv_device_get_shared_memory_limit (device) - attributes.sharedSizeBytes);
  return attributes.maxDynamicSharedSizeBytes == limit ||
      GCV_CUDA_CALL (error, cudaFuncSetAttribute, function,
          cudaFuncAttributeMaxDynamicSharedMemorySize, limit);
}

static void
graph_free (gpointer data)
{
  Graph *graph = data;

  if (graph->executable)
    cudaGraphExecDestroy (graph->executable);
  if (graph->graph)
    cudaGraphDestroy (graph->graph);
  gcv_recording_clear (&graph->recording);
  g_free (graph->nodes);
  g_free (graph->functions);
  g_free (graph);
}

static gboolean
graph_build (Graph *graph, const GcvDevice *device, const GcvRecording *recording, GError **error)
{
  graph->nodes = g_new0 (cudaGraphNode_t, recording->steps->len);
  graph->functions = g_new0 (cudaFunction_t, recording->steps->len);
  if (!GCV_CUDA_CALL (error, cudaGraphCreate, &graph->graph, 0))
    return FALSE;

  for (guint i = 0; i < recording->steps->len; i++) {
    const GcvStep *step = gcv_recording_get_step (recording, i);
    const cudaKernelNodeAttrValue priority = { .priority = -step->urgency };
    const gint *steps = step->after.steps;
    cudaGraphNode_t after[GCV_BRANCHES];
    gsize count = 0;
    Kernel kernel;

    for (gint branch = 0; branch < GCV_BRANCHES; branch++) {
      if (steps[branch] != GCV_NO_STEP)
        after[count++] = graph->nodes[steps[branch]];
    }
    kernel_init (&kernel, recording, i);
    if (!allow_shared_memory (device, &kernel, error) ||
        !GCV_CUDA_CALL (error, cudaGraphAddKernelNode, &graph->nodes[i], graph->graph, after, count,
            &kernel.parameters) ||
        !GCV_CUDA_CALL (error, cudaGraphKernelNodeSetAttribute, graph->nodes[i],
            cudaKernelNodeAttributePriority, &priority) ||
        !GCV_CUDA_CALL (error, cudaGetFuncBySymbol, &graph->functions[i], kernel.parameters.func))
      return FALSE;
  }
  return GCV_CUDA_CALL (error, cudaGraphInstantiate, &graph->executable, graph->graph,
      cudaGraphInstantiateFlagUseNodePriority);
}

static gboolean
graph_update (Graph *graph, const GcvDevice *device, const GcvRecording *recording, GError **error)
{
  for (guint i = 0; i < recording->steps->len; i++) {
    const gsize allowed = gcv_recording_get_step (&graph->recording, i)->launch.shared_size;
    Kernel kernel;

    if (gcv_recording_has_same_step (recording, &graph->recording, i))
      continue;
    kernel_init (&kernel, recording, i);
    if ((kernel.parameters.sharedMemBytes > allowed &&
            !allow_shared_memory (device, &kernel, error)) ||
        !gcv_cuda_update_node (
            graph->executable, graph->nodes[i], graph->functions[i], &kernel.parameters, error))
      return FALSE;
  }
  return TRUE;
}

static gint
compare_shape (gconstpointer graph, gconstpointer recording)
{
  return !gcv_recording_has_same_shape (&((const Graph *) graph)->recording, recording);
}

static gboolean
launch_as_graph (GcvGraphCache *self, GcvRecording *recording, cudaStream_t handle, GError **error)
{
  GList *link = g_queue_find_custom (&self->graphs, recording, compare_shape);
  const gboolean kept = link != NULL;

  if (!kept) {
    if (self->graphs.length == KEPT_GRAPHS)
      graph_free (g_queue_pop_tail (&self->graphs));
    g_queue_push_head (&self->graphs, g_new0 (Graph, 1));
    link = self->graphs.head;
    gcv_recording_init (&((Graph *) link->data)->recording);
  }
  g_queue_unlink (&self->graphs, link);
  g_queue_push_head_link (&self->graphs, link);

  Graph *graph = link->data;
  if (!(kept ? graph_update : graph_build) (graph, self->device, recording, error)) {
    graph_free (g_queue_pop_head (&self->graphs));
    return FALSE;
  }

  const GcvRecording outdated = graph->recording;
  graph->recording = *recording;
  *recording = outdated;
  recording->urgency = graph->recording.urgency;
  return GCV_CUDA_CALL (error, cudaGraphLaunch, graph->executable, handle);
}

gboolean
gcv_graph_cache_launch (
    GcvGraphCache *self, GcvRecording *recording, cudaStream_t handle, GError **error)
{
  if (recording->forked || recording->steps->len > DIRECT_LAUNCH_LIMIT)
    return launch_as_graph (self, recording, handle, error);

  for (guint i = 0; i < recording->steps->len; i++) {
    Kernel kernel;
    const struct cudaKernelNodeParams *launch = &kernel.parameters;

    kernel_init (&kernel, recording, i);
    if (!allow_shared_memory (self->device, &kernel, error) ||
        !GCV_CUDA_CALL (error, cudaLaunchKernel, launch->func, launch->gridDim, launch->blockDim,
            kernel.arguments, launch->sharedMemBytes, handle))
      return FALSE;
  }
  return TRUE;
}

void
gcv_graph_cache_clear (GcvGraphCache *self)
{
  g_queue_clear_full (&self->graphs, graph_free);
}
