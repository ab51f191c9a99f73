/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/stream-cuda.h"
#include "cuda/nn/convolution-cudnn.h"
#include "cuda/nn/cudnn-loader.h"

#include <glib/gi18n-lib.h>
#include <stdbool.h>

#define MAX_ENGINES 32
#define TENSOR_ALIGNMENT 16

typedef cudnnBackendDescriptor_t Descriptor;

/* The tensors in memory come first. */
enum
{
  TENSOR_IN = 1,
  TENSOR_FILTERS,
  TENSOR_BIASES,
  TENSOR_OUT,
  TENSOR_CONVOLVED,
  TENSOR_BIASED,
};

struct _GcvConvolutions
{
  GcvStream *stream;
  const GcvCudnn *cudnn;
  cudnnHandle_t handle;
  /* The first failure. After it, the functions that describe things do nothing. */
  cudnnStatus_t status;
  GPtrArray *descriptors;
  /* One of each for a layer. */
  Descriptor *plans, *bindings;
  gint count;
};

typedef struct
{
  cudnnBackendAttributeName_t name;
  cudnnBackendAttributeType_t type;
  gint64 count;
  gconstpointer values;
} Attribute;

#define LIST(name, type, Type, ...) \
  { \
    CUDNN_ATTR_##name, CUDNN_TYPE_##type, G_N_ELEMENTS (((Type[]){ __VA_ARGS__ })), (Type[]) \
    { \
      __VA_ARGS__ \
    } \
  }
#define INTEGERS(name, ...) LIST (name, INT64, gint64, __VA_ARGS__)
#define DESCRIPTORS(name, ...) LIST (name, BACKEND_DESCRIPTOR, Descriptor, __VA_ARGS__)
#define DATA_TYPE(name, type) LIST (name, DATA_TYPE, cudnnDataType_t, type)
#define HANDLE(name, self) LIST (name, HANDLE, cudnnHandle_t, (self)->handle)
#define DESCRIBE(self, kind, ...) \
  describe (self, CUDNN_BACKEND_##kind##_DESCRIPTOR, (const Attribute[]){ __VA_ARGS__, { 0 } })

#define TRY(self, function, ...) \
  ((self)->status == CUDNN_STATUS_SUCCESS && \
      ((self)->status = (self)->cudnn->function (__VA_ARGS__)) == CUDNN_STATUS_SUCCESS)

static Descriptor
descriptor_new (GcvConvolutions *self, cudnnBackendDescriptorType_t kind)
{
  Descriptor descriptor = NULL;

  if (TRY (self, BackendCreateDescriptor, kind, &descriptor))
    g_ptr_array_add (self->descriptors, descriptor);
  return descriptor;
}

static Descriptor
describe (GcvConvolutions *self, cudnnBackendDescriptorType_t kind, const Attribute *attributes)
{
  Descriptor descriptor = descriptor_new (self, kind);

  for (const Attribute *a = attributes; a->values; a++) {
    if (!TRY (self, BackendSetAttribute, descriptor, a->name, a->type, a->count, a->values))
      return NULL;
  }
  return TRY (self, BackendFinalize, descriptor) ? descriptor : NULL;
}

static Descriptor
describe_tensor (
    GcvConvolutions *self, gint id, gint64 count, gint64 channels, gint64 height, gint64 width)
{
  const bool virtual = id > TENSOR_OUT;

  return DESCRIBE (self, TENSOR, INTEGERS (TENSOR_UNIQUE_ID, id),
      DATA_TYPE (TENSOR_DATA_TYPE, virtual ? CUDNN_DATA_FLOAT : CUDNN_DATA_HALF),
      INTEGERS (TENSOR_DIMENSIONS, count, channels, height, width),
      INTEGERS (TENSOR_STRIDES, height * width * channels, 1, width * channels, channels),
      INTEGERS (TENSOR_BYTE_ALIGNMENT, TENSOR_ALIGNMENT),
      LIST (TENSOR_IS_VIRTUAL, BOOLEAN, bool, virtual));
}

static Descriptor
describe_output (GcvConvolutions *self, const GcvConvolution *layer, gint id)
{
  const GcvNnLayer *shape = layer->shape;

  return describe_tensor (
      self, id, 1, shape->outputs, layer->height / shape->stride, layer->width / shape->stride);
}

static Descriptor
describe_convolution (GcvConvolutions *self, const GcvConvolution *layer, Descriptor out)
{
  const GcvNnLayer *shape = layer->shape;
  const gint64 dilation = shape->dilation;
  Descriptor in = describe_tensor (self, TENSOR_IN, 1, shape->inputs, layer->height, layer->width);
  Descriptor filters = describe_tensor (self, TENSOR_FILTERS, shape->outputs, shape->inputs, 3, 3);
  Descriptor geometry = DESCRIBE (self, CONVOLUTION,
      DATA_TYPE (CONVOLUTION_COMP_TYPE, CUDNN_DATA_FLOAT),
      LIST (
          CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, cudnnConvolutionMode_t, CUDNN_CROSS_CORRELATION),
      INTEGERS (CONVOLUTION_SPATIAL_DIMS, 2), INTEGERS (CONVOLUTION_DILATIONS, dilation, dilation),
      INTEGERS (CONVOLUTION_PRE_PADDINGS, dilation, dilation),
      INTEGERS (CONVOLUTION_POST_PADDINGS, dilation, dilation),
      INTEGERS (CONVOLUTION_FILTER_STRIDES, shape->stride, shape->stride));

  return DESCRIBE (self, OPERATION_CONVOLUTION_FORWARD,
      DESCRIPTORS (OPERATION_CONVOLUTION_FORWARD_X, in),
      DESCRIPTORS (OPERATION_CONVOLUTION_FORWARD_W, filters),
      DESCRIPTORS (OPERATION_CONVOLUTION_FORWARD_Y, out),
      DESCRIPTORS (OPERATION_CONVOLUTION_FORWARD_CONV_DESC, geometry),
      LIST (OPERATION_CONVOLUTION_FORWARD_ALPHA, FLOAT, gfloat, 1),
      LIST (OPERATION_CONVOLUTION_FORWARD_BETA, FLOAT, gfloat, 0));
}

static Descriptor
describe_pointwise (GcvConvolutions *self, cudnnPointwiseMode_t mode)
{
  return DESCRIBE (self, POINTWISE,
      LIST (POINTWISE_MODE, POINTWISE_MODE, cudnnPointwiseMode_t, mode),
      DATA_TYPE (POINTWISE_MATH_PREC, CUDNN_DATA_FLOAT));
}

static Descriptor
describe_layer (GcvConvolutions *self, const GcvConvolution *layer)
{
  Descriptor biases = describe_tensor (self, TENSOR_BIASES, 1, layer->shape->outputs, 1, 1);
  Descriptor convolved = describe_output (self, layer, TENSOR_CONVOLVED);
  Descriptor biased = describe_output (self, layer, TENSOR_BIASED);
  Descriptor out = describe_output (self, layer, TENSOR_OUT);
  Descriptor add = describe_pointwise (self, CUDNN_POINTWISE_ADD);
  Descriptor relu = describe_pointwise (self, CUDNN_POINTWISE_RELU_FWD);

  Descriptor convolution = describe_convolution (self, layer, convolved);
  Descriptor addition =
      DESCRIBE (self, OPERATION_POINTWISE, DESCRIPTORS (OPERATION_POINTWISE_PW_DESCRIPTOR, add),
          DESCRIPTORS (OPERATION_POINTWISE_XDESC, convolved),
          DESCRIPTORS (OPERATION_POINTWISE_BDESC, biases),
          DESCRIPTORS (OPERATION_POINTWISE_YDESC, biased));
  Descriptor activation =
      DESCRIBE (self, OPERATION_POINTWISE, DESCRIPTORS (OPERATION_POINTWISE_PW_DESCRIPTOR, relu),
          DESCRIPTORS (OPERATION_POINTWISE_XDESC, biased),
          DESCRIPTORS (OPERATION_POINTWISE_YDESC, out));

  return DESCRIBE (self, OPERATIONGRAPH, HANDLE (OPERATIONGRAPH_HANDLE, self),
      DESCRIPTORS (OPERATIONGRAPH_OPS, convolution, addition, activation));
}

static gboolean
has_note (GcvConvolutions *self, Descriptor engine, cudnnBackendAttributeName_t name,
    cudnnBackendAttributeType_t type, gint note)
{
  gint notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT + CUDNN_BEHAVIOR_NOTE_TYPE_COUNT];
  gint64 count = 0;

  if (!TRY (self, BackendGetAttribute, engine, name, type, G_N_ELEMENTS (notes), &count, notes))
    return TRUE;
  for (gint64 i = 0; i < count; i++) {
    if (notes[i] == note)
      return TRUE;
  }
  return FALSE;
}

/* Compiling an engine would hold up the first frame for seconds. */
static gboolean
is_suitable (GcvConvolutions *self, Descriptor configuration)
{
  Descriptor engine = descriptor_new (self, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  gint64 count;

  return TRY (self, BackendGetAttribute, configuration, CUDNN_ATTR_ENGINECFG_ENGINE,
             CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &engine) &&
      !has_note (self, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
          CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) &&
      !has_note (self, engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
          CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION);
}

/* Forgets a failure that only says that one engine does not fit. FALSE after any other. */
static gboolean
may_try_another (GcvConvolutions *self)
{
  const gint category = CUDNN_STATUS_CATEGORY (self->status);

  if (category == CUDNN_STATUS_NOT_SUPPORTED || category == CUDNN_STATUS_BAD_PARAM)
    self->status = CUDNN_STATUS_SUCCESS;
  return self->status == CUDNN_STATUS_SUCCESS;
}

/* Takes the first engine that works, in cuDNN's order. Timing them would let results differ from
 * run to run. */
static Descriptor
plan_with (GcvConvolutions *self, Descriptor operations, cudnnBackendHeurMode_t mode)
{
  Descriptor heuristics =
      DESCRIBE (self, ENGINEHEUR, DESCRIPTORS (ENGINEHEUR_OPERATION_GRAPH, operations),
          LIST (ENGINEHEUR_MODE, HEUR_MODE, cudnnBackendHeurMode_t, mode));
  Descriptor configurations[MAX_ENGINES];
  gint64 count = 0;

  for (gint i = 0; i < MAX_ENGINES; i++)
    configurations[i] = descriptor_new (self, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  if (!TRY (self, BackendGetAttribute, heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS,
          CUDNN_TYPE_BACKEND_DESCRIPTOR, MAX_ENGINES, &count, configurations))
    return NULL;

  for (gint64 i = 0; i < MIN (count, MAX_ENGINES) && may_try_another (self); i++) {
    if (!is_suitable (self, configurations[i]))
      continue;

    Descriptor plan = DESCRIBE (self, EXECUTION_PLAN, HANDLE (EXECUTION_PLAN_HANDLE, self),
        DESCRIPTORS (EXECUTION_PLAN_ENGINE_CONFIG, configurations[i]));
    if (plan)
      return plan;
  }
  if (may_try_another (self))
    self->status = CUDNN_STATUS_NOT_SUPPORTED;
  return NULL;
}

static Descriptor
plan_layer (GcvConvolutions *self, const GcvConvolution *layer)
{
  Descriptor operations = describe_layer (self, layer);
  Descriptor plan = plan_with (self, operations, CUDNN_HEUR_MODE_A);

  if (plan || !operations || !may_try_another (self))
    return plan;
  return plan_with (self, operations, CUDNN_HEUR_MODE_FALLBACK);
}

static Descriptor
bind_layer (GcvConvolutions *self, const GcvConvolution *layer, Descriptor plan, GcvArena *arena)
{
  gint64 size = 0, count;

  if (!TRY (self, BackendGetAttribute, plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
          CUDNN_TYPE_INT64, 1, &count, &size))
    return NULL;

  gpointer workspace = gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, size);
  return DESCRIBE (self, VARIANT_PACK,
      INTEGERS (VARIANT_PACK_UNIQUE_IDS, TENSOR_IN, TENSOR_FILTERS, TENSOR_BIASES, TENSOR_OUT),
      LIST (VARIANT_PACK_DATA_POINTERS, VOID_PTR, gpointer, layer->in, layer->shape->filters,
          layer->shape->biases, layer->out),
      LIST (VARIANT_PACK_WORKSPACE, VOID_PTR, gpointer, workspace));
}

static gboolean
check_status (GcvConvolutions *self, GError **error)
{
  if (self->status == CUDNN_STATUS_SUCCESS)
    return TRUE;
  gcv_set_error (error, GCV_ERROR, gcv_cudnn_classify (self->status),
      _ ("cuDNN cannot run the gaze model on this GPU: %s"),
      self->cudnn->GetErrorString (self->status));
  return FALSE;
}

static gboolean
plan_layers (GcvConvolutions *self, GcvArena *arena, const GcvConvolution *layers, GError **error)
{
  if (TRY (self, Create, &self->handle) &&
      TRY (self, SetStream, self->handle, gcv_stream_get_handle (self->stream))) {
    for (gint i = 0; i < self->count; i++) {
      self->plans[i] = plan_layer (self, &layers[i]);
      self->bindings[i] = bind_layer (self, &layers[i], self->plans[i], arena);
    }
  }
  return gcv_arena_check (arena, error) && check_status (self, error);
}

GcvConvolutions *
gcv_convolutions_new (
    GcvStream *stream, GcvArena *arena, const GcvConvolution *layers, gint count, GError **error)
{
  const GcvCudnn *cudnn = gcv_cudnn_load (error);

  if (!cudnn)
    return NULL;

  GcvConvolutions *self = g_new (GcvConvolutions, 1);
  *self = (GcvConvolutions){ stream, cudnn, .descriptors = g_ptr_array_new (),
    .plans = g_new0 (Descriptor, count), .bindings = g_new0 (Descriptor, count), .count = count };

  gcv_device_push (gcv_stream_get_device (stream));
  const gboolean ok = plan_layers (self, arena, layers, error);
  gcv_device_pop (gcv_stream_get_device (stream));
  if (!ok)
    g_clear_pointer (&self, gcv_convolutions_free);
  return self;
}

/* Not captured into a graph: a device-wide synchronise in any thread would break the capture. */
gboolean
gcv_convolutions_submit (GcvConvolutions *self, gint begin, gint end, GError **error)
{
  if (!gcv_stream_submit (self->stream, error))
    return FALSE;

  self->status = CUDNN_STATUS_SUCCESS;
  gcv_device_push (gcv_stream_get_device (self->stream));
  for (gint i = begin; i < end; i++) {
    if (!TRY (self, BackendExecute, self->handle, self->plans[i], self->bindings[i]))
      break;
  }
  gcv_device_pop (gcv_stream_get_device (self->stream));
  return check_status (self, error);
}

void
gcv_convolutions_free (GcvConvolutions *self)
{
  GcvDevice *device = gcv_stream_get_device (self->stream);

  gcv_device_push (device);
  for (guint i = self->descriptors->len; i > 0; i--)
    self->cudnn->BackendDestroyDescriptor (self->descriptors->pdata[i - 1]);
  if (self->handle)
    self->cudnn->Destroy (self->handle);
  gcv_device_pop (device);
  g_ptr_array_unref (self->descriptors);
  g_free (self->bindings);
  g_free (self->plans);
  g_free (self);
}
