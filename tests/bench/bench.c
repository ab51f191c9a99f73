/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times each registered case, frame by frame, on the host's clock. */
#include "tests/bench/bench.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef HAVE_CUDA
#include "cuda/core/device-cuda.h"
#endif

#define WARM_UP_FRAMES 5
#define DEFAULT_PICTURE "flip/reference.png"

static GPtrArray *all_cases;
static gchar *input;
static gchar **sizes;
static gchar **patterns;
static gint frame_count = 300;
static gboolean on_cpu;
static gchar *h264_file;
static gint stream_count = 32;
static gint stream_seconds = 60;

static const GOptionEntry options[] = {
  { "input", 'i', 0, G_OPTION_ARG_FILENAME, &input,
      "A video or a still (default: " DEFAULT_PICTURE " in GCV_TEST_DATA, else a generated scene)",
      "FILE" },
  { "size", 's', 0, G_OPTION_ARG_STRING_ARRAY, &sizes,
      "May be repeated (default: 1920x1080 and 3840x2160; 640x480 on the CPU)", "WxH" },
  { "frames", 'n', 0, G_OPTION_ARG_INT, &frame_count, "Frames to time (default: 300)", "N" },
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
bench_print_times (const gchar *name, gdouble *times, gint count)
{
  qsort (times, count, sizeof *times, compare_times);
  g_print ("%-40s %9.4f %9.4f", name, times[count / 2], times[(count - 1) * 99 / 100]);
}

static gchar *
describe_peer (const BenchCase *bench_case, const BenchClip *clip)
{
  const gboolean full_hd = bench_case->any_size || (clip->width == 1920 && clip->height == 1080);
  const gboolean ultra_hd = clip->width == 3840 && clip->height == 2160;
  const gdouble ms = full_hd ? bench_case->peer_ms[0] : ultra_hd ? bench_case->peer_ms[1] : 0;

  return ms > 0 && !on_cpu ? g_strdup_printf ("%.3f %s", ms, bench_case->peer) : g_strdup ("-");
}

static gboolean
run_case (const BenchCase *bench_case, const BenchClip *clip, GError **error)
{
  GcvDevice *device = gcv_stream_get_device (clip->stream);
  g_autofree gdouble *times = g_new (gdouble, WARM_UP_FRAMES + frame_count);
  g_autoptr (GString) remark = g_string_new (NULL);

  gcv_device_trim (device);
  const gdouble free_before = bench_get_free_megabytes (device);
  gpointer state = bench_case->set_up (clip, bench_case->variant, error);
  gboolean ok = TRUE;

  if (!state)
    return FALSE;
  for (gint i = 0; ok && i < WARM_UP_FRAMES + frame_count; i++) {
    const GstClockTime start = gst_util_get_timestamp ();

    ok = bench_case->run (state, clip, i, error);
    times[i] = (gdouble) (gst_util_get_timestamp () - start) / GST_MSECOND;
  }
  const gdouble megabytes = free_before - bench_get_free_megabytes (device);
  bench_case->tear_down (state, remark);
  if (!ok)
    return FALSE;

  g_autofree gchar *peer = describe_peer (bench_case, clip);
  bench_print_times (bench_case->name, times + WARM_UP_FRAMES, frame_count);
  g_print (" %7.0f  %-22s %s\n", megabytes, peer, remark->str);
  return TRUE;
}

static gboolean
run_size (GcvStream *stream, const GPtrArray *source, const gchar *size, gboolean first)
{
  gchar *rest = NULL;
  const gint64 width = g_ascii_strtoll (size, &rest, 10);
  const gint64 height = *rest == 'x' ? g_ascii_strtoll (rest + 1, &rest, 10) : 0;
  gboolean ok = TRUE;

  if (*rest || MIN (width, height) < 1 || MAX (width, height) > GCV_MAX_FRAME_SIDE) {
    g_printerr ("\"%s\" is not a size such as 1920x1080.\n", size);
    return FALSE;
  }

  BenchClip *clip = bench_clip_new (stream, source, (gint) width, (gint) height);
  g_print ("\n%-40s %9s %9s %7s  %s\n", size, "median ms", "99% ms", "GPU MB", "peer's ms, H200");
  for (guint i = 0; all_cases && i < all_cases->len; i++) {
    const BenchCase *bench_case = all_cases->pdata[i];
    g_autoptr (GError) error = NULL;

    if (!bench_is_chosen (bench_case->name) || (bench_case->any_size && !first) ||
        run_case (bench_case, clip, &error))
      continue;

    const gboolean skipped = g_error_matches (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE);
    g_print ("%-40s %s: %s\n", bench_case->name, skipped ? "skipped" : "FAILED", error->message);
    ok = ok && skipped;
  }
  ok = bench_pipelines (clip, frame_count) && ok;
  bench_clip_free (clip);
  return ok;
}

static GPtrArray *
load_source (void)
{
  const gchar *data = g_getenv ("GCV_TEST_DATA");

  if (!input && data)
    input = g_build_filename (data, DEFAULT_PICTURE, NULL);
  g_print ("Input: %s\n", input ? input : "a generated scene, not a real picture");
  if (input)
    return test_image_load_frames (input, BENCH_CLIP_FRAMES);

  GPtrArray *frames = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (frames, test_image_new_scene (1920, 1080, 0, 0, 1));
  return frames;
}

static GcvStream *
open_stream (GError **error)
{
  if (!on_cpu && !gcv_cuda_probe (-1, error)) {
    g_print ("%s\n", (*error)->message);
    g_clear_error (error);
    on_cpu = TRUE;
  }

  g_autoptr (GcvDevice) device = on_cpu ? gcv_device_new_cpu () : gcv_device_new_cuda (-1, error);
  return device ? gcv_stream_new (device, error) : NULL;
}

int
main (int argc, char **argv)
{
  static const gchar *const gpu_sizes[] = { "1920x1080", "3840x2160", NULL };
  static const gchar *const cpu_sizes[] = { "640x480", NULL };
  g_autoptr (GOptionContext) parser = g_option_context_new ("- time gst-cudavision");
  g_autoptr (GcvStream) context = NULL;
  g_autoptr (GError) error = NULL;
  gboolean ok = TRUE;

  gst_init (NULL, NULL);
  g_option_context_add_main_entries (parser, options, NULL);
  if (!g_option_context_parse (parser, &argc, &argv, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  if (MIN (frame_count, MIN (stream_count, stream_seconds)) < 1) {
    g_printerr ("--frames, --streams and --seconds must be 1 or more.\n");
    return EXIT_FAILURE;
  }
  if (input && !g_file_test (input, G_FILE_TEST_IS_REGULAR)) {
    g_printerr ("There is no file \"%s\".\n", input);
    return EXIT_FAILURE;
  }

  ok = h264_file || bench_first_frame (on_cpu ? "cpu" : "auto");
  if (!(context = open_stream (&error))) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  GcvDevice *device = gcv_stream_get_device (context);
  g_print ("Device: %s\n", gcv_device_get_name (device));
  if (h264_file)
    return bench_streams (device, h264_file, stream_count, stream_seconds) ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE;

  g_autoptr (GPtrArray) source = load_source ();
  const gchar *const *chosen = sizes ? (const gchar *const *) sizes
      : on_cpu                       ? cpu_sizes
                                     : gpu_sizes;
  for (gint i = 0; chosen[i]; i++)
    ok = run_size (context, source, chosen[i], i == 0) && ok;
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
