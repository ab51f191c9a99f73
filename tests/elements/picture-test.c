/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The picture as it looks: exposure, HDR and crops; and results on a picture that has moved. */
#include "gst/meta/geometry.h"
#include "tests/elements/table.h"

#define WIDTH 256
#define HEIGHT 192

static GstBuffer *
push_grey (GstHarness *harness, GstVideoFormat format, gdouble gain, gint black, gint noise)
{
  const GstVideoInfo info = test_video_info (format, WIDTH, HEIGHT);
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 0);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint8 *data = g_malloc (info.size);

  for (gsize i = 0; i < (gsize) WIDTH * HEIGHT; i++) {
    const glong value =
        lround (image->rgb[3 * i + 1] * gain) + black + g_rand_int_range (random, 0, noise + 1);

    if (format == GST_VIDEO_FORMAT_GRAY8)
      data[i] = (guint8) value;
    else
      GST_WRITE_UINT16_LE (data + 2 * i, value);
  }
  test_harness_set_info (harness, &info);
  return gst_harness_push_and_pull (harness, gst_buffer_new_wrapped (data, info.size));
}

/* Takes @buffer. */
static gint
count_keypoints (GstBuffer *buffer)
{
  gint count;

  test_read_array (test_get_result (buffer, "sift"), "keypoints", &count);
  gst_buffer_unref (buffer);
  return count;
}

/* In one stream, so that each frame follows one with other light. */
static void
test_exposure (const gchar *backend)
{
  const GstVideoFormat bytes = GST_VIDEO_FORMAT_GRAY8, words = GST_VIDEO_FORMAT_GRAY16_LE;
  g_autoptr (GstHarness) harness =
      test_harness_new ("cudasuperpixel backend=%s count=50 ! cudasift backend=%s "
                        "! cudamatch backend=%s overlay=tracks",
          backend, backend, backend);
  const gint usual = count_keypoints (push_grey (harness, bytes, 1, 0, 0));

  g_assert_cmpint (usual, >, 50);
  g_assert_cmpint (count_keypoints (push_grey (harness, bytes, 0.125, 0, 0)), >, usual * 0.7);
  g_assert_cmpint (count_keypoints (push_grey (harness, bytes, 1, 0, 0)), ==, usual);
  for (gint noise = 2; noise <= 16; noise *= 2)
    g_assert_cmpint (count_keypoints (push_grey (harness, bytes, 0, 2, noise)), ==, 0);
  g_assert_cmpint (count_keypoints (push_grey (harness, words, 4, 0, 0)), >, usual * 0.7);
  g_assert_cmpint (count_keypoints (push_grey (harness, words, 2, 29000, 0)), >, usual * 0.7);

  const gint steady = count_keypoints (push_grey (harness, words, 2, 29000, 0));
  g_assert_cmpint (
      ABS (count_keypoints (push_grey (harness, words, 2, 29010, 0)) - steady), <=, steady / 20);
}

static void
test_opencv_profile_keeps_bytes (const gchar *backend)
{
  g_autoptr (GstHarness) harness = test_harness_new ("cudasift backend=%s profile=opencv", backend);

  g_assert_cmpint (
      count_keypoints (push_grey (harness, GST_VIDEO_FORMAT_GRAY8, 0.06, 0, 0)), ==, 0);
}

/* BT.2408 has 18% grey at 38% in both signals, and reference white at 58% and 75%. */
static void
test_hdr (const gchar *backend)
{
  const struct
  {
    const gchar *colorimetry;
    gint white;
  } codings[] = { { "1:1:14:7", 148 }, { "1:1:15:7", 191 } };
  g_autoptr (TestImage) grey = test_image_new (WIDTH, HEIGHT);

  memset (grey->rgb, 97, (gsize) 3 * WIDTH * HEIGHT);
  for (gsize i = 0; i < G_N_ELEMENTS (codings); i++) {
    g_autoptr (GstHarness) harness =
        test_harness_new ("cudasuperpixel backend=%s count=20 border-colour=0xffffffff", backend);
    const GstVideoInfo plain = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
    GstVideoInfo info = plain;
    guint8 brightest = 0;

    g_assert_true (gst_video_colorimetry_from_string (&info.colorimetry, codings[i].colorimetry));
    test_harness_set_info (harness, &info);

    g_autoptr (GstBuffer) output =
        gst_harness_push_and_pull (harness, test_image_to_buffer (grey, &plain));
    g_autoptr (TestImage) drawn = test_image_from_buffer (output, &plain);
    const gfloat *regions =
        test_read_array (test_get_result (output, "superpixel"), "regions", NULL);
    for (gint k = 0; k < 3 * WIDTH * HEIGHT; k++)
      brightest = MAX (brightest, drawn->rgb[k]);
    g_assert_cmpint (ABS (brightest - codings[i].white), <=, 1);
    /* 26 of 203 candela per square metre, in sRGB. */
    g_assert_cmpfloat_with_epsilon (regions[3], 100, 2);
  }
}

/* Blurring a flat highlight leaves it as it is. */
static void
test_hdr_foveation (const gchar *backend)
{
  const GstVideoInfo plain = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness =
      test_harness_new ("cudasaliency backend=%s model=itti overlay=foveate", backend);
  g_autoptr (TestImage) bright = test_image_new (WIDTH, HEIGHT);
  GstVideoInfo info = plain;

  memset (bright->rgb, 220, (gsize) 3 * WIDTH * HEIGHT);
  info.colorimetry.transfer = GST_VIDEO_TRANSFER_SMPTE2084;
  test_harness_set_info (harness, &info);

  g_autoptr (GstBuffer) output =
      gst_harness_push_and_pull (harness, test_image_to_buffer (bright, &plain));
  g_assert_cmpint (gst_buffer_memcmp (output, 0, bright->rgb, info.size), ==, 0);
}

static GstBuffer *
crop (GstBuffer *buffer, gint x, gint y)
{
  GstVideoCropMeta *meta = gst_buffer_add_video_crop_meta (buffer);

  *meta = (GstVideoCropMeta){ meta->meta, x, y, WIDTH - 8, HEIGHT - 8 };
  return buffer;
}

/* The reference is the same picture with its chroma repeated, which no crop can shift. */
static void
test_odd_crop (const gchar *backend)
{
  const GstVideoInfo planar = test_video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  GstVideoInfo full = test_video_info (GST_VIDEO_FORMAT_Y444, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new ("cudaflip backend=%s", backend);
  const gsize area = (gsize) WIDTH * HEIGHT;
  guint8 *small = g_malloc (planar.size), *large = g_malloc (full.size);
  gdouble worst = 1;

  for (gsize i = 0; i < planar.size; i++)
    small[i] = (guint8) (i < area ? 128 : 64 + i * i % 127);
  for (gsize i = 0; i < full.size; i++) {
    const gsize x = i % WIDTH, y = i % area / WIDTH;

    large[i] = i < area ? 128 : small[planar.offset[i / area] + y / 2 * (WIDTH / 2) + x / 2];
  }
  full.colorimetry = planar.colorimetry;
  test_harness_set_info (harness, &full);
  gst_buffer_unref (
      gst_harness_push_and_pull (harness, crop (gst_buffer_new_wrapped (large, full.size), 3, 5)));
  test_harness_set_info (harness, &planar);

  g_autoptr (GstBuffer) output =
      gst_harness_push_and_pull (harness, crop (gst_buffer_new_wrapped (small, planar.size), 3, 5));
  gst_structure_get_double (test_get_result (output, "flip"), "max", &worst);
  g_assert_cmpfloat (worst, <, 1e-3);
}

static TestImage *
draw_after (const gchar *backend, const gchar *before, const gchar *after, gint width, gint height)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  const GstVideoInfo moved = test_video_info (GST_VIDEO_FORMAT_RGB, width, height);
  g_autoptr (TestImage) image = table_scene (WIDTH, HEIGHT, 0);
  g_autoptr (GstHarness) harness = test_harness_new (
      "cudasuperpixel backend=%s count=30 overlay=mean draw=later ! %s ! cudavisionoverlay ! %s",
      backend, before, after);
  g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, 0);

  return test_image_from_buffer (output, &moved);
}

static void
test_overlay_follows (const gchar *backend)
{
  const struct
  {
    const gchar *element;
    gint width, height;
  } moves[] = { { "videoflip video-direction=90r", HEIGHT, WIDTH },
    { "videoflip video-direction=horiz", WIDTH, HEIGHT },
    { "videoscale method=0 ! capsfilter caps=video/x-raw,width=512,height=384", 512, 384 },
    { "videocrop left=31 top=10 right=5", WIDTH - 36, HEIGHT - 10 },
    { "videoscale method=0 ! capsfilter "
      "caps=video/x-raw,width=256,height=300,pixel-aspect-ratio=1/1",
        WIDTH, 300 } };

  for (gsize i = 0; i < G_N_ELEMENTS (moves); i++) {
    const gint width = moves[i].width, height = moves[i].height;
    g_autoptr (TestImage) late = draw_after (backend, moves[i].element, "identity", width, height);
    g_autoptr (TestImage) early = draw_after (backend, "identity", moves[i].element, width, height);

    g_test_message ("%s", moves[i].element);
    g_assert_true (memcmp (late->rgb, early->rgb, (gsize) 3 * width * height) == 0);
  }
}

static void
test_warp_moves_regions (void)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_RGB, 100, 100);
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  const GstVideoRegionOfInterestMeta *inside =
      gst_buffer_add_video_region_of_interest_meta (buffer, "a", 10, 20, 30, 40);

  gst_buffer_add_video_region_of_interest_meta (buffer, "b", 80, 20, 10, 10);
  gst_cuda_vision_buffer_transform_geometry (buffer, gcv_matrix_scale (2, 2), &info);
  g_assert_true (inside->x == 20 && inside->y == 40 && inside->w == 60 && inside->h == 60);
  g_assert_cmpuint (gst_buffer_get_n_meta (buffer, inside->meta.info->api), ==, 1);
}

static void
test_serialised_without_arrays (void)
{
#if GST_CHECK_VERSION(1, 24, 0)
  g_autoptr (GstHarness) harness = test_harness_new ("cudasift backend=cpu");
  g_autoptr (GstBuffer) buffer = push_grey (harness, GST_VIDEO_FORMAT_GRAY8, 1, 0, 0);
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  g_assert_true (gst_meta_serialize_simple (
      &gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_META_NAME)->meta, bytes));
  g_assert_cmpuint (bytes->len, <, 1000);
#else
  g_test_skip ("needs GStreamer 1.24");
#endif
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/picture/exposure", test_exposure);
  test_add_for_elements ("/picture/opencv-profile-keeps-bytes", test_opencv_profile_keeps_bytes);
  test_add_for_elements ("/picture/hdr", test_hdr);
  test_add_for_elements ("/picture/hdr-foveation", test_hdr_foveation);
  test_add_for_elements ("/picture/odd-crop", test_odd_crop);
  test_add_for_elements ("/picture/overlay-follows", test_overlay_follows);
  g_test_add_func ("/picture/warp-moves-regions", test_warp_moves_regions);
  g_test_add_func ("/picture/serialised-without-arrays", test_serialised_without_arrays);
  return g_test_run ();
}
