/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* roi-type, on the three elements that have it. */
#include "tests/elements/table.h"

#include <glib/gstdio.h>

#if GST_CHECK_VERSION(1, 24, 0)
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 160
#define HEIGHT 120
#define THREE \
  "cudaflip @ overlay=none ! cudasift @ overlay=none max-features=12 ! " \
  "cudasuperpixel @ overlay=none count=40"

/* They overlap, and stick out of the frame on two sides. The last is wholly outside. */
static const GstVideoRectangle faces[] = { { -10, -5, 70, 65 }, { 40, 30, 50, 50 },
  { 120, 70, G_MAXINT, 90 }, { 300, 10, 20, 20 } };
#define FACES ((gint) G_N_ELEMENTS (faces))

static const gchar *const names[] = { "flip", "sift", "superpixel" };

static GstHarness *
harness_new (const gchar *line, const gchar *backend, const gchar *properties)
{
  g_autoptr (GString) text = g_string_new (line);
  g_autofree gchar *settings = g_strdup_printf ("backend=%s %s", backend, properties);
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);

  g_string_replace (text, "@", settings, 0);

  GstHarness *harness = test_harness_new ("%s", text->str);
  test_harness_set_info (harness, &info);
  return harness;
}

/* Frame number @frame of a pan, with the first @count faces and a car. */
static GstBuffer *
new_frame (gint frame, gint count)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, frame);
  GstBuffer *buffer = test_image_to_buffer (image, &info);

  GST_BUFFER_PTS (buffer) = frame * GST_SECOND / 30;
  gst_buffer_add_video_region_of_interest_meta (buffer, "car", 0, 80, 60, 40);
  for (const GstVideoRectangle *face = faces; face < faces + count; face++)
    gst_buffer_add_video_region_of_interest_meta (
        buffer, "face", face->x, face->y, face->w, face->h);
  return buffer;
}

static GstBuffer *
process (GstHarness *harness, GstBuffer *buffer)
{
  g_assert_cmpint (gst_harness_push (harness, buffer), ==, GST_FLOW_OK);
  return gst_harness_pull (harness);
}

static gboolean
is_in_region (GstBuffer *buffer, const gchar *type, gint64 x, gint64 y)
{
  const GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;

  while ((region = (GstVideoRegionOfInterestMeta *) gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    if (region->roi_type == g_quark_from_string (type) &&
        (guint64) (x - (gint) region->x) < region->w &&
        (guint64) (y - (gint) region->y) < region->h)
      return TRUE;
  }
  return FALSE;
}

static gint
get_int (GstBuffer *buffer, const gchar *name, const gchar *field)
{
  return g_value_get_int (gst_structure_get_value (test_get_result (buffer, name), field));
}

/* The three results cover the regions of @type. The analysed frame begins at @origin on each axis.
 */
static void
assert_within (GstBuffer *buffer, const gchar *type, gint origin)
{
  const gint width = get_int (buffer, "sift", "width"), height = get_int (buffer, "sift", "height");
  const gint32 *labels = test_read_array (test_get_result (buffer, "superpixel"), "labels", NULL);
  const gfloat *map = test_read_array (test_get_result (buffer, "flip"), "map", NULL);
  gdouble mean, sum = 0;
  gint count, area = 0;

  for (gint i = 0; i < width * height; i++) {
    const gboolean inside = is_in_region (buffer, type, origin + i % width, origin + i / width);

    g_assert_cmpint (labels[i] >= 0, ==, inside);
    g_assert_true (inside || map[i] == 0);
    sum += map[i];
    area += inside;
  }
  gst_structure_get_double (test_get_result (buffer, "flip"), "mean", &mean);
  g_assert_cmpfloat (mean, >, 0);
  g_assert_cmpfloat_with_epsilon (mean, sum / area, 1e-5);

  const gfloat *point = test_read_array (test_get_result (buffer, "sift"), "keypoints", &count);
  g_assert_cmpint (count, >, 0);
  for (; count-- > 0; point += 6)
    g_assert_true (
        is_in_region (buffer, type, origin + lroundf (point[0]), origin + lroundf (point[1])));
}

static void
test_frame_by_frame (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (THREE, backend, "roi-type=face");
  static const gint counts[] = { 1, FACES, 2, 0, FACES };

  for (gint frame = 0; frame < (gint) G_N_ELEMENTS (counts); frame++) {
    g_autoptr (GstBuffer) buffer = process (harness, new_frame (frame, counts[frame]));

    g_assert_cmpint (get_int (buffer, "sift", "count"), ==, counts[frame] ? 12 : 0);
    g_assert_cmpfloat_with_epsilon (
        get_int (buffer, "superpixel", "count"), counts[frame] ? 40 : 0, 4.5);
    if (frame > 0 && counts[frame] > 0)
      assert_within (buffer, "face", 0);
    else
      g_assert_false (
          gst_structure_has_field (gst_cuda_vision_buffer_get_results (buffer), "flip"));
  }

  g_autoptr (GstMessage) cut = test_harness_pop (harness, GST_MESSAGE_ELEMENT);
  g_assert_cmpstr (
      gst_structure_get_string (gst_message_get_structure (cut), "reason"), ==, "mask");
  g_assert_null (test_harness_pop (harness, GST_MESSAGE_ELEMENT));
}

static void
test_crop (const gchar *backend)
{
  g_autoptr (GstHarness) harness = harness_new (THREE, backend, "roi-type=face");

  for (gint frame = 0; frame < 2; frame++) {
    GstBuffer *input = new_frame (frame, FACES);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (input);

    crop->x = crop->y = 21;
    crop->width = 120;
    crop->height = 80;

    g_autoptr (GstBuffer) buffer = process (harness, input);
    g_assert_cmpint (get_int (buffer, "sift", "width"), ==, 120);
    if (frame > 0)
      assert_within (buffer, "face", 21);
  }
}

static void
set_everywhere (GstHarness *harness, const gchar *property, const gchar *value)
{
  for (const GList *child = GST_BIN_CHILDREN (harness->element); child; child = child->next)
    g_object_set (child->data, property, value, NULL);
}

static void
test_changed_while_playing (const gchar *backend)
{
  static const gchar *const types[] = { NULL, "face", "car", "" };
  g_autoptr (GstHarness) harness = harness_new (THREE, backend, "");
  g_autoptr (GstHarness) plain = harness_new (THREE, backend, "");

  for (gint frame = 0; frame < (gint) G_N_ELEMENTS (types); frame++) {
    set_everywhere (harness, "roi-type", types[frame]);

    g_autoptr (GstBuffer) buffer = process (harness, new_frame (frame, FACES));
    g_autoptr (GstBuffer) expected = process (plain, new_frame (frame, FACES));
    if (types[frame] && *types[frame]) {
      assert_within (buffer, types[frame], 0);
    } else if (frame > 0) {
      table_assert_same_result (buffer, expected, "flip");
      table_assert_same_result (buffer, expected, "sift");
      g_assert_cmpint (((const gint32 *) test_read_array (
                           test_get_result (buffer, "superpixel"), "labels", NULL))[WIDTH - 1],
          >=, 0);
    }
  }
}

/* @a, on frames with all the faces, gives what @b gives on those of @make. */
static void
assert_same (GstHarness *a, GstHarness *b, GstBuffer *(*make) (gint frame))
{
  for (gint frame = 0; frame < 2; frame++) {
    g_autoptr (GstBuffer) first = process (a, new_frame (frame, FACES));
    g_autoptr (GstBuffer) second = process (b, make (frame));

    for (gsize i = frame == 0; i < G_N_ELEMENTS (names); i++)
      table_assert_same_result (first, second, names[i]);
  }
}

static GstBuffer *
new_frame_cut_to_top_half (gint frame)
{
  GstBuffer *buffer = new_frame (frame, 1);

  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 40, 30, 50, 30);
  return buffer;
}

static void
test_with_mask_file (const gchar *backend)
{
  static const gchar top_half[] = "P5 1 2 255\n\xff";
  g_autofree gchar *path = NULL;

  g_close (g_file_open_tmp ("XXXXXX.pgm", &path, NULL), NULL);
  g_assert_true (g_file_set_contents (path, top_half, sizeof top_half, NULL));

  g_autoptr (GstHarness) both = harness_new (THREE, backend, "roi-type=face");
  g_autoptr (GstHarness) regions = harness_new (THREE, backend, "roi-type=face");
  set_everywhere (both, "mask-location", path);
  assert_same (both, regions, new_frame_cut_to_top_half);
  g_unlink (path);
}

#if GST_CHECK_VERSION(1, 24, 0)
/* The first face is also a region of interest. The buffer is shared, as after a tee. */
static GstBuffer *
new_frame_with_detections (gint frame)
{
  static GstBuffer *kept;
  GstBuffer *buffer = new_frame (frame, 1);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta (buffer);

  for (const GstVideoRectangle *face = faces; face < faces + FACES; face++) {
    gst_analytics_relation_meta_add_od_mtd (
        meta, g_quark_from_string ("face"), face->x, face->y, face->w, face->h, 1, NULL);
  }
  gst_analytics_relation_meta_add_od_mtd (
      meta, g_quark_from_string ("sky"), 0, 0, 160, 30, 1, NULL);
  gst_buffer_replace (&kept, frame == 0 ? buffer : NULL);
  return buffer;
}
#endif

static void
test_detections (const gchar *backend)
{
#if GST_CHECK_VERSION(1, 24, 0)
  g_autoptr (GstHarness) regions = harness_new (THREE, backend, "roi-type=face");
  g_autoptr (GstHarness) detections = harness_new (THREE, backend, "roi-type=face");

  assert_same (regions, detections, new_frame_with_detections);
#else
  g_test_skip ("needs GStreamer 1.24");
#endif
}

static void
test_after_saliency (const gchar *backend)
{
  g_autofree gchar *line = g_strdup_printf ("cudasaliency backend=%s model=itti ! " THREE, backend);
  g_autoptr (GstHarness) harness = harness_new (line, backend, "roi-type=saliency");

  for (gint frame = 0; frame < 3; frame++) {
    g_autoptr (GstBuffer) buffer = process (harness, new_frame (frame, 0));

    if (frame > 0)
      assert_within (buffer, "saliency", 0);
  }
}

static gchar *
pop_text (GstHarness *harness, GstMessageType type)
{
  g_autoptr (GstMessage) message = test_harness_pop (harness, type);
  g_autoptr (GError) error = NULL;

  if (!message)
    return NULL;
  (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning) (
      message, &error, NULL);
  return g_strdup (error->message);
}

static void
test_misspelt_type (const gchar *backend)
{
  for (gint misspelt = 0; misspelt < 2; misspelt++) {
    g_autoptr (GstHarness) harness =
        harness_new ("cudasift @", backend, misspelt ? "roi-type=Car" : "roi-type=car");

    gst_buffer_unref (process (harness, new_frame (0, 0)));
    gst_harness_push_event (harness, gst_event_new_eos ());

    g_autofree gchar *warning = pop_text (harness, GST_MESSAGE_WARNING);
    g_assert_true (misspelt ? g_pattern_match_simple ("*\"Car\"*: car.", warning) : !warning);
  }
}

/* A white square spoils the second frame, at @damage on each axis. The third has no regions. */
static GstHarness *
run_gate (const gchar *backend, const gchar *properties, gint damage)
{
  GstHarness *harness =
      harness_new ("cudaflip @ fail-on-threshold=true against=first", backend, properties);

  for (gint frame = 0; frame < 3; frame++) {
    GstBuffer *buffer = new_frame (0, frame < 2);

    for (gint y = damage; frame == 1 && y < damage + 30; y++)
      gst_buffer_memset (buffer, (gsize) 3 * (y * WIDTH + damage), G_MAXUINT8, 90);
    if (gst_harness_push (harness, buffer) != GST_FLOW_OK)
      return harness;
  }
  gst_harness_push_event (harness, gst_event_new_eos ());
  return harness;
}

static void
test_gate (const gchar *backend)
{
  g_autoptr (GstHarness) outside = run_gate (backend, "roi-type=face", 60);
  g_autoptr (GstMessage) summary = test_harness_pop (outside, GST_MESSAGE_ELEMENT);
  guint64 frames, unpaired, without_regions;
  gdouble worst;

  g_assert_true (gst_structure_get (gst_message_get_structure (summary), "frames", G_TYPE_UINT64,
      &frames, "unpaired", G_TYPE_UINT64, &unpaired, "without-regions", G_TYPE_UINT64,
      &without_regions, "worst-local-mean", G_TYPE_DOUBLE, &worst, NULL));
  g_assert_true (frames == 1 && unpaired == 1 && without_regions == 1 && worst == 0);
  g_assert_null (test_harness_pop (outside, GST_MESSAGE_ERROR));

  g_autoptr (GstHarness) inside = run_gate (backend, "roi-type=face", 20);
  g_autofree gchar *damaged = pop_text (inside, GST_MESSAGE_ERROR);
  g_assert_true (g_str_has_prefix (damaged, "Frame 1 "));

  g_autoptr (GstHarness) nowhere = run_gate (backend, "roi-type=dog", 20);
  g_autofree gchar *unseen = pop_text (nowhere, GST_MESSAGE_ERROR);
  g_assert_nonnull (strstr (unseen, "roi-type"));
}

/* Borders and fills leave the picture alone. The heat map is as dark as it is around regions. */
static void
test_drawing_without_regions (const gchar *backend)
{
  g_autoptr (GstHarness) lines = harness_new (
      "cudasift @ ! cudasuperpixel @ overlay=mean+ids+borders", backend, "roi-type=face");
  g_autoptr (GstHarness) map = harness_new ("cudaflip @ overlay=map", backend, "roi-type=face");
  g_autoptr (GstBuffer) clean = new_frame (0, 0);
  g_autoptr (GstBuffer) drawn = process (lines, new_frame (0, 0));
  static guint8 expected[3 * WIDTH * HEIGHT];

  gst_buffer_extract (clean, 0, expected, sizeof expected);
  g_assert_cmpint (gst_buffer_memcmp (drawn, 0, expected, sizeof expected), ==, 0);

  gst_buffer_unref (process (map, new_frame (0, 0)));
  g_autoptr (GstBuffer) black = process (map, new_frame (1, 0));
  memset (expected, 0, sizeof expected);
  g_assert_cmpint (gst_buffer_memcmp (black, 0, expected, sizeof expected), ==, 0);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/regions/frame-by-frame", test_frame_by_frame);
  test_add_for_elements ("/regions/crop", test_crop);
  test_add_for_elements ("/regions/changed-while-playing", test_changed_while_playing);
  test_add_for_elements ("/regions/with-mask-file", test_with_mask_file);
  test_add_for_elements ("/regions/detections", test_detections);
  test_add_for_elements ("/regions/after-saliency", test_after_saliency);
  test_add_for_elements ("/regions/misspelt-type", test_misspelt_type);
  test_add_for_elements ("/regions/gate", test_gate);
  test_add_for_elements ("/regions/drawing-without-regions", test_drawing_without_regions);
  return g_test_run ();
}
