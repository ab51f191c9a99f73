/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading pixels, against GStreamer's converter as the writer. */
#include "cuda/image/pixel.h"
#include "cuda/image/rows.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

#define WIDTH 531
#define HEIGHT 37
/* The converter's 8-bit arithmetic is up to 2 off in Y and in chroma, and blue gains 2.1 times the
 * error in U. Another matrix or range would be off by 15 or more. */
#define YUV_TOLERANCE 5

/* Smooth, so that subsampled chroma loses nothing. */
static TestImage *
new_ramps (void)
{
  TestImage *image = test_image_new (WIDTH, HEIGHT);

  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++) {
      guint8 *pixel = test_image_pixel (image, x, y);

      pixel[0] = (guint8) (x * 255 / WIDTH);
      pixel[1] = (guint8) (230 - x * 200 / WIDTH);
      pixel[2] = (guint8) (20 + y + x / 4);
    }
  }
  return image;
}

static void
test_read (gconstpointer format)
{
  g_autoptr (GcvDevice) device = gcv_device_new_cpu ();
  g_autoptr (GcvStream) stream = gcv_stream_new (device, NULL);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (TestImage) image = new_ramps ();
  const GcvFrame frame = test_image_to_frame (image, GPOINTER_TO_INT (format), arena);
  /* The converter drops the bits that do not fit. */
  const gdouble step = frame.components[0].mask % 255 ? 255.0 / frame.components[0].mask : 1e-3;
  const gdouble tolerance = frame.format >= GCV_FORMAT_RGB ? step : YUV_TOLERANCE;
  gfloat red[WIDTH], green[WIDTH], blue[WIDTH], grey[WIDTH];

  for (gint y = 0; y < HEIGHT; y++) {
    gcv_frame_read_rgb_row (&frame, y, red, green, blue);
    gcv_frame_read_grey_row (&frame, y, grey);
    for (gint x = 0; x < WIDTH; x++) {
      const guint8 *pixel = test_image_pixel (image, x, y);
      const GcvRgb rgb = gcv_frame_rgb (&frame, x, y);

      g_assert_true (red[x] == rgb.r && green[x] == rgb.g && blue[x] == rgb.b);
      g_assert_cmpfloat (grey[x], ==, gcv_frame_grey (&frame, x, y));
      g_assert_cmpfloat_with_epsilon (
          grey[x], 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2], tolerance);
      if (frame.component_count == 1) {
        g_assert_true (rgb.r == grey[x] && rgb.g == grey[x] && rgb.b == grey[x]);
      } else {
        g_assert_cmpfloat_with_epsilon (rgb.r, pixel[0], tolerance);
        g_assert_cmpfloat_with_epsilon (rgb.g, pixel[1], tolerance);
        g_assert_cmpfloat_with_epsilon (rgb.b, pixel[2], tolerance);
      }
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  for (gint format = 0; format < GCV_FORMAT_COUNT; format++) {
    g_autofree gchar *path = g_strconcat ("/frame/read/", gcv_format_get_name (format), NULL);

    g_test_add_data_func (path, GINT_TO_POINTER (format), test_read);
  }
  return g_test_run ();
}
