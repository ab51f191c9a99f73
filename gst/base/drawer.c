/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/drawer.h"

#include "gst/memory/interop.h"

static void
replace_stream (GstCudaVisionDrawer *self, GcvStream *stream)
{
  g_autoptr (GcvStream) old = self->stream;

  g_clear_pointer (&self->painter, gcv_painter_free);
  GST_OBJECT_LOCK (self->element);
  self->stream = stream;
  GST_OBJECT_UNLOCK (self->element);
}

gboolean
gst_cuda_vision_drawer_use_device (GstCudaVisionDrawer *self, GcvDevice *device, GError **error)
{
  if (self->stream && gcv_stream_get_device (self->stream) == device)
    return TRUE;

  GcvStream *stream = gcv_stream_new (device, error);
  if (stream)
    replace_stream (self, stream);
  return stream != NULL;
}

void
gst_cuda_vision_drawer_stop (GstCudaVisionDrawer *self)
{
  g_autoptr (GcvDevice) device =
      self->stream ? gcv_device_ref (gcv_stream_get_device (self->stream)) : NULL;

  gst_cuda_vision_clear_pool (&self->cuda_pool);
  replace_stream (self, NULL);
  /* Other pipelines, or results that an application keeps, may hold the device for long. */
  if (device)
    gcv_device_trim_if_quiet (device);
}

static gboolean
replace_with_copy (GstCudaVisionDrawer *self, GstCudaVisionFrameState *state, GError **error)
{
  const gboolean stays_cuda =
      self->cuda_caps || gst_cuda_vision_buffer_is_within_reach (state->buffer, self->stream);
  GstBuffer *copy = gst_cuda_vision_buffer_copy (
      state->buffer, state->info, self->stream, stays_cuda ? &self->cuda_pool : NULL, error);

  if (!copy)
    return FALSE;
  g_ptr_array_add (state->replaced, state->buffer);
  state->buffer = copy;
  return TRUE;
}

static gboolean
wants_mirror (const GstCudaVisionDrawer *self, GstBuffer *buffer)
{
  return !self->cuda_caps && !gst_cuda_vision_buffer_is_within_reach (buffer, self->stream);
}

gboolean
gst_cuda_vision_drawer_keep_upload (
    GstCudaVisionDrawer *self, GstCudaVisionFrameState *state, GError **error)
{
  return !wants_mirror (self, state->buffer) || replace_with_copy (self, state, error);
}

/* Where the frame is if that is a GPU, else where the overlays are. */
gboolean
gst_cuda_vision_drawer_choose_device (
    GstCudaVisionDrawer *self, GstBuffer *buffer, const GArray *layers, GError **error)
{
  GstCudaContext *cuda_context = gst_cuda_vision_interop_get_context (buffer);
  GcvDevice *of_layers = g_array_index (layers, GcvLayer, 0).values->device;

  if (self->device_is_set)
    return TRUE;
  if (!cuda_context || gcv_device_get_backend (of_layers) == GCV_BACKEND_CPU ||
      gst_cuda_vision_interop_is_device (cuda_context, of_layers))
    return gst_cuda_vision_drawer_use_device (self, of_layers, error);

  g_autoptr (GcvDevice) device = gst_cuda_vision_interop_new_device (cuda_context, error);
  return device && gst_cuda_vision_drawer_use_device (self, device, error);
}

gboolean
gst_cuda_vision_drawer_open (
    GstCudaVisionDrawer *self, GstCudaVisionFrameState *state, GError **error)
{
  const gboolean in_place =
      gst_cuda_vision_buffer_can_be_drawn_on (state->buffer) && !wants_mirror (self, state->buffer);

  if (!self->painter)
    self->painter = gcv_painter_new (self->stream);
  if ((in_place || replace_with_copy (self, state, error)) &&
      gst_cuda_vision_mapping_open (
          &self->mapping, state->buffer, state->info, self->stream, GST_MAP_READWRITE, error))
    return TRUE;

  gcv_stream_discard (self->stream);
  return FALSE;
}

gboolean
gst_cuda_vision_drawer_submit (
    GstCudaVisionDrawer *self, const GArray *layers, const GcvVetoes *vetoes, GError **error)
{
  return gcv_painter_submit (self->painter, &self->mapping.frame, (const GcvLayer *) layers->data,
      layers->len, vetoes, error);
}

gboolean
gst_cuda_vision_drawer_collect (GstCudaVisionDrawer *self, gboolean submitted, GError **error)
{
  const gboolean drawn = gcv_painter_collect (self->painter, submitted ? error : NULL) && submitted;

  return gst_cuda_vision_mapping_close (&self->mapping, drawn ? error : NULL) && drawn;
}
