/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/backend.h"
#include "gst/base/filter.h"

#include <glib/gi18n-lib.h>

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
replace_shared (GstCudaVisionBackend *self, GstCudaVisionShared *shared, gboolean open)
{
  GST_OBJECT_LOCK (self->element);
  g_autoptr (GstObject) old = self->shared;
  self->shared = shared ? gst_object_ref (shared) : NULL;
  self->open = open;
  GST_OBJECT_UNLOCK (self->element);
}

static GstCudaVisionShared *
ref_shared (GstCudaVisionBackend *self)
{
  GST_OBJECT_LOCK (self->element);
  GstCudaVisionShared *shared = self->shared ? gst_object_ref (self->shared) : NULL;
  GST_OBJECT_UNLOCK (self->element);
  return shared;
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

  g_autoptr (GstObject) shared = ref_shared (backend);
  return shared == NULL;
}

/* GStreamer's usual order: what the element was given, its neighbours', the application's. */
static GstCudaVisionShared *
find_shared (GstCudaVisionBackend *self, GError **error)
{
  GstElement *element = self->element;
  g_autoptr (GstContext) given = gst_element_get_context (element, GST_CUDA_VISION_CONTEXT_TYPE);
  GstCudaVisionShared *shared;

  if (given)
    gst_cuda_vision_backend_set_context (self, given);
  if ((shared = ref_shared (self)))
    return shared;

  gst_element_foreach_pad (element, ask_neighbour, self);
  if ((shared = ref_shared (self)))
    return shared;

  gst_element_post_message (
      element, gst_message_new_need_context (GST_OBJECT (element), GST_CUDA_VISION_CONTEXT_TYPE));
  if ((shared = ref_shared (self)))
    return shared;

  GstContext *context = gst_cuda_vision_interop_get_default (self->device_id, error);
  if (!context)
    return NULL;
  gst_element_set_context (element, context);
  gst_element_post_message (element, gst_message_new_have_context (GST_OBJECT (element), context));
  return ref_shared (self);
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

  replace_shared (self, NULL, TRUE);
  /* The probe comes first: libgstcuda gives no reason, and in 1.22 cannot cope with a failing
   * cuInit. */
  g_autoptr (GstObject) shared =
      gcv_cuda_probe (device_id, error) ? find_shared (self, error) : NULL;
  GcvDevice *device = shared ? gst_cuda_vision_interop_new_device (shared, error) : NULL;
  if (device)
    return device;

  gst_cuda_vision_backend_close (self);
  return gst_cuda_vision_backend_fall_back (self, error);
}

void
gst_cuda_vision_backend_close (GstCudaVisionBackend *self)
{
  replace_shared (self, NULL, FALSE);
}

GcvDevice *
gst_cuda_vision_backend_follow (
    GstCudaVisionBackend *self, GcvDevice *current, GstBuffer *buffer, GError **error)
{
  GstCudaVisionShared *shared = gst_cuda_vision_interop_get_shared (buffer);

  if (!shared || gcv_device_get_backend (current) == GCV_BACKEND_CPU ||
      gst_cuda_vision_interop_is_device (shared, current) ||
      !gst_cuda_vision_interop_is_on_gpu (shared, self->device_id))
    return gcv_device_ref (current);

  GST_INFO_OBJECT (self->element, "moving to the context of the incoming memory");
  replace_shared (self, shared, TRUE);
  return gst_cuda_vision_interop_new_device (shared, error);
}

void
gst_cuda_vision_backend_set_context (GstCudaVisionBackend *self, GstContext *context)
{
  g_autoptr (GstObject) offered = NULL;

  gst_cuda_vision_interop_offer (self->element, context, self->device_id, &offered);
  GST_OBJECT_LOCK (self->element);
  if (self->open && !self->shared)
    self->shared = g_steal_pointer (&offered);
  GST_OBJECT_UNLOCK (self->element);
}

gboolean
gst_cuda_vision_backend_answer (GstCudaVisionBackend *self, GstQuery *query)
{
  g_autoptr (GstObject) shared = ref_shared (self);

  return shared && gst_cuda_vision_interop_answer (self->element, query, shared);
}
