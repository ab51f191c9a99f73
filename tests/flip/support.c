/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/flip/support.h"

GcvFlip *
flip_new (GcvStream *stream, gint width, gint height, const GcvFlipParams *params)
{
  g_autoptr (GError) error = NULL;
  GcvFlip *flip = gcv_flip_new (stream, width, height, &error);

  if (flip && params)
    gcv_flip_set_params (flip, params, &error);
  g_assert_no_error (error);
  return flip;
}

GcvFlipResult
flip_compare_frames (GcvFlip *flip, const GcvFrame *reference, guint64 serial, const GcvFrame *test)
{
  g_autoptr (GError) error = NULL;
  GcvFlipResult result;

  gcv_flip_compare (flip, reference, serial, test, &result, &error);
  g_assert_no_error (error);
  return result;
}

GcvFlipResult
flip_compare_images (GcvStream *stream, const GcvFlipParams *params, const TestImage *reference,
    const TestImage *test, GcvFormat format)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) flip = flip_new (stream, test->width, test->height, params);
  const GcvFrame reference_frame = test_image_to_frame (reference, format, arena);
  const GcvFrame test_frame = test_image_to_frame (test, format, arena);

  return flip_compare_frames (flip, &reference_frame, 0, &test_frame);
}

GcvFlipResult
flip_compare_light (GcvStream *stream, const GcvFlipParams *params, gint width, gint height,
    const gfloat *reference, const gfloat *test)
{
  const gsize size = sizeof (gfloat) * 3 * width * height;
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) flip = flip_new (stream, width, height, params);
  g_autoptr (GError) error = NULL;
  GcvFlipResult result;

  gcv_flip_compare_linear (flip, gcv_arena_upload (arena, reference, size),
      gcv_arena_upload (arena, test, size), &result, &error);
  g_assert_no_error (error);
  return result;
}

gconstpointer
flip_read (GcvArray *array)
{
  g_autoptr (GError) error = NULL;
  gconstpointer values = gcv_array_read (array, &error);

  g_assert_no_error (error);
  return values;
}

void
flip_assert_map_near (GcvArray *map, const gfloat *expected, gdouble tolerance)
{
  const gfloat *values = flip_read (map);
  gdouble worst = 0;

  for (gint i = 0; i < map->rows * map->columns; i++) {
    const gdouble difference = fabs ((gdouble) values[i] - expected[i]);

    if (!(difference <= tolerance)) {
      g_error ("(%d, %d) of %dx%d is %.7f and not %.7f", i % map->columns, i / map->columns,
          map->columns, map->rows, values[i], expected[i]);
    }
    worst = MAX (worst, difference);
  }
  g_test_message ("%dx%d map: off by at most %.1e", map->columns, map->rows, worst);
}

void
flip_assert_same_bytes (const GcvFlipResult *a, const GcvFlipResult *b)
{
  g_assert_cmpfloat (a->mean, ==, b->mean);
  for (gint i = 0; i < 3; i++)
    g_assert_cmpfloat (a->weighted_quartiles[i], ==, b->weighted_quartiles[i]);
  g_assert_cmpmem (flip_read (a->map), gcv_array_get_size (a->map), flip_read (b->map),
      gcv_array_get_size (b->map));
  g_assert_cmpmem (flip_read (a->histogram), gcv_array_get_size (a->histogram),
      flip_read (b->histogram), gcv_array_get_size (b->histogram));
}
