/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudareframe's caps and pixels. itti finds a white square, and is quick under a sanitizer. */
#include "tests/support/element.h"

#define WIDTH 320
#define HEIGHT 180
#define SQUARE 24
#define GROUND 90

static GstHarness *
harness_new (const gchar *backend, const gchar *after)
{
  return test_harness_new (
      "cudasaliency backend=%s model=itti overlay=none ! cudareframe name=tested backend=%s %s",
      backend, backend, after);
}

/* A square three quarters of the way across, between black bars of @bar rows. */
static TestImage *
scene_new (gint width, gint height, gint bar)
{
  TestImage *image = test_image_new (width, height);

  memset (test_image_pixel (image, 0, bar), GROUND, (gsize) 3 * width * (height - 2 * bar));
  for (gint y = (height - SQUARE) / 2; y < (height + SQUARE) / 2; y++)
    memset (test_image_pixel (image, 3 * width / 4 - SQUARE / 2, y), 255, (gsize) 3 * SQUARE);
  return image;
}

static TestImage *
read_output (GstHarness *harness, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  GstVideoInfo info;

  g_assert_true (gst_video_info_from_caps (&info, caps));
  g_assert_cmpint (info.par_n, ==, info.par_d);
  return test_image_from_buffer (buffer, &info);
}

/* Asserts the output's size, and that it shows the square in its middle, undistorted. */
static void
assert_output (GstHarness *harness, const GstVideoInfo *info, gint frame, gint width, gint height)
{
  g_autoptr (TestImage) scene = scene_new (info->width, info->height, 0);
  g_autoptr (GstBuffer) buffer = test_harness_process (harness, scene, info, frame);
  g_autoptr (TestImage) image = read_output (harness, buffer);
  gint across = 0, down = 0, columns = 0;

  g_assert_cmpint (image->width, ==, width);
  g_assert_cmpint (image->height, ==, height);
  for (gint x = 0; x < width; x++) {
    const gboolean white = test_image_pixel (image, x, height / 2)[1] > 172;

    across += white;
    columns += white * x;
  }
  g_assert_cmpint (across, >, 0);
  for (gint y = 0; y < height; y++)
    down += test_image_pixel (image, columns / across, y)[1] > 172;
  g_assert_cmpint (ABS (across * info->par_d - down * info->par_n), <=, 2);
  g_assert_cmpint (ABS (columns / across - width / 2), <=, width / 8);
}

static void
test_sizes (const gchar *backend)
{
  static const struct
  {
    const gchar *after;
    GstVideoFormat format;
    gint par_n, width, height;
  } cases[] = {
    { "", GST_VIDEO_FORMAT_NV12, 1, 102, HEIGHT },
    { "", GST_VIDEO_FORMAT_P010_10LE, 2, 102, HEIGHT },
    { "aspect-ratio=1/1", GST_VIDEO_FORMAT_YUY2, 1, HEIGHT, HEIGHT },
    { "! capsfilter caps=video/x-raw,width=180", GST_VIDEO_FORMAT_I420, 1, 180, 320 },
    { "! capsfilter caps=video/x-raw,height=96", GST_VIDEO_FORMAT_BGRA, 1, 54, 96 },
    { "! capsfilter caps=video/x-raw,width=75,height=99", GST_VIDEO_FORMAT_RGB, 1, 75, 99 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) harness = harness_new (backend, cases[i].after);
    GstVideoInfo info = test_video_info (cases[i].format, WIDTH, HEIGHT);

    info.par_n = cases[i].par_n;
    assert_output (harness, &info, 0, cases[i].width, cases[i].height);
  }
}

static void
test_changes (const gchar *backend)
{
  const GstVideoInfo first = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  const GstVideoInfo second = test_video_info (GST_VIDEO_FORMAT_NV12, 384, 288);
  g_autoptr (GstHarness) harness = harness_new (backend, "");
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), "tested");

  assert_output (harness, &first, 0, 102, HEIGHT);
  assert_output (harness, &second, 1, 102, HEIGHT);
  g_object_set (element, "aspect-ratio", 1, 2, NULL);
  assert_output (harness, &second, 2, 144, 288);
}

static gdouble
get_field (GstBuffer *buffer, const gchar *name)
{
  gdouble value;

  g_assert_true (gst_structure_get_double (test_get_result (buffer, "reframe"), name, &value));
  return value;
}

static void
test_copies_at_rest (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (backend, "");
  g_autoptr (TestImage) scene = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  g_autoptr (GstBuffer) buffer = test_harness_process (harness, scene, &info, 0);
  g_autoptr (TestImage) image = read_output (harness, buffer);

  g_assert_nonnull (test_read_array (test_get_result (buffer, "saliency"), "map", NULL));
  for (gint y = 0; y < HEIGHT; y++) {
    g_assert_cmpmem (test_image_pixel (image, 0, y), 3 * 102,
        test_image_pixel (scene, (gint) get_field (buffer, "crop-x"), y), 3 * 102);
  }
}

static void
test_letterbox (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (backend, "");
  g_autoptr (TestImage) scene = scene_new (WIDTH, HEIGHT, 24);
  g_autoptr (GstBuffer) buffer = test_harness_process (harness, scene, &info, 0);
  g_autoptr (TestImage) image = read_output (harness, buffer);
  gint height;

  g_assert_cmpfloat_with_epsilon (get_field (buffer, "crop-y"), 25, 0.1);
  g_assert_cmpint (image->height, ==, HEIGHT);
  g_assert_cmpint (ABS (test_image_pixel (image, 0, 0)[1] - GROUND), <=, 2);
  g_assert_cmpint (ABS (test_image_pixel (image, 0, HEIGHT - 1)[1] - GROUND), <=, 2);
  /* A videocrop would read past the frame if cudasaliency's window were smaller than its caps. */
  gst_structure_get_int (test_get_result (buffer, "saliency"), "crop-height", &height);
  g_assert_cmpint (height, ==, HEIGHT);
}

static void
test_needs_saliency (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new ("cudareframe backend=%s", backend);
  g_autoptr (GError) error = NULL;

  test_harness_set_info (harness, &info);
  g_assert_cmpint (gst_harness_push (harness, gst_harness_create_buffer (harness, info.size)), ==,
      GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = test_harness_pop (harness, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  g_assert_nonnull (strstr (error->message, "needs a cudasaliency"));
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/reframe/sizes", test_sizes);
  test_add_for_elements ("/reframe/changes", test_changes);
  test_add_for_elements ("/reframe/copies-at-rest", test_copies_at_rest);
  test_add_for_elements ("/reframe/letterbox", test_letterbox);
  test_add_for_elements ("/reframe/needs-saliency", test_needs_saliency);
  return g_test_run ();
}
