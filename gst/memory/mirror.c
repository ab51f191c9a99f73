/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common.h"
#include "gst/memory/mirror.h"

#include <gst/video/video.h>

#define GST_CAT_DEFAULT gst_cuda_vision_memory_debug

#define MEMORY_TYPE "CudaVisionMirror"

typedef struct
{
  GstMemory memory;

  /* The rest is unused in a share, which goes by its parent. */
  GcvDevice *device;
  GMutex lock;
  GcvBlock *host;
  GcvBlock *copy;
  gboolean host_stale;
  gboolean copy_current;
} Mirror;

#define GST_TYPE_CUDA_VISION_MIRROR_ALLOCATOR (gst_cuda_vision_mirror_allocator_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaVisionMirrorAllocator, gst_cuda_vision_mirror_allocator, GST,
    CUDA_VISION_MIRROR_ALLOCATOR, GstAllocator)

struct _GstCudaVisionMirrorAllocator
{
  GstAllocator parent;
  GcvDevice *device;
};

G_DEFINE_TYPE (GstCudaVisionMirrorAllocator, gst_cuda_vision_mirror_allocator, GST_TYPE_ALLOCATOR)

static Mirror *
get_root (GstMemory *memory)
{
  return (Mirror *) (memory->parent ? memory->parent : memory);
}

/* Called with the lock held. */
static gboolean
refresh_host (Mirror *mirror, GError **error)
{
  if (mirror->host_stale &&
      !gcv_device_download (
          mirror->device, mirror->host->data, mirror->copy->data, mirror->memory.maxsize, error))
    return FALSE;
  mirror->host_stale = FALSE;
  return TRUE;
}

static gpointer
mirror_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  Mirror *mirror = get_root (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mirror->lock);
  g_autoptr (GError) error = NULL;

  if (!refresh_host (mirror, &error)) {
    GST_ERROR ("%s", error->message);
    return NULL;
  }
  if (flags & GST_MAP_WRITE)
    mirror->copy_current = FALSE;
  return mirror->host->data;
}

static void
mirror_unmap (GstMemory *memory)
{
}

static GstMemory *
mirror_share (GstMemory *memory, gssize offset, gssize size)
{
  Mirror *share = g_new0 (Mirror, 1);

  gst_memory_init (&share->memory, GST_MEMORY_FLAG_READONLY, memory->allocator,
      &get_root (memory)->memory, memory->maxsize, memory->align, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
  return &share->memory;
}

static GstMemory *
mirror_new (GstAllocator *allocator, gsize size, const GstAllocationParams *params, GError **error)
{
  GcvDevice *device = GST_CUDA_VISION_MIRROR_ALLOCATOR (allocator)->device;
  const gsize maxsize = params->prefix + size + params->padding;
  GcvBlock *host = gcv_device_take_block (device, GCV_MEMORY_PINNED, maxsize, error);

  if (!host)
    return NULL;

  Mirror *mirror = g_new0 (Mirror, 1);
  gst_memory_init (&mirror->memory, params->flags, allocator, NULL, maxsize, params->align,
      params->prefix, size);
  g_mutex_init (&mirror->lock);
  mirror->device = device;
  mirror->host = host;
  memset (host->data, 0, params->prefix);
  memset ((guint8 *) host->data + params->prefix + size, 0, params->padding);
  return &mirror->memory;
}

/* Plain memory serves too, at the cost of a copy. */
static GstMemory *
allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstMemory *memory =
      params->align < GCV_MEMORY_ALIGNMENT ? mirror_new (allocator, size, params, NULL) : NULL;

  return memory ? memory : gst_allocator_alloc (NULL, size, params);
}

static void
allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  Mirror *mirror = (Mirror *) memory;

  if (mirror->host) {
    gcv_device_return_block (mirror->device, mirror->host);
    if (mirror->copy)
      gcv_device_return_block (mirror->device, mirror->copy);
    g_mutex_clear (&mirror->lock);
  }
  g_free (mirror);
}

static void
allocator_finalize (GObject *object)
{
  gcv_device_unref (GST_CUDA_VISION_MIRROR_ALLOCATOR (object)->device);
  G_OBJECT_CLASS (gst_cuda_vision_mirror_allocator_parent_class)->finalize (object);
}

static void
gst_cuda_vision_mirror_allocator_class_init (GstCudaVisionMirrorAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = allocator_free;
}

static void
gst_cuda_vision_mirror_allocator_init (GstCudaVisionMirrorAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = MEMORY_TYPE;
  allocator->mem_map = mirror_map;
  allocator->mem_unmap = mirror_unmap;
  allocator->mem_share = mirror_share;
}

static GstAllocator *
allocator_new (GcvDevice *device)
{
  GstCudaVisionMirrorAllocator *self =
      g_object_new (GST_TYPE_CUDA_VISION_MIRROR_ALLOCATOR, "name", MEMORY_TYPE, NULL);

  self->device = gcv_device_ref (device);
  return gst_object_ref_sink (self);
}

GstMemory *
gst_cuda_vision_mirror_new (GcvDevice *device, gsize size, GError **error)
{
  g_autoptr (GstAllocator) allocator = allocator_new (device);
  const GstAllocationParams params = { 0 };

  return mirror_new (allocator, size, &params, error);
}

gboolean
gst_cuda_vision_is_mirror (GstMemory *memory, const GcvDevice *device)
{
  return GST_IS_CUDA_VISION_MIRROR_ALLOCATOR (memory->allocator) &&
      get_root (memory)->device == device;
}

guint8 *
gst_cuda_vision_mirror_get_device_data (GstMemory *memory, GstMapFlags flags, GError **error)
{
  Mirror *mirror = get_root (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mirror->lock);

  if (!mirror->copy)
    mirror->copy =
        gcv_device_take_block (mirror->device, GCV_MEMORY_DEVICE, memory->maxsize, error);
  if (!mirror->copy ||
      (!mirror->copy_current && (flags & GST_MAP_READ) &&
          !gcv_device_upload (
              mirror->device, mirror->copy->data, mirror->host->data, memory->maxsize, error)))
    return NULL;

  mirror->copy_current = TRUE;
  if (flags & GST_MAP_WRITE)
    mirror->host_stale = TRUE;
  return (guint8 *) mirror->copy->data + memory->offset;
}

gboolean
gst_cuda_vision_mirror_download (GstBuffer *buffer, GError **error)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;

  if (!memory || !GST_IS_CUDA_VISION_MIRROR_ALLOCATOR (memory->allocator))
    return TRUE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&get_root (memory)->lock);
  return refresh_host (get_root (memory), error);
}

void
gst_cuda_vision_mirror_propose (GcvDevice *device, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = allocator_new (device);
  g_autoptr (GstBufferPool) pool = NULL;
  GstAllocationParams params = { 0 };
  guint min_buffers = 0;
  gboolean need_pool;
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!caps || !gst_video_info_from_caps (&info, caps))
    return;

  /* What downstream asked for still holds, but its own pool and allocator are of no use to us. */
  if (gst_query_get_n_allocation_params (query) > 0)
    gst_query_parse_nth_allocation_param (query, 0, NULL, &params);
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &min_buffers, NULL);
  while (gst_query_get_n_allocation_params (query) > 0)
    gst_query_remove_nth_allocation_param (query, 0);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);

  if (need_pool) {
    pool = gst_video_buffer_pool_new ();
    GstStructure *config = gst_buffer_pool_get_config (pool);
    gst_buffer_pool_config_set_params (config, caps, info.size, min_buffers, 0);
    gst_buffer_pool_config_set_allocator (config, allocator, &params);
    gst_buffer_pool_set_config (pool, config);
  }
  gst_query_add_allocation_pool (query, pool, info.size, min_buffers, 0);
  gst_query_add_allocation_param (query, allocator, &params);
}
