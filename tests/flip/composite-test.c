/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Alpha, masks, scaling and the worst window. */
#include "tests/flip/support.h"

#define WIDTH 301
#define HEIGHT 157

/* RGBA with an alpha of 0 or 255 in each half. With a @background of 0 or more, as it looks on
 * that. */
static GcvFrame
make_frame (GcvArena *arena, const TestImage *image, gint left, gint right, gint background)
{
  const gint stride = 4 * image->width;
  g_autofree guint8 *pixels = g_malloc ((gsize) stride * image->height);
  GcvFrame frame;

  for (gsize i = 0; i < (gsize) image->width * image->height; i++) {
    const gint alpha = (gint) i % image->width < image->width / 2 ? left : right;

    for (gint c = 0; c < 3; c++)
      pixels[4 * i + c] = background >= 0 && alpha == 0 ? background : image->rgb[3 * i + c];
    pixels[4 * i + 3] = alpha;
  }
  gcv_frame_init (&frame, background >= 0 ? GCV_FORMAT_RGBX : GCV_FORMAT_RGBA, image->width,
      image->height,
      (guint8 *[]){ gcv_arena_upload (arena, pixels, (gsize) stride * image->height) }, &stride,
      &(GcvColorimetry){ 0 });
  return frame;
}

static void
test_alpha (GcvStream *stream)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) flip = flip_new (stream, WIDTH, HEIGHT, NULL);
  g_autoptr (TestImage) a = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  g_autoptr (TestImage) b = test_image_new_scene (WIDTH, HEIGHT, 2, 0, 1);
  g_autofree gfloat *worse = g_new0 (gfloat, (gsize) WIDTH * HEIGHT);

  for (gint background = 0; background <= 255; background += 255) {
    const GcvFrame flat[] = { make_frame (arena, a, 255, 255, background),
      make_frame (arena, b, 255, 0, background) };
    g_auto (GcvFlipResult) result = flip_compare_frames (flip, &flat[0], 0, &flat[1]);
    const gfloat *map = flip_read (result.map);

    for (gint i = 0; i < WIDTH * HEIGHT; i++)
      worse[i] = MAX (worse[i], map[i]);
  }

  const GcvFrame reference = make_frame (arena, a, 255, 255, -1);
  const GcvFrame holed = make_frame (arena, b, 255, 0, -1);
  g_auto (GcvFlipResult) translucent = flip_compare_frames (flip, &reference, 0, &holed);
  flip_assert_map_near (translucent.map, worse, 1e-6);

  const GcvFrame whole = make_frame (arena, b, 255, 255, -1);
  const GcvFrame plain[] = { make_frame (arena, a, 255, 255, 0),
    make_frame (arena, b, 255, 255, 0) };
  g_auto (GcvFlipResult) opaque = flip_compare_frames (flip, &reference, 0, &whole);
  g_auto (GcvFlipResult) without = flip_compare_frames (flip, &plain[0], 0, &plain[1]);
  flip_assert_same_bytes (&opaque, &without);

  for (gint transfer = GCV_TRANSFER_SDR; transfer <= GCV_TRANSFER_PQ; transfer++) {
    GcvFrame clear[] = { make_frame (arena, a, 0, 0, -1), make_frame (arena, b, 0, 0, -1) };

    clear[0].transfer = clear[1].transfer = transfer;
    g_auto (GcvFlipResult) hidden = flip_compare_frames (flip, &clear[0], 0, &clear[1]);
    g_assert_cmpfloat (hidden.max, ==, 0);
  }
}

/* A mask of two pixels leaves out the right half, from column 150. */
static void
test_mask (GcvStream *stream)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) flip = flip_new (stream, WIDTH, HEIGHT, NULL);
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  g_autoptr (GError) error = NULL;
  const GcvFrame reference = make_frame (arena, image, 255, 255, 0);
  const GcvFrame right_lost = make_frame (arena, image, 255, 0, 0);
  const GcvFrame all_lost = make_frame (arena, image, 0, 0, 0);
  GcvFrame mask;

  gcv_frame_init (&mask, GCV_FORMAT_GRAY8, 2, 1,
      (guint8 *[]){ gcv_arena_upload (arena, (guint8[]){ 255, 0 }, 2) }, (gint[]){ 2 },
      &(GcvColorimetry){ 0 });
  gcv_flip_set_mask (flip, &mask);

  g_auto (GcvFlipResult) hidden = flip_compare_frames (flip, &reference, 0, &right_lost);
  g_assert_cmpfloat (hidden.max, ==, 0);

  g_auto (GcvFlipResult) result = flip_compare_frames (flip, &reference, 0, &all_lost);
  const gfloat *map = flip_read (result.map);
  const guint32 *histogram = flip_read (result.histogram);
  gdouble sum = 0;
  guint pixels = 0;
  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    sum += map[i];
  for (gint i = 0; i < GCV_FLIP_HISTOGRAM_BINS; i++)
    pixels += histogram[i];
  g_assert_cmpuint (pixels, ==, (gsize) WIDTH / 2 * HEIGHT);
  g_assert_cmpfloat_with_epsilon (result.mean, sum / pixels, 1e-6);
  g_assert_cmpfloat (result.min, >, 0);
  g_assert_cmpfloat (result.local_x, <, 150);

  g_auto (GcvFlipResult) nothing = { 0 };
  gcv_frame_crop (&mask, 1, 0, 1, 1);
  gcv_flip_set_mask (flip, &mask);
  g_assert_false (gcv_flip_compare (flip, &reference, 0, &all_lost, &nothing, &error));
  g_assert_error (error, GCV_ERROR, GCV_ERROR_INVALID);
}

static void
check_worst_window (GcvStream *stream, gint width, gint height, gint cell)
{
  GcvFlipParams params = GCV_FLIP_PARAMS_INIT;
  g_autoptr (TestImage) a = test_image_new_scene (width, height, 0, 0, 1);
  g_autoptr (TestImage) b = test_image_new_scene (width, height, 1, 0, 1);
  gdouble worst = -1, at_centre = -1;

  params.ppd = 8 * cell;
  g_auto (GcvFlipResult) result = flip_compare_images (stream, &params, a, b, GCV_FORMAT_RGB);
  const gfloat *map = flip_read (result.map);
  for (gint top = 0; top == 0 || top + 3 * cell < height; top += cell) {
    for (gint left = 0; left == 0 || left + 3 * cell < width; left += cell) {
      const gint columns = MIN (4 * cell, width - left), rows = MIN (4 * cell, height - top);
      gdouble mean = 0;

      for (gint i = 0; i < columns * rows; i++)
        mean += (gdouble) map[(top + i / columns) * width + left + i % columns] / (columns * rows);
      worst = MAX (worst, mean);
      if (left + columns / 2.0 == result.local_x && top + rows / 2.0 == result.local_y)
        at_centre = mean;
    }
  }
  g_assert_cmpfloat_with_epsilon (result.local_mean, worst, 1e-5);
  g_assert_cmpfloat_with_epsilon (at_centre, worst, 1e-5);
}

static void
test_worst_window (GcvStream *stream)
{
  check_worst_window (stream, WIDTH, HEIGHT, 8);
  check_worst_window (stream, WIDTH, 2 * HEIGHT, 1);
  check_worst_window (stream, WIDTH, HEIGHT, 37);
  check_worst_window (stream, 7, 5, 8);
}

static GcvFrame
make_ramp (GcvArena *arena, GcvFormat format, gint width, gint height)
{
  g_autoptr (TestImage) image = test_image_new (width, height);

  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      memset (test_image_pixel (image, x, y),
          (gint) lround (150 * (x + 0.5) / width + 100 * (y + 0.5) / height), 3);
    }
  }
  return test_image_to_frame (image, format, arena);
}

/* A ramp is the same picture at any size, so only rounding is left. */
static void
test_scaling (GcvStream *stream)
{
  static const gint sizes[][2] = { { 100, 56 }, { 75, 42 }, { 300, 168 } };
  static const GcvFormat formats[] = { GCV_FORMAT_NV12, GCV_FORMAT_I420, GCV_FORMAT_YUY2,
    GCV_FORMAT_P010_10LE, GCV_FORMAT_RGBA, GCV_FORMAT_BGRX, GCV_FORMAT_GBR };
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) flip = flip_new (stream, 150, 84, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (formats) * G_N_ELEMENTS (sizes); i++) {
    const GcvFormat format = formats[i / G_N_ELEMENTS (sizes)];
    const gint *size = sizes[i % G_N_ELEMENTS (sizes)];
    const GcvFrame reference = make_ramp (arena, format, 150, 84);
    const GcvFrame test = make_ramp (arena, format, size[0], size[1]);
    g_auto (GcvFlipResult) result = flip_compare_frames (flip, &reference, 0, &test);

    g_assert_cmpint (result.map->columns, ==, 150);
    g_assert_cmpfloat (result.mean, <, 0.02);
    g_assert_cmpfloat (result.max, <, 0.1);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/flip/alpha", test_alpha);
  test_add_for_backends ("/flip/mask", test_mask);
  test_add_for_backends ("/flip/worst-window", test_worst_window);
  test_add_for_backends ("/flip/scaling", test_scaling);
  return g_test_run ();
}
