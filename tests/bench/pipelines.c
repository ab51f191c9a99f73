/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times real pipelines, from the first element's sink pad to the last one's source pad.
 *
 * The clip's buffers are sent again and again, so they are read-only, and drawing pays for a copy
 * of the frame that a decoder's buffers would spare it. */
#include "tests/bench/bench.h"

#include <gst/app/app.h>

#define WARM_UP_FRAMES 20
#define CUDA_FEATURE "memory:CUDAMemory"

/* @ stands for the back end, and | for a link that may have a queue. */
#define SUPERPIXEL "cudasuperpixel @ count=2000"
#define SIFT "cudasift @ max-features=2000"
#define ALL_FIVE \
  "cudaflip @ overlay=none name=first | cudasaliency @ model=itti overlay=none | " SUPERPIXEL \
  " | " SIFT " | cudamatch @ overlay=none name=last"
#define ALONE " overlay=none name=first ! identity name=last"

enum
{
  QUEUES = 1 << 0,
  SYSTEM_MEMORY = 1 << 1,
  /* From a live source, at the clip's own rate. */
  LIVE = 1 << 2,
  /* At ten times that, so that the core stays as warm as with ten streams. */
  BUSY = 1 << 3,
};

typedef struct
{
  const gchar *name;
  const gchar *line;
  guint flags;
} Pipeline;

static const Pipeline pipelines[] = {
  { "element cudasuperpixel", SUPERPIXEL ALONE, 0 },
  { "element cudasift", SIFT ALONE, 0 },
  { "element cudamatch", SIFT " overlay=none ! cudamatch @" ALONE, 0 },
  { "element cudaflip", "cudaflip @" ALONE, 0 },
  { "element cudasaliency", "cudasaliency @ model=itti" ALONE, 0 },
  { "element cudasaliency gaze", "cudasaliency @ model=gaze" ALONE, 0 },
  { "element cudareframe",
      "cudasaliency @ overlay=none ! identity ! cudareframe @ name=first ! identity name=last", 0 },
  { "element cudastabilize", "cudastabilize @ name=first ! identity name=last", 0 },
  { "pipeline of two, drawn", SUPERPIXEL " name=first | " SIFT " name=last", 0 },
  { "pipeline of five, drawn", ALL_FIVE, 0 },
  { "pipeline of five, queues", ALL_FIVE, QUEUES },
  { "pipeline of five, queues, system memory", ALL_FIVE, QUEUES | SYSTEM_MEMORY },
  { "pipeline of five, live", ALL_FIVE, LIVE },
  { "pipeline of five, live at 10x", ALL_FIVE, LIVE | BUSY },
  /* What the source and the sink add to that. */
  { "pipeline of none, live", "identity name=first ! identity name=last", LIVE },
};

typedef struct
{
  GstClockTime *entered, *left;
  gint entries, exits;
  /* When the last frame of the warm-up left, and when the latest did. */
  GstClockTime cpu_start, cpu_end;
  gint total;
} Timing;

gboolean
bench_check_bus (GstElement *pipeline)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (message) {
    gst_message_parse_error (message, &error, NULL);
    g_print ("FAILED: %s: %s\n", GST_MESSAGE_SRC_NAME (message), error->message);
  }
  return message == NULL;
}

static GstElement *
new_pipeline (const gchar *before, const gchar *line, const gchar *after, const gchar *backend,
    gboolean queues)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree gchar *setting = g_strconcat ("backend=", backend, NULL);
  g_autoptr (GError) error = NULL;

  g_string_printf (text, "%s ! %s | %s", before, line, after);
  g_string_replace (text, "@", setting, 0);
  g_string_replace (
      text, "|", queues ? "! queue max-size-buffers=2 max-size-bytes=0 max-size-time=0 !" : "!", 0);

  GstElement *pipeline =
      gst_parse_launch_full (text->str, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline)
    g_print ("FAILED: %s\n", error->message);
  return pipeline ? gst_object_ref_sink (pipeline) : NULL;
}

/* Returns the clip in CUDA memory, in *@context, which it fills in if that is NULL. */
static GPtrArray *
upload_clip (const BenchClip *clip, GstCaps *caps, GstContext **context)
{
  g_autoptr (GstElement) pipeline = new_pipeline ("appsrc name=source format=time",
      "cudaupload ! video/x-raw(" CUDA_FEATURE ")", "appsink name=sink sync=false", "", FALSE);
  g_autoptr (GPtrArray) buffers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  if (!pipeline)
    return NULL;

  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  if (*context)
    gst_element_set_context (pipeline, *context);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (guint i = 0; i < clip->buffers->len; i++) {
    gst_app_src_push_buffer (GST_APP_SRC (source), gst_buffer_copy (clip->buffers->pdata[i]));
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 10 * GST_SECOND);
    if (!sample)
      break;
    g_ptr_array_add (buffers, gst_buffer_ref (gst_sample_get_buffer (sample)));
  }

  if (!*context)
    *context = gst_element_get_context (pipeline, "gst.cuda.context");
  const gboolean ok = bench_check_bus (pipeline) && buffers->len == clip->buffers->len;
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return ok ? g_steal_pointer (&buffers) : NULL;
}

static GstPadProbeReturn
on_entry (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Timing *timing = data;

  timing->entered[timing->entries++] = gst_util_get_timestamp ();
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
on_exit_from_last (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Timing *timing = data;

  timing->left[timing->exits++] = gst_util_get_timestamp ();
  if (timing->exits == WARM_UP_FRAMES)
    timing->cpu_start = bench_get_cpu_time ();
  if (timing->exits == timing->total)
    timing->cpu_end = bench_get_cpu_time ();
  return GST_PAD_PROBE_OK;
}

/* As a consumer of system memory would, which brings the frame back. */
static GstPadProbeReturn
on_consume (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  guint8 byte;

  gst_buffer_extract (GST_PAD_PROBE_INFO_BUFFER (info), 0, &byte, 1);
  return GST_PAD_PROBE_OK;
}

static void
add_probe (GstElement *pipeline, const gchar *element_name, const gchar *pad_name,
    GstPadProbeCallback callback, Timing *timing)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), element_name);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, callback, timing, NULL);
}

static gboolean
play (GstElement *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  GstMessage *end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_bus_post (GST_ELEMENT_BUS (pipeline), end);

  const gboolean ok = bench_check_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return ok;
}

static void
report (const Pipeline *description, const Timing *timing, gint frames)
{
  const GstClockTime *left = timing->left + WARM_UP_FRAMES,
                     *entered = timing->entered + WARM_UP_FRAMES;
  g_autofree gdouble *times = g_new (gdouble, frames);

  for (gint i = 0; i < frames; i++)
    times[i] = (gdouble) (left[i] - entered[i]) / GST_MSECOND;
  bench_print_times (description->name, times, frames, timing->cpu_end - timing->cpu_start);
  if (g_str_has_prefix (description->name, "pipeline"))
    g_print ("  %.0f frames a second",
        (gdouble) frames * GST_SECOND / (gdouble) (left[frames - 1] - left[-1]));
  g_print ("\n");
}

static gboolean
run_pipeline (const Pipeline *description, const BenchClip *clip, const GPtrArray *buffers,
    GstCaps *caps, GstContext *context, gint frames)
{
  const gint total = WARM_UP_FRAMES + frames;
  g_autofree GstClockTime *stamps = g_new (GstClockTime, (gsize) 2 * total);
  Timing timing = { stamps, stamps + total, .total = total };
  g_autoptr (GstElement) pipeline = new_pipeline ("appsrc name=source format=time max-bytes=0",
      description->line, "fakesink name=sink enable-last-sample=false", context ? "cuda" : "cpu",
      description->flags & QUEUES);

  if (!pipeline)
    return FALSE;
  if (context)
    gst_element_set_context (pipeline, context);
  add_probe (pipeline, "first", "sink", on_entry, &timing);
  add_probe (pipeline, "last", "src", on_exit_from_last, &timing);
  if (description->flags & SYSTEM_MEMORY)
    add_probe (pipeline, "sink", "sink", on_consume, NULL);

  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_object_set (source, "is-live", (description->flags & LIVE) != 0, NULL);
  g_object_set (sink, "sync", (description->flags & LIVE) != 0, NULL);
  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  for (gint i = 0; i < total; i++) {
    GstBuffer *buffer = gst_buffer_copy (buffers->pdata[bench_clip_position (clip, i)]);

    GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_int (
        i * GST_SECOND, clip->info.fps_d, clip->info.fps_n * (description->flags & BUSY ? 10 : 1));
    gst_app_src_push_buffer (GST_APP_SRC (source), buffer);
  }
  gst_app_src_end_of_stream (GST_APP_SRC (source));

  if (!play (pipeline) || timing.exits != total)
    return FALSE;
  report (description, &timing, frames);
  return TRUE;
}

gboolean
bench_pipelines (const BenchClip *clip, GstContext *given, gint frames)
{
  const gboolean on_gpu = gcv_stream_get_backend (clip->stream) == GCV_BACKEND_CUDA;
  g_autoptr (GstCaps) system_caps = gst_video_info_to_caps (&clip->info);
  g_autoptr (GstCaps) cuda_caps = gst_caps_copy (system_caps);
  g_autoptr (GstContext) context = given ? gst_context_ref (given) : NULL;
  g_autoptr (GPtrArray) uploaded = NULL;
  gboolean ok = TRUE;

  gst_caps_set_features (cuda_caps, 0, gst_caps_features_from_string (CUDA_FEATURE));
  for (const Pipeline *pipeline = pipelines; pipeline < pipelines + G_N_ELEMENTS (pipelines);
       pipeline++) {
    const gboolean in_cuda_memory = on_gpu && !(pipeline->flags & SYSTEM_MEMORY);

    if (!bench_is_chosen (pipeline->name) || (!on_gpu && (pipeline->flags & SYSTEM_MEMORY)))
      continue;
    if (on_gpu && !uploaded && !(uploaded = upload_clip (clip, system_caps, &context)))
      return FALSE;
    ok &= run_pipeline (pipeline, clip, in_cuda_memory ? uploaded : clip->buffers,
        in_cuda_memory ? cuda_caps : system_caps, context, frames);
  }
  return ok;
}

gboolean
bench_first_frame (const gchar *backend)
{
  GstClockTime left = 0;
  Timing timing = { .left = &left };

  if (!bench_is_chosen ("first frame of a pipeline"))
    return TRUE;

  g_autoptr (GstElement) pipeline =
      new_pipeline ("videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=1920,height=1080",
          ALL_FIVE, "fakesink", backend, FALSE);
  if (!pipeline)
    return FALSE;
  add_probe (pipeline, "last", "src", on_exit_from_last, &timing);

  const GstClockTime start = gst_util_get_timestamp ();
  if (!play (pipeline))
    return FALSE;
  g_print ("The first 1080p frame leaves all five elements %.3f s after the NULL state.\n",
      (gdouble) (left - start) / GST_SECOND);
  return TRUE;
}
