/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/overlay.h"

#include "gst/meta/results.h"

static void
layer_clear (gpointer data)
{
  GcvLayer *layer = data;

  gcv_array_clear (&layer->values);
  gcv_array_clear (&layer->table);
}

GArray *
gst_cuda_vision_layers_new (void)
{
  GArray *layers = g_array_new (FALSE, FALSE, sizeof (GcvLayer));

  g_array_set_clear_func (layers, layer_clear);
  return layers;
}

void
gst_cuda_vision_layers_add (GArray *layers, const GcvLayer *layer)
{
  g_array_append_vals (layers, layer, 1);
  gcv_array_ref (layer->values);
  if (layer->table)
    gcv_array_ref (layer->table);
}

void
gst_cuda_vision_layers_add_all (GArray *to, const GArray *from)
{
  for (guint i = 0; i < from->len; i++)
    gst_cuda_vision_layers_add (to, &g_array_index (from, GcvLayer, i));
}

void
gst_cuda_vision_layers_move (GArray *to, GArray *from)
{
  gst_cuda_vision_layers_add_all (to, from);
  g_array_set_size (from, 0);
}

static gboolean
meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  GstCudaVisionOverlayMeta *self = (GstCudaVisionOverlayMeta *) meta;

  self->pending = gst_cuda_vision_layers_new ();
  self->deferred = gst_cuda_vision_layers_new ();
  self->drawn = self->drawn_as_last = FALSE;
  self->ticket = 0;
  return TRUE;
}

static void
meta_free (GstMeta *meta, GstBuffer *buffer)
{
  GstCudaVisionOverlayMeta *self = (GstCudaVisionOverlayMeta *) meta;

  g_array_unref (self->pending);
  g_array_unref (self->deferred);
}

static gboolean
meta_transform (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  const GstCudaVisionOverlayMeta *self = (GstCudaVisionOverlayMeta *) meta;

  if (!GST_META_TRANSFORM_IS_COPY (type))
    return FALSE;

  GstCudaVisionOverlayMeta *copy = gst_cuda_vision_buffer_ensure_overlay (to);
  if (gst_cuda_vision_buffer_is_encoding_of (to, from)) {
    g_array_set_size (copy->pending, 0);
    g_array_set_size (copy->deferred, 0);
  } else {
    gst_cuda_vision_layers_add_all (copy->pending, self->pending);
    gst_cuda_vision_layers_add_all (copy->deferred, self->deferred);
  }
  copy->drawn |= self->drawn;
  copy->drawn_as_last |= self->drawn_as_last;
  copy->ticket = self->ticket;
  return TRUE;
}

static gpointer
register_meta (gpointer unused)
{
  static const gchar *tags[] = { NULL };

  return (gpointer) gst_meta_register (
      gst_meta_api_type_register ("GstCudaVisionOverlayMetaAPI", tags), "GstCudaVisionOverlayMeta",
      sizeof (GstCudaVisionOverlayMeta), meta_init, meta_free, meta_transform);
}

static const GstMetaInfo *
get_info (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, register_meta, NULL);
}

GType
gst_cuda_vision_overlay_meta_api_get_type (void)
{
  return get_info ()->api;
}

GstCudaVisionOverlayMeta *
gst_cuda_vision_buffer_get_overlay (GstBuffer *buffer)
{
  return (GstCudaVisionOverlayMeta *) gst_buffer_get_meta (buffer, get_info ()->api);
}

GstCudaVisionOverlayMeta *
gst_cuda_vision_buffer_ensure_overlay (GstBuffer *buffer)
{
  GstCudaVisionOverlayMeta *meta = gst_cuda_vision_buffer_get_overlay (buffer);

  return meta ? meta : (GstCudaVisionOverlayMeta *) gst_buffer_add_meta (buffer, get_info (), NULL);
}

gboolean
gst_cuda_vision_buffer_has_pending_layers (GstBuffer *buffer)
{
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (buffer);

  return overlay && overlay->pending->len > 0;
}
