/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudavisionwriter makes of values that no element gives on ordinary input. */
#include "cuda/sift/sift.h"
#include "gst/meta/geometry.h"
#include "tests/support/element.h"

#include <glib/gstdio.h>

/* Sends one frame with @result, which it takes, to a writer that saves into a new folder. Returns
 * what is then in the file @name there. */
static gchar *
save (const gchar *property, const gchar *value, GstStructure *result, const gchar *name)
{
  static const gchar *const made[] = { "a.jsonl", "matches.txt", "images/000000.png", "images",
    "features/000000.png.txt", "features", "" };
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_GRAY8, 4, 4);
  g_autofree gchar *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  GstHarness *harness = test_harness_new ("cudavisionwriter %s=\"%s/%s\"", property, folder, value);
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info.size, NULL);
  gchar *text = NULL;

  gst_buffer_memset (buffer, 0, 0, info.size);
  gst_cuda_vision_buffer_set_result (buffer, "key", result);
  test_harness_set_info (harness, &info);
  g_assert_cmpint (gst_harness_push (harness, buffer), ==, GST_FLOW_OK);
  test_harness_free (harness);

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (made); i++) {
    g_autofree gchar *file = g_build_filename (folder, made[i], NULL);

    g_remove (file);
  }
  return text;
}

static void
test_json_numbers (void)
{
  const gdouble numbers[] = { NAN, INFINITY, -INFINITY, 1e-8, -0.5, 2 };
  GstStructure *result = gst_structure_new ("any", "float", G_TYPE_FLOAT, NAN, "time",
      GST_TYPE_CLOCK_TIME, GST_CLOCK_TIME_NONE, "text", G_TYPE_STRING, NULL, NULL);

  gst_cuda_vision_result_set_numbers (result, "list", numbers, G_N_ELEMENTS (numbers));

  g_autofree gchar *line = save ("location", "a.jsonl", result, "a.jsonl");
  g_assert_cmpstr (strstr (line, "\"key\""), ==,
      "\"key\":{\"float\":null,\"time\":null,\"text\":null,"
      "\"list\":[null,null,null,1e-8,-0.5,2.0],\"placement\":null}}\n");
}

static void
test_colmap_numbers (void)
{
  static const guint8 descriptor[GCV_SIFT_DESCRIPTOR_SIZE] = { 255, 100, 10, 9 };
  const GcvSiftKeypoint keypoint = { .x = 2, .y = 1, .size = NAN, .angle = INFINITY };
  const GcvMatrix unmoved = gcv_matrix_shift (0, 0);
  g_autoptr (GcvDevice) device = gcv_device_new_cpu ();
  g_autoptr (GcvStream) stream = gcv_stream_new (device, NULL);
  g_autoptr (GcvArray) keypoints =
      gcv_array_new_from_host (stream, GCV_TYPE_F32, 1, GCV_SIFT_KEYPOINT_COLUMNS, &keypoint, NULL);
  g_autoptr (GcvArray) descriptors =
      gcv_array_new_from_host (stream, GCV_TYPE_U8, 1, sizeof descriptor, descriptor, NULL);
  GstStructure *result = gst_structure_new_empty ("sift");

  gst_cuda_vision_result_set_placement (result, &unmoved);
  gst_cuda_vision_result_set_array (result, "keypoints", keypoints);
  gst_cuda_vision_result_set_array (result, "descriptors", descriptors);

  g_autofree gchar *text = save ("colmap-location", "", result, "features/000000.png.txt");
  g_assert_true (g_str_has_prefix (text, "1 128\n2.5 1.5 0 0 255 100 10 9 0 0 "));
}

/* gst-launch refuses such a name itself. */
static void
test_folder_name_is_not_text (void)
{
  g_autoptr (GstElement) writer =
      gst_object_ref_sink (gst_element_factory_make ("cudavisionwriter", NULL));
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GError) error = NULL;

  gst_element_set_bus (writer, bus);
  g_object_set (writer, "arrays-location", "caf\xe9", NULL);
  g_assert_cmpint (gst_element_set_state (writer, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_FAILURE);

  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  g_assert_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS);
  gst_element_set_bus (writer, NULL);
  gst_element_set_state (writer, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  g_test_add_func ("/writer/json-numbers", test_json_numbers);
  g_test_add_func ("/writer/colmap-numbers", test_colmap_numbers);
  g_test_add_func ("/writer/folder-name-is-not-text", test_folder_name_is_not_text);
  return g_test_run ();
}
