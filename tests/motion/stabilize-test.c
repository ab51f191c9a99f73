/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudastabilize: its pictures, and what holding frames back does to a stream. */
#include "gst/meta/geometry.h"
#include "tests/motion/views.h"
#include "tests/support/element.h"

#define WIDTH 256
#define HEIGHT 144
#define FRAME (GST_SECOND / 30)

static GstVideoInfo
rgb (gint width)
{
  return test_video_info (GST_VIDEO_FORMAT_RGB, width, HEIGHT);
}

static GstHarness *
harness_new (const gchar *backend, const gchar *properties)
{
  GstHarness *harness =
      test_harness_new ("cudastabilize name=it backend=%s %s", backend, properties);
  const GstVideoInfo info = rgb (WIDTH);

  test_harness_set_info (harness, &info);
  return harness;
}

static View
shaky (gint frame)
{
  return (View){ 3 * sin (2.1 * frame), 2 * sin (1.3 * frame), 0.008 * sin (1.7 * frame), 0 };
}

/* Takes @image. */
static void
push (GstHarness *harness, TestImage *image, gint frame)
{
  const GstVideoInfo info = rgb (image->width);
  GstBuffer *buffer = test_image_to_buffer (image, &info);

  GST_BUFFER_PTS (buffer) = frame * FRAME;
  g_assert_cmpint (gst_harness_push (harness, buffer), ==, GST_FLOW_OK);
  g_free (image);
}

static void
push_frames (GstHarness *harness, gint first, gint end, gint width)
{
  for (gint i = first; i < end; i++)
    push (harness, view_render (shaky (i), width, HEIGHT), i);
}

static GcvMatrix
get_transform (GstBuffer *buffer)
{
  const GValue *numbers =
      gst_structure_get_value (test_get_result (buffer, "stabilize"), "transform");
  GcvMatrix transform;

  for (guint i = 0; i < 9; i++)
    transform.m[i] = g_value_get_double (gst_value_array_get_value (numbers, i));
  return transform;
}

/* How far the scene's origin is from the middle of the output. */
static gdouble
get_offset (GstBuffer *buffer, View view)
{
  gdouble point[2] = { (WIDTH - 1) / 2.0, (HEIGHT - 1) / 2.0 };

  view_locate (view, (View){ 0 }, WIDTH, HEIGHT, point);
  gcv_matrix_apply (get_transform (buffer), &point[0], &point[1]);
  return hypot (point[0] - (WIDTH - 1) / 2.0, point[1] - (HEIGHT - 1) / 2.0);
}

static void
test_tripod_gives_one_picture (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (backend, "tripod=true");
  const GstVideoInfo info = rgb (WIDTH);
  g_autoptr (TestImage) first = NULL;

  for (gint i = 0; i < 40; i++) {
    gdouble difference = 0;

    push_frames (harness, i, i + 1, WIDTH);
    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);
    g_autoptr (TestImage) image = test_image_from_buffer (output, &info);
    for (gint j = 0; first && j < 3 * WIDTH * HEIGHT; j++)
      difference += ABS (image->rgb[j] - first->rgb[j]) / (3.0 * WIDTH * HEIGHT);
    g_assert_cmpfloat (difference, <, 0.5);
    g_assert_cmpfloat (get_offset (output, shaky (i)), <, 0.1);
    if (!first)
      first = g_steal_pointer (&image);
  }
}

static void
test_passer_by (const gchar *backend)
{
  g_autoptr (TestImage) person = view_render ((View){ .seed = 3 }, WIDTH / 3, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (backend, "");

  for (gint i = 0; i < 40; i++) {
    TestImage *image = view_render ((View){ 0 }, WIDTH, HEIGHT);

    test_image_paste (image, person, 6 * i - 40, 0);
    push (harness, image, i);
    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);
    g_assert_cmpfloat (get_offset (output, (View){ 0 }), <, 0.5);
  }
}

static void
test_cut_and_featureless_frames (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (backend, "");

  push_frames (harness, 0, 4, WIDTH);
  for (gint i = 4; i < 12; i++) {
    TestImage *image = test_image_new (WIDTH, HEIGHT);

    memset (image->rgb, 100, (gsize) 3 * WIDTH * HEIGHT);
    test_image_add_noise (image, 2, i);
    push (harness, image, i);
  }
  for (gint i = 0; i < 12; i++) {
    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);
    gboolean cut;

    g_assert_true (
        gst_structure_get_boolean (test_get_result (output, "stabilize"), "scene-cut", &cut));
    g_assert_cmpint (cut, ==, i == 4);
    if (i >= 4)
      g_assert_cmpfloat (get_offset (output, (View){ 0 }), <, 0.1);
  }
}

static void
assert_pulls (GstHarness *harness, gint first, gint end, gint width)
{
  g_assert_cmpint (gst_harness_buffers_in_queue (harness), ==, end - first);
  for (gint i = first; i < end; i++) {
    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);

    g_assert_cmpuint (GST_BUFFER_PTS (output), ==, i * FRAME);
    g_assert_cmpuint (gst_buffer_get_size (output), ==, rgb (width).size);
  }
}

static void
test_lookahead (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (backend, "lookahead=5");
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), "it");
  const GstVideoInfo narrow = rgb (160);
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency;
  GstSegment segment;

  push_frames (harness, 0, 8, WIDTH);
  g_assert_true (gst_element_query (element, query));
  gst_query_parse_latency (query, NULL, &latency, NULL);
  g_assert_cmpuint (latency, ==, 166666667);
  assert_pulls (harness, 0, 3, WIDTH);

  /* An event keeps its place among the frames. */
  const guint events = gst_harness_events_received (harness);
  gst_harness_push_event (harness, gst_event_new_tag (gst_tag_list_new_empty ()));
  push_frames (harness, 8, 12, WIDTH);
  g_assert_cmpuint (gst_harness_events_received (harness), ==, events);
  push_frames (harness, 12, 13, WIDTH);
  g_assert_cmpuint (gst_harness_events_received (harness), ==, events + 1);

  test_harness_set_info (harness, &narrow);
  push_frames (harness, 13, 18, narrow.width);
  assert_pulls (harness, 3, 13, WIDTH);
  g_object_set (element, "lookahead", 2, NULL);
  push_frames (harness, 18, 19, narrow.width);
  assert_pulls (harness, 13, 17, narrow.width);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
  push_frames (harness, 30, 33, narrow.width);
  gst_harness_push_event (harness, gst_event_new_eos ());
  assert_pulls (harness, 30, 33, narrow.width);
}

static void
test_lookahead_steadies (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (backend, "lookahead=20");
  gdouble last = 0;

  push_frames (harness, 0, 40, WIDTH);
  for (gint i = 0; i < 20; i++) {
    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);
    const gdouble offset = get_offset (output, shaky (i));

    g_assert_cmpfloat (i > 0 ? fabs (offset - last) : 0, <, 0.2);
    last = offset;
  }
}

/* An overlay that is drawn after the warp lies where one that was drawn before it does. */
static void
test_upstream_results (const gchar *backend)
{
  static const gchar *const draws[] = { "now", "later" };
  const GstVideoInfo info = rgb (WIDTH);
  TestImage *pictures[2];
  gdouble difference = 0;

  for (gint i = 0; i < 2; i++) {
    g_autoptr (GstHarness) harness =
        test_harness_new ("cudasuperpixel backend=%s count=12 overlay=mean draw=%s ! "
                          "cudastabilize backend=%s margin=0.2 lookahead=1 ! cudavisionoverlay",
            backend, draws[i], backend);
    GcvMatrix placement;

    test_harness_set_info (harness, &info);
    push_frames (harness, 0, 1, WIDTH);
    gst_harness_push_event (harness, gst_event_new_eos ());

    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);
    g_assert_true (
        gst_cuda_vision_result_get_placement (test_get_result (output, "superpixel"), &placement));
    g_assert_true (gcv_matrix_equal (placement, get_transform (output)));
    pictures[i] = test_image_from_buffer (output, &info);
  }
  for (gint j = 0; j < 3 * WIDTH * HEIGHT; j++)
    difference += ABS (pictures[0]->rgb[j] - pictures[1]->rgb[j]) / (3.0 * WIDTH * HEIGHT);
  g_assert_cmpfloat (difference, <, 1);
  g_free (pictures[0]);
  g_free (pictures[1]);
}

static void
test_gives_buffers_back (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (backend, "lookahead=5");
  g_autoptr (TestImage) image = view_render (shaky (0), WIDTH, HEIGHT);
  const GstVideoInfo info = rgb (WIDTH);
  g_autoptr (GstBuffer) input = test_image_to_buffer (image, &info);

  gst_harness_push (harness, gst_buffer_ref (input));
  g_assert_true (gst_buffer_is_writable (input) && gst_buffer_is_all_memory_writable (input));
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/stabilize/tripod-gives-one-picture", test_tripod_gives_one_picture);
  test_add_for_elements ("/stabilize/passer-by", test_passer_by);
  test_add_for_elements ("/stabilize/cut-and-featureless-frames", test_cut_and_featureless_frames);
  test_add_for_elements ("/stabilize/lookahead", test_lookahead);
  test_add_for_elements ("/stabilize/lookahead-steadies", test_lookahead_steadies);
  test_add_for_elements ("/stabilize/upstream-results", test_upstream_results);
  test_add_for_elements ("/stabilize/gives-buffers-back", test_gives_buffers_back);
  return g_test_run ();
}
