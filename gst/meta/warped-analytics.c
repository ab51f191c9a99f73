/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/warped-analytics.h"

#include "gst/memory/lazy-memory.h"
#include "gst/meta/geometry.h"

#if GST_CHECK_VERSION(1, 24, 0)
#include <gst/analytics/analytics.h>

typedef struct
{
  GstBuffer *to, *from;
  GstAnalyticsRelationMeta *meta;
  GcvMatrix transform;
  gint width, height;
} Warp;

typedef struct
{
  GstAnalyticsMtd old;
  /* It has a place in the picture. */
  gboolean placed;
  gboolean kept;
  /* If it is kept, as it is in the new meta. */
  GstAnalyticsMtd copy;
} Entry;

static gboolean
move_box (const Warp *warp, GstVideoRectangle *box)
{
  return gst_cuda_vision_rectangle_transform (box, warp->transform, warp->width, warp->height);
}

#if GST_CHECK_VERSION(1, 26, 0)
/* @box is turned by @angle about its centre. It stays whole, as a cut one would be no rectangle. */
static gboolean
add_oriented_detection (
    const Warp *warp, Entry *entry, GstVideoRectangle box, gfloat angle, gfloat confidence)
{
  const gdouble cosine = cosf (angle), sine = sinf (angle);
  const gdouble x = box.x + (box.w - 1) / 2.0, y = box.y + (box.h - 1) / 2.0;
  /* The centre, and one side's length from it along each axis. */
  gdouble xs[] = { x, x + cosine * box.w, x - sine * box.h };
  gdouble ys[] = { y, y + sine * box.w, y + cosine * box.h };

  for (gsize i = 0; i < G_N_ELEMENTS (xs); i++)
    gcv_matrix_apply (warp->transform, &xs[i], &ys[i]);
  box.w = (gint) lround (hypot (xs[1] - xs[0], ys[1] - ys[0]));
  box.h = (gint) lround (hypot (xs[2] - xs[0], ys[2] - ys[0]));
  return gst_analytics_relation_meta_add_oriented_od_mtd (warp->meta,
      gst_analytics_od_mtd_get_obj_type (&entry->old), (gint) lround (xs[0] - (box.w - 1) / 2.0),
      (gint) lround (ys[0] - (box.h - 1) / 2.0), box.w, box.h,
      (gfloat) atan2 (ys[1] - ys[0], xs[1] - xs[0]), confidence, &entry->copy);
}

typedef struct
{
  GstBuffer *source;
  /* From the new mask's pixels to the source's. */
  GcvMatrix to_source;
  gint width, height;
  gsize pixel_size;
} Resampling;

static void
resampling_free (gpointer resampling)
{
  gst_buffer_unref (((Resampling *) resampling)->source);
  g_free (resampling);
}

/* By the nearest pixel, since the values are names. */
static gboolean
resample (guint8 *bytes, gconstpointer data)
{
  const Resampling *self = data;
  const GstVideoMeta *layout = gst_buffer_get_video_meta (self->source);
  GstMapInfo map;

  if (!gst_buffer_map (self->source, &map, GST_MAP_READ))
    return FALSE;
  for (gint y = 0; y < self->height; y++) {
    for (gint x = 0; x < self->width; x++, bytes += self->pixel_size) {
      gdouble u = x, v = y;

      gcv_matrix_apply (self->to_source, &u, &v);
      if (!(u >= -0.5 && u < layout->width - 0.5 && v >= -0.5 && v < layout->height - 0.5))
        continue;

      const gsize at = layout->offset[0] + (gsize) lrint (v) * layout->stride[0] +
          (gsize) lrint (u) * self->pixel_size;
      if (at < map.size && map.size - at >= self->pixel_size)
        memcpy (bytes, map.data + at, self->pixel_size);
    }
  }
  gst_buffer_unmap (self->source, &map);
  return TRUE;
}

/* @source was stretched over @before. The new mask has a value for each pixel of @after. It is made
 * only if it is read, since the source may be on the GPU. */
static GstBuffer *
new_mask (const Warp *warp, GstBuffer *source, GstVideoRectangle before, GstVideoRectangle after)
{
  const GstVideoMeta *layout = gst_buffer_get_video_meta (source);
  const GcvMatrix stretch = gcv_matrix_multiply (gcv_matrix_shift (before.x, before.y),
      gcv_matrix_scale ((gdouble) before.w / layout->width, (gdouble) before.h / layout->height));
  const Resampling resampling = { gst_buffer_ref (source),
    gcv_matrix_multiply (gcv_matrix_invert (gcv_matrix_multiply (warp->transform, stretch)),
        gcv_matrix_shift (after.x, after.y)),
    after.w, after.h, layout->format == GST_VIDEO_FORMAT_GRAY8 ? 1 : 2 };
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gint strides[GST_VIDEO_MAX_PLANES] = { after.w * (gint) resampling.pixel_size };
  GstBuffer *mask = gst_buffer_new ();

  gst_buffer_append_memory (mask,
      gst_cuda_vision_lazy_memory_new ((gsize) strides[0] * after.h, resample,
          g_memdup2 (&resampling, sizeof resampling), resampling_free));
  gst_buffer_add_video_meta_full (
      mask, GST_VIDEO_FRAME_FLAG_NONE, layout->format, after.w, after.h, 1, offsets, strides);
  return mask;
}

static gboolean
add_segmentation (const Warp *warp, Entry *entry)
{
  const GstAnalyticsSegmentationMtd *old = &entry->old;
  GstVideoRectangle before;
  g_autoptr (GstBuffer) source = gst_analytics_segmentation_mtd_get_mask (
      old, &before.x, &before.y, (guint *) &before.w, (guint *) &before.h);
  GstVideoRectangle after = before;

  if (!move_box (warp, &after))
    return FALSE;

  /* GStreamer has no getter for it. It is the entry's first field. */
  const GstSegmentationType *type = gst_analytics_relation_meta_get_mtd_data (old->meta, old->id);
  const gsize count = gst_analytics_segmentation_mtd_get_region_count (old);
  g_autofree guint *ids = g_new (guint, count + 1);

  for (gsize i = 0; i < count; i++)
    ids[i] = gst_analytics_segmentation_mtd_get_region_id (old, i);
  return gst_analytics_relation_meta_add_segmentation_mtd (warp->meta,
      new_mask (warp, source, before, after), *type, count, ids, after.x, after.y, after.w, after.h,
      &entry->copy);
}
#endif

static gboolean
add_detection (const Warp *warp, Entry *entry)
{
  GstVideoRectangle box;
  gfloat confidence;

  gst_analytics_od_mtd_get_location (&entry->old, &box.x, &box.y, &box.w, &box.h, &confidence);
  if (!move_box (warp, &box))
    return FALSE;

#if GST_CHECK_VERSION(1, 26, 0)
  GstVideoRectangle upright;
  gfloat angle;

  gst_analytics_od_mtd_get_oriented_location (
      &entry->old, &upright.x, &upright.y, &upright.w, &upright.h, &angle, NULL);
  if (angle != 0)
    return add_oriented_detection (warp, entry, upright, angle, confidence);
#endif
  return gst_analytics_relation_meta_add_od_mtd (warp->meta,
      gst_analytics_od_mtd_get_obj_type (&entry->old), box.x, box.y, box.w, box.h, confidence,
      &entry->copy);
}

static void
add_if_placed (const Warp *warp, Entry *entry)
{
  const GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type (&entry->old);

  if (type == gst_analytics_od_mtd_get_mtd_type ()) {
    entry->placed = TRUE;
    entry->kept = add_detection (warp, entry);
  }
#if GST_CHECK_VERSION(1, 26, 0)
  if (type == gst_analytics_segmentation_mtd_get_mtd_type ()) {
    entry->placed = TRUE;
    entry->kept = add_segmentation (warp, entry);
  }
#endif
}

/* As GStreamer copies an entry of any type: its bytes, for which the type then takes references. */
static void
add_unchanged (const Warp *warp, Entry *entry)
{
  GstAnalyticsMtd *old = &entry->old;
  const GstAnalyticsMtdImpl *type = GSIZE_TO_POINTER (gst_analytics_mtd_get_mtd_type (old));
  const gsize size = gst_analytics_mtd_get_size (old);

  memcpy (gst_analytics_relation_meta_add_mtd (warp->meta, type, size, &entry->copy),
      gst_analytics_relation_meta_get_mtd_data (old->meta, old->id), size);
  if (type->mtd_meta_transform) {
    type->mtd_meta_transform (warp->to, &entry->copy, warp->from,
        g_quark_from_static_string ("gst-copy"), &(GstMetaTransformCopy){ FALSE, 0, (gsize) -1 });
  }
  entry->kept = TRUE;
}

static GstAnalyticsRelTypes
get_relation (const Entry *from, const Entry *to)
{
  return gst_analytics_relation_meta_get_relation (from->old.meta, from->old.id, to->old.id);
}

/* The class of a detection that has gone would otherwise pass for the whole frame's. */
static gboolean
has_lost_its_subjects (const Entry *entry, const Entry *entries, guint count)
{
  gboolean had_one = FALSE;

  for (const Entry *other = entries; other < entries + count; other++) {
    if (!other->placed || !(get_relation (entry, other) || get_relation (other, entry)))
      continue;
    if (other->kept)
      return FALSE;
    had_one = TRUE;
  }
  return had_one;
}

static void
add_entries (const Warp *warp, Entry *entries, guint count)
{
  for (Entry *entry = entries; entry < entries + count; entry++)
    add_if_placed (warp, entry);
  for (Entry *entry = entries; entry < entries + count; entry++) {
    if (!entry->placed && !has_lost_its_subjects (entry, entries, count))
      add_unchanged (warp, entry);
  }
  for (const Entry *from = entries; from < entries + count; from++) {
    for (const Entry *to = entries; from->kept && to < entries + count; to++) {
      if (to->kept && get_relation (from, to))
        gst_analytics_relation_meta_set_relation (
            warp->meta, get_relation (from, to), from->copy.id, to->copy.id);
    }
  }
}
#endif

gboolean
gst_cuda_vision_analytics_warp (
    GstBuffer *to, GstMeta *meta, GstBuffer *from, GcvMatrix transform, const GstVideoInfo *info)
{
#if GST_CHECK_VERSION(1, 24, 0)
  if (meta->info->api != GST_ANALYTICS_RELATION_META_API_TYPE)
    return FALSE;

  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  gpointer state = NULL;
  Entry entry = { 0 };

  while (gst_analytics_relation_meta_iterate (
      (GstAnalyticsRelationMeta *) meta, &state, GST_ANALYTICS_MTD_TYPE_ANY, &entry.old)) {
    /* One that an earlier transform has dropped has no type. */
    if (gst_analytics_mtd_get_mtd_type (&entry.old))
      g_array_append_val (entries, entry);
  }
  if (entries->len > 0) {
    add_entries (&(Warp){ to, from, gst_buffer_add_analytics_relation_meta (to), transform,
                     info->width, info->height },
        (Entry *) entries->data, entries->len);
  }
  return TRUE;
#else
  return FALSE;
#endif
}
