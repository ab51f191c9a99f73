/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps against their definition, and CUDA against the CPU. */
#include "cuda/image/pixel.h"
#include "cuda/image/warper.h"
#include "tests/motion/views.h"
#include "tests/support/backends.h"

#define WIDTH 67
#define HEIGHT 45

/* The samples of all components of @image after a warp to @width by @height, pixel by pixel. */
static guint *
warp (GcvStream *stream, const TestImage *image, GcvFormat format, GcvMatrix to_source, gint width,
    gint height)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  const GstVideoInfo info = test_frame_info (format, width, height);
  const GcvFrame from = test_image_to_frame (image, format, arena);
  guint8 *memory = gcv_arena_pinned (arena, guint8, info.size), *planes[GCV_MAX_PLANES];
  guint *samples = g_new0 (guint, (gsize) 4 * width * height);
  GcvFrame to;

  for (gint i = 0; i < GCV_MAX_PLANES; i++)
    planes[i] = memory + info.offset[i];
  gcv_frame_init (
      &to, format, width, height, planes, info.stride, &(GcvColorimetry){ .kr = 0.2, 0.1 });
  gcv_warp (stream, &from, &to, to_source);
  g_assert_true (gcv_stream_wait (stream, NULL));
  for (gint i = 0; i < width * height; i++) {
    for (gint c = 0; c < 3; c++)
      samples[4 * i + c] = gcv_frame_sample (&to, c, i % width, i / width);
    samples[4 * i + 3] = (guint) (255 * gcv_frame_alpha (&to, i % width, i / width));
    g_assert_cmpuint (samples[4 * i + 3], ==, 255);
  }
  return samples;
}

/* A shift by whole chroma samples moves every sample as it is. */
static void
test_shift_in_every_format (GcvStream *stream)
{
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);

  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format++) {
    g_autofree guint *same = warp (stream, image, format, GCV_MATRIX_IDENTITY, WIDTH, HEIGHT);
    g_autofree guint *moved = warp (stream, image, format, gcv_matrix_shift (4, 2), 40, 30);

    for (gsize y = 0; y < 30; y++)
      g_assert_cmpmem (moved + y * 4 * 40, 160 * sizeof (guint), same + 4 * ((y + 2) * WIDTH + 4),
          160 * sizeof (guint));
    for (gint i = 0; format == GCV_FORMAT_BGRX && i < 3 * WIDTH * HEIGHT; i++)
      g_assert_cmpuint (same[i / 3 * 4 + i % 3], ==, image->rgb[i]);
  }
}

static void
test_turn (GcvStream *stream)
{
  const View view = { .x = 1.3, -0.6, 0.1 };
  g_autoptr (TestImage) image = view_render ((View){ 0 }, WIDTH + 20, HEIGHT + 20);
  g_autoptr (TestImage) expected = view_render (view, WIDTH, HEIGHT);
  const GcvMatrix turn = { { cos (view.angle), -sin (view.angle), view.x + (WIDTH + 19) / 2.0,
      sin (view.angle), cos (view.angle), view.y + (HEIGHT + 19) / 2.0, 0, 0, 1 } };
  g_autofree guint *samples = warp (stream, image, GCV_FORMAT_RGB,
      gcv_matrix_multiply (turn, gcv_matrix_shift ((1 - WIDTH) / 2.0, (1 - HEIGHT) / 2.0)), WIDTH,
      HEIGHT);

  for (gsize i = 0; i < (gsize) WIDTH * HEIGHT; i++)
    g_assert_cmpint (ABS ((gint) samples[4 * i] - expected->rgb[3 * i]), <=, 1);
}

static void
test_shrinking_does_not_alias (GcvStream *stream)
{
  g_autoptr (TestImage) image = test_image_new (WIDTH, HEIGHT);

  for (gsize i = 0; i < (gsize) WIDTH * HEIGHT; i++)
    memset (image->rgb + 3 * i, i % 2 ? 200 : 0, 3);

  g_autofree guint *samples = warp (stream, image, GCV_FORMAT_RGB,
      gcv_matrix_multiply (gcv_matrix_shift (6, 6), gcv_matrix_scale (3, 3)), 16, 10);
  for (gsize i = 0; i < 160; i++)
    g_assert_cmpint (ABS ((gint) samples[4 * i] - 100), <=, 2);
}

static void
test_same_bytes (GcvStream *cpu, GcvStream *cuda)
{
  static const GcvMatrix maps[] = { { { 0.9, 0.05, -2.3, -0.04, 0.91, 4.7, 0, 0, 1 } },
    { { 1.7, 0, 0.4, 0, 1.3, -1, 0, 0, 1 } }, { { 0.67, 0, -0.4, 0, 1.09, -1.3, 0, 0, 1 } } };
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  const gsize size = sizeof (guint) * 4 * WIDTH * HEIGHT;

  for (gint i = 0; i < 3 * GCV_FORMAT_COUNT; i++) {
    g_autofree guint *expected = warp (cpu, image, i / 3, maps[i % 3], WIDTH, HEIGHT);
    g_autofree guint *actual = warp (cuda, image, i / 3, maps[i % 3], WIDTH, HEIGHT);

    g_assert_cmpmem (actual, size, expected, size);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/warp/shift-in-every-format", test_shift_in_every_format);
  test_add_for_backends ("/warp/turn", test_turn);
  test_add_for_backends ("/warp/shrinking-does-not-alias", test_shrinking_does_not_alias);
  test_add_comparison ("/warp/same-bytes", test_same_bytes);
  return g_test_run ();
}
