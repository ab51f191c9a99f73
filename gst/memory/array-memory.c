/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common.h"
#include "gst/memory/array-memory.h"
#include "gst/memory/interop.h"

#define GST_CAT_DEFAULT gst_cuda_vision_memory_debug

typedef struct
{
  GstMemory memory;
  GcvArray *array;
} ArrayMemory;

#define GST_TYPE_CUDA_VISION_ARRAY_ALLOCATOR (gst_cuda_vision_array_allocator_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaVisionArrayAllocator, gst_cuda_vision_array_allocator, GST,
    CUDA_VISION_ARRAY_ALLOCATOR, GstAllocator)

struct _GstCudaVisionArrayAllocator
{
  GstAllocator parent;
};

G_DEFINE_TYPE (GstCudaVisionArrayAllocator, gst_cuda_vision_array_allocator, GST_TYPE_ALLOCATOR)

static gpointer
array_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  GcvArray *array = ((ArrayMemory *) memory)->array;
  g_autoptr (GError) error = NULL;

  if (flags & GST_CUDA_VISION_MAP_CUDA)
    return gcv_device_get_backend (array->device) == GCV_BACKEND_CUDA ? array->data : NULL;

  gconstpointer values = gcv_array_read (array, &error);
  if (!values)
    GST_ERROR ("%s", error->message);
  return (gpointer) values;
}

static void
array_unmap (GstMemory *memory)
{
}

static GstMemory *
wrap (GstAllocator *allocator, GcvArray *array, gsize offset, gsize size)
{
  ArrayMemory *self = g_new0 (ArrayMemory, 1);

  gst_memory_init (&self->memory, GST_MEMORY_FLAG_READONLY, allocator, NULL,
      gcv_array_get_size (array), 0, offset, size);
  self->array = gcv_array_ref (array);
  return &self->memory;
}

static GstMemory *
array_share (GstMemory *memory, gssize offset, gssize size)
{
  return wrap (memory->allocator, ((ArrayMemory *) memory)->array, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
}

static void
allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  gcv_array_unref (((ArrayMemory *) memory)->array);
  g_free (memory);
}

static void
gst_cuda_vision_array_allocator_class_init (GstCudaVisionArrayAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = allocator_free;
}

static void
gst_cuda_vision_array_allocator_init (GstCudaVisionArrayAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "CudaVisionArray";
  allocator->mem_map = array_map;
  allocator->mem_unmap = array_unmap;
  allocator->mem_share = array_share;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC | GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

static gpointer
create_allocator (gpointer unused)
{
  return gst_object_ref_sink (g_object_new (GST_TYPE_CUDA_VISION_ARRAY_ALLOCATOR, NULL));
}

GstMemory *
gst_cuda_vision_array_memory_new (GcvArray *array)
{
  static GOnce allocator = G_ONCE_INIT;

  return wrap (g_once (&allocator, create_allocator, NULL), array, 0, gcv_array_get_size (array));
}

GcvArray *
gst_cuda_vision_array_memory_get_array (GstMemory *memory)
{
  return GST_IS_CUDA_VISION_ARRAY_ALLOCATOR (memory->allocator) ? ((ArrayMemory *) memory)->array
                                                                : NULL;
}
