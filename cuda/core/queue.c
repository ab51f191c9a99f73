/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stream capture would cost a driver call for each kernel of each frame. Recording into plain
 * arrays costs none, and shows which nodes of a kept graph are out of date. */
#include "cuda/core/queue.h"
#include "cuda/core/stream-private.h"

/* Enough for the sequences that one element alternates between: first frame, later frames,
 * reference, drawing. */
#define KEPT_GRAPHS 8
/* Up to this many kernels in one branch are quicker launched one by one. */
#define DIRECT_LAUNCH_LIMIT 2
#define DEFAULT_SHARED_LIMIT (48 * 1024)
#define ARGUMENT_ALIGNMENT 16
#define NO_STEP (-1)

/* For each branch, its latest step that must finish first. */
typedef struct
{
  gint steps[GCV_BRANCHES];
} Prerequisites;

typedef struct
{
  GcvLaunch launch;
  /* If set, the step is this graph and not a kernel. */
  cudaGraph_t child;
  Prerequisites after;
  gint argument_count;
  /* Into the recording's arguments. The last one marks the end. */
  guint offsets[GCV_MAX_KERNEL_ARGUMENTS + 1];
} Step;

typedef struct
{
  GArray *steps;
  GByteArray *arguments;
} Recording;

typedef struct
{
  /* What the executable graph does now. */
  Recording recording;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t *nodes;
} Graph;

struct _GcvQueue
{
  GcvDevice *device;
  cudaStream_t handle;
  cudaEvent_t handover;
  Recording recording;
  Prerequisites branches[GCV_BRANCHES];
  gint branch;
  gboolean forked;
  /* Most recently used first. */
  GQueue graphs;
};

static void
recording_init (Recording *recording)
{
  recording->steps = g_array_new (FALSE, TRUE, sizeof (Step));
  recording->arguments = g_byte_array_new ();
}

static void
recording_clear (Recording *recording)
{
  g_array_unref (recording->steps);
  g_byte_array_unref (recording->arguments);
}

static Step *
step_at (const Recording *recording, guint index)
{
  return &g_array_index (recording->steps, Step, index);
}

static void
prerequisites_reset (Prerequisites *prerequisites)
{
  for (gint branch = 0; branch < GCV_BRANCHES; branch++)
    prerequisites->steps[branch] = NO_STEP;
}

static void
prerequisites_merge (Prerequisites *into, const Prerequisites *from)
{
  for (gint branch = 0; branch < GCV_BRANCHES; branch++)
    into->steps[branch] = MAX (into->steps[branch], from->steps[branch]);
}

void
gcv_queue_reset (GcvQueue *self)
{
  g_array_set_size (self->recording.steps, 0);
  g_byte_array_set_size (self->recording.arguments, 0);
  for (gint branch = 0; branch < GCV_BRANCHES; branch++)
    prerequisites_reset (&self->branches[branch]);
  self->branch = 0;
  self->forked = FALSE;
}

void
gcv_queue_resume (GcvQueue *self, gint branch)
{
  g_return_if_fail (branch >= 0 && branch < GCV_BRANCHES);
  self->branch = branch;
  self->forked = TRUE;
}

void
gcv_queue_join (GcvQueue *self, gint branch)
{
  g_return_if_fail (branch >= 0 && branch < GCV_BRANCHES);
  prerequisites_merge (&self->branches[self->branch], &self->branches[branch]);
}

void
gcv_queue_fork (GcvQueue *self, gint branch)
{
  const gint parent = self->branch;

  gcv_queue_resume (self, branch);
  gcv_queue_join (self, parent);
}

static Step *
append_step (GcvQueue *self)
{
  Prerequisites *branch = &self->branches[self->branch];
  const guint index = self->recording.steps->len;

  g_array_set_size (self->recording.steps, index + 1);
  Step *step = step_at (&self->recording, index);
  step->after = *branch;
  prerequisites_reset (branch);
  branch->steps[self->branch] = (gint) index;
  return step;
}

void
gcv_stream_record_kernel (GcvStream *stream, const GcvLaunch *launch,
    const gconstpointer *arguments, const gsize *argument_sizes, gint argument_count)
{
  static const guint8 padding[ARGUMENT_ALIGNMENT];
  GByteArray *bytes = stream->queue->recording.arguments;

  if (launch->grid.x == 0 || launch->grid.y == 0 || launch->grid.z == 0)
    return;

  Step *step = append_step (stream->queue);
  step->launch = *launch;
  step->argument_count = argument_count;
  for (gint i = 0; i < argument_count; i++) {
    step->offsets[i] = bytes->len;
    g_byte_array_append (bytes, arguments[i], argument_sizes[i]);
    g_byte_array_append (bytes, padding, -bytes->len % ARGUMENT_ALIGNMENT);
  }
  step->offsets[argument_count] = bytes->len;
}

void
gcv_stream_record_graph (GcvStream *stream, cudaGraph_t graph)
{
  append_step (stream->queue)->child = graph;
}

cudaStream_t
gcv_stream_get_handle (GcvStream *stream)
{
  return stream->queue->handle;
}

gboolean
gcv_stream_follow_handle (GcvStream *stream, cudaStream_t handle, GError **error)
{
  GcvQueue *self = stream->queue;

  gcv_device_push (self->device);
  const gboolean ok = (self->handover ||
                          GCV_CUDA_CALL (error, cudaEventCreateWithFlags, &self->handover,
                              cudaEventDisableTiming)) &&
      GCV_CUDA_CALL (error, cudaEventRecord, self->handover, handle) &&
      GCV_CUDA_CALL (error, cudaStreamWaitEvent, self->handle, self->handover, 0);
  gcv_device_pop (self->device);
  return ok;
}

/* Fills in @parameters, which point into @arguments, and allows the kernel its shared memory. */
static gboolean
prepare_kernel (GcvQueue *self, const Step *step, struct cudaKernelNodeParams *parameters,
    gpointer arguments[GCV_MAX_KERNEL_ARGUMENTS], GError **error)
{
  const GcvLaunch *launch = &step->launch;
  struct cudaFuncAttributes attributes;

  for (gint i = 0; i < step->argument_count; i++)
    arguments[i] = self->recording.arguments->data + step->offsets[i];
  *parameters = (struct cudaKernelNodeParams){ .func = (gpointer) launch->kernel,
    .gridDim = launch->grid,
    .blockDim = launch->block,
    .sharedMemBytes = launch->shared_size,
    .kernelParams = arguments };

  if (launch->shared_size == 0)
    return TRUE;
  if (!GCV_CUDA_CALL (error, cudaFuncGetAttributes, &attributes, launch->kernel))
    return FALSE;
  if (launch->shared_size + attributes.sharedSizeBytes <= DEFAULT_SHARED_LIMIT)
    return TRUE;

  /* Always the device's limit, so that two contexts that share a kernel cannot lower each other's.
   */
  const gint limit =
      (gint) (gcv_device_get_shared_memory_limit (self->device) - attributes.sharedSizeBytes);
  return attributes.maxDynamicSharedSizeBytes == limit ||
      GCV_CUDA_CALL (error, cudaFuncSetAttribute, launch->kernel,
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
  recording_clear (&graph->recording);
  g_free (graph->nodes);
  g_free (graph);
}

static gboolean
graph_add_step (GcvQueue *self, Graph *graph, guint index, GError **error)
{
  const Step *step = step_at (&self->recording, index);
  struct cudaKernelNodeParams parameters;
  gpointer arguments[GCV_MAX_KERNEL_ARGUMENTS];
  cudaGraphNode_t after[GCV_BRANCHES];
  gsize count = 0;

  for (gint branch = 0; branch < GCV_BRANCHES; branch++) {
    if (step->after.steps[branch] != NO_STEP)
      after[count++] = graph->nodes[step->after.steps[branch]];
  }

  if (step->child) {
    return GCV_CUDA_CALL (error, cudaGraphAddChildGraphNode, &graph->nodes[index], graph->graph,
        after, count, step->child);
  }
  return prepare_kernel (self, step, &parameters, arguments, error) &&
      GCV_CUDA_CALL (error, cudaGraphAddKernelNode, &graph->nodes[index], graph->graph, after,
          count, &parameters);
}

static gboolean
graph_build (GcvQueue *self, Graph *graph, GError **error)
{
  graph->nodes = g_new0 (cudaGraphNode_t, self->recording.steps->len);
  if (!GCV_CUDA_CALL (error, cudaGraphCreate, &graph->graph, 0))
    return FALSE;
  for (guint i = 0; i < self->recording.steps->len; i++) {
    if (!graph_add_step (self, graph, i, error))
      return FALSE;
  }
  return GCV_CUDA_CALL (error, cudaGraphInstantiate, &graph->executable, graph->graph, 0);
}

static gboolean
graph_update (GcvQueue *self, Graph *graph, GError **error)
{
  for (guint i = 0; i < self->recording.steps->len; i++) {
    const Step *step = step_at (&self->recording, i);
    const Step *kept = step_at (&graph->recording, i);
    const guint first = step->offsets[0];
    struct cudaKernelNodeParams parameters;
    gpointer arguments[GCV_MAX_KERNEL_ARGUMENTS];

    if (step->child ||
        (memcmp (&step->launch, &kept->launch, sizeof step->launch) == 0 &&
            memcmp (self->recording.arguments->data + first,
                graph->recording.arguments->data + first,
                step->offsets[step->argument_count] - first) == 0))
      continue;

    if (!prepare_kernel (self, step, &parameters, arguments, error) ||
        !GCV_CUDA_CALL (error, cudaGraphExecKernelNodeSetParams, graph->executable, graph->nodes[i],
            &parameters))
      return FALSE;
  }
  return TRUE;
}

/* A GCompareFunc: 0 if the graph has the recording's kernels in the recording's order. */
static gint
compare_shape (gconstpointer graph, gconstpointer recording)
{
  const Recording *a = &((const Graph *) graph)->recording;
  const Recording *b = recording;

  if (a->steps->len != b->steps->len)
    return 1;
  for (guint i = 0; i < a->steps->len; i++) {
    const Step *x = step_at (a, i);
    const Step *y = step_at (b, i);

    if (x->launch.kernel != y->launch.kernel || x->child != y->child ||
        memcmp (&x->after, &y->after, sizeof x->after) != 0)
      return 1;
  }
  return 0;
}

static gboolean
launch_as_graph (GcvQueue *self, GError **error)
{
  GList *link = g_queue_find_custom (&self->graphs, &self->recording, compare_shape);
  const gboolean kept = link != NULL;

  if (!kept) {
    if (self->graphs.length == KEPT_GRAPHS)
      graph_free (g_queue_pop_tail (&self->graphs));
    g_queue_push_head (&self->graphs, g_new0 (Graph, 1));
    link = self->graphs.head;
    recording_init (&((Graph *) link->data)->recording);
  }
  g_queue_unlink (&self->graphs, link);
  g_queue_push_head_link (&self->graphs, link);

  Graph *graph = link->data;
  if (!(kept ? graph_update (self, graph, error) : graph_build (self, graph, error))) {
    graph_free (g_queue_pop_head (&self->graphs));
    return FALSE;
  }

  const Recording outdated = graph->recording;
  graph->recording = self->recording;
  self->recording = outdated;
  return GCV_CUDA_CALL (error, cudaGraphLaunch, graph->executable, self->handle);
}

static gboolean
launch_directly (GcvQueue *self, GError **error)
{
  for (guint i = 0; i < self->recording.steps->len; i++) {
    struct cudaKernelNodeParams kernel;
    gpointer arguments[GCV_MAX_KERNEL_ARGUMENTS];

    if (!prepare_kernel (self, step_at (&self->recording, i), &kernel, arguments, error) ||
        !GCV_CUDA_CALL (error, cudaLaunchKernel, kernel.func, kernel.gridDim, kernel.blockDim,
            arguments, kernel.sharedMemBytes, self->handle))
      return FALSE;
  }
  return TRUE;
}

static gboolean
needs_graph (const GcvQueue *self)
{
  if (self->forked || self->recording.steps->len > DIRECT_LAUNCH_LIMIT)
    return TRUE;
  for (guint i = 0; i < self->recording.steps->len; i++) {
    if (step_at (&self->recording, i)->child)
      return TRUE;
  }
  return FALSE;
}

gboolean
gcv_queue_run (GcvQueue *self, GError **error)
{
  gboolean ok = TRUE;

  if (self->recording.steps->len > 0) {
    gcv_device_push (self->device);
    gcv_trace_begin ("launch");
    ok = needs_graph (self) ? launch_as_graph (self, error) : launch_directly (self, error);
    gcv_trace_end ();

    /* Also after a failure: the caller is about to free what the earlier kernels use. */
    gcv_trace_begin ("wait");
    ok = GCV_CUDA_CALL (ok ? error : NULL, cudaStreamSynchronize, self->handle) && ok;
    gcv_trace_end ();
    gcv_device_pop (self->device);
  }
  gcv_queue_reset (self);
  return ok;
}

void
gcv_stream_forget_graphs (GcvStream *stream)
{
  gcv_device_push (stream->device);
  g_queue_clear_full (&stream->queue->graphs, graph_free);
  gcv_device_pop (stream->device);
}

GcvQueue *
gcv_queue_new (GcvDevice *device, GError **error)
{
  cudaStream_t handle = NULL;

  gcv_device_push (device);
  const gboolean ok =
      GCV_CUDA_CALL (error, cudaStreamCreateWithFlags, &handle, cudaStreamNonBlocking);
  gcv_device_pop (device);
  if (!ok)
    return NULL;

  GcvQueue *self = g_new0 (GcvQueue, 1);
  self->device = device;
  self->handle = handle;
  recording_init (&self->recording);
  gcv_queue_reset (self);
  return self;
}

void
gcv_queue_free (GcvQueue *self)
{
  gcv_device_push (self->device);
  g_queue_clear_full (&self->graphs, graph_free);
  if (self->handover)
    cudaEventDestroy (self->handover);
  cudaStreamDestroy (self->handle);
  gcv_device_pop (self->device);
  recording_clear (&self->recording);
  g_free (self);
}
