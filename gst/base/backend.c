/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/backend.h"
#include "gst/common.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_backend_debug

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaContext, gst_object_unref)

GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionBackend, gst_cuda_vision_backend,
    { GST_CUDA_VISION_BACKEND_AUTO, "CUDA if it can be used, else the CPU", "auto" },
    { GST_CUDA_VISION_BACKEND_CUDA, "CUDA", "cuda" },
    { GST_CUDA_VISION_BACKEND_CPU, "The CPU", "cpu" })

static gboolean
is_first_in_pipeline (GstElement *element, const gchar *message)
{
  GstObject *top = gst_object_ref (element);
  GstObject *parent;

  while ((parent = gst_object_get_parent (top))) {
    gst_object_unref (top);
    top = parent;
  }

  const gboolean first = g_object_replace_data (G_OBJECT (top), message, NULL, element, NULL, NULL);
  gst_object_unref (top);
  return first;
}

GcvDevice *
gst_cuda_vision_backend_fall_back (GstCudaVisionBackend *self, GError **error)
{
  if (self->choice != GST_CUDA_VISION_BACKEND_AUTO ||
      !g_error_matches (*error, GCV_ERROR, GCV_ERROR_UNAVAILABLE))
    return NULL;

  if (is_first_in_pipeline (self->element, (*error)->message)) {
    GST_ELEMENT_WARNING (self->element, RESOURCE, NOT_FOUND,
        (_ ("%s Running on the CPU, which is much slower; backend=cpu silences this warning."),
            (*error)->message),
        (NULL));
  }
  g_clear_error (error);
  return gcv_device_new_cpu ();
}

static void
replace_cuda_context (GstCudaVisionBackend *self, GstCudaContext *cuda_context, gboolean open)
{
  GST_OBJECT_LOCK (self->element);
  g_autoptr (GstCudaContext) old = self->cuda_context;
  self->cuda_context = cuda_context ? gst_object_ref (cuda_context) : NULL;
  self->open = open;
  GST_OBJECT_UNLOCK (self->element);
}

static GstCudaContext *
ref_cuda_context (GstCudaVisionBackend *self)
{
  GST_OBJECT_LOCK (self->element);
  GstCudaContext *cuda_context = self->cuda_context ? gst_object_ref (self->cuda_context) : NULL;
  GST_OBJECT_UNLOCK (self->element);
  return cuda_context;
}

/* Goes on to the next pad while the element has no context. */
static gboolean
ask_neighbour (GstElement *element, GstPad *pad, gpointer backend)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_VISION_CONTEXT_TYPE);
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  if (context)
    gst_cuda_vision_backend_set_context (backend, context);

  g_autoptr (GstCudaContext) cuda_context = ref_cuda_context (backend);
  return cuda_context == NULL;
}

/* GStreamer's usual order: what the element was given, its neighbours', the application's. */
static GstCudaContext *
find_cuda_context (GstCudaVisionBackend *self, GError **error)
{
  GstElement *element = self->element;
  g_autoptr (GstContext) given = gst_element_get_context (element, GST_CUDA_VISION_CONTEXT_TYPE);
  GstCudaContext *cuda_context;

  if (given)
    gst_cuda_vision_backend_set_context (self, given);
  if ((cuda_context = ref_cuda_context (self)))
    return cuda_context;

  gst_element_foreach_pad (element, ask_neighbour, self);
  if ((cuda_context = ref_cuda_context (self)))
    return cuda_context;

  gst_element_post_message (
      element, gst_message_new_need_context (GST_OBJECT (element), GST_CUDA_VISION_CONTEXT_TYPE));
  if ((cuda_context = ref_cuda_context (self)))
    return cuda_context;

  GstContext *context = gst_cuda_vision_interop_get_default (self->device_id, error);
  if (!context)
    return NULL;
  gst_element_set_context (element, context);
  gst_element_post_message (element, gst_message_new_have_context (GST_OBJECT (element), context));
  return ref_cuda_context (self);
}

GcvDevice *
gst_cuda_vision_backend_open (
    GstCudaVisionBackend *self, GstCudaVisionBackendChoice choice, gint device_id, GError **error)
{
  self->device_id = device_id;
  self->choice = choice == GST_CUDA_VISION_BACKEND_AUTO && device_id >= 0
      ? GST_CUDA_VISION_BACKEND_CUDA
      : choice;
  if (self->choice == GST_CUDA_VISION_BACKEND_CPU)
    return gcv_device_new_cpu ();

  replace_cuda_context (self, NULL, TRUE);
  /* The probe comes first: libgstcuda gives no reason, and in 1.22 cannot cope with a failing
   * cuInit. Without a device id, the GPU is that of the context yet to be found. */
  const gboolean usable = device_id < 0 ? gcv_cuda_load (error) : gcv_cuda_probe (device_id, error);
  g_autoptr (GstCudaContext) cuda_context = usable ? find_cuda_context (self, error) : NULL;
  GcvDevice *device =
      cuda_context ? gst_cuda_vision_interop_new_device (cuda_context, error) : NULL;
  if (device)
    return device;

  gst_cuda_vision_backend_close (self);
  return gst_cuda_vision_backend_fall_back (self, error);
}

void
gst_cuda_vision_backend_close (GstCudaVisionBackend *self)
{
  replace_cuda_context (self, NULL, FALSE);
}

GcvDevice *
gst_cuda_vision_backend_follow (
    GstCudaVisionBackend *self, GcvDevice *current, GstBuffer *buffer, GError **error)
{
  GstCudaContext *cuda_context = gst_cuda_vision_interop_get_context (buffer);

  if (!cuda_context || gcv_device_get_backend (current) == GCV_BACKEND_CPU ||
      gst_cuda_vision_interop_is_device (cuda_context, current) ||
      !gst_cuda_vision_interop_is_on_gpu (cuda_context, self->device_id))
    return gcv_device_ref (current);

  GST_INFO_OBJECT (self->element, "moving to the context of the incoming memory");
  replace_cuda_context (self, cuda_context, TRUE);
  return gst_cuda_vision_interop_new_device (cuda_context, error);
}

void
gst_cuda_vision_backend_set_context (GstCudaVisionBackend *self, GstContext *context)
{
  g_autoptr (GstCudaContext) offered = NULL;

  gst_cuda_vision_interop_offer (self->element, context, self->device_id, &offered);
  GST_OBJECT_LOCK (self->element);
  if (self->open && !self->cuda_context)
    self->cuda_context = g_steal_pointer (&offered);
  GST_OBJECT_UNLOCK (self->element);
}

gboolean
gst_cuda_vision_backend_answer (GstCudaVisionBackend *self, GstQuery *query)
{
  g_autoptr (GstCudaContext) cuda_context = ref_cuda_context (self);

  return cuda_context && gst_cuda_vision_interop_answer (self->element, query, cuda_context);
}
