/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many live H.264 streams in one process, each through NVDEC and three elements. */
#include "tests/bench/bench.h"

#include <gst/app/app.h>

#define FRAME_RATE 30
#define H264_CAPS "video/x-h264,stream-format=byte-stream,alignment=au"
#define ELEMENTS "cudasuperpixel count=2000 ! cudasift max-features=2000 ! cudamatch"
/* From a frame's arrival to its showing. A frame that is any later is dropped. */
#define LATENCY_MS 100
/* Enough for a decoder to give its first frame. */
#define PRIMING_FRAMES 4
#define PRIMING_QUIET_US (G_USEC_PER_SEC / 2)
#define PRIMING_TIMEOUT (30 * GST_SECOND)

typedef struct
{
  gint started, done;
  GstClockTime start;

  GMutex lock;
  gint on_time;
  GstClockTime longest_delay;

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

static GstPadProbeReturn
on_first_frame (GstPad *pad, GstPadProbeInfo *info, gpointer outcome)
{
  g_atomic_int_inc (&((Outcome *) outcome)->started);
  return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn
on_frame_done (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Outcome *outcome = data;
  const GstClockTime pts = GST_BUFFER_PTS (GST_PAD_PROBE_INFO_BUFFER (info));
  const GstClockTime now = gst_element_get_current_running_time (GST_PAD_PARENT (pad));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outcome->lock);

  g_atomic_int_inc (&outcome->done);
  if (pts >= outcome->start && now > pts)
    outcome->longest_delay = MAX (outcome->longest_delay, now - pts);
  return GST_PAD_PROBE_OK;
}

/* The sink calls it only for a frame that is in time to be shown. */
static void
on_handoff (GstElement *sink, GstBuffer *buffer, GstPad *pad, Outcome *outcome)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outcome->lock);

  outcome->on_time += GST_BUFFER_PTS (buffer) >= outcome->start;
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
        "! queue name=queue%d max-size-bytes=0 ! fakesink name=sink%d async=false sync=true "
        "max-lateness=0 signal-handoffs=true ",
        i, elements, i, i);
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
    g_autofree gchar *queue_name = g_strdup_printf ("queue%d", i);
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), source_name);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), sink_name);
    g_autoptr (GstElement) queue = gst_bin_get_by_name (GST_BIN (pipeline), queue_name);
    g_autoptr (GstPad) done = gst_element_get_static_pad (queue, "sink");

    gst_app_src_set_caps (GST_APP_SRC (source), caps);
    gst_pad_add_probe (done, GST_PAD_PROBE_TYPE_BUFFER, on_first_frame, outcome, NULL);
    gst_pad_add_probe (done, GST_PAD_PROBE_TYPE_BUFFER, on_frame_done, outcome, NULL);
    g_signal_connect (sink, "handoff", G_CALLBACK (on_handoff), outcome);
    sources[i] = source;
  }
  gst_pipeline_set_latency (GST_PIPELINE (pipeline), LATENCY_MS * GST_MSECOND);
  return gst_object_ref_sink (pipeline);
}

/* Like cameras that are not in step, the streams send their frames spread over the frame's time. */
static void
send_frame (GstElement *pipeline, GstElement **sources, gint streams, const GPtrArray *units,
    gint frame, GstClockTime origin)
{
  for (gint i = 0; i < streams; i++) {
    const GstClockTime due =
        origin + gst_util_uint64_scale_int (frame * streams + i, GST_SECOND, FRAME_RATE * streams);
    const GstClockTime now = gst_element_get_current_running_time (pipeline);
    GstBuffer *unit = gst_buffer_copy (gst_sample_get_buffer (units->pdata[frame % units->len]));

    if (GST_CLOCK_TIME_IS_VALID (now) && due > now)
      g_usleep ((due - now) / GST_USECOND);
    GST_BUFFER_PTS (unit) = GST_BUFFER_DTS (unit) = due;
    GST_BUFFER_DURATION (unit) = GST_SECOND / FRAME_RATE;
    gst_app_src_push_buffer (GST_APP_SRC (sources[i]), unit);
  }
}

/* Sends a few frames, and waits until every stream has given one and no more come, by when the
 * elements have their memory and graphs. Returns the running time by then. */
static GstClockTime
prime (GstElement *pipeline, GstElement **sources, gint streams, const GPtrArray *units,
    Outcome *outcome)
{
  const GstClockTime deadline = gst_util_get_timestamp () + PRIMING_TIMEOUT;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (gint frame = 0; frame < PRIMING_FRAMES; frame++)
    send_frame (pipeline, sources, streams, units, frame, 0);
  for (gint done = -1; gst_util_get_timestamp () < deadline &&
       (g_atomic_int_get (&outcome->started) < streams ||
           done < g_atomic_int_get (&outcome->done));) {
    done = g_atomic_int_get (&outcome->done);
    g_usleep (PRIMING_QUIET_US);
  }
  return gst_element_get_current_running_time (pipeline);
}

/* Not before: QoS on the first frames, which wait for the setup, would drop as many seconds again.
 */
static void
enable_qos (GstElement *pipeline)
{
  for (const GList *child = GST_BIN_CHILDREN (pipeline); child; child = child->next) {
    if (GST_IS_BASE_SINK (child->data))
      gst_base_sink_set_qos_enabled (child->data, TRUE);
  }
}

/* The frames of the first second are not counted. */
static gboolean
play_streams (GcvDevice *device, GstContext *context, const gchar *elements, const GPtrArray *units,
    gint streams, gint seconds, Outcome *outcome)
{
  g_autofree GstElement **sources = g_new (GstElement *, streams);
  const gdouble free_before = bench_get_free_megabytes (device);
  g_autoptr (GstElement) pipeline =
      new_pipeline (elements, gst_sample_get_caps (units->pdata[0]), sources, streams, outcome);

  if (!pipeline)
    return FALSE;

  if (context)
    gst_element_set_context (pipeline, context);
  outcome->start = GST_CLOCK_TIME_NONE;
  const GstClockTime origin = prime (pipeline, sources, streams, units, outcome);
  g_mutex_lock (&outcome->lock);
  outcome->start =
      origin + gst_util_uint64_scale_int (PRIMING_FRAMES + FRAME_RATE, GST_SECOND, FRAME_RATE);
  g_mutex_unlock (&outcome->lock);

  for (gint frame = 0; outcome->started == streams && frame < (1 + seconds) * FRAME_RATE; frame++) {
    if (frame == PRIMING_FRAMES)
      enable_qos (pipeline);
    if (frame == FRAME_RATE)
      outcome->settled_megabytes = free_before - bench_get_free_megabytes (device);
    send_frame (pipeline, sources, streams, units, PRIMING_FRAMES + frame, origin);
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
  if (ok && outcome->started < streams)
    g_print ("FAILED: only %d streams gave a frame\n", outcome->started);
  return ok && outcome->started == streams;
}

gboolean
bench_streams (
    GcvDevice *device, GstContext *context, const gchar *h264_file, gint streams, gint seconds)
{
  g_autoptr (GPtrArray) units = load_access_units (h264_file);
  Outcome decoders = { 0 }, all = { 0 };

  if (units->len == 0) {
    g_print ("FAILED: %s holds no H.264 video\n", h264_file);
    return FALSE;
  }
  if (!play_streams (device, context, "identity", units, streams, 0, &decoders) ||
      !play_streams (device, context, ELEMENTS, units, streams, seconds, &all))
    return FALSE;

  const gint sent = streams * seconds * FRAME_RATE;
  g_print ("%d live streams through nvh264dec ! " ELEMENTS ", for %d s after %.1f s to start:\n",
      streams, seconds, (gdouble) all.start / GST_SECOND);
  g_print ("  %d of %d frames dropped, at a latency of %d ms; the longest took %.1f ms\n",
      sent - all.on_time, sent, LATENCY_MS, (gdouble) all.longest_delay / GST_MSECOND);
  g_print (
      "  GPU memory %.0f MB at the start and %.0f MB at the end; the decoders alone take %.0f MB\n",
      all.settled_megabytes, all.final_megabytes, decoders.final_megabytes);
  g_print ("  %.0f MB a stream beside the decoder's\n",
      (all.final_megabytes - decoders.final_megabytes) / streams);
  if (all.on_time < sent)
    g_print ("FAILED: frames were dropped\n");
  return all.on_time >= sent;
}
