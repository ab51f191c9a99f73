/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the elements ask of the GPU, and what they do when it fails. */
#include "tests/elements/table.h"
#include "tests/support/gpu-calls.h"

#define WIDTH 160
#define HEIGHT 120
#define FRAME_SIZE (WIDTH * HEIGHT * 3 / 2)
#define CHAIN \
  "cudaflip %s ! cudasaliency model=itti %s ! cudasuperpixel %s ! cudasift %s ! cudamatch %s"

static GstVideoInfo
nv12 (void)
{
  return test_video_info (GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
}

static gboolean
require_upload_element (void)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("cudaupload");

  if (!factory)
    g_test_skip ("needs the cudaupload element");
  return factory != NULL;
}

/* The calls of @frames frames, once the pipeline runs steadily. The consumer reads system memory.
 */
static GpuCalls
measure (GstHarness *harness, gint frames, gboolean read_pixels)
{
  const GstVideoInfo info = nv12 ();
  const gint warm_up = 8;
  GstBuffer *held[3] = { NULL };
  GpuCalls before = { 0 };
  guint8 byte;

  for (gint frame = 0; frame < warm_up + frames; frame++) {
    g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, frame);
    /* Holding a few makes the addresses rotate. */
    GstBuffer **slot = &held[frame % G_N_ELEMENTS (held)];

    if (frame == warm_up)
      before = gpu_calls_get ();
    gst_clear_buffer (slot);
    *slot = test_harness_process (harness, image, &info, frame);
    if (read_pixels)
      g_assert_cmpuint (gst_buffer_extract (*slot, 0, &byte, 1), ==, 1);
  }

  const GpuCalls after = gpu_calls_get ();
  for (guint i = 0; i < G_N_ELEMENTS (held); i++)
    gst_clear_buffer (&held[i]);
  return (GpuCalls){ after.created - before.created, after.alive - before.alive,
    after.launches - before.launches, after.waits - before.waits, after.sleeps - before.sleeps,
    after.uploads - before.uploads, after.downloads - before.downloads,
    after.uploaded_bytes - before.uploaded_bytes,
    after.downloaded_bytes - before.downloaded_bytes };
}

static void
test_steady_state (const TableCase *tested)
{
  g_autoptr (GstHarness) harness = table_harness_new (tested, "draw=later");
  const GpuCalls calls = measure (harness, 12, FALSE);

  g_assert_cmpint (calls.created, ==, 0);
  g_assert_cmpint (calls.launches, >=, 12);
  /* Two for each element, and one for the motion stage. */
  g_assert_cmpint (calls.launches, <=, 12 * (tested->row->upstream ? 5 : 3));
}

static void
test_transfers (void)
{
  if (!test_require_gpu ())
    return;

  for (gint draw = 0; draw < 2; draw++) {
    const gchar *overlay = draw ? "" : "overlay=none";
    g_autoptr (GstHarness) harness =
        test_harness_new (CHAIN, overlay, overlay, overlay, overlay, overlay);
    const GpuCalls calls = measure (harness, 6, TRUE);

    g_assert_cmpint (calls.created, ==, 0);
    g_assert_cmpuint (calls.uploaded_bytes / FRAME_SIZE, ==, 6);
    g_assert_cmpuint (calls.downloaded_bytes / FRAME_SIZE, ==, draw ? 6 : 0);
  }
}

static void
test_cuda_memory_stays (void)
{
  if (!test_require_gpu () || !require_upload_element ())
    return;

  g_autoptr (GstHarness) harness =
      test_harness_new ("cudaupload ! video/x-raw(memory:CUDAMemory) ! " CHAIN
                        " ! cudavisionwriter location=/dev/null",
          "", "", "", "", "");
  const GpuCalls calls = measure (harness, 6, FALSE);

  g_assert_cmpint (calls.created, ==, 0);
  g_assert_cmpuint (calls.uploaded_bytes + calls.downloaded_bytes, <, FRAME_SIZE);
}

static GstPadProbeReturn
pass (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_PAD_PROBE_OK;
}

static void
test_waits (void)
{
  if (!test_require_gpu () || !require_upload_element ())
    return;

  for (gint live = 0; live < 2; live++) {
    g_autoptr (GstHarness) harness =
        test_harness_new ("cudaupload ! video/x-raw(memory:CUDAMemory) ! " CHAIN
                          " ! cudavisionwriter location=/dev/null",
            "", "", "name=middle", "", "overlay=matches+tracks");
    g_autoptr (GstElement) middle = gst_bin_get_by_name (GST_BIN (harness->element), "middle");
    g_autoptr (GstPad) pad = gst_element_get_static_pad (middle, "src");

    gst_harness_set_live (harness, live);
    const GpuCalls calls = measure (harness, 6, FALSE);
    g_assert_cmpint (calls.waits, ==, 6);
    g_assert_true (live ? calls.sleeps >= 6 : calls.sleeps == 0);

    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, pass, NULL, NULL);
    g_assert_cmpint (measure (harness, 6, FALSE).waits, ==, 12);
  }
}

/* Only an element that needs the regions of one before it in the chain starts another. */
static void
test_waits_for_regions (void)
{
  if (!test_require_gpu () || !require_upload_element ())
    return;

  for (gint waits = 1; waits <= 2; waits++) {
    const gchar *setting = waits == 1 ? "roi-type=face" : "roi-type=saliency";
    g_autoptr (GstHarness) harness =
        test_harness_new ("cudaupload ! video/x-raw(memory:CUDAMemory) ! cudasaliency model=itti ! "
                          "cudasuperpixel %s ! cudasift %s ! cudaflip %s",
            setting, setting, setting);

    g_assert_cmpint (measure (harness, 6, FALSE).waits, ==, (gint64) 6 * waits);
  }
}

static GstBuffer *
run_pair (const gchar *line)
{
  const GstVideoInfo info = nv12 ();
  g_autoptr (GstHarness) harness = test_harness_new ("%s", line);

  return table_process_pair (harness, &info);
}

static void
assert_same_output (GstBuffer *a, GstBuffer *b, const gchar *name)
{
  const GstVideoInfo info = nv12 ();
  g_autoptr (TestImage) first = test_image_from_buffer (a, &info);
  g_autoptr (TestImage) second = test_image_from_buffer (b, &info);

  table_assert_same_result (a, b, name);
  g_assert_cmpmem (first->rgb, 3 * WIDTH * HEIGHT, second->rgb, 3 * WIDTH * HEIGHT);
}

static void
test_write_invalidates (void)
{
  if (!test_require_gpu ())
    return;

  g_autoptr (GstBuffer) expected = run_pair ("videobalance contrast=0.7 ! cudasift");
  g_autoptr (GstBuffer) actual =
      run_pair ("cudasuperpixel draw=later ! videobalance contrast=0.7 ! cudasift");
  assert_same_output (actual, expected, "sift");
}

/* Frames in CUDA memory from @uploader, then in system memory, through one element. */
static void
check_memory_kinds (const TableCase *tested, GstHarness *uploader, gboolean shared)
{
  const GstVideoInfo info = nv12 ();
  g_autoptr (GstHarness) plain = table_harness_new (tested, "");
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  for (gint frame = 0; frame < 4; frame++) {
    g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, frame);
    g_autoptr (GstBuffer) expected = test_harness_process (plain, image, &info, frame);
    g_autoptr (GstBuffer) actual = NULL;

    if (frame < 2) {
      GstBuffer *uploaded = test_harness_process (uploader, image, &info, frame);
      g_autoptr (GstBuffer) other_branch = shared ? gst_buffer_ref (uploaded) : NULL;
      g_autoptr (TestImage) before = test_image_from_buffer (uploaded, &info);

      if (frame == 0)
        gst_harness_set_src_caps (harness, gst_pad_get_current_caps (uploader->sinkpad));
      actual = gst_harness_push_and_pull (harness, uploaded);
      g_assert_true (gst_memory_is_type (gst_buffer_peek_memory (actual, 0), "gst.cuda.memory"));

      g_autoptr (TestImage) after = shared ? test_image_from_buffer (other_branch, &info) : NULL;
      g_assert_true (!after || memcmp (before->rgb, after->rgb, (gsize) 3 * WIDTH * HEIGHT) == 0);
    } else {
      actual = test_harness_process (harness, image, &info, frame);
    }
    if (frame > 0)
      assert_same_output (actual, expected, tested->row->name);
  }
}

static void
test_memory_kinds (const TableCase *tested)
{
  if (!test_require_gpu () || !require_upload_element ())
    return;

  /* On its own, outside any bin, cudaupload makes a context that nobody else has. */
  static GstHarness *foreign;
  if (!foreign) {
    foreign = gst_harness_new ("cudaupload");
    gst_harness_set_sink_caps_str (foreign, "video/x-raw(memory:CUDAMemory)");
  }
  g_autoptr (GstHarness) ours =
      test_harness_new ("cudaupload ! capsfilter caps=video/x-raw(memory:CUDAMemory)");

  check_memory_kinds (tested, ours, FALSE);
  check_memory_kinds (tested, ours, TRUE);
  check_memory_kinds (tested, foreign, FALSE);
}

/* Returns the number of errors that our elements posted, after checking what they say. */
static gint
run_to_the_end (const gchar *line, GstContext *context)
{
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (line, NULL));
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  gint errors = 0;

  gst_element_set_context (pipeline, context);
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  GstMessage *message =
      gst_bus_timed_pop_filtered (bus, 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  g_assert_nonnull (message);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  for (; message; message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR)) {
    g_autoptr (GstMessage) owned = message;
    g_autoptr (GError) error = NULL;

    /* The source adds its usual remark that the stream stopped. */
    if (GST_MESSAGE_TYPE (owned) != GST_MESSAGE_ERROR ||
        g_str_equal (GST_MESSAGE_SRC_NAME (owned), "source"))
      continue;
    gst_message_parse_error (owned, &error, NULL);
    g_assert_true (
        strstr (error->message, gpu_calls_get_failed ()) || strstr (error->message, " memory: "));
    errors++;
  }
  return errors;
}

static void
test_faults (const TableCase *tested)
{
  g_autofree gchar *element = table_describe (tested, "");
  g_autofree gchar *line =
      g_strdup_printf ("videotestsrc name=source num-buffers=3 pattern=pinwheel ! "
                       "video/x-raw,format=NV12,width=96,height=64 ! %s ! fakesink",
          element);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (GstContext) context = gst_element_get_context (harness->element, "gst.cuda.context");
  gint nth = 0, spared = 0;

  g_clear_pointer (&harness, test_harness_free);
  const gint alive = gpu_calls_get ().alive;
  do {
    gpu_calls_fail (++nth);
    const gint errors = run_to_the_end (line, context);
    const gchar *failed = gpu_calls_get_failed ();

    g_test_message ("call %d, %s: %d errors", nth, failed ? failed : "none", errors);
    /* A source that cannot have pinned memory is given plain memory. */
    if (g_strcmp0 (failed, "cudaHostAlloc") == 0)
      g_assert_cmpint (errors, <=, 1);
    else if (g_strcmp0 (failed, "cudaMalloc") == 0 && errors == 0)
      spared++;
    else
      g_assert_cmpint (errors, ==, failed != NULL);
    g_assert_cmpint (gpu_calls_get ().alive, ==, alive);
  } while (gpu_calls_get_failed ());

  gpu_calls_fail (0);
  g_assert_cmpint (nth, >, 10);
  /* FLIP's features of the frame before are the only GPU memory that an element can do without. */
  g_assert_cmpint (spared, ==, g_str_equal (tested->row->name, "flip"));
}

static gpointer
run_stream (gpointer data)
{
  GstHarness *harness = data;
  const GstVideoInfo info = nv12 ();
  GString *digests = g_string_new (NULL);

  for (gint frame = 0; frame < 8; frame++) {
    g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, frame);
    g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, frame);
    const GstStructure *results = gst_cuda_vision_buffer_get_results (output);

    for (gint i = 0; i < gst_structure_n_fields (results); i++) {
      g_autofree gchar *digest = table_digest (output, gst_structure_nth_field_name (results, i));

      g_string_append (digests, digest);
    }
  }
  test_harness_free (harness);
  return g_string_free (digests, FALSE);
}

static void
run_side_by_side (const gchar *backend, guint count)
{
  g_autofree gchar *set = g_strconcat ("backend=", backend, NULL);
  g_autofree gchar *alone = run_stream (test_harness_new (CHAIN, set, set, set, set, set));
  g_autofree GThread **threads = g_new (GThread *, count);

  for (guint i = 0; i < count; i++)
    threads[i] =
        g_thread_new ("stream", run_stream, test_harness_new (CHAIN, set, set, set, set, set));
  for (guint i = 0; i < count; i++) {
    g_autofree gchar *together = g_thread_join (threads[i]);

    g_assert_cmpstr (together, ==, alone);
  }
}

static void
test_pipelines_side_by_side (const gchar *backend)
{
  run_side_by_side (backend, 4);
}

/* So many that they share scratch memory. */
static void
test_many_pipelines (void)
{
  if (test_require_gpu ())
    run_side_by_side ("cuda", 20);
}

static void
test_pipelines_share_a_context (void)
{
  GstElement *pipelines[2];
  GstObject *contexts[2];

  if (!test_require_gpu ())
    return;

  for (gint i = 0; i < 2; i++) {
    pipelines[i] = gst_parse_launch ("videotestsrc ! cudasift backend=cuda ! fakesink", NULL);
    gst_element_set_state (gst_object_ref_sink (pipelines[i]), GST_STATE_PAUSED);
    g_autoptr (GstContext) context = gst_element_get_context (pipelines[i], "gst.cuda.context");
    g_assert_true (gst_structure_get (gst_context_get_structure (context), "gst.cuda.context",
        g_type_from_name ("GstCudaContext"), &contexts[i], NULL));
  }
  g_assert_true (contexts[0] == contexts[1]);

  for (gint i = 0; i < 2; i++) {
    gst_element_set_state (pipelines[i], GST_STATE_NULL);
    gst_object_unref (pipelines[i]);
    gst_object_unref (contexts[i]);
  }
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  table_add_for_cuda ("/gpu/steady-state", test_steady_state);
  g_test_add_func ("/gpu/transfers", test_transfers);
  g_test_add_func ("/gpu/cuda-memory-stays", test_cuda_memory_stays);
  g_test_add_func ("/gpu/waits", test_waits);
  g_test_add_func ("/gpu/waits-for-regions", test_waits_for_regions);
  g_test_add_func ("/gpu/write-invalidates", test_write_invalidates);
  test_add_for_elements ("/gpu/side-by-side", test_pipelines_side_by_side);
  g_test_add_func ("/gpu/shared-context", test_pipelines_share_a_context);
  table_add ("/gpu/memory-kinds", test_memory_kinds);
  table_add_for_cuda ("/gpu/faults", test_faults);
  g_test_add_func ("/gpu/many-pipelines", test_many_pipelines);
  return g_test_run ();
}
