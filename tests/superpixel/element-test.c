/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudasuperpixel's properties, messages and overlays, as a user meets them. */
#include "gst/export/png.h"
#include "tests/support/element.h"

#include <glib/gstdio.h>

#define WIDTH 160
#define HEIGHT 120
#define PIXELS (WIDTH * HEIGHT)

typedef struct
{
  GstHarness *harness;
  GstElement *element;
  GstVideoInfo info;
  gint frames;
  /* Of the latest frame. */
  GstBuffer *buffer;
  const GstStructure *result;
} Stream;

static Stream
stream_new (const gchar *backend, const gchar *properties)
{
  Stream stream = { .info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT),
    .harness = test_harness_new ("cudasuperpixel backend=%s count=50 %s", backend, properties) };

  stream.element = gst_harness_find_element (stream.harness, "cudasuperpixel");
  return stream;
}

static void
stream_clear (Stream *stream)
{
  gst_clear_buffer (&stream->buffer);
  gst_object_unref (stream->element);
  test_harness_free (stream->harness);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Stream, stream_clear)

static void
show (Stream *stream, guint32 scene)
{
  g_autoptr (TestImage) image =
      test_image_new_scene (stream->info.width, stream->info.height, 0, 0, scene);

  gst_clear_buffer (&stream->buffer);
  stream->buffer = test_harness_process (stream->harness, image, &stream->info, stream->frames++);
  stream->result = test_get_result (stream->buffer, "superpixel");
}

static gint
count_of (const Stream *stream)
{
  return g_value_get_int (gst_structure_get_value (stream->result, "count"));
}

/* Shows @scene, and asserts that it is cut for @reason, with new ids, or if that is NULL, not. */
static void
assert_cut (Stream *stream, guint32 scene, const gchar *reason)
{
  gint rows;
  const gint64 *ids = test_read_array (stream->result, "ids", &rows);
  gint64 highest = 0;
  gint lasted = 0;

  for (gint i = 0; i < rows; i++)
    highest = MAX (highest, ids[i]);
  show (stream, scene);
  ids = test_read_array (stream->result, "ids", &rows);
  for (gint i = 0; i < rows; i++)
    lasted += ids[i] <= highest;
  g_assert_true (reason ? lasted == 0 : lasted > 0.9 * rows);
  g_assert_cmpint (g_value_get_boolean (gst_structure_get_value (stream->result, "scene-cut")), ==,
      reason != NULL);

  g_autoptr (GstMessage) message = test_harness_pop (stream->harness, GST_MESSAGE_ELEMENT);
  g_assert_cmpint (message != NULL, ==, reason != NULL);
  if (message) {
    g_assert_true (gst_message_has_name (message, "cudasuperpixel-scene-cut"));
    g_assert_cmpstr (
        gst_structure_get_string (gst_message_get_structure (message), "reason"), ==, reason);
  }
}

static void
seek (Stream *stream)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (stream->harness, gst_event_new_flush_start ());
  gst_harness_push_event (stream->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (stream->harness, gst_event_new_segment (&segment));
}

static void
test_cuts (const gchar *backend)
{
  g_auto (Stream) stream = stream_new (backend, "");

  show (&stream, 1);
  assert_cut (&stream, 1, NULL);
  assert_cut (&stream, 2, "content");
  assert_cut (&stream, 2, NULL);
  seek (&stream);
  assert_cut (&stream, 2, "stream");
  stream.info = test_video_info (GST_VIDEO_FORMAT_RGB, HEIGHT, WIDTH);
  assert_cut (&stream, 2, "stream");

  g_object_set (stream.element, "count", 53, "smoothness", 9.0, NULL);
  assert_cut (&stream, 2, NULL);
  g_assert_cmpint (count_of (&stream), ==, 53);
  g_object_set (stream.element, "count", 200, NULL);
  assert_cut (&stream, 2, "count");
  g_assert_cmpint (count_of (&stream), ==, 200);
}

static void
test_stills_report_no_cuts (const gchar *backend)
{
  g_auto (Stream) stream = stream_new (backend, "temporal=false");

  show (&stream, 1);
  show (&stream, 2);
  g_assert_false (g_value_get_boolean (gst_structure_get_value (stream.result, "scene-cut")));
  g_assert_null (test_harness_pop (stream.harness, GST_MESSAGE_ELEMENT));
}

static void
test_count_is_lowered (const gchar *backend)
{
  g_auto (Stream) stream = stream_new (backend, "count=1000000");
  g_autoptr (GError) warning = NULL;

  show (&stream, 1);
  show (&stream, 1);
  g_assert_cmpfloat_with_epsilon (count_of (&stream), PIXELS / 16.0, PIXELS / 16.0 * 0.02);

  g_autoptr (GstMessage) message = test_harness_pop (stream.harness, GST_MESSAGE_WARNING);
  gst_message_parse_warning (message, &warning, NULL);
  g_assert_nonnull (strstr (warning->message, "lowered to 1200"));
  g_assert_null (test_harness_pop (stream.harness, GST_MESSAGE_WARNING));
}

static void
test_parameters_change_while_playing (const gchar *backend)
{
  static const gchar *const changes[][2] = { { "smoothness", "50" }, { "colour-sigma", "0.1" },
    { "alpha", "100" }, { "split-merge", "false" } };

  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++) {
    g_auto (Stream) stream = stream_new (backend, "temporal=false");

    show (&stream, 1);
    g_autofree gint *before =
        g_memdup2 (test_read_array (stream.result, "labels", NULL), sizeof (gint[PIXELS]));
    gst_util_set_object_arg (G_OBJECT (stream.element), changes[i][0], changes[i][1]);
    show (&stream, 1);

    const gint *after = test_read_array (stream.result, "labels", NULL);
    g_assert_cmpint (memcmp (before, after, sizeof (gint[PIXELS])), !=, 0);
  }
}

static void
test_mean_picture (const gchar *backend)
{
  g_auto (Stream) stream = stream_new (backend, "overlay=mean");

  show (&stream, 1);

  g_autoptr (TestImage) drawn = test_image_from_buffer (stream.buffer, &stream.info);
  const gint *labels = test_read_array (stream.result, "labels", NULL);
  const gfloat *regions = test_read_array (stream.result, "regions", NULL);
  for (gint i = 0; i < 3 * PIXELS; i++)
    g_assert_cmpfloat_with_epsilon (drawn->rgb[i], regions[6 * labels[i / 3] + 3 + i % 3], 0.51);
}

/* The pixels in the border's colour. Asserts that none far from a border has changed. */
static gint
count_border_pixels (const gchar *backend, gint width)
{
  g_autofree gchar *properties =
      g_strdup_printf ("border-colour=0xffff00ff border-width=%d", width);
  g_auto (Stream) stream = stream_new (backend, properties);
  g_autoptr (TestImage) clean = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  gint coloured = 0;

  show (&stream, 1);

  g_autoptr (TestImage) drawn = test_image_from_buffer (stream.buffer, &stream.info);
  const gint *labels = test_read_array (stream.result, "labels", NULL);
  for (gint i = 0; i < PIXELS; i++) {
    const gint x = i % WIDTH, y = i / WIDTH;
    gboolean near = FALSE;

    for (gint v = MAX (y - width, 0); v <= MIN (y + width, HEIGHT - 1); v++) {
      for (gint u = MAX (x - width, 0); u <= MIN (x + width, WIDTH - 1); u++)
        near |= labels[v * WIDTH + u] != labels[i];
    }
    if (!near)
      g_assert_cmpmem (test_image_pixel (drawn, x, y), 3, test_image_pixel (clean, x, y), 3);
    coloured += memcmp (test_image_pixel (drawn, x, y), "\xff\x00\xff", 3) == 0;
  }
  return coloured;
}

static void
test_borders (const gchar *backend)
{
  const gint thin = count_border_pixels (backend, 1);

  g_assert_cmpint (thin, >, PIXELS / 50);
  g_assert_cmpint (count_border_pixels (backend, 4), >, 2 * thin);
}

static void
save_square (const gchar *path, gint left)
{
  g_autoptr (GcvDevice) cpu = gcv_device_new_cpu ();
  g_autoptr (GcvStream) stream = gcv_stream_new (cpu, NULL);
  guint8 labels[HEIGHT][WIDTH] = { 0 };

  for (gint y = 30; y < 80; y++)
    memset (&labels[y][left], 1, 50);

  g_autoptr (GcvArray) array =
      gcv_array_new_from_host (stream, GCV_TYPE_U8, HEIGHT, WIDTH, labels, NULL);
  g_assert_true (gst_cuda_vision_png_save_labels (path, array, NULL));
}

/* Shows a frame, and returns its region of interest, which is object 1's, or NULL. */
static const GstVideoRegionOfInterestMeta *
show_object (Stream *stream)
{
  show (stream, 1);
  return gst_buffer_get_video_region_of_interest_meta_id (stream->buffer, 1);
}

static void
test_objects_start_again (const gchar *backend)
{
  g_auto (Stream) stream = stream_new (backend, "");
  g_autofree gchar *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree gchar *path = g_build_filename (folder, "mask.png", NULL);

  g_assert_null (show_object (&stream));
  for (gint left = 10; left < 100; left += 80) {
    save_square (path, left);
    g_object_set (stream.element, "objects-location", path, NULL);

    const GstVideoRegionOfInterestMeta *region = show_object (&stream);
    g_assert_cmpstr (g_quark_to_string (region->roi_type), ==, "object");
    g_assert_true (
        region->x == (guint) left && region->y == 30 && region->w == 50 && region->h == 50);
    g_assert_nonnull (show_object (&stream));
  }

  seek (&stream);
  g_assert_null (show_object (&stream));
  g_assert_true (gst_structure_has_field (stream.result, "objects"));
  g_autoptr (GstMessage) message = test_harness_pop (stream.harness, GST_MESSAGE_ELEMENT);
  g_assert_cmpstr (
      gst_structure_get_string (gst_message_get_structure (message), "reason"), ==, "stream");
  seek (&stream);
  stream.frames = 3;
  g_assert_nonnull (show_object (&stream));

  g_object_set (stream.element, "objects-location", NULL, NULL);
  g_assert_null (show_object (&stream));
  g_assert_false (gst_structure_has_field (stream.result, "objects"));
  g_remove (path);
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/superpixel/element/cuts", test_cuts);
  test_add_for_elements ("/superpixel/element/stills-report-no-cuts", test_stills_report_no_cuts);
  test_add_for_elements ("/superpixel/element/count-is-lowered", test_count_is_lowered);
  test_add_for_elements (
      "/superpixel/element/parameters-change-while-playing", test_parameters_change_while_playing);
  test_add_for_elements ("/superpixel/element/mean-picture", test_mean_picture);
  test_add_for_elements ("/superpixel/element/borders", test_borders);
  test_add_for_elements ("/superpixel/element/objects-start-again", test_objects_start_again);
  return g_test_run ();
}
