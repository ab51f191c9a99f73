/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes, and the ways that a frame can lie in memory. */
#include "tests/elements/table.h"

#define PADDING_BYTE 0xa5
/* On a chroma sample, but off the boundary of a word where the format allows. */
#define CROP_X(info) (3 << MAX ((info)->finfo->w_sub[1], 1))
#define CROP_Y 4

typedef enum
{
  PACKED,
  PADDED,
  SEPARATE_PLANES,
  CROPPED,
  READ_ONLY,
  LAYOUT_COUNT,
} Layout;

static GstVideoFormat
video_format (GcvFormat format)
{
  return gst_video_format_from_string (gcv_format_get_name (format));
}

static void
test_formats_and_sizes (const TableCase *tested)
{
  const gint sizes[][2] = { { 1, 1 }, { 2, 2 }, { 17, 9 }, { 333, 217 }, { 1080, 720 },
    { 1921, 1081 } };
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  for (guint size = 0; size < G_N_ELEMENTS (sizes) - (table_is_quick () ? 2 : 0); size++) {
    const gint width = sizes[size][0], height = sizes[size][1];
    g_autoptr (TestImage) image = table_scene (width, height, 0);

    /* The last format's frame is the reference for this one's. */
    for (gint i = -1; i < GCV_FORMAT_COUNT; i += width <= 17 ? 1
             : table_is_quick () || width > 333              ? 11
                                                             : 3) {
      const GstVideoInfo info = test_video_info (video_format (MAX (i, 0)), width, height);
      g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, i + 1);

      if (i >= 0)
        table_assert_sound (output, tested, width, height);
    }
  }
}

/* A buffer full of PADDING_BYTE, with a video meta. */
static GstBuffer *
new_loose_buffer (const GstVideoInfo *info, Layout layout, gint padding)
{
  const gint margin = layout == CROPPED ? 2 : 0;
  GstVideoInfo whole = test_video_info (GST_VIDEO_INFO_FORMAT (info),
      info->width + margin * CROP_X (info), info->height + margin * CROP_Y);
  GstBuffer *buffer = gst_buffer_new ();
  gsize size = 0;

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    const gsize start = size;

    whole.stride[plane] += padding;
    whole.offset[plane] = start + padding;
    size += padding + (gsize) whole.stride[plane] * GST_ROUND_UP_2 (whole.height);
    if (layout == SEPARATE_PLANES)
      gst_buffer_append_memory (buffer, gst_allocator_alloc (NULL, size - start, NULL));
  }
  if (layout != SEPARATE_PLANES)
    gst_buffer_append_memory (buffer, gst_allocator_alloc (NULL, size, NULL));
  gst_buffer_memset (buffer, 0, PADDING_BYTE, size);
  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (info), whole.width,
      whole.height, GST_VIDEO_INFO_N_PLANES (info), whole.offset, whole.stride);

  if (layout == CROPPED) {
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

    crop->x = CROP_X (info);
    crop->y = CROP_Y;
    crop->width = info->width;
    crop->height = info->height;
  }
  return buffer;
}

static void
map_picture (GstVideoFrame *frame, GstBuffer *buffer, const GstVideoInfo *info, GstMapFlags flags)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  g_assert_true (gst_video_frame_map (frame, info, buffer, flags));
  for (guint plane = 0; crop && plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    const GstVideoFormatInfo *format = info->finfo;

    frame->data[plane] = (guint8 *) frame->data[plane] +
        (gsize) (crop->y >> format->h_sub[plane]) * frame->info.stride[plane] +
        (gsize) (crop->x >> format->w_sub[plane]) * format->pixel_stride[plane];
  }
}

/* Such a format is walked by whole pixels, since its samples may share words. */
static gboolean
is_packed_in_words (const GstVideoInfo *info)
{
  return GST_VIDEO_INFO_N_PLANES (info) == 1 && GST_VIDEO_INFO_COMP_DEPTH (info, 0) != 8;
}

/* GStreamer 1.22 has P010's V sample one byte after U, not two. */
static guint8 *
component_data (const GstVideoFrame *frame, guint component)
{
  if (is_packed_in_words (&frame->info))
    return frame->data[0];
  if (GST_VIDEO_FRAME_N_PLANES (frame) == 2 && GST_VIDEO_FRAME_COMP_DEPTH (frame, 0) > 8 &&
      component == GST_VIDEO_COMP_V)
    return GST_VIDEO_FRAME_COMP_DATA (frame, GST_VIDEO_COMP_U) + 2;
  return GST_VIDEO_FRAME_COMP_DATA (frame, component);
}

/* Sample by sample, so that no padding is touched. With @compare it asserts instead of copying. */
static void
walk_samples (GstBuffer *to, GstBuffer *from, const GstVideoInfo *info, gboolean compare)
{
  GstVideoFrame source, target;

  map_picture (&source, from, info, GST_MAP_READ);
  map_picture (&target, to, info, compare ? GST_MAP_READ : GST_MAP_WRITE);
  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    const gint bytes = is_packed_in_words (info) ? GST_VIDEO_INFO_COMP_PSTRIDE (info, c)
                                                 : (GST_VIDEO_INFO_COMP_DEPTH (info, 0) + 7) / 8;

    for (gsize y = 0; y < (gsize) GST_VIDEO_INFO_COMP_HEIGHT (info, c); y++) {
      for (gsize x = 0; x < (gsize) GST_VIDEO_INFO_COMP_WIDTH (info, c); x++) {
        const gsize across = x * GST_VIDEO_INFO_COMP_PSTRIDE (info, c);
        guint8 *a =
            component_data (&target, c) + y * GST_VIDEO_FRAME_COMP_STRIDE (&target, c) + across;
        guint8 *b =
            component_data (&source, c) + y * GST_VIDEO_FRAME_COMP_STRIDE (&source, c) + across;

        if (compare)
          g_assert_true (memcmp (a, b, bytes) == 0);
        else
          memcpy (a, b, bytes);
      }
    }
  }
  gst_video_frame_unmap (&target);
  gst_video_frame_unmap (&source);
}

/* Sends two frames in @layout, and returns what comes of the second. */
static GstBuffer *
process_in_layout (const TableCase *tested, const gchar *properties, const GstVideoInfo *info,
    Layout layout, gint padding)
{
  g_autoptr (GstHarness) harness = table_harness_new (tested, properties);
  const GstVideoInfo progressive =
      test_video_info (GST_VIDEO_INFO_FORMAT (info), info->width, info->height);
  GstBuffer *output = NULL;

  test_harness_set_info (harness, info);
  for (gint frame = 0; frame < 2; frame++) {
    g_autoptr (TestImage) image = table_scene (info->width, info->height, frame);
    g_autoptr (GstBuffer) clean = test_image_to_buffer (image, &progressive);
    GstBuffer *input =
        layout == PACKED ? gst_buffer_copy_deep (clean) : new_loose_buffer (info, layout, padding);

    walk_samples (input, clean, info, FALSE);
    GST_BUFFER_PTS (input) = frame * GST_SECOND / 30;
    /* What a tee's other branch holds. */
    g_autoptr (GstBuffer) shared = layout == READ_ONLY ? gst_buffer_ref (input) : NULL;
    gst_clear_buffer (&output);
    g_assert_cmpint (gst_harness_push (harness, input), ==, GST_FLOW_OK);
    output = gst_harness_pull (harness);

    if (shared) {
      walk_samples (shared, clean, info, TRUE);
      g_assert_null (gst_cuda_vision_buffer_get_results (shared));
    }
  }
  return output;
}

static void
assert_layouts_agree (const TableCase *tested, const gchar *properties, const GstVideoInfo *info,
    guint layouts, gint padding)
{
  g_autoptr (GstBuffer) expected = process_in_layout (tested, properties, info, PACKED, 0);

  table_assert_sound (expected, tested, info->width, info->height);
  for (Layout layout = PADDED; layout < LAYOUT_COUNT; layout++) {
    if (!(layouts & 1 << layout))
      continue;

    g_autoptr (GstBuffer) actual = process_in_layout (tested, properties, info, layout, padding);
    table_assert_same_result (actual, expected, tested->row->name);
    walk_samples (actual, expected, info, TRUE);
  }
}

static void
test_layouts (const TableCase *tested)
{
  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format += table_is_quick () ? 13 : 1) {
    const GstVideoInfo info = test_video_info (video_format (format), 101, 67);

    g_test_message ("%s", GST_VIDEO_INFO_NAME (&info));
    assert_layouts_agree (tested, "", &info, ~0u, format % 2 ? 13 : 64);
  }
}

/* A value for each of the element's own numbers and choices, anywhere from its least to its
 * default. */
static gchar *
random_properties (const TableCase *tested, GRand *random)
{
  g_autofree gchar *name = g_strconcat ("cuda", tested->row->name, NULL);
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (name, NULL));
  GString *properties = g_string_new (NULL);
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    const GParamSpec *spec = specs[i];

    /* A small display-resolution is an error, unless the other viewing conditions suit it. */
    if (spec->owner_type != G_OBJECT_TYPE (element) || !(spec->flags & GST_PARAM_MUTABLE_PLAYING) ||
        g_rand_boolean (random) || g_str_equal (spec->name, "model") ||
        g_str_equal (spec->name, "draw") || g_str_equal (spec->name, "display-resolution"))
      continue;

    if (G_IS_PARAM_SPEC_BOOLEAN (spec)) {
      g_string_append_printf (properties, " %s=%d", spec->name,
          g_rand_boolean (random) && !strstr (spec->name, "fail") && !strstr (spec->name, "crop"));
    } else if (G_IS_PARAM_SPEC_FLAGS (spec)) {
      g_string_append_printf (properties, " %s=%u", spec->name,
          g_rand_int (random) & G_PARAM_SPEC_FLAGS (spec)->flags_class->mask);
    } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
      const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;

      g_string_append_printf (properties, " %s=%s", spec->name,
          choices->values[g_rand_int_range (random, 0, (gint) choices->n_values)].value_nick);
    } else if (G_IS_PARAM_SPEC_INT (spec)) {
      g_string_append_printf (properties, " %s=%d", spec->name,
          g_rand_int_range (random, G_PARAM_SPEC_INT (spec)->minimum,
              G_PARAM_SPEC_INT (spec)->default_value + 1));
    } else if (G_IS_PARAM_SPEC_UINT (spec) && G_PARAM_SPEC_UINT (spec)->default_value < G_MAXINT) {
      g_string_append_printf (properties, " %s=%d", spec->name,
          g_rand_int_range (random, (gint) G_PARAM_SPEC_UINT (spec)->minimum,
              (gint) G_PARAM_SPEC_UINT (spec)->default_value + 1));
    }
  }
  return g_string_free (properties, FALSE);
}

static void
test_random (const TableCase *tested)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (20);

  for (gint round = 0; round < (table_is_quick () ? 5 : 30); round++) {
    const GstVideoFormat format = video_format (g_rand_int_range (random, 0, GCV_FORMAT_COUNT));
    const gint width = g_rand_int_range (random, 1, round % 3 ? 200 : 12);
    const gint height = g_rand_int_range (random, 1, round % 4 ? 150 : 12);
    const GstVideoInfo info = test_video_info (format, width, height);
    const Layout layout = g_rand_int_range (random, PADDED, LAYOUT_COUNT);
    g_autofree gchar *properties = random_properties (tested, random);

    g_test_message (
        "%s %dx%d, layout %d,%s", GST_VIDEO_INFO_NAME (&info), width, height, layout, properties);
    assert_layouts_agree (tested, properties, &info, 1 << layout, g_rand_int_range (random, 0, 40));
  }
}

static void
test_interlaced_and_anamorphic (const TableCase *tested)
{
  GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_YUY2, 160, 120);
  g_autoptr (GstBuffer) expected = process_in_layout (tested, "", &info, PACKED, 0);

  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  /* cudasaliency's crop window has its shape on screen, and so follows the pixels' shape. */
  if (!g_str_equal (tested->row->name, "saliency")) {
    info.par_n = 16;
    info.par_d = 11;
  }
  g_autoptr (GstBuffer) actual = process_in_layout (tested, "", &info, PACKED, 0);
  table_assert_same_result (actual, expected, tested->row->name);
}

static void
test_limit (const TableCase *tested)
{
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");

  for (gint tall = 0; tall < 2; tall++) {
    /* itti's filters grow with the longer side, which takes minutes under a sanitizer. */
    const gint side = table_is_quick () && g_str_equal (tested->row->name, "saliency")
        ? 2048
        : GCV_MAX_FRAME_SIDE;
    const GstVideoInfo largest =
        test_video_info (GST_VIDEO_FORMAT_NV12, tall ? 3 : side, tall ? side : 3);
    g_autoptr (GstBuffer) output = table_process_pair (harness, &largest);

    table_assert_sound (output, tested, largest.width, largest.height);
  }

  const GstVideoInfo beyond = test_video_info (GST_VIDEO_FORMAT_NV12, GCV_MAX_FRAME_SIDE + 1, 2);
  g_autoptr (GError) error = NULL;

  test_harness_set_info (harness, &beyond);
  g_assert_cmpint (gst_harness_push (harness, gst_buffer_new_allocate (NULL, beyond.size, NULL)),
      ==, GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = test_harness_pop (harness, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  g_assert_nonnull (strstr (error->message, "32769x2"));
  g_assert_nonnull (strstr (error->message, "32768"));
}

static void
test_short_buffer (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, 64, 48);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (GError) error = NULL;

  test_harness_set_info (harness, &info);
  g_assert_cmpint (gst_harness_push (harness, gst_buffer_new_allocate (NULL, info.size - 1, NULL)),
      ==, GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = test_harness_pop (harness, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  g_assert_nonnull (strstr (error->message, "64x48 NV12"));
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  table_add_resizing ("/geometry/formats-and-sizes", test_formats_and_sizes);
  table_add ("/geometry/layouts", test_layouts);
  table_add ("/geometry/random", test_random);
  table_add ("/geometry/interlaced-and-anamorphic", test_interlaced_and_anamorphic);
  table_add ("/geometry/limit", test_limit);
  table_add ("/geometry/short-buffer", test_short_buffer);
  return g_test_run ();
}
