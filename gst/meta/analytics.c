/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/analytics.h"

#include "gst/memory/array-memory.h"

#if GST_CHECK_VERSION(1, 24, 0)
#include <gst/analytics/analytics.h>

#define TRACKS_KEY "cudavision-analytics-tracks"
/* Longer than an id waits for its region to come back. */
#define TRACK_MEMORY (60 * GST_SECOND)

typedef struct
{
  guint64 id;
  GstClockTime first_seen, last_seen;
} Track;

static GstAnalyticsRelationMeta *
ensure_meta (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);

  return meta ? meta : gst_buffer_add_analytics_relation_meta (buffer);
}

static Track
see_track (GstElement *element, guint64 id, GstClockTime now)
{
  GArray *tracks = g_object_get_data (G_OBJECT (element), TRACKS_KEY);
  Track seen = { id, now, now };

  if (!tracks) {
    tracks = g_array_new (FALSE, FALSE, sizeof (Track));
    g_object_set_data_full (G_OBJECT (element), TRACKS_KEY, tracks, (GDestroyNotify) g_array_unref);
  }
  if (!GST_CLOCK_TIME_IS_VALID (now))
    return seen;

  for (guint i = tracks->len; i-- > 0;) {
    const Track track = g_array_index (tracks, Track, i);
    const gboolean is_over = now < track.last_seen || now - track.last_seen > TRACK_MEMORY;

    if (track.id == id && !is_over)
      seen.first_seen = track.first_seen;
    if (track.id == id || is_over)
      g_array_remove_index_fast (tracks, i);
  }
  g_array_append_val (tracks, seen);
  return seen;
}

/* Whether @detection only repeats a region of interest. That is the one to go by, since it is also
 * corrected for a scaler's borders. */
static gboolean
repeats_region (GstBuffer *buffer, GstAnalyticsODMtd *detection)
{
  GstAnalyticsTrackingMtd tracking;
  Track track;
  gboolean lost;

  if (!gst_analytics_relation_meta_get_direct_related (detection->meta, detection->id,
          GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_tracking_mtd_get_mtd_type (), NULL,
          &tracking) ||
      !gst_analytics_tracking_mtd_get_info (
          &tracking, &track.id, &track.first_seen, &track.last_seen, &lost))
    return FALSE;

  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta_id (buffer, (gint) track.id);
  return region && region->roi_type == gst_analytics_od_mtd_get_obj_type (detection);
}

static void
list_detections (GstBuffer *buffer, GArray *regions)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;
  gpointer state = NULL;

  while (meta &&
      gst_analytics_relation_meta_iterate (
          meta, &state, gst_analytics_od_mtd_get_mtd_type (), &detection)) {
    GstCudaVisionRegion region = { .type = gst_analytics_od_mtd_get_obj_type (&detection) };
    GstVideoRectangle *box = &region.box;
    gfloat confidence;

    if (!repeats_region (buffer, &detection) &&
        gst_analytics_od_mtd_get_location (
            &detection, &box->x, &box->y, &box->w, &box->h, &confidence))
      g_array_append_val (regions, region);
  }
}
#endif

void
gst_cuda_vision_analytics_add_region (GstElement *element, GstBuffer *buffer,
    const GstVideoRegionOfInterestMeta *region, gfloat confidence, GstClockTime running_time)
{
#if GST_CHECK_VERSION(1, 24, 0)
  GstAnalyticsRelationMeta *meta = ensure_meta (buffer);
  const Track track = see_track (element, (guint) region->id, running_time);
  GstAnalyticsTrackingMtd tracking;
  GstAnalyticsODMtd detection;

  if (!gst_analytics_relation_meta_add_od_mtd (meta, region->roi_type, (gint) region->x,
          (gint) region->y, (gint) region->w, (gint) region->h, confidence, &detection) ||
      !gst_analytics_relation_meta_add_tracking_mtd (meta, track.id, track.first_seen, &tracking))
    return;
  gst_analytics_tracking_mtd_update_last_seen (&tracking, track.last_seen);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, tracking.id);
#endif
}

void
gst_cuda_vision_analytics_add_mask (
    GstBuffer *buffer, GcvArray *mask, gint objects, GstVideoRectangle area)
{
#if GST_CHECK_VERSION(1, 26, 0)
  GstBuffer *picture = gst_buffer_new ();
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gint strides[GST_VIDEO_MAX_PLANES] = { mask->columns };
  guint ids[G_MAXUINT8];
  GstAnalyticsSegmentationMtd segmentation;

  for (gint i = 0; i < objects; i++)
    ids[i] = i + 1;
  gst_buffer_append_memory (picture, gst_cuda_vision_array_memory_new (mask));
  gst_buffer_add_video_meta_full (picture, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8,
      mask->columns, mask->rows, 1, offsets, strides);
  gst_analytics_relation_meta_add_segmentation_mtd (ensure_meta (buffer), picture,
      GST_SEGMENTATION_TYPE_INSTANCE, objects, ids, area.x, area.y, area.w, area.h, &segmentation);
#endif
}

/* GStreamer 1.28.1 loses the detections in a plain copy, but not when it scales by 1. */
gboolean
gst_cuda_vision_analytics_copy (GstBuffer *to, GstMeta *meta, GstBuffer *from)
{
#if GST_CHECK_VERSION(1, 28, 0)
  GstVideoInfo info = { .width = 1, .height = 1 };

  return meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE &&
      meta->info->transform_func (to, meta, from, gst_video_meta_transform_scale_get_quark (),
          &(GstVideoMetaTransform){ &info, &info });
#else
  return FALSE;
#endif
}

GstBuffer *
gst_cuda_vision_buffer_copy_shallow (GstBuffer *buffer)
{
  GstBuffer *copy = gst_buffer_copy (buffer);

#if GST_CHECK_VERSION(1, 28, 0)
  GstMeta *meta = gst_buffer_get_meta (copy, GST_ANALYTICS_RELATION_META_API_TYPE);

  if (meta) {
    gst_buffer_remove_meta (copy, meta);
    gst_cuda_vision_analytics_copy (
        copy, gst_buffer_get_meta (buffer, GST_ANALYTICS_RELATION_META_API_TYPE), buffer);
  }
#endif
  return copy;
}

GArray *
gst_cuda_vision_buffer_list_regions (GstBuffer *buffer)
{
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));
  const GstVideoRegionOfInterestMeta *meta;
  gpointer state = NULL;

  while ((meta = (GstVideoRegionOfInterestMeta *) gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    /* Detectors store the corner of a box that begins outside the frame as it wraps round. */
    const GstCudaVisionRegion region = { meta->roi_type,
      { (gint) meta->x, (gint) meta->y, (gint) MIN (meta->w, G_MAXINT),
          (gint) MIN (meta->h, G_MAXINT) } };

    g_array_append_val (regions, region);
  }
#if GST_CHECK_VERSION(1, 24, 0)
  list_detections (buffer, regions);
#endif
  return regions;
}
