/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's analytics metadata says what the regions of interest say. */
#include "tests/support/element.h"

#include <glib/gstdio.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#if GST_CHECK_VERSION(1, 24, 0)
#include <gst/analytics/analytics.h>

#define SOURCE "videotestsrc pattern=ball num-buffers=4 ! video/x-raw,width=320,height=240 ! "

/* Returns how many of the tracks began on an earlier frame. */
static gint
check_detections (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;
  gpointer state = NULL;
  gint count = 0, older = 0;

  while (meta &&
      gst_analytics_relation_meta_iterate (
          meta, &state, gst_analytics_od_mtd_get_mtd_type (), &detection)) {
    GstAnalyticsTrackingMtd track;
    GstClockTime first_seen, last_seen;
    GstVideoRectangle box;
    gfloat confidence;
    gboolean lost;
    guint64 id;

    g_assert_true (gst_analytics_relation_meta_get_direct_related (meta, detection.id,
        GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_tracking_mtd_get_mtd_type (), NULL,
        &track));
    gst_analytics_tracking_mtd_get_info (&track, &id, &first_seen, &last_seen, &lost);
    gst_analytics_od_mtd_get_location (&detection, &box.x, &box.y, &box.w, &box.h, &confidence);

    const GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta_id (buffer, (gint) id);
    g_assert_nonnull (region);
    const GstVideoRectangle expected = { (gint) region->x, (gint) region->y, (gint) region->w,
      (gint) region->h };
    g_assert_cmpmem (&box, sizeof box, &expected, sizeof expected);
    g_assert_cmpuint (gst_analytics_od_mtd_get_obj_type (&detection), ==, region->roi_type);
    g_assert_true (confidence > 0 && confidence <= 1 && !lost);
    g_assert_cmpuint (last_seen, ==, GST_BUFFER_PTS (buffer));
    older += first_seen < last_seen;
    count++;
  }
  g_assert_cmpint (
      count, ==, gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
  return older;
}
#endif

static void
test_detections (gconstpointer elements)
{
#if GST_CHECK_VERSION(1, 24, 0)
  g_autofree gchar *description = g_strconcat (SOURCE, elements, NULL);
  GstHarness *harness = gst_harness_new_parse (description);
  gint older = 0;

  gst_harness_play (harness);
  for (gint i = 0; i < 4; i++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (harness);

    older += check_detections (buffer);
  }
  g_assert_cmpint (older, >, 0);
  gst_harness_teardown (harness);
#else
  g_test_skip ("needs GStreamer 1.24");
#endif
}

static void
test_mask (void)
{
#if GST_CHECK_VERSION(1, 26, 0)
  g_autofree gchar *path = NULL;
  g_autoptr (GString) picture = g_string_new ("P5 320 240 255\n");

  for (gint i = 0; i < 320 * 240; i++)
    g_string_append_c (picture, i % 320 < 100 ? 100 : 0);
  g_close (g_file_open_tmp ("XXXXXX.pgm", &path, NULL), NULL);
  g_assert_true (g_file_set_contents (path, picture->str, (gssize) picture->len, NULL));

  g_autofree gchar *description =
      g_strdup_printf (SOURCE "cudasuperpixel backend=cpu objects-location=\"%s\"", path);
  GstHarness *harness = gst_harness_new_parse (description);
  gst_harness_play (harness);
  g_autoptr (GstBuffer) buffer = gst_harness_pull (harness);
  gst_harness_teardown (harness);
  g_unlink (path);

  GstAnalyticsSegmentationMtd segmentation;
  gpointer state = NULL;
  gint x, y;
  guint width, height;
  guint8 row[320];
  check_detections (buffer);
  g_assert_true (
      gst_analytics_relation_meta_iterate (gst_buffer_get_analytics_relation_meta (buffer), &state,
          gst_analytics_segmentation_mtd_get_mtd_type (), &segmentation));
  g_autoptr (GstBuffer) mask =
      gst_analytics_segmentation_mtd_get_mask (&segmentation, &x, &y, &width, &height);
  g_assert_true (x == 0 && y == 0 && width == 320 && height == 240);
  g_assert_cmpuint (gst_analytics_segmentation_mtd_get_region_count (&segmentation), ==, 1);
  g_assert_cmpuint (gst_buffer_extract (mask, sizeof row * 30, row, sizeof row), ==, sizeof row);
  g_assert_cmpuint (row[50], ==, gst_analytics_segmentation_mtd_get_region_id (&segmentation, 0));
  g_assert_cmpuint (row[200], ==, 0);
#else
  g_test_skip ("needs GStreamer 1.26");
#endif
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  g_test_add_data_func ("/analytics/detections", "cudasaliency backend=cpu", test_detections);
  g_test_add_data_func ("/analytics/two-elements",
      "cudasaliency backend=cpu ! cudasaliency backend=cpu result-name=second", test_detections);
  g_test_add_data_func ("/analytics/warped",
      "cudasaliency backend=cpu ! cudastabilize backend=cpu margin=0.1", test_detections);
  g_test_add_func ("/analytics/mask", test_mask);
  return g_test_run ();
}
