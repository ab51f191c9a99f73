/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What changes while a pipeline plays. */
#include "tests/elements/table.h"

#include <gst/controller/controller.h>

#define WIDTH 160
#define HEIGHT 120

static GstBuffer *
fresh_pair (const TableCase *tested, const GstVideoInfo *info)
{
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  return table_process_pair (harness, info);
}

static gdouble
distance (const TableCase *tested, GstBuffer *a, GstBuffer *b)
{
  return tested->row->distance (
      test_get_result (a, tested->row->name), test_get_result (b, tested->row->name));
}

static void
test_size_and_format (const TableCase *tested)
{
  const GstVideoInfo infos[] = { test_video_info (GST_VIDEO_FORMAT_NV12, 200, 150),
    test_video_info (GST_VIDEO_FORMAT_BGRx, 321, 123),
    test_video_info (GST_VIDEO_FORMAT_YUY2, 200, 150) };
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  for (guint i = 0; i < G_N_ELEMENTS (infos); i++) {
    g_autoptr (GstBuffer) expected = fresh_pair (tested, &infos[i]);
    g_autoptr (GstBuffer) actual = table_process_pair (harness, &infos[i]);

    g_assert_cmpfloat (distance (tested, expected, actual), <, 1e-6);
  }
}

static void
flush (GstHarness *harness)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_assert_true (gst_harness_push_event (harness, gst_event_new_flush_start ()));
  g_assert_true (gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE)));
  g_assert_true (gst_harness_push_event (harness, gst_event_new_segment (&segment)));
}

/* After a seek, nothing of the frames before it shows. */
static void
test_flush (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) expected = fresh_pair (tested, &info);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  for (gint frame = 0; frame < 3; frame++) {
    g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 40 + frame);

    gst_buffer_unref (test_harness_process (harness, image, &info, frame));
  }
  flush (harness);
  g_autoptr (GstBuffer) actual = table_process_pair (harness, &info);
  g_assert_cmpfloat (distance (tested, expected, actual), <, 1e-6);
}

/* It is a seek only if the frames do not follow on. */
static void
test_new_segment (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autoptr (GstBuffer) expected = fresh_pair (tested, &info);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (TestImage) first = table_scene (WIDTH, HEIGHT, 0);
  g_autoptr (TestImage) second = table_scene (WIDTH, HEIGHT, 1);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_buffer_unref (test_harness_process (harness, first, &info, 0));
  segment.base = 1;
  g_assert_true (gst_harness_push_event (harness, gst_event_new_segment (&segment)));
  g_autoptr (GstBuffer) followed = test_harness_process (harness, second, &info, 1);
  g_assert_cmpfloat (distance (tested, expected, followed), <, 1e-6);

  segment.base = GST_SECOND;
  g_assert_true (gst_harness_push_event (harness, gst_event_new_segment (&segment)));
  g_autoptr (GstBuffer) looped = table_process_pair (harness, &info);
  g_assert_cmpfloat (distance (tested, expected, looped), <, 1e-6);
}

static void
test_gaps_and_no_timestamps (const TableCase *tested)
{
  GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "post-messages=true");

  info.fps_n = 0;
  test_harness_set_info (harness, &info);
  for (gint frame = 0; frame < 4; frame++) {
    g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, frame);
    GstBuffer *gap = gst_buffer_new ();

    g_autoptr (GstBuffer) output =
        gst_harness_push_and_pull (harness, test_image_to_buffer (image, &info));
    g_assert_false (GST_BUFFER_PTS_IS_VALID (output));
    if (frame > 0)
      table_assert_sound (output, tested, WIDTH, HEIGHT);

    GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
    g_assert_true (
        gst_harness_push_event (harness, gst_event_new_gap (frame * GST_SECOND, GST_SECOND)));
    g_autoptr (GstBuffer) passed = gst_harness_push_and_pull (harness, gap);
    g_assert_cmpuint (gst_buffer_get_size (passed), ==, 0);
  }
}

typedef struct
{
  GstElement *element;
  gint stop;
  gint rounds;
} Meddler;

/* Between its least value and its default, or any of its choices. */
static void
write_property (GstElement *element, GParamSpec *spec, gint round)
{
  g_auto (GValue) value = G_VALUE_INIT;
  g_auto (GValue) least = G_VALUE_INIT;

  g_param_value_set_default (spec, g_value_init (&value, spec->value_type));
  g_value_set_double (g_value_init (&least, G_TYPE_DOUBLE), 0);
  if (G_IS_PARAM_SPEC_BOOLEAN (spec)) {
    g_value_set_boolean (&value, round % 2 && !strstr (spec->name, "fail"));
  } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
    const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;

    g_value_set_enum (&value, choices->values[round % choices->n_values].value);
  } else if (G_IS_PARAM_SPEC_FLAGS (spec)) {
    g_value_set_flags (&value, round & G_PARAM_SPEC_FLAGS (spec)->flags_class->mask);
  } else if ((spec->flags & GST_PARAM_CONTROLLABLE) && round % 3 == 1) {
    g_value_transform (&least, &value);
    g_param_value_validate (spec, &value);
  }
  g_object_set_property (G_OBJECT (element), spec->name, &value);
}

static gpointer
meddle (gpointer data)
{
  Meddler *meddler = data;
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (meddler->element), &count);

  for (gint round = 0; !g_atomic_int_get (&meddler->stop); round++) {
    for (guint i = 0; i < count; i++) {
      g_auto (GValue) value = G_VALUE_INIT;

      if ((specs[i]->flags & G_PARAM_WRITABLE) && specs[i]->owner_type != GST_TYPE_OBJECT)
        write_property (meddler->element, specs[i], round + (gint) i);
      g_object_get_property (G_OBJECT (meddler->element), specs[i]->name, &value);
    }
    g_atomic_int_inc (&meddler->rounds);
    g_usleep (200);
  }
  return NULL;
}

static void
test_properties_from_another_thread (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, 96, 64);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), "tested");
  Meddler meddler = { element, FALSE, 0 };

  gst_buffer_unref (table_process_pair (harness, &info));
  GThread *thread = g_thread_new ("meddler", meddle, &meddler);
  for (gint frame = 2; frame < 40 || g_atomic_int_get (&meddler.rounds) < 40; frame++) {
    g_autoptr (TestImage) image = table_scene (info.width, info.height, frame);
    g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, frame);

    /* Writing reference-location drops the earlier frame. */
    if (gst_cuda_vision_results_find (
            gst_cuda_vision_buffer_get_results (output), tested->row->name, NULL))
      table_assert_sound (output, tested, info.width, info.height);
  }
  g_atomic_int_set (&meddler.stop, TRUE);
  g_thread_join (thread);
}

static void
test_controller (const gchar *backend)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, 320, 240);
  g_autoptr (GstHarness) harness = test_harness_new ("cudasift name=sift backend=%s", backend);
  g_autoptr (GstElement) sift = gst_bin_get_by_name (GST_BIN (harness->element), "sift");
  g_autoptr (GstControlSource) ramp = gst_interpolation_control_source_new ();
  g_autoptr (TestImage) image = table_scene (320, 240, 0);

  g_object_set (ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), 0, 10);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), GST_SECOND, 40);
  gst_object_add_control_binding (GST_OBJECT (sift),
      gst_direct_control_binding_new_absolute (GST_OBJECT (sift), "max-features", ramp));

  for (gint frame = 0; frame <= 30; frame += 15) {
    g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, frame);
    gint count;

    test_read_array (test_get_result (output, "sift"), "keypoints", &count);
    g_assert_cmpint (count, ==, 10 + frame);
  }
}

/* An element that comes to follow takes over the drawing, and gives it back when it goes. */
static void
test_added_and_removed (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGBx, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "! identity name=end");
  GstBin *bin = GST_BIN (harness->element);
  g_autoptr (GstElement) element = gst_bin_get_by_name (bin, "tested");
  g_autoptr (GstElement) end = gst_bin_get_by_name (bin, "end");
  GstElement *added = gst_element_factory_make_full ("cudasift", "result-name", "added", NULL);

  gst_util_set_object_arg (G_OBJECT (added), "backend", tested->backend);
  gst_util_set_object_arg (G_OBJECT (added), "draw", "later");
  gst_buffer_unref (table_process_pair (harness, &info));

  for (gint frame = 2; frame < 4; frame++) {
    g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, frame);

    if (frame == 2) {
      gst_element_unlink (element, end);
      gst_bin_add (bin, added);
      g_assert_true (gst_element_link_many (element, added, end, NULL) &&
          gst_element_sync_state_with_parent (added));
    } else {
      gst_element_set_state (added, GST_STATE_NULL);
      gst_bin_remove (bin, added);
      g_assert_true (gst_element_link (element, end));
    }

    g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, frame);
    g_autoptr (TestImage) picture = test_image_from_buffer (output, &info);
    g_assert_cmpint (
        memcmp (picture->rgb, image->rgb, (gsize) 3 * WIDTH * HEIGHT) == 0, ==, frame == 2);
  }
}

/* A sink that is running late says so, and frames that would be late too are not analysed. */
static void
test_lateness (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 0);

  gst_harness_set_live (harness, TRUE);
  gst_harness_set_upstream_latency (harness, 33 * GST_MSECOND);
  g_assert_cmpuint (gst_harness_query_latency (harness), ==, 33 * GST_MSECOND);

  gst_buffer_unref (table_process_pair (harness, &info));
  gst_harness_push_upstream_event (
      harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 3.0, GST_SECOND / 5, GST_SECOND / 30));
  for (gint frame = 2; frame < 6; frame++) {
    GstBuffer *late = test_image_to_buffer (image, &info);

    GST_BUFFER_PTS (late) = frame * GST_SECOND / 30;
    g_assert_cmpint (gst_harness_push (harness, late), ==, GST_FLOW_OK);
  }
  g_assert_cmpuint (gst_harness_buffers_in_queue (harness), ==, 0);

  g_autoptr (GstMessage) dropped = test_harness_pop (harness, GST_MESSAGE_QOS);
  g_autoptr (GstBuffer) in_time = test_harness_process (harness, image, &info, 30);
  g_assert_nonnull (dropped);
  table_assert_sound (in_time, tested, WIDTH, HEIGHT);
}

/* A frame that comes between the two writes meets a range that is empty. */
static void
move_range_end_by_end (
    GstHarness *harness, const gchar *factory, const gchar *low, const gchar *high)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstElement) element = gst_harness_find_element (harness, factory);
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 0);
  const struct
  {
    gfloat low, high;
  } steps[] = { { 1, 2 }, { 3, 2 }, { 3, 4 } };

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    g_object_set (element, low, steps[i].low, high, steps[i].high, NULL);
    gst_buffer_unref (test_harness_process (harness, image, &info, (gint) i));

    g_autoptr (GstMessage) message =
        test_harness_pop (harness, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
    g_assert_cmpint (message ? GST_MESSAGE_TYPE (message) : 0, ==,
        steps[i].low > steps[i].high ? GST_MESSAGE_WARNING : 0);
  }
}

static void
test_ranges (const gchar *backend)
{
  g_autoptr (GstHarness) flip = test_harness_new ("cudaflip backend=%s", backend);
  g_autoptr (GstHarness) sift =
      test_harness_new ("cudasift name=sift backend=%s "
                        "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY16_LE ! sift.depth",
          backend);

  move_range_end_by_end (flip, "cudaflip", "start-exposure", "stop-exposure");
  move_range_end_by_end (sift, "cudasift", "min-depth", "max-depth");
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  table_add ("/change/size-and-format", test_size_and_format);
  table_add_resizing ("/change/flush", test_flush);
  table_add_resizing ("/change/new-segment", test_new_segment);
  table_add_resizing ("/change/gaps-and-no-timestamps", test_gaps_and_no_timestamps);
  table_add_resizing (
      "/change/properties-from-another-thread", test_properties_from_another_thread);
  table_add_in_place ("/change/added-and-removed", test_added_and_removed);
  table_add_resizing ("/change/lateness", test_lateness);
  test_add_for_elements ("/change/controller", test_controller);
  test_add_for_elements ("/change/ranges", test_ranges);
  return g_test_run ();
}
