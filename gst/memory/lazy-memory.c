/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/lazy-memory.h"

#include "gst/memory/interop.h"

typedef struct
{
  GstMemory memory;
  GstCudaVisionFillFunc fill;
  gpointer data;
  GDestroyNotify free_data;
  /* Its value is the bytes. */
  GOnce filled;
} LazyMemory;

#define GST_TYPE_CUDA_VISION_LAZY_ALLOCATOR (gst_cuda_vision_lazy_allocator_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaVisionLazyAllocator, gst_cuda_vision_lazy_allocator, GST,
    CUDA_VISION_LAZY_ALLOCATOR, GstAllocator)

struct _GstCudaVisionLazyAllocator
{
  GstAllocator parent;
};

G_DEFINE_TYPE (GstCudaVisionLazyAllocator, gst_cuda_vision_lazy_allocator, GST_TYPE_ALLOCATOR)

static gpointer
make_bytes (gpointer memory)
{
  const LazyMemory *self = memory;
  g_autofree guint8 *bytes = g_malloc0 (self->memory.maxsize);

  return self->fill (bytes, self->data) ? g_steal_pointer (&bytes) : NULL;
}

static gpointer
lazy_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  if (flags & GST_CUDA_VISION_MAP_CUDA)
    return NULL;
  return g_once (&((LazyMemory *) memory)->filled, make_bytes, memory);
}

static void
lazy_unmap (GstMemory *memory)
{
}

static void
lazy_free (GstAllocator *allocator, GstMemory *memory)
{
  LazyMemory *self = (LazyMemory *) memory;

  self->free_data (self->data);
  g_free (self->filled.retval);
  g_free (self);
}

static void
gst_cuda_vision_lazy_allocator_class_init (GstCudaVisionLazyAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = lazy_free;
}

static void
gst_cuda_vision_lazy_allocator_init (GstCudaVisionLazyAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "CudaVisionLazy";
  allocator->mem_map = lazy_map;
  allocator->mem_unmap = lazy_unmap;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstMemory *
gst_cuda_vision_lazy_memory_new (
    gsize size, GstCudaVisionFillFunc fill, gpointer data, GDestroyNotify free_data)
{
  g_autoptr (GstAllocator) allocator =
      gst_object_ref_sink (g_object_new (GST_TYPE_CUDA_VISION_LAZY_ALLOCATOR, NULL));
  LazyMemory *self = g_new (LazyMemory, 1);

  *self = (LazyMemory){ .fill = fill, .data = data, .free_data = free_data, .filled = G_ONCE_INIT };
  gst_memory_init (&self->memory, GST_MEMORY_FLAG_READONLY | GST_MEMORY_FLAG_NO_SHARE, allocator,
      NULL, size, 0, 0, size);
  return &self->memory;
}
