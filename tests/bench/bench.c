/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times each registered case, frame by frame, on the host's clock. */
#include "tests/bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef HAVE_CUDA
#include "cuda/core/device-cuda.h"
#endif

#define WARM_UP_FRAMES 5
/* A shorter clip, or a still, is played again until it has given so many. */
#define FEWEST_FRAMES 100

static GPtrArray *all_cases;
static gchar **inputs;
static gchar **sizes;
static gchar **patterns;
static gint frame_limit = G_MAXINT;
static gint multiprocessors;
static gboolean on_cpu;
static gchar *h264_file;
static gint stream_count = 32;
static gint stream_seconds = 60;

static const GOptionEntry options[] = {
  { "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs,
      "A video or a still; may be repeated (default: the 1080p footage in GCV_TEST_DATA)", "FILE" },
  { "size", 's', 0, G_OPTION_ARG_STRING_ARRAY, &sizes,
      "Scale to this size; may be repeated (default: 1920x1080; 640x480 on the CPU)", "WxH" },
  { "frames", 'n', 0, G_OPTION_ARG_INT, &frame_limit,
      "Time no more frames than this (default: the whole clip)", "N" },
  { "multiprocessors", 'm', 0, G_OPTION_ARG_INT, &multiprocessors,
      "Use only so many of the GPU's, such as 16 for a small card", "N" },
  { "cpu", 0, 0, G_OPTION_ARG_NONE, &on_cpu, "Time the CPU back end", NULL },
  { "live", 0, 0, G_OPTION_ARG_FILENAME, &h264_file,
      "Instead, play many live streams of this H.264 video, which has no B-frames", "FILE" },
  { "streams", 0, 0, G_OPTION_ARG_INT, &stream_count, "How many for --live (default: 32)", "N" },
  { "seconds", 0, 0, G_OPTION_ARG_INT, &stream_seconds, "How long for --live (default: 60)", "N" },
  { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &patterns, NULL, "[PART-OF-NAME...]" },
  G_OPTION_ENTRY_NULL,
};

void
bench_register (const BenchCase *cases, gsize count)
{
  if (!all_cases)
    all_cases = g_ptr_array_new ();
  for (gsize i = 0; i < count; i++)
    g_ptr_array_add (all_cases, (gpointer) &cases[i]);
}

gboolean
bench_is_chosen (const gchar *name)
{
  for (gchar **pattern = patterns; pattern && *pattern; pattern++) {
    if (strstr (name, *pattern))
      return TRUE;
  }
  return !patterns;
}

gdouble
bench_get_free_megabytes (GcvDevice *device)
{
  gsize available = 0;
#ifdef HAVE_CUDA
  gsize total = 0;

  if (gcv_device_get_backend (device) == GCV_BACKEND_CUDA) {
    gcv_device_push (device);
    cudaMemGetInfo (&available, &total);
    gcv_device_pop (device);
  }
#endif
  return (gdouble) available / 1e6;
}

static gint
compare_times (gconstpointer a, gconstpointer b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

void
bench_print_times (const gchar *name, gdouble *times, gint count, GstClockTime cpu_time)
{
  qsort (times, count, sizeof *times, compare_times);
  g_print ("%-40s %9.4f %9.4f %9.4f", name, times[count / 2], times[(count - 1) * 99 / 100],
      (gdouble) cpu_time / GST_MSECOND / count);
}

GstClockTime
bench_get_cpu_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &now);
  return GST_TIMESPEC_TO_TIME (now);
}

static gchar *
describe_peer (const BenchCase *bench_case, const BenchClip *clip)
{
  const gboolean full_hd = bench_case->any_size || (clip->width == 1920 && clip->height == 1080);
  const gboolean ultra_hd = clip->width == 3840 && clip->height == 2160;
  const gdouble ms = full_hd ? bench_case->peer_ms[0] : ultra_hd ? bench_case->peer_ms[1] : 0;

  return ms > 0 && !on_cpu && multiprocessors == 0
      ? g_strdup_printf ("%.3f %s", ms, bench_case->peer)
      : g_strdup ("-");
}

static gboolean
run_case (const BenchCase *bench_case, const BenchClip *clip, gint frame_count, GError **error)
{
  GcvDevice *device = gcv_stream_get_device (clip->stream);
  g_autofree gdouble *times = g_new (gdouble, WARM_UP_FRAMES + frame_count);
  g_autoptr (GString) remark = g_string_new (NULL);

  gcv_device_trim (device);
  const gdouble free_before = bench_get_free_megabytes (device);
  gpointer state = bench_case->set_up (clip, bench_case->variant, error);
  GstClockTime cpu_start = 0;
  gboolean ok = TRUE;

  if (!state)
    return FALSE;
  for (gint i = 0; ok && i < WARM_UP_FRAMES + frame_count; i++) {
    if (i == WARM_UP_FRAMES)
      cpu_start = bench_get_cpu_time ();

    const GstClockTime start = gst_util_get_timestamp ();
    ok = bench_case->run (state, clip, i, error);
    times[i] = (gdouble) (gst_util_get_timestamp () - start) / GST_MSECOND;
  }
  const GstClockTime cpu_time = bench_get_cpu_time () - cpu_start;
  const gdouble megabytes = free_before - bench_get_free_megabytes (device);
  bench_case->tear_down (state, remark);
  if (!ok)
    return FALSE;

  g_autofree gchar *peer = describe_peer (bench_case, clip);
  bench_print_times (bench_case->name, times + WARM_UP_FRAMES, frame_count, cpu_time);
  g_print (" %7.0f  %-22s %s\n", megabytes, peer, remark->str);
  return TRUE;
}

static gboolean
run_size (
    GcvStream *stream, GstContext *context, const gchar *path, const gchar *size, gboolean first)
{
  gchar *rest = NULL;
  const gint64 width = g_ascii_strtoll (size, &rest, 10);
  const gint64 height = *rest == 'x' ? g_ascii_strtoll (rest + 1, &rest, 10) : 0;
  gboolean ok = TRUE;

  if (*rest || MIN (width, height) < 1 || MAX (width, height) > GCV_MAX_FRAME_SIDE) {
    g_printerr ("\"%s\" is not a size such as 1920x1080.\n", size);
    return FALSE;
  }

  BenchClip *clip = bench_clip_new (stream, path, (gint) width, (gint) height, frame_limit);
  if (!clip)
    return FALSE;

  const gint frame_count = MIN (MAX ((gint) clip->buffers->len, FEWEST_FRAMES), frame_limit);
  g_print ("\n%s, %d frames\n%-40s %9s %9s %9s %7s  %s\n", path, frame_count, size, "median ms",
      "99% ms", "CPU ms", "GPU MB", "peer's ms, H200");
  for (guint i = 0; all_cases && i < all_cases->len; i++) {
    const BenchCase *bench_case = all_cases->pdata[i];
    g_autoptr (GError) error = NULL;

    if (!bench_is_chosen (bench_case->name) || (bench_case->any_size && !first) ||
        run_case (bench_case, clip, frame_count, &error))
      continue;

    const gboolean skipped = g_error_matches (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE);
    g_print ("%-40s %s: %s\n", bench_case->name, skipped ? "skipped" : "FAILED", error->message);
    ok = ok && skipped;
  }
  ok = bench_pipelines (clip, context, frame_count) && ok;
  bench_clip_free (clip);
  return ok;
}

static gboolean
find_inputs (void)
{
  const gchar *data = g_getenv ("GCV_TEST_DATA");

  if (!inputs && data) {
    inputs = g_new0 (gchar *, 3);
    inputs[0] = g_build_filename (data, "footage", "BasketballDrive.avi", NULL);
    inputs[1] = g_build_filename (data, "footage", "ParkScene.avi", NULL);
  }
  if (!inputs) {
    g_printerr ("Name a video with --input, or set GCV_TEST_DATA.\n");
    return FALSE;
  }
  for (gchar **input = inputs; *input; input++) {
    if (!g_file_test (*input, G_FILE_TEST_IS_REGULAR)) {
      g_printerr ("There is no file \"%s\".\n", *input);
      return FALSE;
    }
  }
  return TRUE;
}

static GcvStream *
open_stream (GstContext **context, GError **error)
{
  g_autoptr (GcvDevice) device = on_cpu ? gcv_device_new_cpu ()
      : multiprocessors > 0             ? bench_small_gpu_new (multiprocessors, context, error)
                                        : gcv_device_new_cuda (-1, error);

  return device ? gcv_stream_new (device, error) : NULL;
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) parser = g_option_context_new ("- time gst-cudavision");
  g_autoptr (GstContext) context = NULL;
  g_autoptr (GcvStream) stream = NULL;
  g_autoptr (GError) error = NULL;
  gboolean ok = TRUE;

  gst_init (NULL, NULL);
  g_option_context_add_main_entries (parser, options, NULL);
  if (!g_option_context_parse (parser, &argc, &argv, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  if (MIN (frame_limit, MIN (stream_count, stream_seconds)) < 1) {
    g_printerr ("--frames, --streams and --seconds must be 1 or more.\n");
    return EXIT_FAILURE;
  }
  if (!h264_file && !find_inputs ())
    return EXIT_FAILURE;
  if (!on_cpu && !gcv_cuda_probe (-1, &error)) {
    g_printerr ("%s --cpu times the CPU back end.\n", error->message);
    return EXIT_FAILURE;
  }

  ok = h264_file || multiprocessors > 0 || bench_first_frame (on_cpu ? "cpu" : "cuda");
  if (!(stream = open_stream (&context, &error))) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  GcvDevice *device = gcv_stream_get_device (stream);
  g_print ("Device: %s", gcv_device_get_name (device));
  if (!on_cpu)
    g_print (", %d multiprocessors", gcv_device_get_multiprocessors (device));
  g_print ("\n");
  if (h264_file)
    return bench_streams (device, context, h264_file, stream_count, stream_seconds) ? EXIT_SUCCESS
                                                                                    : EXIT_FAILURE;

  if (!sizes)
    sizes = g_strsplit (on_cpu ? "640x480" : "1920x1080", " ", -1);
  for (gint i = 0; inputs[i]; i++) {
    for (gint k = 0; sizes[k]; k++)
      ok = run_size (stream, context, inputs[i], sizes[k], i == 0 && k == 0) && ok;
  }
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
