/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matrices, ranges and alpha. */
#include "tests/elements/table.h"

#define WIDTH 320
#define HEIGHT 240

static const struct
{
  GstVideoFormat format;
  /* Range, matrix, transfer and primaries, by their numbers. */
  const gchar *colorimetry;
} codings[] = {
  { GST_VIDEO_FORMAT_NV12, "2:3:5:1" },
  { GST_VIDEO_FORMAT_NV12, "1:3:5:1" },
  { GST_VIDEO_FORMAT_I420, "2:4:5:1" },
  { GST_VIDEO_FORMAT_YV12, "1:4:5:1" },
  { GST_VIDEO_FORMAT_Y42B, "2:6:5:1" },
  { GST_VIDEO_FORMAT_Y444, "1:6:5:1" },
  { GST_VIDEO_FORMAT_YUY2, "2:4:5:1" },
  { GST_VIDEO_FORMAT_UYVY, "2:3:5:1" },
  { GST_VIDEO_FORMAT_P010_10LE, "2:6:5:1" },
  { GST_VIDEO_FORMAT_P010_10LE, "1:3:5:1" },
  { GST_VIDEO_FORMAT_BGR, "sRGB" },
  { GST_VIDEO_FORMAT_RGBA, "sRGB" },
  { GST_VIDEO_FORMAT_BGRA, "sRGB" },
  { GST_VIDEO_FORMAT_RGBx, "sRGB" },
  { GST_VIDEO_FORMAT_BGRx, "sRGB" },
  { GST_VIDEO_FORMAT_ARGB64, "sRGB" },
};

static GstVideoInfo
get_coding (guint index)
{
  GstVideoInfo info = test_video_info (codings[index].format, WIDTH, HEIGHT);

  g_assert_true (gst_video_colorimetry_from_string (&info.colorimetry, codings[index].colorimetry));
  return info;
}

static GstBuffer *
process (const TableCase *tested, const GstVideoInfo *info)
{
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  return table_process_pair (harness, info);
}

static void
test_any_coding (const TableCase *tested)
{
  const GstVideoInfo rgb = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) expected = process (tested, &rgb);

  for (guint i = 0; i < G_N_ELEMENTS (codings); i += table_is_quick () ? 8 : 1) {
    const GstVideoInfo info = get_coding (i);
    g_autoptr (GstBuffer) actual = process (tested, &info);
    const gdouble distance = tested->row->distance (
        test_get_result (expected, tested->row->name), test_get_result (actual, tested->row->name));

    g_test_message ("%s %s: %.3f", GST_VIDEO_INFO_NAME (&info), codings[i].colorimetry, distance);
    g_assert_cmpfloat (distance, <=, 1);
    if (GST_VIDEO_INFO_IS_RGB (&info) && GST_VIDEO_INFO_COMP_DEPTH (&info, 0) == 8)
      table_assert_same_result (actual, expected, tested->row->name);
  }
}

/* Borders so wide that they cover whole chroma samples, read back by GStreamer's converter. */
static void
test_overlay_colour (const gchar *backend)
{
  const guint8 asked[] = { 0xe0, 0x30, 0x90 };
  g_autoptr (GstHarness) harness = test_harness_new (
      "cudasuperpixel backend=%s count=20 border-colour=0xffe03090 border-width=12", backend);
  g_autoptr (TestImage) black = test_image_new (WIDTH, HEIGHT);

  for (guint i = 0; i < G_N_ELEMENTS (codings); i++) {
    const GstVideoInfo info = get_coding (i);
    g_autoptr (GstBuffer) output = test_harness_process (harness, black, &info, (gint) i);
    g_autoptr (TestImage) picture = test_image_from_buffer (output, &info);
    gint right = 0;

    for (const guint8 *pixel = picture->rgb; pixel < test_image_pixel (picture, 0, HEIGHT);
         pixel += 3)
      right += ABS (pixel[0] - asked[0]) <= 4 && ABS (pixel[1] - asked[1]) <= 4 &&
          ABS (pixel[2] - asked[2]) <= 4;
    g_assert_cmpint (right, >, WIDTH * HEIGHT / 10);
  }
}

static void
test_alpha (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_BGRA, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 2);
  GstBuffer *input = test_image_to_buffer (image, &info);
  gsize drawn = 0;
  GstMapInfo map;

  gst_buffer_unref (table_process_pair (harness, &info));
  g_assert_true (gst_buffer_map (input, &map, GST_MAP_WRITE));
  for (gsize i = 0; i < map.size / 4; i++)
    map.data[4 * i + 3] = (guint8) (i * 7);
  gst_buffer_unmap (input, &map);

  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (harness, input);
  g_assert_true (gst_buffer_map (output, &map, GST_MAP_READ));
  for (gsize i = 0; i < map.size / 4; i++) {
    g_assert_cmpuint (map.data[4 * i + 3], ==, (guint8) (i * 7));
    drawn += map.data[4 * i + 1] != image->rgb[3 * i + 1];
  }
  gst_buffer_unmap (output, &map);
  g_assert_cmpuint (drawn, >, 0);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  table_add_resizing ("/colour/any-coding", test_any_coding);
  table_add_in_place ("/colour/alpha", test_alpha);
  test_add_for_elements ("/colour/overlay", test_overlay_colour);
  return g_test_run ();
}
