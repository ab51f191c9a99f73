/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many live H.264 streams in one process, each through NVDEC and three elements. */
#include "tests/bench/bench.h"

#include <gst/app/app.h>

#define FRAME_RATE 30
#define H264_CAPS "video/x-h264,stream-format=byte-stream,alignment=au"
#define ELEMENTS "cudasuperpixel count=2000 ! cudasift max-features=2000 ! cudamatch"
/* All streams start at once. Frames of this first stretch are not counted. */
#define SETTLING_SECONDS 2

typedef struct
{
  gint on_time;
  gdouble settled_megabytes, final_megabytes;
} Outcome;

static GPtrArray *
load_access_units (const gchar *path)
{
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (
      gst_parse_launch ("filesrc name=file ! parsebin ! h264parse config-interval=-1 ! " H264_CAPS
                        " ! appsink name=sink sync=false",
          NULL));
  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GPtrArray *units = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
  GstSample *sample;

  g_object_set (file, "location", path, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while ((sample = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 5 * GST_SECOND)))
    g_ptr_array_add (units, sample);
  bench_check_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return units;
}

/* The sink calls it only for a frame that is in time to be shown. */
static void
on_handoff (GstElement *sink, GstBuffer *buffer, GstPad *pad, Outcome *outcome)
{
  if (GST_BUFFER_PTS (buffer) >= SETTLING_SECONDS * GST_SECOND)
    g_atomic_int_inc (&outcome->on_time);
}

static GstElement *
new_pipeline (
    const gchar *elements, GstCaps *caps, GstElement **sources, gint streams, Outcome *outcome)
{
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  for (gint i = 0; i < streams; i++) {
    g_string_append_printf (line,
        "appsrc name=source%d is-live=true format=time min-latency=0 ! nvh264dec ! "
        "video/x-raw(memory:CUDAMemory) ! %s "
        "! queue ! fakesink name=sink%d sync=true qos=true max-lateness=20000000 "
        "signal-handoffs=true ",
        i, elements, i);
  }
  GstElement *pipeline =
      gst_parse_launch_full (line->str, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline) {
    g_print ("FAILED: %s\n", error->message);
    return NULL;
  }

  for (gint i = 0; i < streams; i++) {
    g_autofree gchar *source_name = g_strdup_printf ("source%d", i);
    g_autofree gchar *sink_name = g_strdup_printf ("sink%d", i);
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), source_name);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), sink_name);

    gst_app_src_set_caps (GST_APP_SRC (source), caps);
    g_signal_connect (sink, "handoff", G_CALLBACK (on_handoff), outcome);
    sources[i] = source;
  }
  return gst_object_ref_sink (pipeline);
}

/* Like cameras that are not in step, the streams send their frames spread over the frame's time. */
static void
send_frame (
    GstElement *pipeline, GstElement **sources, gint streams, const GPtrArray *units, gint frame)
{
  for (gint i = 0; i < streams; i++) {
    const GstClockTime due =
        gst_util_uint64_scale_int (frame * streams + i, GST_SECOND, FRAME_RATE * streams);
    const GstClockTime now = gst_element_get_current_running_time (pipeline);
    GstBuffer *unit = gst_buffer_copy (gst_sample_get_buffer (units->pdata[frame % units->len]));

    if (GST_CLOCK_TIME_IS_VALID (now) && due > now)
      g_usleep ((due - now) / GST_USECOND);
    GST_BUFFER_PTS (unit) = GST_BUFFER_DTS (unit) = due;
    GST_BUFFER_DURATION (unit) = GST_SECOND / FRAME_RATE;
    gst_app_src_push_buffer (GST_APP_SRC (sources[i]), unit);
  }
}

static gboolean
play_streams (GcvDevice *device, const gchar *elements, const GPtrArray *units, gint streams,
    gint seconds, Outcome *outcome)
{
  g_autofree GstElement **sources = g_new (GstElement *, streams);
  const gdouble free_before = bench_get_free_megabytes (device);
  g_autoptr (GstElement) pipeline =
      new_pipeline (elements, gst_sample_get_caps (units->pdata[0]), sources, streams, outcome);

  if (!pipeline)
    return FALSE;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (gint frame = 0; frame < (SETTLING_SECONDS + seconds) * FRAME_RATE; frame++) {
    if (frame == SETTLING_SECONDS * FRAME_RATE)
      outcome->settled_megabytes = free_before - bench_get_free_megabytes (device);
    send_frame (pipeline, sources, streams, units, frame);
  }
  outcome->final_megabytes = free_before - bench_get_free_megabytes (device);

  for (gint i = 0; i < streams; i++)
    gst_app_src_end_of_stream (GST_APP_SRC (sources[i]));
  GstMessage *end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), 10 * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (end)
    gst_bus_post (GST_ELEMENT_BUS (pipeline), end);

  const gboolean ok = bench_check_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return ok;
}

gboolean
bench_streams (GcvDevice *device, const gchar *h264_file, gint streams, gint seconds)
{
  g_autoptr (GPtrArray) units = load_access_units (h264_file);
  Outcome decoders = { 0 }, all = { 0 };

  if (units->len == 0) {
    g_print ("FAILED: %s holds no H.264 video\n", h264_file);
    return FALSE;
  }
  if (!play_streams (device, "identity", units, streams, 0, &decoders) ||
      !play_streams (device, ELEMENTS, units, streams, seconds, &all))
    return FALSE;

  const gint sent = streams * seconds * FRAME_RATE;
  g_print ("%d live streams through nvh264dec ! " ELEMENTS ", for %d s after %d s to settle:\n",
      streams, seconds, SETTLING_SECONDS);
  g_print ("  %d of %d frames dropped\n", sent - all.on_time, sent);
  g_print (
      "  GPU memory %.0f MB at the start and %.0f MB at the end; the decoders alone take %.0f MB\n",
      all.settled_megabytes, all.final_megabytes, decoders.final_megabytes);
  g_print ("  %.0f MB a stream beside the decoder's\n",
      (all.final_megabytes - decoders.final_megabytes) / streams);
  return TRUE;
}
