/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudamatch leaves on buffers and on the bus. */
#include "tests/support/element.h"

#define WIDTH 256
#define HEIGHT 192
#define CHAIN "cudasift overlay=none backend=%s ! cudamatch backend=%s "

/* Shows scene @seed from (@x, @y) on. */
static GstBuffer *
show (GstHarness *harness, guint32 seed, gint x, gint y, gint frame)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, x, y, seed);

  return test_harness_process (harness, image, &info, frame);
}

static void
assert_message (GstHarness *harness, const gchar *name)
{
  g_autoptr (GstMessage) message = test_harness_pop (harness, GST_MESSAGE_ELEMENT);

  g_assert_cmpstr (
      message ? gst_structure_get_name (gst_message_get_structure (message)) : NULL, ==, name);
}

static void
test_found_and_lost (const gchar *backend)
{
  static const struct
  {
    guint32 seed;
    gboolean found;
    const gchar *message;
  } frames[] = { { 1, FALSE, NULL }, { 2, FALSE, NULL }, { 1, TRUE, "cudamatch-found" },
    { 1, TRUE, NULL }, { 3, FALSE, "cudamatch-lost" }, { 1, TRUE, "cudamatch-found" } };
  g_autoptr (GstHarness) harness = test_harness_new (CHAIN "against=first", backend, backend);

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    g_autoptr (GstBuffer) buffer = show (harness, frames[i].seed, 3 * i, 0, i);
    const GstStructure *result = test_get_result (buffer, "match");
    gboolean found;

    g_assert_true (gst_structure_get_boolean (result, "found", &found));
    g_assert_cmpint (found, ==, frames[i].found);
    g_assert_cmpint (gst_structure_has_field (result, "homography"), ==, found);
    g_assert_cmpuint (
        gst_buffer_get_n_meta (buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==, found);
    assert_message (harness, frames[i].message);
  }
}

static gboolean
is_outline (const TestImage *image, gint x, gint y)
{
  const guint8 *rgb = test_image_pixel (image, x, y);

  return rgb[0] > 220 && rgb[1] > 190 && rgb[2] < 70;
}

static void
test_region_and_outline (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness =
      test_harness_new (CHAIN "overlay=outline result-name=logo", backend, backend);
  g_autoptr (GstBuffer) first = show (harness, 1, 40, 0, 0);
  g_autoptr (GstBuffer) second = show (harness, 1, 0, 24, 1);
  g_autoptr (TestImage) drawn = test_image_from_buffer (second, &info);
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta (second);

  g_assert_cmpstr (g_quark_to_string (region->roi_type), ==, "logo");
  g_assert_true (region->x == 40 && region->y == 0);
  g_assert_true (region->w == WIDTH - 40 && region->h == HEIGHT - 24);
  for (gint y = 0; y < HEIGHT - 24; y++)
    g_assert_true (is_outline (drawn, 40, y));
  for (gint x = 40; x < WIDTH; x++)
    g_assert_true (is_outline (drawn, x, HEIGHT - 25));
}

/* The analysed frame is halved on its way to cudamatch. */
static void
test_scaled_frames (const gchar *backend)
{
  g_autoptr (GstHarness) harness = test_harness_new (
      "cudasift overlay=none backend=%s ! videoscale ! video/x-raw,width=%d,height=%d ! cudamatch "
      "backend=%s",
      backend, WIDTH / 2, HEIGHT / 2, backend);
  g_autoptr (GstBuffer) first = show (harness, 1, 40, 0, 0);
  g_autoptr (GstBuffer) second = show (harness, 1, 0, 0, 1);
  const GstVideoRegionOfInterestMeta *region =
      gst_buffer_get_video_region_of_interest_meta (second);
  gint width = 0;

  g_assert_true (region->x == 20 && region->w == WIDTH / 2 - 20);
  gst_structure_get_int (test_get_result (second, "match"), "width", &width);
  g_assert_cmpint (width, ==, WIDTH);
}

static gint
count_drawn (const gchar *backend, const gchar *overlay)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new (CHAIN "overlay=%s", backend, backend, overlay);
  g_autoptr (GstBuffer) first = show (harness, 1, 0, 0, 0);
  g_autoptr (GstBuffer) second = show (harness, 1, 8, 0, 1);
  g_autoptr (TestImage) drawn = test_image_from_buffer (second, &info);
  g_autoptr (TestImage) clean = test_image_new_scene (WIDTH, HEIGHT, 8, 0, 1);
  gint changed = 0;

  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    changed += memcmp (drawn->rgb + 3 * i, clean->rgb + 3 * i, 3) != 0;
  return changed;
}

static void
test_overlays (const gchar *backend)
{
  g_assert_cmpint (count_drawn (backend, "none"), ==, 0);
  g_assert_cmpint (count_drawn (backend, "matches"), >, 500);
  g_assert_cmpint (count_drawn (backend, "tracks"), >, 500);
}

static void
test_seek_resets_tracks (const gchar *backend)
{
  g_autoptr (GstHarness) harness = test_harness_new (CHAIN, backend, backend);
  GstSegment segment;
  gint count;

  gst_buffer_unref (show (harness, 1, 0, 0, 0));
  gst_buffer_unref (show (harness, 1, 16, 0, 1));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));

  g_autoptr (GstBuffer) buffer = show (harness, 1, 32, 0, 0);
  const GstStructure *result = test_get_result (buffer, "match");
  const gint64 *tracks = test_read_array (result, "tracks", &count);
  const gint32 *correspondence = test_read_array (result, "correspondence", NULL);

  g_assert_cmpint (count, >, 20);
  for (gint i = 0; i < count; i++)
    g_assert_true (tracks[i] == i && correspondence[i] == -1);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/cudamatch/found-and-lost", test_found_and_lost);
  test_add_for_elements ("/cudamatch/region-and-outline", test_region_and_outline);
  test_add_for_elements ("/cudamatch/scaled-frames", test_scaled_frames);
  test_add_for_elements ("/cudamatch/overlays", test_overlays);
  test_add_for_elements ("/cudamatch/seek-resets-tracks", test_seek_resets_tracks);
  return g_test_run ();
}
