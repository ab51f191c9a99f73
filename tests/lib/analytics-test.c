/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's analytics metadata says what the regions of interest say, and moves with a warp. */
#include "gst/meta/warped-analytics.h"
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

#if GST_CHECK_VERSION(1, 26, 0)
static void
relate (const GstAnalyticsMtd *from, GstAnalyticsRelTypes type, const GstAnalyticsMtd *to)
{
  gst_analytics_relation_meta_set_relation (from->meta, type, from->id, to->id);
}

/* The @index-th entry of @type, which must be there. */
static GstAnalyticsMtd
get_entry (GstBuffer *buffer, GstAnalyticsMtdType type, gint index)
{
  GstAnalyticsMtd entry;
  gpointer state = NULL;

  for (gint i = 0; i <= index; i++) {
    g_assert_true (gst_analytics_relation_meta_iterate (
        gst_buffer_get_analytics_relation_meta (buffer), &state, type, &entry));
  }
  return entry;
}

/* Takes @pixels, which has rows of @stride bytes. */
static GstAnalyticsMtd
add_mask (GstBuffer *buffer, GstVideoFormat format, gpointer pixels, gint width, gint height,
    gint stride, GstVideoRectangle area)
{
  GstBuffer *mask = gst_buffer_new_wrapped (pixels, (gsize) stride * height);
  GstAnalyticsMtd entry;

  gst_buffer_add_video_meta_full (mask, GST_VIDEO_FRAME_FLAG_NONE, format, width, height, 1,
      (gsize[GST_VIDEO_MAX_PLANES]){ 0 }, (gint[GST_VIDEO_MAX_PLANES]){ stride });
  gst_analytics_relation_meta_add_segmentation_mtd (gst_buffer_add_analytics_relation_meta (buffer),
      mask, GST_SEGMENTATION_TYPE_INSTANCE, 2, (guint[]){ 300, 7 }, area.x, area.y, area.w, area.h,
      &entry);
  return entry;
}

/* A car with a class, a track and a mask; a bird with the same, which a warp will lose; a turned
 * box; and a class for the whole frame. */
static GstBuffer *
new_analysed_buffer (void)
{
  static const guint16 halves[] = { 300, 7, 0, 0 };
  GstBuffer *buffer = gst_buffer_new ();
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);
  GstAnalyticsMtd object, kind, track;

  for (gint is_car = 0; is_car < 2; is_car++) {
    const GQuark name = g_quark_from_string (is_car ? "car" : "bird");
    const GstVideoRectangle box = { is_car ? 10 : 200, 20, 40, 30 };

    gst_analytics_relation_meta_add_one_cls_mtd (meta, 0.5f, name, &kind);
    gst_analytics_relation_meta_add_od_mtd (meta, name, box.x, box.y, box.w, box.h, 0.75f, &object);
    gst_analytics_relation_meta_add_tracking_mtd (meta, 40 + is_car, GST_SECOND, &track);

    const GstAnalyticsMtd mask = add_mask (buffer, GST_VIDEO_FORMAT_GRAY16_LE,
        g_memdup2 (halves, sizeof halves), 2, 1, sizeof halves, box);
    relate (&object, GST_ANALYTICS_REL_TYPE_RELATE_TO, &kind);
    relate (&track, GST_ANALYTICS_REL_TYPE_IS_PART_OF, &object);
    relate (&object, GST_ANALYTICS_REL_TYPE_CONTAIN, &mask);
  }
  gst_analytics_relation_meta_add_oriented_od_mtd (meta, 0, 20, 40, 30, 10, 0.5f, 1, NULL);
  gst_analytics_relation_meta_add_one_cls_mtd (meta, 1, g_quark_from_string ("street"), NULL);
  return buffer;
}
#endif

static void
test_quarter_turn (void)
{
#if GST_CHECK_VERSION(1, 26, 0)
  const GcvMatrix clockwise = { { 0, -1, 99, 1, 0, 0, 0, 0, 1 } };
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, 100, 100);
  GstBuffer *input = new_analysed_buffer ();
  g_autoptr (GstBuffer) output = gst_buffer_new ();

  g_assert_true (gst_cuda_vision_analytics_warp (
      output, (GstMeta *) gst_buffer_get_analytics_relation_meta (input), input, clockwise, &info));
  gst_buffer_unref (input);

  GstAnalyticsMtd car = get_entry (output, gst_analytics_od_mtd_get_mtd_type (), 0);
  GstAnalyticsMtd turned = get_entry (output, gst_analytics_od_mtd_get_mtd_type (), 1);
  GstAnalyticsMtd kind = get_entry (output, gst_analytics_cls_mtd_get_mtd_type (), 0);
  GstAnalyticsMtd scene = get_entry (output, gst_analytics_cls_mtd_get_mtd_type (), 1);
  GstAnalyticsMtd track = get_entry (output, gst_analytics_tracking_mtd_get_mtd_type (), 0);
  GstAnalyticsMtd mask = get_entry (output, gst_analytics_segmentation_mtd_get_mtd_type (), 0);
  g_assert_cmpuint (gst_analytics_relation_get_length (car.meta), ==, 6);
  g_assert_cmpstr (g_quark_to_string (gst_analytics_cls_mtd_get_quark (&kind, 0)), ==, "car");
  g_assert_cmpstr (g_quark_to_string (gst_analytics_cls_mtd_get_quark (&scene, 0)), ==, "street");
  g_assert_cmpint (gst_analytics_relation_meta_get_relation (car.meta, car.id, kind.id), ==,
      GST_ANALYTICS_REL_TYPE_RELATE_TO);
  g_assert_cmpint (gst_analytics_relation_meta_get_relation (car.meta, track.id, car.id), ==,
      GST_ANALYTICS_REL_TYPE_IS_PART_OF);
  g_assert_cmpint (gst_analytics_relation_meta_get_relation (car.meta, car.id, mask.id), ==,
      GST_ANALYTICS_REL_TYPE_CONTAIN);

  gint x, y, w, h;
  gfloat angle, confidence;
  gst_analytics_od_mtd_get_location (&car, &x, &y, &w, &h, &confidence);
  g_assert_true (x == 50 && y == 10 && w == 30 && h == 40 && confidence == 0.75f);
  gst_analytics_od_mtd_get_oriented_location (&turned, &x, &y, &w, &h, &angle, NULL);
  g_assert_true (x == 40 && y == 30 && w == 30 && h == 10);
  g_assert_cmpfloat_with_epsilon (angle, 0.5 + G_PI_2, 1e-5);

  g_autoptr (GstBuffer) pixels =
      gst_analytics_segmentation_mtd_get_mask (&mask, &x, &y, (guint *) &w, (guint *) &h);
  g_autoptr (GstBuffer) copy = gst_buffer_copy (pixels);
  guint16 values[40][30];
  g_assert_true (x == 50 && y == 10 && w == 30 && h == 40);
  g_assert_cmpuint (gst_buffer_extract (copy, 0, values, sizeof values), ==, sizeof values);
  for (gint i = 0; i < 40 * 30; i++)
    g_assert_cmpuint (values[i / 30][i % 30], ==, i / 30 < 20 ? 300 : 7);
  g_assert_cmpuint (gst_analytics_segmentation_mtd_get_region_id (&mask, 1), ==, 7);
  g_assert_cmpint (
      *(GstSegmentationType *) gst_analytics_relation_meta_get_mtd_data (mask.meta, mask.id), ==,
      GST_SEGMENTATION_TYPE_INSTANCE);
#else
  g_test_skip ("needs GStreamer 1.26");
#endif
}

/* A mask of the white square in a shaking picture still lies on it after a warp. */
static void
test_warping_elements (const gchar *backend)
{
#if GST_CHECK_VERSION(1, 26, 0)
  static const gchar *const lines[] = { "cudastabilize backend=%s margin=0.1 lookahead=2",
    "cudasaliency backend=cpu model=itti overlay=none ! cudareframe backend=%s lookahead=2 "
    "aspect-ratio=1/1" };
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, 160, 120);

  for (gsize line = 0; line < G_N_ELEMENTS (lines); line++) {
    g_autoptr (GString) text = g_string_new (lines[line]);
    g_string_replace (text, "%s", backend, 0);
    g_autoptr (GstHarness) harness = test_harness_new ("%s", text->str);

    test_harness_set_info (harness, &info);
    for (gint frame = 0; frame < 4; frame++) {
      const gint shake = frame % 2 * 4;
      g_autoptr (TestImage) image = test_image_new_scene (160, 120, shake, 0, 1);
      guint8 *mask = g_malloc0 ((gsize) 160 * 120);

      for (gint i = 0; i < 3 * 160 * 120; i++) {
        mask[i / 3] = ABS (i / 3 % 160 + shake - 80) < 20 && ABS (i / 3 / 160 - 50) < 20 ? 7 : 0;
        image->rgb[i] = mask[i / 3] ? G_MAXUINT8 : image->rgb[i] / 4;
      }

      GstBuffer *buffer = test_image_to_buffer (image, &info);
      GST_BUFFER_PTS (buffer) = frame * GST_SECOND / 30;
      add_mask (buffer, GST_VIDEO_FORMAT_GRAY8, mask, 160, 120, 160,
          (GstVideoRectangle){ 0, 0, 160, 120 });
      g_assert_cmpint (gst_harness_push (harness, buffer), ==, GST_FLOW_OK);
    }

    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
    GstVideoInfo warped;
    gst_video_info_from_caps (&warped, caps);
    for (gint frame = 0; frame < 2; frame++) {
      g_autoptr (GstBuffer) buffer = gst_harness_pull (harness);
      g_autoptr (TestImage) image = test_image_from_buffer (buffer, &warped);
      const GstAnalyticsMtd entry =
          get_entry (buffer, gst_analytics_segmentation_mtd_get_mtd_type (), 0);
      g_autoptr (GstBuffer) mask =
          gst_analytics_segmentation_mtd_get_mask (&entry, NULL, NULL, NULL, NULL);
      const gsize size = (gsize) warped.width * warped.height;
      g_autofree guint8 *values = g_malloc (size);
      gint white = 0, wrong = 0;

      g_assert_cmpuint (gst_buffer_extract (mask, 0, values, size), ==, size);
      for (gsize i = 0; i < size; i++) {
        white += values[i] == 7;
        /* The scene is under 64. A pixel of the mask has at least a quarter of white, as at a
         * corner, and any other at most half. */
        wrong += values[i] ? image->rgb[3 * i] < 64 : image->rgb[3 * i] > 160;
      }
      g_assert_cmpint (white, >, 1000);
      g_assert_cmpint (wrong, ==, 0);
    }
  }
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
  g_test_add_func ("/analytics/quarter-turn", test_quarter_turn);
  test_add_for_elements ("/analytics/warping-elements", test_warping_elements);
  return g_test_run ();
}
