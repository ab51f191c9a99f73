/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who draws, and when. */
#include "tests/elements/table.h"

#define WIDTH 320
#define HEIGHT 240

typedef struct
{
  GstBuffer *buffer;
  TestImage *picture;
  gint warnings;
} Outcome;

static void
outcome_clear (Outcome *outcome)
{
  gst_buffer_unref (outcome->buffer);
  g_free (outcome->picture);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outcome, outcome_clear)

/* In @line, each @ stands for the back end. */
static Outcome
run (const gchar *line, const gchar *backend)
{
  g_autoptr (GString) full = g_string_new (line);
  g_autofree gchar *setting = g_strconcat ("backend=", backend, NULL);
  GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGBx, WIDTH, HEIGHT);
  Outcome outcome = { 0 };
  GstMessage *message;

  g_string_replace (full, "@", setting, 0);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", full->str);
  outcome.buffer = table_process_pair (harness, &info);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  g_assert_true (gst_video_info_from_caps (&info, caps));
  outcome.picture = test_image_from_buffer (outcome.buffer, &info);
  for (; (message = test_harness_pop (harness, GST_MESSAGE_WARNING)); outcome.warnings++)
    gst_message_unref (message);
  return outcome;
}

static gint
count_differences (const Outcome *a, const Outcome *b)
{
  gint count = 0;

  for (gsize i = 0; i < (gsize) a->picture->width * a->picture->height; i++)
    count += memcmp (a->picture->rgb + 3 * i, b->picture->rgb + 3 * i, 3) != 0;
  return count;
}

static void
test_last_draws (const gchar *backend)
{
  g_auto (Outcome) borders = run ("cudasuperpixel @", backend);
  g_auto (Outcome) keypoints = run ("cudasift @", backend);
  g_auto (Outcome) both = run ("cudasuperpixel @ ! cudasift @", backend);
  g_auto (Outcome) reversed = run ("cudasift @ ! queue ! videoconvert ! cudasuperpixel @", backend);
  g_auto (Outcome) written =
      run ("cudasuperpixel @ ! cudasift @ ! cudavisionwriter location=/dev/null", backend);
  g_auto (Outcome) mixed = run ("cudasuperpixel @ ! cudasift backend=cpu", backend);

  table_assert_same_result (both.buffer, keypoints.buffer, "sift");
  table_assert_same_result (reversed.buffer, borders.buffer, "superpixel");
  g_assert_cmpint (count_differences (&both, &borders), >, 500);
  g_assert_cmpint (count_differences (&both, &keypoints), >, 500);
  g_assert_cmpint (count_differences (&both, &reversed), ==, 0);
  g_assert_cmpint (count_differences (&both, &written), ==, 0);
  g_assert_cmpint (count_differences (&mixed, &keypoints), >, 500);
  g_assert_cmpint (both.warnings + reversed.warnings + mixed.warnings, ==, 0);
}

static void
test_draw_property (const gchar *backend)
{
  g_auto (Outcome) clean = run ("cudasift @ overlay=none", backend);
  g_auto (Outcome) both = run ("cudasuperpixel @ ! cudasift @", backend);
  g_auto (Outcome) left = run (
      "cudasuperpixel @ ! cudasift @ draw=later ! cudavisionwriter location=/dev/null", backend);
  g_auto (Outcome) later = run (
      "cudasuperpixel @ draw=later ! videoflip video-direction=180 ! videoflip video-direction=180 "
      "! cudasift @ ! cudavisionoverlay",
      backend);
  g_auto (Outcome) now = run ("cudasuperpixel @ draw=now ! cudasift @", backend);
  g_autofree gchar *on_clean = table_digest (clean.buffer, "sift");
  g_autofree gchar *on_drawn = table_digest (now.buffer, "sift");

  g_assert_cmpint (count_differences (&left, &clean), ==, 0);
  g_assert_cmpint (count_differences (&later, &both), ==, 0);
  g_assert_cmpstr (on_clean, !=, on_drawn);
  g_assert_cmpint (later.warnings + now.warnings, ==, 0);
}

static void
test_warnings (const gchar *backend)
{
  g_auto (Outcome) flipped =
      run ("cudasuperpixel @ ! videoflip video-direction=180 ! cudasift @", backend);
  g_auto (Outcome) same_name = run ("cudasift @ ! cudasift @", backend);
  g_auto (Outcome) two_names = run ("cudasift @ ! cudasift @ result-name=second", backend);

  g_assert_cmpint (flipped.warnings, ==, 1);
  g_assert_cmpint (same_name.warnings, ==, 1);
  g_assert_cmpint (two_names.warnings, ==, 0);
  g_assert_true (
      test_get_result (two_names.buffer, "sift") != test_get_result (two_names.buffer, "second"));
}

/* A keypoint's radial line starts at its centre. */
static void
test_through_videoscale (const gchar *backend)
{
  g_auto (Outcome) clean =
      run ("videoscale ! capsfilter caps=video/x-raw,width=800,height=360", backend);
  g_auto (Outcome) drawn = run ("cudasift @ max-features=20 ! videoscale ! "
                                "video/x-raw,width=800,height=360 ! cudavisionoverlay",
      backend);
  gint count;
  const gfloat *keypoint =
      test_read_array (test_get_result (drawn.buffer, "sift"), "keypoints", &count);

  g_assert_cmpint (count, ==, 20);
  for (gint i = 0; i < count; i++, keypoint += 6) {
    const gint x = (gint) ((keypoint[0] + 0.5) * 800 / WIDTH),
               y = (gint) ((keypoint[1] + 0.5) * 360 / HEIGHT);

    g_assert_true (memcmp (test_image_pixel (drawn.picture, x, y),
                       test_image_pixel (clean.picture, x, y), 3) != 0);
  }
  g_assert_cmpint (count_differences (&drawn, &clean), <, 800 * 360 / 10);
}

static void
test_nothing_to_draw (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "overlay=none");
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 2);
  g_autoptr (GstBuffer) input = test_image_to_buffer (image, &info);
  GstMapInfo map;

  gst_buffer_unref (table_process_pair (harness, &info));
  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (harness, gst_buffer_ref (input));
  g_assert_true (gst_buffer_map (input, &map, GST_MAP_READ));
  g_assert_cmpint (gst_buffer_memcmp (output, 0, map.data, map.size), ==, 0);
  gst_buffer_unmap (input, &map);

  /* Between two elements on the GPU, the frame travels in the memory that it was uploaded from. */
  if (!tested->row->upstream || g_str_equal (tested->backend, "cpu"))
    g_assert_true (gst_buffer_peek_memory (output, 0) == gst_buffer_peek_memory (input, 0));
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/drawing/last-draws", test_last_draws);
  test_add_for_elements ("/drawing/property", test_draw_property);
  test_add_for_elements ("/drawing/warnings", test_warnings);
  test_add_for_elements ("/drawing/through-videoscale", test_through_videoscale);
  table_add_in_place ("/drawing/nothing-to-draw", test_nothing_to_draw);
  return g_test_run ();
}
