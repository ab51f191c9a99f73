/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/element.h"

GST_PLUGIN_STATIC_DECLARE (cudavision);

void
test_init_elements (gint *argc, gchar ***argv)
{
  test_init (argc, argv);

  /* The built plugin has the same types, and must not be loaded beside them. */
  GList *built = gst_registry_get_feature_list_by_plugin (gst_registry_get (), "cudavision");
  for (GList *item = built; item; item = item->next)
    gst_registry_remove_feature (gst_registry_get (), item->data);
  gst_plugin_feature_list_free (built);
  GST_PLUGIN_STATIC_REGISTER (cudavision);
}

static void
run_on_cpu (gconstpointer func)
{
  ((void (*) (const gchar *)) func) ("cpu");
}

static void
run_on_cuda (gconstpointer func)
{
  if (test_require_gpu ())
    ((void (*) (const gchar *)) func) ("cuda");
}

void
test_add_for_elements (const gchar *path, void (*func) (const gchar *backend))
{
  g_autofree gchar *cpu_path = g_strconcat (path, "/cpu", NULL);
  g_autofree gchar *cuda_path = g_strconcat (path, "/cuda", NULL);

  g_test_add_data_func (cpu_path, (gconstpointer) func, run_on_cpu);
  g_test_add_data_func (cuda_path, (gconstpointer) func, run_on_cuda);
}

GstVideoInfo
test_video_info (GstVideoFormat format, gint width, gint height)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, format, width, height);
  info.fps_n = 30;
  info.fps_d = 1;
  return info;
}

static GstBusSyncReply
keep_cuda_context (GstBus *bus, GstMessage *message, gpointer kept)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_HAVE_CONTEXT && !*(GstContext **) kept) {
    gst_message_parse_have_context (message, kept);
    GST_MINI_OBJECT_FLAG_SET (*(GstContext **) kept, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  }
  return GST_BUS_PASS;
}

/* Making a CUDA context takes a third of a second, so all harnesses use the first one's. */
static void
share_cuda_context (GstElement *bin)
{
  static GstContext *kept;

  if (kept)
    gst_element_set_context (bin, kept);
  else
    gst_bus_set_sync_handler (GST_ELEMENT_BUS (bin), keep_cuda_context, &kept, NULL);
}

GstHarness *
test_harness_new (const gchar *format, ...)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstBus) bus = gst_bus_new ();
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autoptr (GstElement) bin = gst_parse_bin_from_description (line, TRUE, &error);
  g_assert_no_error (error);
  gst_element_set_bus (gst_object_ref_sink (bin), bus);
  share_cuda_context (bin);

  GstHarness *harness = gst_harness_new_with_element (bin, "sink", "src");
  gst_harness_set_live (harness, FALSE);
  return harness;
}

void
test_harness_free (GstHarness *harness)
{
  /* Messages on the bus would keep their senders alive. */
  g_autoptr (GstBus) bus = gst_element_get_bus (harness->element);

  gst_harness_teardown (harness);
  gst_bus_set_flushing (bus, TRUE);
}

void
test_harness_set_info (GstHarness *harness, const GstVideoInfo *info)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (harness->srcpad);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);

  if (!current || !gst_caps_is_equal (current, caps))
    gst_harness_set_src_caps (harness, g_steal_pointer (&caps));
}

static void
assert_no_error_message (GstHarness *harness)
{
  g_autoptr (GstMessage) message = test_harness_pop (harness, GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (message)
    gst_message_parse_error (message, &error, NULL);
  g_assert_no_error (error);
}

GstBuffer *
test_harness_process (
    GstHarness *harness, const TestImage *image, const GstVideoInfo *info, gint frame)
{
  GstBuffer *buffer = test_image_to_buffer (image, info);

  GST_BUFFER_PTS (buffer) = gst_util_uint64_scale_int (frame, GST_SECOND, 30);
  GST_BUFFER_DURATION (buffer) = GST_SECOND / 30;
  test_harness_set_info (harness, info);

  const GstFlowReturn flow = gst_harness_push (harness, buffer);
  if (flow != GST_FLOW_OK)
    assert_no_error_message (harness);
  g_assert_cmpint (flow, ==, GST_FLOW_OK);
  return gst_harness_pull (harness);
}

GstMessage *
test_harness_pop (GstHarness *harness, GstMessageType types)
{
  return gst_bus_pop_filtered (GST_ELEMENT_BUS (harness->element), types);
}

const GstStructure *
test_get_result (GstBuffer *buffer, const gchar *name)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (buffer);

  g_assert_nonnull (results);
  g_assert_true (gst_structure_has_field (results, name));
  return gst_value_get_structure (gst_structure_get_value (results, name));
}

gconstpointer
test_read_array (const GstStructure *result, const gchar *name, gint *rows)
{
  GcvArray *array = gst_cuda_vision_result_get_array (result, name);
  g_autoptr (GError) error = NULL;

  g_assert_nonnull (array);
  gconstpointer values = gcv_array_read (array, &error);
  g_assert_no_error (error);
  if (rows)
    *rows = array->rows;
  return values;
}
