/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/python/tensor.h"

#include "cudavision/result.h"
#include "lib/python/primary.h"

#include <glib/gi18n-lib.h>

/* GST_MAP_CUDA, without the toolkit's headers. */
#define MAP_CUDA ((GstMapFlags) (GST_MAP_FLAG_LAST << 1))
#define DL_CPU 1
#define DL_CUDA 2
#define UNUSED_CAPSULE "dltensor"

/* From the interpreter that loaded this library, whatever its version. */
extern int PyCapsule_IsValid (gpointer capsule, const char *name) __attribute__ ((weak));
extern gpointer PyCapsule_GetPointer (gpointer capsule, const char *name) __attribute__ ((weak));

typedef struct
{
  guint8 code, bits;
  guint16 lanes;
} DataType;

typedef struct _Tensor Tensor;
struct _Tensor
{
  /* The layout of a DLManagedTensor. */
  gpointer data;
  gint32 device_type, device_id, dimensions;
  DataType type;
  gint64 *shape, *strides;
  guint64 byte_offset;
  gpointer manager;
  void (*deleter) (Tensor *self);

  gint64 sides[2], steps[2];
  GstMapInfo map;
  gpointer stream;
};

static const struct
{
  const gchar *name;
  DataType type;
} types[] = {
  { "int32", { 0, 32, 1 } },
  { "int64", { 0, 64, 1 } },
  { "uint8", { 1, 8, 1 } },
  { "uint32", { 1, 32, 1 } },
  { "float32", { 2, 32, 1 } },
};

GstStructure *
cudavision_python_array_new (GstBuffer *buffer, const gchar *key, const gchar *name)
{
  g_autoptr (CudaVisionResult) result = cudavision_result_new_from_buffer (buffer, key);
  GstStructure *array = NULL;

  if (result)
    gst_structure_get (
        cudavision_result_get_fields (result), name, GST_TYPE_STRUCTURE, &array, NULL);
  return array;
}

void
cudavision_python_array_free (GstStructure *array)
{
  gst_structure_free (array);
}

static GstMemory *
peek_memory (const GstStructure *array)
{
  return gst_buffer_peek_memory (
      gst_value_get_buffer (gst_structure_get_value (array, "buffer")), 0);
}

gint
cudavision_python_array_get_gpu (const GstStructure *array)
{
  GstMemory *memory = peek_memory (array);
  GstMapInfo map;

  /* Other memory would ignore the flag, and give a host address. */
  if (!gst_memory_is_type (memory, "CudaVisionArray") ||
      !gst_memory_map (memory, &map, GST_MAP_READ | MAP_CUDA))
    return -1;

  const gint gpu = gcv_primary_find_gpu (map.data);
  gst_memory_unmap (memory, &map);
  return gpu;
}

static void
tensor_free (Tensor *self)
{
  GstMemory *memory = self->map.memory;

  /* A consumer lets go as soon as its kernels are queued, and a later frame gets this memory. */
  if (self->device_type == DL_CUDA)
    gcv_primary_wait (self->device_id, self->stream);
  gst_memory_unmap (memory, &self->map);
  gst_memory_unref (memory);
  g_free (self);
}

static void
describe (Tensor *self, const GstStructure *array)
{
  gint rows = 0, columns = 1;

  gst_structure_get_int (array, "rows", &rows);
  self->dimensions = gst_structure_get_int (array, "columns", &columns) ? 2 : 1;
  self->sides[0] = rows;
  self->sides[1] = self->steps[0] = columns;
  self->steps[1] = 1;
  self->shape = self->sides;
  self->strides = self->steps;
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++) {
    if (g_strcmp0 (gst_structure_get_string (array, "type"), types[i].name) == 0)
      self->type = types[i].type;
  }
}

gpointer
cudavision_python_array_export (
    const GstStructure *array, gboolean on_gpu, gpointer stream, GError **error)
{
  GstMemory *memory = peek_memory (array);
  g_autofree Tensor *self = g_new0 (Tensor, 1);

  if (!gst_memory_map (memory, &self->map, GST_MAP_READ | (on_gpu ? MAP_CUDA : 0))) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        _ ("The array could not be read from the GPU."));
    return NULL;
  }
  if (on_gpu && !gcv_primary_owns (self->map.data)) {
    gst_memory_unmap (memory, &self->map);
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        _ ("The array is in a CUDA context of GStreamer's. Call "
           "cudavision.use_primary_context(pipeline) before the pipeline starts."));
    return NULL;
  }

  gst_memory_ref (memory);
  describe (self, array);
  self->data = self->map.data;
  self->device_type = on_gpu ? DL_CUDA : DL_CPU;
  self->device_id = on_gpu ? gcv_primary_find_gpu (self->data) : 0;
  self->stream = stream;
  self->deleter = tensor_free;
  return g_steal_pointer (&self);
}

void
cudavision_python_capsule_free (gpointer capsule)
{
  /* A consumer renames the capsule, and then owns the tensor. */
  if (PyCapsule_IsValid (capsule, UNUSED_CAPSULE))
    tensor_free (PyCapsule_GetPointer (capsule, UNUSED_CAPSULE));
}
