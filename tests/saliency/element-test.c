/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What only an application sees of cudasaliency: its metas, and changes while playing. */
#include "tests/support/element.h"

#define WIDTH 320
#define HEIGHT 180
#define SQUARE 24

static TestImage *
square_at (gint middle)
{
  TestImage *image = test_image_new (WIDTH, HEIGHT);

  for (gint y = (HEIGHT - SQUARE) / 2; y < (HEIGHT + SQUARE) / 2; y++)
    memset (test_image_pixel (image, middle - SQUARE / 2, y), 255, (gsize) 3 * SQUARE);
  return image;
}

static GstBuffer *
process (GstHarness *harness, gint middle, gint frame)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (TestImage) image = square_at (middle);

  return test_harness_process (harness, image, &info, frame);
}

static gint
get_integer (const GstStructure *structure, const gchar *name)
{
  gint value;

  g_assert_true (gst_structure_get_int (structure, name, &value));
  return value;
}

static void
test_roi_meta (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, 640, 480);
  g_autoptr (GstHarness) harness =
      test_harness_new ("cudasaliency model=itti backend=%s iterations=1 roi-delta-qp=-7", backend);
  g_autoptr (TestImage) scene = test_image_new_scene (info.width, info.height, 0, 0, 1);
  g_autoptr (GstBuffer) output = test_harness_process (harness, scene, &info, 0);
  const GstStructure *result = test_get_result (output, "saliency");
  gint count;
  const gfloat *row = test_read_array (result, "regions", &count);
  const gint32 *ids = test_read_array (result, "ids", NULL);
  gpointer state = NULL;

  g_assert_cmpint (count, ==, 3);
  g_assert_cmpint (
      gst_buffer_get_n_meta (output, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, count);
  for (gint i = 0; i < count; i++, row += 5) {
    GstVideoRegionOfInterestMeta *meta = (gpointer) gst_buffer_iterate_meta_filtered (
        output, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
    gdouble score;

    g_assert_cmpstr (g_quark_to_string (meta->roi_type), ==, "saliency");
    g_assert_true (
        meta->x == row[0] && meta->y == row[1] && meta->w == row[2] && meta->h == row[3]);
    g_assert_cmpint (meta->id, ==, ids[i]);
    g_assert_true (gst_structure_get_double (
        gst_video_region_of_interest_meta_get_param (meta, "saliency"), "score", &score));
    g_assert_cmpfloat (score, ==, row[4]);
    g_assert_cmpint (
        get_integer (gst_video_region_of_interest_meta_get_param (meta, "roi/msdk"), "delta-qp"),
        ==, -7);
  }
  g_assert_null (gst_buffer_get_video_crop_meta (output));
}

/* The overlay must not be squeezed into the window, even though the writer could draw it. */
static void
test_crop_meta (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) whole = test_harness_new ("cudasaliency model=itti backend=%s", backend);
  g_autoptr (GstHarness) cropped =
      test_harness_new ("cudasaliency model=itti backend=%s crop-meta=true roi-meta=false"
                        " ! cudavisionwriter location=/dev/null",
          backend);
  g_autoptr (GstBuffer) expected = process (whole, 240, 0);
  g_autoptr (GstBuffer) output = process (cropped, 240, 0);
  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (output);

  g_assert_cmpint (meta->x, ==, get_integer (test_get_result (output, "saliency"), "crop-x"));
  g_assert_cmpfloat_with_epsilon (meta->x + meta->width / 2.0, 240, 8);
  g_assert_true (meta->y == 0 && meta->width == 102 && meta->height == HEIGHT);
  g_assert_cmpint (
      gst_buffer_get_n_meta (output, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, 0);

  g_autoptr (TestImage) a = test_image_from_buffer (expected, &info);
  g_autoptr (TestImage) b = test_image_from_buffer (output, &info);
  g_assert_cmpmem (a->rgb, 3 * WIDTH * HEIGHT, b->rgb, 3 * WIDTH * HEIGHT);
}

static void
test_wide_pixels (const gchar *backend)
{
  GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness =
      test_harness_new ("cudasaliency model=itti backend=%s crop-aspect-ratio=1/1", backend);
  g_autoptr (TestImage) image = square_at (100);

  info.par_n = 2;
  g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, 0);
  g_assert_cmpint (
      get_integer (test_get_result (output, "saliency"), "crop-width"), ==, HEIGHT / 2);
}

static void
test_seek_forgets (const gchar *backend)
{
  g_autoptr (GstHarness) harness = test_harness_new ("cudasaliency model=itti backend=%s", backend);
  GstSegment segment;
  gdouble x;

  gst_buffer_unref (process (harness, 80, 0));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));

  g_autoptr (GstBuffer) output = process (harness, 240, 1);
  g_assert_true (gst_structure_get_double (test_get_result (output, "saliency"), "peak-x", &x));
  g_assert_cmpfloat_with_epsilon (x, 240, 16);
}

static void
test_model_changes_while_playing (const gchar *backend)
{
  g_autoptr (GstHarness) harness = test_harness_new (
      "cudasaliency name=tested backend=%s", g_str_equal (backend, "cpu") ? "cpu" : "auto");
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), "tested");

  for (gint frame = 0; frame < 4; frame++) {
    gst_util_set_object_arg (G_OBJECT (element), "model", frame % 2 ? "gaze" : "itti");

    g_autoptr (GstBuffer) output = process (harness, 80, frame);
    gint rows;
    test_read_array (test_get_result (output, "saliency"), "map", &rows);
    g_assert_cmpint (rows, ==, frame % 2 ? 42 : HEIGHT / 16);
  }
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/saliency/roi-meta", test_roi_meta);
  test_add_for_elements ("/saliency/crop-meta", test_crop_meta);
  test_add_for_elements ("/saliency/wide-pixels", test_wide_pixels);
  test_add_for_elements ("/saliency/seek-forgets", test_seek_forgets);
  test_add_for_elements ("/saliency/model-changes", test_model_changes_while_playing);
  return g_test_run ();
}
