/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/motion.h"

typedef struct
{
  GstMeta meta;
  GcvMotion *motion;
  GstBuffer *pixels;
} MotionMeta;

static gboolean
meta_init (GstMeta *meta, gpointer motion, GstBuffer *buffer)
{
  MotionMeta *self = (MotionMeta *) meta;

  self->motion = gcv_motion_copy (motion);
  self->pixels = gst_buffer_new ();
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++)
    gst_buffer_append_memory (self->pixels, gst_buffer_get_memory (buffer, i));
  return TRUE;
}

static void
meta_free (GstMeta *meta, GstBuffer *buffer)
{
  MotionMeta *self = (MotionMeta *) meta;

  g_clear_pointer (&self->motion, gcv_motion_free);
  gst_buffer_unref (self->pixels);
}

static gpointer
register_meta (gpointer unused)
{
  static const gchar *tags[] = { GST_META_TAG_MEMORY_STR, NULL };

  return (gpointer) gst_meta_register (
      gst_meta_api_type_register ("GstCudaVisionMotionMetaAPI", tags), "GstCudaVisionMotionMeta",
      sizeof (MotionMeta), meta_init, meta_free, NULL);
}

static const GstMetaInfo *
get_info (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, register_meta, NULL);
}

void
gst_cuda_vision_buffer_add_motion (GstBuffer *buffer, const GcvMotion *motion)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    if (GST_MEMORY_IS_NO_SHARE (gst_buffer_peek_memory (buffer, i)))
      return;
  }
  gst_buffer_add_meta (buffer, get_info (), (gpointer) motion);
}

GcvMotion *
gst_cuda_vision_buffer_take_motion (GstBuffer *buffer)
{
  MotionMeta *meta = (MotionMeta *) gst_buffer_get_meta (buffer, get_info ()->api);

  if (!meta)
    return NULL;

  gboolean same = gst_buffer_n_memory (buffer) == gst_buffer_n_memory (meta->pixels);
  for (guint i = 0; same && i < gst_buffer_n_memory (buffer); i++)
    same = gst_buffer_peek_memory (buffer, i) == gst_buffer_peek_memory (meta->pixels, i);

  GcvMotion *motion = same ? g_steal_pointer (&meta->motion) : NULL;
  gst_buffer_remove_meta (buffer, &meta->meta);
  return motion;
}
