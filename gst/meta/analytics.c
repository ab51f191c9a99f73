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
  gboolean lost;
} Track;

typedef struct
{
  GQuark type;
  GstVideoRectangle box;
  gfloat confidence;
  gboolean is_tracked;
  Track track;
} Detection;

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
  Track seen = { id, now, now, FALSE };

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

static void
add_detection (GstBuffer *buffer, const Detection *detection)
{
  GstAnalyticsRelationMeta *meta = ensure_meta (buffer);
  const GstVideoRectangle box = detection->box;
  const Track *track = &detection->track;
  GstAnalyticsTrackingMtd tracking;
  GstAnalyticsODMtd object;

  if (!gst_analytics_relation_meta_add_od_mtd (
          meta, detection->type, box.x, box.y, box.w, box.h, detection->confidence, &object) ||
      !detection->is_tracked ||
      !gst_analytics_relation_meta_add_tracking_mtd (meta, track->id, track->first_seen, &tracking))
    return;
  gst_analytics_tracking_mtd_update_last_seen (&tracking, track->last_seen);
  if (track->lost)
    gst_analytics_tracking_mtd_set_lost (&tracking);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, object.id, tracking.id);
}

static Detection
read_detection (GstAnalyticsODMtd *object)
{
  Detection detection = { .type = gst_analytics_od_mtd_get_obj_type (object) };
  GstVideoRectangle *box = &detection.box;
  Track *track = &detection.track;
  GstAnalyticsTrackingMtd tracking;

  gst_analytics_od_mtd_get_location (
      object, &box->x, &box->y, &box->w, &box->h, &detection.confidence);
  detection.is_tracked = gst_analytics_relation_meta_get_direct_related (object->meta, object->id,
                             GST_ANALYTICS_REL_TYPE_ANY, gst_analytics_tracking_mtd_get_mtd_type (),
                             NULL, &tracking) &&
      gst_analytics_tracking_mtd_get_info (
          &tracking, &track->id, &track->first_seen, &track->last_seen, &track->lost);
  return detection;
}
#endif

void
gst_cuda_vision_analytics_add_region (GstElement *element, GstBuffer *buffer,
    const GstVideoRegionOfInterestMeta *region, gfloat confidence, GstClockTime running_time)
{
#if GST_CHECK_VERSION(1, 24, 0)
  const GstVideoRectangle box = { (gint) region->x, (gint) region->y, (gint) region->w,
    (gint) region->h };

  add_detection (buffer,
      &(Detection){ region->roi_type, box, confidence, TRUE,
          see_track (element, (guint) region->id, running_time) });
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

void
gst_cuda_vision_analytics_move (GstBuffer *buffer, GstCudaVisionMoveBox move, gconstpointer data)
{
#if GST_CHECK_VERSION(1, 24, 0)
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd object;
  gpointer state = NULL;

  if (!meta)
    return;

  g_autoptr (GArray) detections = g_array_new (FALSE, FALSE, sizeof (Detection));
  while (gst_analytics_relation_meta_iterate (
      meta, &state, gst_analytics_od_mtd_get_mtd_type (), &object)) {
    const Detection detection = read_detection (&object);

    g_array_append_val (detections, detection);
  }
  if (detections->len > 0)
    gst_buffer_remove_meta (buffer, (GstMeta *) meta);
  for (guint i = 0; i < detections->len; i++) {
    Detection *detection = &g_array_index (detections, Detection, i);

    if (move (&detection->box, data))
      add_detection (buffer, detection);
  }
#endif
}
