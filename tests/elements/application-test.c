/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an application sees of the elements, and what its own CUDA work does to them. */
#include "gst/memory/interop.h"
#include "gst/meta/neighbours.h"
#include "tests/elements/table.h"

#ifdef HAVE_CUDA
#include "cuda/core/device-cuda.h"
#endif

#define WIDTH 160
#define HEIGHT 120

static void
note_name (GObject *object, GParamSpec *pspec, GString *names)
{
  g_string_append_printf (names, "%s ", pspec->name);
}

/* Anything else may have written to the frame on the default stream. */
static void
test_straight_from_decoder (void)
{
  static const struct
  {
    const gchar *upstream;
    gboolean straight;
  } cases[] = {
    { "jpegdec name=a", TRUE },
    { "jpegdec name=a ! queue ! video/x-raw", TRUE },
    { "( jpegdec ! queue name=a )", TRUE },
    { "jpegdec ! identity name=a", FALSE },
    { "appsrc name=a ! queue", FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *line = g_strconcat (cases[i].upstream, " ! cudasift name=b", NULL);
    g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (line, NULL));
    g_autoptr (GstElement) a = gst_bin_get_by_name (GST_BIN (pipeline), "a");
    g_autoptr (GstElement) b = gst_bin_get_by_name (GST_BIN (pipeline), "b");

    g_assert_cmpint (
        gst_cuda_vision_is_straight_from_decoder (b->sinkpads->data), ==, cases[i].straight);
    gst_pad_add_probe (a->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL, NULL);
    g_assert_false (gst_cuda_vision_is_straight_from_decoder (b->sinkpads->data));
  }
}

static void
test_side_effects_notify (void)
{
  static const struct
  {
    const gchar *element, *property, *value, *others[3];
  } cases[] = {
    { "cudaflip", "viewing-distance", "1", { "ppd" } },
    { "cudaflip", "start-exposure", "-3", { "auto-exposure" } },
    { "cudaflip", "threshold", "0.5", { NULL } },
    { "cudasift", "profile", "opencv", { "max-features", "descriptor-kind" } },
    { "cudasaliency", "model-location", "a.safetensors", { NULL } },
    { "cudasaliency", "iterations", "3", { "model" } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstElement) element =
        gst_object_ref_sink (gst_element_factory_make (cases[i].element, NULL));
    g_autoptr (GString) names = g_string_new (NULL);

    g_signal_connect (element, "notify", G_CALLBACK (note_name), names);
    gst_util_set_object_arg (G_OBJECT (element), cases[i].property, cases[i].value);

    g_auto (GStrv) notified = g_strsplit (g_strchomp (names->str), " ", -1);
    guint others = 0;
    for (; cases[i].others[others]; others++)
      g_assert_true (g_strv_contains ((const gchar *const *) notified, cases[i].others[others]));
    g_assert_cmpuint (g_strv_length (notified), ==, others + 1);
  }
}

static void
test_error_names_its_origin (void)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new ("cudamatch backend=cpu");
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  test_harness_set_info (harness, &info);
  g_assert_cmpint (gst_harness_push (harness, gst_harness_create_buffer (harness, info.size)), ==,
      GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = test_harness_pop (harness, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, &debug);
  g_assert_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT);
  g_assert_nonnull (strstr (debug, "cudamatch-features.c("));
  g_assert_nonnull (strstr (debug, "active-backend=cpu"));
  g_assert_nonnull (strstr (debug, "width=(int)160"));
}

#ifdef HAVE_CUDA
/* An element's CUDA context. */
static GstCudaContext *
get_cuda_context (GstHarness *harness)
{
  g_autoptr (GstContext) context =
      gst_element_get_context (harness->element, GST_CUDA_VISION_CONTEXT_TYPE);
  GstCudaContext *cuda_context = NULL;

  gst_cuda_vision_interop_offer (harness->element, context, -1, &cuda_context);
  return cuda_context;
}

static void
hold_up (gpointer unused)
{
  g_usleep (G_USEC_PER_SEC / 5);
}

static void
test_frame_from_the_default_stream (void)
{
  if (!test_require_gpu ())
    return;

  /* Loading it registers the allocator of CUDA memory. */
  g_autoptr (GstPlugin) nvcodec = gst_plugin_load_by_name ("nvcodec");
  if (!nvcodec) {
    g_test_skip ("needs the cudaupload element");
    return;
  }

  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGBA, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new ("cudasift backend=cuda overlay=none");
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 0);
  g_autoptr (GstBuffer) expected = test_harness_process (harness, image, &info, 0);
  g_autoptr (GstObject) cuda_context = (GstObject *) get_cuda_context (harness);
  g_autoptr (GcvDevice) device =
      gst_cuda_vision_interop_new_device ((GstCudaContext *) cuda_context, NULL);
  g_autoptr (GstBufferPool) pool = NULL;
  GstBuffer *buffer =
      gst_cuda_vision_interop_acquire (&pool, (GstCudaContext *) cuda_context, &info, NULL);
  GcvBlock *pixels = gcv_device_take_block (device, GCV_MEMORY_PINNED, info.size, NULL);
  const gsize row_size = info.stride[0];
  GstVideoFrame frame;

  gst_buffer_extract (expected, 0, pixels->data, info.size);
  g_assert_true (
      gst_video_frame_map (&frame, &info, buffer, GST_MAP_WRITE | GST_CUDA_VISION_MAP_CUDA));
  gcv_device_push (device);
  g_assert_cmpint (cudaLaunchHostFunc (cudaStreamLegacy, hold_up, NULL), ==, cudaSuccess);
  g_assert_cmpint (cudaMemcpy2DAsync (frame.data[0], frame.info.stride[0], pixels->data, row_size,
                       row_size, HEIGHT, cudaMemcpyHostToDevice, cudaStreamLegacy),
      ==, cudaSuccess);
  gcv_device_pop (device);
  gst_video_frame_unmap (&frame);

  g_autoptr (GstBuffer) actual = gst_harness_push_and_pull (harness, buffer);
  table_assert_same_result (actual, expected, "sift");
  gcv_device_return_block (device, pixels);
  gst_buffer_pool_set_active (pool, FALSE);
}

typedef struct
{
  GcvDevice *device;
  gint stop;
} Synchroniser;

static gpointer
keep_synchronising (gpointer data)
{
  Synchroniser *self = data;

  gcv_device_push (self->device);
  while (!g_atomic_int_get (&self->stop)) {
    g_assert_cmpint (cudaDeviceSynchronize (), ==, cudaSuccess);
    g_usleep (20);
  }
  gcv_device_pop (self->device);
  return NULL;
}

static void
test_device_wide_synchronise (void)
{
  if (!test_require_gpu ())
    return;

  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
  g_autoptr (GstHarness) quiet = test_harness_new ("cudasaliency model=gaze");
  g_autoptr (GstHarness) disturbed = test_harness_new ("cudasaliency model=gaze");
  g_autoptr (GstObject) cuda_context = (GstObject *) get_cuda_context (disturbed);
  g_autoptr (GcvDevice) device =
      gst_cuda_vision_interop_new_device ((GstCudaContext *) cuda_context, NULL);
  g_autoptr (GstBuffer) expected = table_process_pair (quiet, &info);
  Synchroniser synchroniser = { device, FALSE };
  GThread *thread = g_thread_new ("application", keep_synchronising, &synchroniser);
  g_autoptr (GstBuffer) actual = table_process_pair (disturbed, &info);

  g_atomic_int_set (&synchroniser.stop, TRUE);
  g_thread_join (thread);
  table_assert_same_result (actual, expected, "saliency");
}
#endif

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  g_test_add_func ("/application/notify", test_side_effects_notify);
  g_test_add_func ("/application/error-origin", test_error_names_its_origin);
  g_test_add_func ("/application/straight-from-decoder", test_straight_from_decoder);
#ifdef HAVE_CUDA
  g_test_add_func ("/application/default-stream", test_frame_from_the_default_stream);
  g_test_add_func ("/application/device-wide-synchronise", test_device_wide_synchronise);
#endif
  return g_test_run ();
}
