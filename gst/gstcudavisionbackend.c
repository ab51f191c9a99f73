/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/gstcudavisionbackend.h"
#include "gst/gstcudavisionfilter.h"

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

GcvDevice *
gst_cuda_vision_backend_open (
    GstCudaVisionBackend *self, GstCudaVisionBackendChoice choice, gint device_id, GError **error)
{
  GstElement *element = self->element;
  g_autoptr (GstContext) given = gst_element_get_context (element, GST_CUDA_VISION_CONTEXT_TYPE);
  GcvDevice *device = NULL;

  self->device_id = device_id;
  self->choice = choice == GST_CUDA_VISION_BACKEND_AUTO && device_id >= 0
      ? GST_CUDA_VISION_BACKEND_CUDA
      : choice;
  if (self->choice == GST_CUDA_VISION_BACKEND_CPU)
    return gcv_device_new_cpu ();

  replace_shared (self, NULL, TRUE);
  if (given)
    gst_cuda_vision_backend_set_context (self, given);
  if (gst_cuda_vision_interop_ensure (element, device_id, &self->shared, error))
    device = gst_cuda_vision_interop_new_device (self->shared, error);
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
  GST_OBJECT_LOCK (self->element);
  g_autoptr (GstObject) shared = self->shared ? gst_object_ref (self->shared) : NULL;
  GST_OBJECT_UNLOCK (self->element);
  return shared && gst_cuda_vision_interop_answer (self->element, query, shared);
}
