/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/stream-cuda.h"
#include "gst/memory/interop.h"

#include <glib/gi18n-lib.h>
#include <gmodule.h>
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#define SHARED_GPUS 64

/* New in 1.24. They are looked up at run time, because a plugin built against 1.22 may be loaded by
 * a later GStreamer, whose producers push buffers before their work is done. */
static struct
{
  gpointer (*memory_get_stream) (GstMemory *memory);
  gpointer (*stream_get_handle) (gpointer handle);
} streams;

static gpointer
find_stream_functions (gpointer unused)
{
  GModule *library =
      g_module_open ("libgstcuda-1.0.so.0", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);

  if (library &&
      g_module_symbol (
          library, "gst_cuda_memory_get_stream", (gpointer *) &streams.memory_get_stream) &&
      g_module_symbol (
          library, "gst_cuda_stream_get_handle", (gpointer *) &streams.stream_get_handle))
    return library;
  return NULL;
}

GstCudaContext *
gst_cuda_vision_interop_get_context (GstBuffer *buffer)
{
  if (gst_buffer_n_memory (buffer) != 1)
    return NULL;

  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  return gst_is_cuda_memory (memory) ? GST_CUDA_MEMORY_CAST (memory)->context : NULL;
}

gboolean
gst_cuda_vision_interop_is_device (GstCudaContext *cuda_context, const GcvDevice *device)
{
  return gst_cuda_context_get_handle (cuda_context) == gcv_device_get_handle (device);
}

gboolean
gst_cuda_vision_interop_is_on_gpu (GstCudaContext *cuda_context, gint device_id)
{
  guint actual = 0;

  g_object_get (cuda_context, "cuda-device-id", &actual, NULL);
  return device_id < 0 || actual == (guint) device_id;
}

GcvDevice *
gst_cuda_vision_interop_new_device (GstCudaContext *cuda_context, GError **error)
{
  return gcv_device_new_borrowed (gst_cuda_context_get_handle (cuda_context),
      gst_object_ref (cuda_context), gst_object_unref, error);
}

GstContext *
gst_cuda_vision_interop_get_default (gint device_id, GError **error)
{
  static GWeakRef made[SHARED_GPUS];
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GWeakRef *slot = &made[MAX (device_id, 0) % SHARED_GPUS];
  g_autoptr (GObject) owned = g_weak_ref_get (slot);

  if (!owned || !gst_cuda_vision_interop_is_on_gpu (GST_CUDA_CONTEXT (owned), device_id)) {
    g_clear_object (&owned);
    if (gst_cuda_load_library ())
      owned = G_OBJECT (gst_cuda_context_new (MAX (device_id, 0)));
    g_weak_ref_set (slot, owned);
  }
  if (owned)
    return gst_context_new_cuda_context (GST_CUDA_CONTEXT (owned));

  gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
      _ ("GStreamer could not create a context on CUDA device %d."), MAX (device_id, 0));
  return NULL;
}

void
gst_cuda_vision_interop_offer (
    GstElement *element, GstContext *context, gint device_id, GstCudaContext **cuda_context)
{
  gst_cuda_handle_set_context (element, context, device_id, cuda_context);
}

gboolean
gst_cuda_vision_interop_answer (GstElement *element, GstQuery *query, GstCudaContext *cuda_context)
{
  return gst_cuda_handle_context_query (element, query, cuda_context);
}

gboolean
gst_cuda_vision_interop_follow (GcvStream *stream, GstBuffer *buffer, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const gboolean has_streams = g_once (&once, find_stream_functions, NULL) != NULL;

  /* 1.22's decoders wait before they push, and the default stream would wait for all of them. */
  if (!has_streams && GST_BUFFER_FLAG_IS_SET (buffer, GST_CUDA_VISION_BUFFER_FLAG_DECODED))
    return TRUE;

  gpointer upstream =
      has_streams ? streams.memory_get_stream (gst_buffer_peek_memory (buffer, 0)) : NULL;
  /* Memory without a stream of its own is written on the default stream. */
  return gcv_stream_follow_handle (
      stream, upstream ? streams.stream_get_handle (upstream) : cudaStreamLegacy, error);
}

/* What a pool was made for. Comparing its caps on every frame would take longer than the copy. */
#define POOL_INFO "gst-cuda-vision-info"

static GstBufferPool *
pool_new (GstCudaContext *cuda_context, const GstVideoInfo *info)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  GstBufferPool *pool = gst_cuda_buffer_pool_new (cuda_context);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  g_object_set_data_full (
      G_OBJECT (pool), POOL_INFO, gst_video_info_copy (info), (GDestroyNotify) gst_video_info_free);
  gst_buffer_pool_config_set_params (config, caps, info->size, 0, 0);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!gst_buffer_pool_set_config (pool, config) || !gst_buffer_pool_set_active (pool, TRUE))
    gst_clear_object (&pool);
  return pool;
}

GstBuffer *
gst_cuda_vision_interop_acquire (
    GstBufferPool **pool, GstCudaContext *cuda_context, const GstVideoInfo *info, GError **error)
{
  GstBuffer *buffer = NULL;

  if (*pool &&
      (GST_CUDA_BUFFER_POOL (*pool)->context != cuda_context ||
          !gst_video_info_is_equal (g_object_get_data (G_OBJECT (*pool), POOL_INFO), info)))
    gst_cuda_vision_clear_pool (pool);
  if (!*pool)
    *pool = pool_new (cuda_context, info);

  if (!*pool || gst_buffer_pool_acquire_buffer (*pool, &buffer, NULL) != GST_FLOW_OK) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_NO_MEMORY,
        _ ("Could not get GPU memory for a copy of the frame."));
  }
  return buffer;
}
