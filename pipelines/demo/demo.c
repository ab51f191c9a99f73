/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What `./bootstrap demo` runs: superpixel borders and keypoints on a file, a camera or a generated
 * scene, in a window or into a short video. */
#include "pipelines/demo/scene.h"

#include <glib-unix.h>
#include <glib/gstdio.h>
#include <gst/gst.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#define CAMERA "/dev/video0"
#define FRAME_RATE 30
#define SCENE_WIDTH 640
#define SCENE_HEIGHT 480
#define SCENE_MARGIN 160
#define DISC_RADIUS 70
#define SCENE_FRAMES (20 * FRAME_RATE)
#define RECORDED_FRAMES (5 * FRAME_RATE)
#define REPORT_SECONDS 2

typedef struct
{
  GMainLoop *loop;
  GstElement *pipeline, *superpixel, *sift;
  gint status;

  guint8 *backdrop, *disc;
  gint scene_frame;

  GMutex lock;
  gint frames;
  gint64 first_frame_at, last_frame_at;
  GstClockTime processing_time;
} Demo;

/* A pan over the backdrop, with a disc of another scene crossing it. */
static void
draw_scene (const Demo *demo, guint8 *rgb, gdouble seconds)
{
  const gint left = (gint) (SCENE_MARGIN * (1 + sin (0.5 * seconds)));
  const gint top = (gint) (SCENE_MARGIN * (1 + sin (0.3 * seconds)));
  const gint disc_left = (gint) ((SCENE_WIDTH / 2.0 - DISC_RADIUS) * (1 + cos (0.7 * seconds)));
  const gint disc_top = (gint) ((SCENE_HEIGHT / 2.0 - DISC_RADIUS) * (1 + sin (1.1 * seconds)));

  for (gint y = 0; y < SCENE_HEIGHT; y++) {
    for (gint x = 0; x < SCENE_WIDTH; x++) {
      const gint u = x - disc_left, v = y - disc_top;
      const gint dx = u - DISC_RADIUS, dy = v - DISC_RADIUS;
      const guint8 *pixel = dx * dx + dy * dy < DISC_RADIUS * DISC_RADIUS
          ? demo->disc + (gsize) 3 * (v * 2 * DISC_RADIUS + u)
          : demo->backdrop + (gsize) 3 * ((top + y) * (SCENE_WIDTH + 2 * SCENE_MARGIN) + left + x);

      memcpy (rgb + (gsize) 3 * (y * SCENE_WIDTH + x), pixel, 3);
    }
  }
}

static void
on_need_data (GstElement *source, guint size, Demo *demo)
{
  const gsize frame_size = (gsize) 3 * SCENE_WIDTH * SCENE_HEIGHT;
  guint8 *rgb = g_malloc (frame_size);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (rgb, frame_size);
  GstFlowReturn flow;

  draw_scene (demo, rgb, (gdouble) demo->scene_frame / FRAME_RATE);
  GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_int (demo->scene_frame++, GST_SECOND, FRAME_RATE);
  GST_BUFFER_DURATION (buffer) = GST_SECOND / FRAME_RATE;
  g_signal_emit_by_name (source, "push-buffer", buffer, &flow);
}

static void
start_scene (Demo *demo, GstElement *source)
{
  const gint width = SCENE_WIDTH + 2 * SCENE_MARGIN, height = SCENE_HEIGHT + 2 * SCENE_MARGIN;

  demo->backdrop = g_malloc ((gsize) 3 * width * height);
  demo->disc = g_malloc ((gsize) 3 * 4 * DISC_RADIUS * DISC_RADIUS);
  scene_render (demo->backdrop, width, height, 0, 0, 1);
  scene_render (demo->disc, 2 * DISC_RADIUS, 2 * DISC_RADIUS, 0, 0, 2);
  g_signal_connect (source, "need-data", G_CALLBACK (on_need_data), demo);
}

static GstPadProbeReturn
on_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Demo *demo = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&demo->lock);
  guint64 superpixel_time, sift_time;

  g_object_get (demo->superpixel, "processing-time", &superpixel_time, NULL);
  g_object_get (demo->sift, "processing-time", &sift_time, NULL);
  demo->last_frame_at = g_get_monotonic_time ();
  /* The first frame also sets everything up. */
  if (demo->frames++ == 0)
    demo->first_frame_at = demo->last_frame_at;
  else
    demo->processing_time += superpixel_time + sift_time;
  return GST_PAD_PROBE_OK;
}

static gboolean
report (gpointer data)
{
  Demo *demo = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&demo->lock);
  GValue value = G_VALUE_INIT;

  if (demo->frames == 0)
    return G_SOURCE_CONTINUE;

  g_object_get_property (G_OBJECT (demo->sift), "active-backend", &value);
  g_autofree gchar *backend = gst_value_serialize (&value);
  g_print ("Back end: %s. Frames: %d.", backend, demo->frames);
  if (demo->frames > 1) {
    g_print (" %.1f frames a second; the two elements take %.2f ms a frame.",
        (demo->frames - 1) * 1e6 / (gdouble) (demo->last_frame_at - demo->first_frame_at),
        (gdouble) demo->processing_time / GST_MSECOND / (demo->frames - 1));
  }
  g_print ("\n");
  return G_SOURCE_CONTINUE;
}

static gboolean
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Demo *demo = data;
  g_autoptr (GError) error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &error, NULL);
    g_printerr ("Warning: %s\n", error->message);
  } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &error, NULL);
    /* That is how a video sink says that its window was closed. */
    if (demo->frames == 0 ||
        !g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND)) {
      const gboolean is_undecodable =
          g_error_matches (error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN);

      g_printerr ("Error: %s\n",
          is_undecodable ? "the input has no video that GStreamer can decode." : error->message);
      demo->status = EXIT_FAILURE;
    }
  }

  if (GST_MESSAGE_TYPE (message) & (GST_MESSAGE_ERROR | GST_MESSAGE_EOS))
    g_main_loop_quit (demo->loop);
  return G_SOURCE_CONTINUE;
}

/* A second interrupt ends the program at once. */
static gboolean
on_interrupt (gpointer data)
{
  gst_element_send_event (((Demo *) data)->pipeline, gst_event_new_eos ());
  return G_SOURCE_REMOVE;
}

static gboolean
camera_opens (void)
{
  g_autoptr (GstElement) camera = gst_element_factory_make_full ("v4l2src", "device", CAMERA, NULL);
  const gboolean opens =
      camera && gst_element_set_state (camera, GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS;

  if (camera)
    gst_element_set_state (camera, GST_STATE_NULL);
  return opens;
}

static gchar *
describe_source (const gchar *input)
{
  if (input) {
    g_print ("Input: %s\n", input);
    /* Without ANY, it passes over decoders that can also give other kinds of frames, as libav's and
     * NVDEC's can. */
    return g_strdup ("uridecodebin name=source caps=video/x-raw(ANY) expose-all-streams=false "
                     "! videoconvert ! videoflip video-direction=auto");
  }
  if (camera_opens ()) {
    g_print ("Input: the camera " CAMERA "\n");
    return g_strdup (
        "v4l2src name=source device=" CAMERA " ! video/x-raw,width=[1,1280],framerate=[15/1,61/1]; "
        "image/jpeg,width=[1,1280]; video/x-raw; image/jpeg ! decodebin");
  }
  g_print ("Input: a generated scene, as there is no camera\n");
  return g_strdup_printf ("appsrc name=source format=time num-buffers=%d "
                          "caps=video/x-raw,format=RGB,width=%d,height=%d,framerate=%d/1",
      SCENE_FRAMES, SCENE_WIDTH, SCENE_HEIGHT, FRAME_RATE);
}

/* With a NULL @output the picture goes to a window. */
static gboolean
build_pipeline (Demo *demo, const gchar *input, const gchar *output, GError **error)
{
  g_autofree gchar *from = describe_source (input);
  g_autofree gchar *line = g_strdup_printf ("%s ! videoconvert ! identity eos-after=%d ! "
                                            "cudasuperpixel name=superpixel ! cudasift name=sift "
                                            "! queue max-size-buffers=2 ! videoconvert ! %s",
      from, output ? RECORDED_FRAMES + 1 : -1,
      output ? "vp8enc deadline=1 cpu-used=8 target-bitrate=8000000 ! webmmux ! filesink name=file"
             : "autovideosink");

  if (!(demo->pipeline = gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error)))
    return FALSE;

  GstBin *bin = GST_BIN (demo->pipeline);
  g_autoptr (GstElement) source = gst_bin_get_by_name (bin, "source");
  g_autoptr (GstElement) file = gst_bin_get_by_name (bin, "file");
  demo->superpixel = gst_bin_get_by_name (bin, "superpixel");
  demo->sift = gst_bin_get_by_name (bin, "sift");

  if (file)
    g_object_set (file, "location", output, NULL);
  if (input) {
    g_autofree gchar *uri =
        gst_uri_is_valid (input) ? g_strdup (input) : gst_filename_to_uri (input, NULL);

    g_object_set (source, "uri", uri, NULL);
  } else if (g_signal_lookup ("need-data", G_OBJECT_TYPE (source))) {
    start_scene (demo, source);
  }

  g_autoptr (GstPad) pad = gst_element_get_static_pad (demo->sift, "src");
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, on_frame, demo, NULL);
  return TRUE;
}

static void
run (Demo *demo)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (demo->pipeline);
  g_autoptr (GMainLoop) loop = demo->loop = g_main_loop_new (NULL, FALSE);

  gst_bus_add_watch (bus, on_message, demo);
  g_timeout_add_seconds (REPORT_SECONDS, report, demo);
  g_unix_signal_add (SIGINT, on_interrupt, demo);
  gst_element_set_state (demo->pipeline, GST_STATE_PLAYING);
  g_main_loop_run (loop);
  gst_element_set_state (demo->pipeline, GST_STATE_NULL);
  gst_bus_remove_watch (bus);
  report (demo);

  gst_object_unref (demo->sift);
  gst_object_unref (demo->superpixel);
  gst_object_unref (demo->pipeline);
  g_free (demo->backdrop);
  g_free (demo->disc);
}

static gboolean
is_set (const gchar *variable)
{
  return g_getenv (variable) && *g_getenv (variable);
}

/* A name that is free, so that no earlier video is lost. */
static gchar *
choose_output (const gchar *folder)
{
  g_autofree gchar *absolute = g_canonicalize_filename (folder ? folder : ".", NULL);
  gchar *path = g_build_filename (absolute, "demo.webm", NULL);

  for (gint number = 2; g_file_test (path, G_FILE_TEST_EXISTS); number++) {
    g_autofree gchar *name = g_strdup_printf ("demo-%d.webm", number);

    g_free (path);
    path = g_build_filename (absolute, name, NULL);
  }
  return path;
}

int
main (int argc, char **argv)
{
  g_autofree gchar *folder = NULL;
  const GOptionEntry options[] = {
    { "folder", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Where the video goes without a display",
        "/PATH" },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) parser = g_option_context_new ("[FILE|URI]");
  g_autoptr (GError) error = NULL;
  Demo demo = { 0 };

  (void) setlocale (LC_ALL, "");
  gst_init (NULL, NULL);
  g_option_context_add_main_entries (parser, options, NULL);
  if (!g_option_context_parse (parser, &argc, &argv, &error) || argc > 2) {
    g_printerr ("Error: %s\n", error ? error->message : "Give one file or URI.");
    return EXIT_FAILURE;
  }
  if (argv[1] && !gst_uri_is_valid (argv[1]) && !g_file_test (argv[1], G_FILE_TEST_IS_REGULAR)) {
    g_printerr ("Error: there is no file \"%s\".\n", argv[1]);
    return EXIT_FAILURE;
  }

  g_autofree gchar *output =
      is_set ("DISPLAY") || is_set ("WAYLAND_DISPLAY") ? NULL : choose_output (folder);
  if (!build_pipeline (&demo, argv[1], output, &error)) {
    g_printerr ("Error: %s\n", error->message);
    return EXIT_FAILURE;
  }
  run (&demo);
  if (output && demo.frames == 0)
    g_remove (output);
  else if (output && demo.status == EXIT_SUCCESS)
    g_print ("There is no display, so the video is in %s\n", output);
  return demo.status;
}
