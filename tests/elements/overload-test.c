/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A live stream that the analysis cannot keep up with. The clock is the test's own. */
#include "tests/support/element.h"

#define FRAMES 300
#define INTERVAL (GST_SECOND / 30)
#define LATENCY (150 * GST_MSECOND)

typedef struct
{
  const gchar *name;
  /* For each frame: the analysis, and the source's delay from the middle of the stream on. */
  gint cost_ms, later_delay_ms;
  gboolean sink_sends_qos, qos;
  /* The shares of all frames that are analysed, and that are finished in time. */
  gdouble analysed, in_time;
} Load;

static const Load loads[] = {
  { "none", 30, 0, TRUE, TRUE, 1, 1 },
  { "slight", 37, 0, TRUE, TRUE, 0.9, 0.9 },
  { "threefold", 100, 0, TRUE, TRUE, 1 / 3.0, 1 / 3.0 },
  { "beyond-the-latency", 200, 0, TRUE, TRUE, 1 / 6.0, 0 },
  { "late-source", 5, 400, TRUE, TRUE, 1, 0.5 },
  { "sink-without-qos", 100, 0, FALSE, TRUE, 1, 0 },
  { "qos-false", 100, 0, TRUE, FALSE, 1, 0 },
};

static GBytes *
take_time (GstElement *element, guint64 pts, const Load *load)
{
  gst_test_clock_advance_time (
      GST_TEST_CLOCK (GST_ELEMENT_CLOCK (element)), load->cost_ms * GST_MSECOND);
  return NULL;
}

static void
test_load (gconstpointer data)
{
  const Load *load = data;
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_GRAY8, 16, 16);
  g_autoptr (GstHarness) harness =
      test_harness_new ("cudasift backend=cpu overlay=none qos=%d", load->qos);
  g_autoptr (GstElement) sift = gst_harness_find_element (harness, "cudasift");
  g_autoptr (GstTestClock) clock = gst_harness_get_testclock (harness);
  gint analysed = 0, in_time = 0;

  g_signal_connect (sift, "provide-keypoints", G_CALLBACK (take_time), (gpointer) load);
  gst_harness_set_live (harness, TRUE);
  test_harness_set_info (harness, &info);
  gst_harness_push_upstream_event (harness, gst_event_new_latency (LATENCY));
  if (load->sink_sends_qos)
    gst_harness_push_upstream_event (harness, gst_event_new_qos (GST_QOS_TYPE_OVERFLOW, 1, 0, 0));

  for (gint frame = 1; frame <= FRAMES; frame++) {
    const GstClockTime pts = frame * INTERVAL;
    const GstClockTime sent = pts + (frame > FRAMES / 2 ? load->later_delay_ms * GST_MSECOND : 0);
    GstBuffer *input = gst_buffer_new_memdup ((const guint8[16 * 16]){ 0 }, info.size);

    gst_test_clock_set_time (clock, MAX (gst_clock_get_time (GST_CLOCK (clock)), sent));
    GST_BUFFER_PTS (input) = pts;
    g_assert_cmpint (gst_harness_push (harness, input), ==, GST_FLOW_OK);

    g_autoptr (GstBuffer) output = gst_harness_try_pull (harness);
    analysed += output != NULL;
    in_time += output && gst_clock_get_time (GST_CLOCK (clock)) <= pts + LATENCY;
  }
  g_assert_cmpfloat_with_epsilon ((gdouble) analysed / FRAMES, load->analysed, 0.02);
  g_assert_cmpfloat_with_epsilon ((gdouble) in_time / FRAMES, load->in_time, 0.02);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS (loads); i++) {
    g_autofree gchar *path = g_strconcat ("/overload/", loads[i].name, NULL);

    g_test_add_data_func (path, &loads[i], test_load);
  }
  return g_test_run ();
}
