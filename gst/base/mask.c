/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/mask.h"

#include "gst/meta/analytics.h"

#include <glib/gi18n-lib.h>

/* A detector may name each thing differently, as a reader of bar codes does. */
#define MAX_OTHER_TYPES 20

GQuark
gst_cuda_vision_mask_settings_get_roi_type (const GstCudaVisionMaskSettings *settings)
{
  return settings->roi_type && *settings->roi_type ? g_quark_from_string (settings->roi_type) : 0;
}

static void
forget_types (GstCudaVisionMask *self)
{
  g_clear_pointer (&self->other_types, g_hash_table_unref);
  self->found = FALSE;
}

void
gst_cuda_vision_mask_set_roi_type (GstCudaVisionMask *self, GQuark roi_type)
{
  if (roi_type != self->roi_type)
    forget_types (self);
  self->roi_type = roi_type;
}

gboolean
gst_cuda_vision_mask_load (
    GstCudaVisionMask *self, const GstCudaVisionMaskSettings *settings, GstPad *pad, GError **error)
{
  if (self->location_writes != settings->location_writes) {
    g_clear_pointer (&self->still, gst_cuda_vision_still_free);
    self->has_picture = FALSE;
  }
  self->location_writes = settings->location_writes;
  if (self->still || !settings->location || !*settings->location)
    return TRUE;

  g_autoptr (GcvDevice) cpu = gcv_device_new_cpu ();
  g_autoptr (GcvStream) host = gcv_stream_new (cpu, error);
  if (host)
    self->still = gst_cuda_vision_still_load (
        settings->location, GST_CUDA_VISION_STILL_MASK, host, pad, error);
  return self->still != NULL;
}

/* Clips a span to the frame's @length, and scales it outwards to @mask_length. */
static void
place_span (gint64 start, gint64 size, gint length, gint mask_length, gint *begin, gint *end)
{
  const gint64 first = CLAMP (start, 0, length), last = CLAMP (start + size, 0, length);

  *begin = (gint) (first * mask_length / length);
  *end = last > first ? (gint) ((last * mask_length + length - 1) / length) : *begin;
}

static void
add_boxes (GstCudaVisionMask *self, GstBuffer *buffer, const GcvFrame *frame, GArray *boxes)
{
  g_autoptr (GArray) regions = gst_cuda_vision_buffer_list_regions (buffer);
  const GcvFrame *mask = &self->mask->frame;

  if (!self->other_types)
    self->other_types = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < regions->len; i++) {
    const GstCudaVisionRegion *region = &g_array_index (regions, GstCudaVisionRegion, i);
    GcvMaskBox box;

    if (region->type != self->roi_type) {
      if (region->type && g_hash_table_size (self->other_types) < MAX_OTHER_TYPES)
        g_hash_table_add (self->other_types, (gpointer) g_quark_to_string (region->type));
      continue;
    }
    self->found = TRUE;
    place_span ((gint64) region->box.x - frame->origin_x, region->box.w, frame->width, mask->width,
        &box.left, &box.right);
    place_span ((gint64) region->box.y - frame->origin_y, region->box.h, frame->height,
        mask->height, &box.top, &box.bottom);
    if (box.right > box.left && box.bottom > box.top)
      g_array_append_val (boxes, box);
  }
}

const GcvMask *
gst_cuda_vision_mask_paint (GstCudaVisionMask *self, GcvStream *stream, GstBuffer *buffer,
    const GcvFrame *frame, const GcvMaskParams *params, GError **error)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (GcvMaskBox));

  if (self->mask &&
      (self->mask->frame.width != params->width || self->mask->frame.height != params->height))
    gst_cuda_vision_mask_release (self);
  if (!self->mask && !(self->mask = gcv_mask_new (stream, params, error)))
    return NULL;
  if (!self->has_picture)
    gcv_mask_set_picture (
        self->mask, self->still ? gst_cuda_vision_still_get_frame (self->still) : NULL);
  self->has_picture = TRUE;

  if (self->roi_type)
    add_boxes (self, buffer, frame, boxes);
  else
    g_array_append_vals (boxes, &(GcvMaskBox){ 0, 0, params->width, params->height }, 1);
  return gcv_mask_update (self->mask, (const GcvMaskBox *) boxes->data, (gint) boxes->len, error)
      ? self->mask
      : NULL;
}

void
gst_cuda_vision_mask_conclude (GstCudaVisionMask *self, GstElement *element)
{
  if (self->other_types && !self->found) {
    g_autofree gchar **types = (gchar **) g_hash_table_get_keys_as_array (self->other_types, NULL);
    g_autofree gchar *list = g_strjoinv (", ", types);
    g_autofree gchar *others = g_utf8_make_valid (list, -1);
    g_autofree gchar *own = g_utf8_make_valid (g_quark_to_string (self->roi_type), -1);

    if (*others) {
      GST_ELEMENT_WARNING (element, STREAM, FAILED,
          (_ ("No frame had a region of the roi-type \"%s\", so nothing was analysed. These types "
              "came: %s."),
              own, others),
          (NULL));
    } else {
      GST_ELEMENT_WARNING (element, STREAM, FAILED,
          (_ ("roi-type is \"%s\", but no frame had any region, so nothing was analysed."), own),
          (NULL));
    }
  }
  forget_types (self);
}

void
gst_cuda_vision_mask_release (GstCudaVisionMask *self)
{
  g_clear_pointer (&self->mask, gcv_mask_free);
  self->has_picture = FALSE;
}

void
gst_cuda_vision_mask_clear (GstCudaVisionMask *self)
{
  gst_cuda_vision_mask_release (self);
  g_clear_pointer (&self->still, gst_cuda_vision_still_free);
  forget_types (self);
}
