/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/image.h"
#include "gst/reference/image-file.h"
#include "gst/reference/vips.h"
#include "pipelines/demo/scene.h"

#include <gst/app/app.h>

TestImage *
test_image_new (gint width, gint height)
{
  TestImage *image = g_malloc0 (sizeof (TestImage) + (gsize) 3 * width * height);

  image->width = width;
  image->height = height;
  return image;
}

static void
convert (const GstVideoInfo *from_info, GstBuffer *from, const GstVideoInfo *to_info, GstBuffer *to)
{
  GstVideoFrame source, target;
  GstStructure *options = gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_DITHER_METHOD,
      GST_TYPE_VIDEO_DITHER_METHOD, GST_VIDEO_DITHER_NONE, NULL);
  GstVideoInfo at_same_rate = *from_info;

  /* The converter insists on it. */
  at_same_rate.fps_n = to_info->fps_n;
  at_same_rate.fps_d = to_info->fps_d;

  GstVideoConverter *converter = gst_video_converter_new (&at_same_rate, to_info, options);
  g_assert_true (gst_video_frame_map (&source, from_info, from, GST_MAP_READ));
  g_assert_true (gst_video_frame_map (&target, to_info, to, GST_MAP_WRITE));
  gst_video_converter_frame (converter, &source, &target);
  gst_video_frame_unmap (&target);
  gst_video_frame_unmap (&source);
  gst_video_converter_free (converter);
}

static GstBuffer *
wrap_image (const TestImage *image, GstVideoInfo *info)
{
  gst_video_info_set_format (info, GST_VIDEO_FORMAT_RGB, image->width, image->height);
  info->stride[0] = 3 * image->width;
  info->size = (gsize) info->stride[0] * image->height;
  return gst_buffer_new_wrapped_full (
      0, (gpointer) image->rgb, info->size, 0, info->size, NULL, NULL);
}

GstBuffer *
test_image_to_buffer (const TestImage *image, const GstVideoInfo *info)
{
  GstVideoInfo rgb_info;
  g_autoptr (GstBuffer) rgb = wrap_image (image, &rgb_info);
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info->size, NULL);

  gst_buffer_memset (buffer, 0, 0, info->size);
  convert (&rgb_info, rgb, info, buffer);
  return buffer;
}

TestImage *
test_image_from_buffer (GstBuffer *buffer, const GstVideoInfo *info)
{
  TestImage *image = test_image_new (info->width, info->height);
  GstVideoInfo rgb_info;
  g_autoptr (GstBuffer) rgb = wrap_image (image, &rgb_info);

  convert (info, buffer, &rgb_info, rgb);
  return image;
}

GstVideoInfo
test_frame_info (GcvFormat format, gint width, gint height)
{
  GstVideoInfo info;

  gst_video_info_set_format (
      &info, gst_video_format_from_string (gcv_format_get_name (format)), width, height);
  if (GST_VIDEO_INFO_IS_YUV (&info))
    gst_video_colorimetry_from_string (&info.colorimetry, GST_VIDEO_COLORIMETRY_BT709);
  info.fps_n = 30;
  return info;
}

GcvFrame
test_buffer_to_frame (GstBuffer *buffer, GcvFormat format, gint width, gint height, GcvArena *arena)
{
  const GstVideoInfo info = test_frame_info (format, width, height);
  const GcvColorimetry colorimetry = { 0.2126, 0.0722,
    .limited_range = GST_VIDEO_INFO_IS_YUV (&info) };
  g_autoptr (GError) error = NULL;
  guint8 *planes[GCV_MAX_PLANES];
  GstMapInfo map;
  GcvFrame frame;

  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_READ));
  guint8 *data = gcv_arena_upload (arena, map.data, map.size);
  gst_buffer_unmap (buffer, &map);
  gcv_arena_check (arena, &error);
  g_assert_no_error (error);

  for (gint plane = 0; plane < GCV_MAX_PLANES; plane++)
    planes[plane] = data + info.offset[plane];
  gcv_frame_init (&frame, format, width, height, planes, info.stride, &colorimetry);
  return frame;
}

GcvFrame
test_image_to_frame (const TestImage *image, GcvFormat format, GcvArena *arena)
{
  const GstVideoInfo info = test_frame_info (format, image->width, image->height);
  g_autoptr (GstBuffer) buffer = test_image_to_buffer (image, &info);

  return test_buffer_to_frame (buffer, format, image->width, image->height, arena);
}

TestImage *
test_image_load (const gchar *path)
{
  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("filesrc name=file ! decodebin force-sw-decoders=true ! videoconvert ! "
                        "video/x-raw,format=RGB "
                        "! appsink name=sink sync=false max-buffers=2",
          NULL);
  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GstVideoInfo info;

  g_object_set (file, "location", path, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstSample) sample =
      gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 20 * GST_SECOND);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (!sample || !gst_video_info_from_caps (&info, gst_sample_get_caps (sample)))
    g_error ("%s could not be decoded", path);
  return test_image_from_buffer (gst_sample_get_buffer (sample), &info);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__ (gst_cuda_vision_image_file_read) __real_gst_cuda_vision_image_file_read,
    __wrap_gst_cuda_vision_image_file_read;

/* A bundle's host may have no libvips. There, GStreamer reads the tests' pictures. */
GstSample *
__wrap_gst_cuda_vision_image_file_read (
    const gchar *location, GstCudaVisionImageUse use, GstPad *pad, GError **error)
{
  if (gst_cuda_vision_vips_get (NULL) || !g_file_test (location, G_FILE_TEST_IS_REGULAR))
    return __real_gst_cuda_vision_image_file_read (location, use, pad, error);

  g_autoptr (TestImage) image = test_image_load (location);
  const GstVideoInfo info = test_frame_info (GCV_FORMAT_RGB, image->width, image->height);
  g_autoptr (GstBuffer) buffer = test_image_to_buffer (image, &info);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  return gst_sample_new (buffer, caps, NULL, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

TestImage *
test_image_new_scene (gint width, gint height, gint left, gint top, guint32 seed)
{
  TestImage *image = test_image_new (width, height);

  scene_render (image->rgb, width, height, left, top, seed);
  return image;
}

static gint
mirror (gint position, gint length)
{
  position = (position % (2 * length) + 2 * length) % (2 * length);
  return position < length ? position : 2 * length - 1 - position;
}

TestImage *
test_image_new_window (const TestImage *image, gint width, gint height, gint left, gint top)
{
  TestImage *window = test_image_new (width, height);
  g_autofree gint *columns = g_new (gint, width);

  for (gint x = 0; x < width; x++)
    columns[x] = mirror (left + x, image->width);
  for (gint y = 0; y < height; y++) {
    const gint row = mirror (top + y, image->height);

    for (gint x = 0; x < width; x++)
      memcpy (test_image_pixel (window, x, y), test_image_pixel (image, columns[x], row), 3);
  }
  return window;
}

void
test_image_paste (TestImage *image, const TestImage *from, gint x, gint y)
{
  for (gint row = MAX (-y, 0); row < MIN (from->height, image->height - y); row++) {
    for (gint column = MAX (-x, 0); column < MIN (from->width, image->width - x); column++) {
      memcpy (
          test_image_pixel (image, x + column, y + row), test_image_pixel (from, column, row), 3);
    }
  }
}

void
test_image_add_noise (TestImage *image, gdouble sigma, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (gsize i = 0; i < (gsize) 3 * image->width * image->height; i++) {
    const gdouble radius = sqrt (-2 * log (1 - g_rand_double (random)));
    const gdouble noisy = image->rgb[i] + sigma * radius * cos (2 * G_PI * g_rand_double (random));

    image->rgb[i] = (guint8) gcv_clampf ((gfloat) noisy + 0.5f, 0, 255);
  }
}
