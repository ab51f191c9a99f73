/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LDR-FLIP on generated pictures: what must hold without the data set. */
#include "tests/flip/support.h"

#include <stdlib.h>

/* Between back ends. Near an error of 0, FLIP's roots magnify the last bits. */
#define PIXEL_TOLERANCE 5e-4

static TestImage *
new_noisy_scene (gint width, gint height, guint32 seed)
{
  TestImage *image = test_image_new_scene (width, height, 0, 0, 1);

  test_image_add_noise (image, 12, seed);
  return image;
}

static GcvFlipResult
compare_scenes (GcvStream *stream, gint width, gint height, gdouble ppd, GcvFormat format)
{
  g_autoptr (TestImage) reference = new_noisy_scene (width, height, 1);
  g_autoptr (TestImage) test = new_noisy_scene (width, height, 2);
  const GcvFlipParams params = { .ppd = ppd };

  return flip_compare_images (stream, &params, reference, test, format);
}

static void
check_backends_agree (
    GcvStream *cpu, GcvStream *cuda, gint width, gint height, gdouble ppd, GcvFormat format)
{
  g_auto (GcvFlipResult) expected = compare_scenes (cpu, width, height, ppd, format);
  g_auto (GcvFlipResult) result = compare_scenes (cuda, width, height, ppd, format);

  g_assert_cmpfloat (expected.mean, >, 0);
  flip_assert_map_near (result.map, flip_read (expected.map), PIXEL_TOLERANCE);
}

/* Around the edges of the GPU's strips and the CPU's tiles. */
static void
test_sizes (GcvStream *cpu, GcvStream *cuda)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 3 }, { 95, 7 }, { 96, 8 }, { 97, 9 },
    { 385, 137 }, { 8192, 2 }, { 3, 8192 } };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    check_backends_agree (
        cpu, cuda, sizes[i][0], sizes[i][1], GCV_FLIP_DEFAULT_PPD, GCV_FORMAT_NV12);
}

/* The GPU changes kernels between 88 and 89. */
static void
test_viewing_distances (GcvStream *cpu, GcvStream *cuda)
{
  static const gdouble ppds[] = { GCV_FLIP_MIN_PPD, 9, 88, 89, 148, 150, 230, GCV_FLIP_MAX_PPD };

  for (guint i = 0; i < G_N_ELEMENTS (ppds); i++)
    check_backends_agree (cpu, cuda, 131, 51, ppds[i], GCV_FORMAT_I420);
}

static void
test_formats (GcvStream *cpu, GcvStream *cuda)
{
  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format++)
    check_backends_agree (cpu, cuda, 37, 23, GCV_FLIP_DEFAULT_PPD, format);
}

static void
test_identical (GcvStream *stream)
{
  static const GcvFormat pairs[][2] = { { GCV_FORMAT_NV12, GCV_FORMAT_NV12 },
    { GCV_FORMAT_NV12, GCV_FORMAT_YV12 }, { GCV_FORMAT_RGB, GCV_FORMAT_BGRA },
    { GCV_FORMAT_P010_10LE, GCV_FORMAT_P010_10LE } };
  g_autoptr (TestImage) image = new_noisy_scene (121, 33, 1);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);

  for (guint i = 0; i < 2 * G_N_ELEMENTS (pairs); i++) {
    const GcvFlipParams params = { .ppd = i % 2 ? 200 : GCV_FLIP_DEFAULT_PPD };
    const GcvFrame reference = test_image_to_frame (image, pairs[i / 2][0], arena);
    const GcvFrame test = test_image_to_frame (image, pairs[i / 2][1], arena);
    g_autoptr (GcvFlip) flip = flip_new (stream, image->width, image->height, &params);
    g_auto (GcvFlipResult) result = flip_compare_frames (flip, &reference, 0, &test);

    g_assert_cmpfloat (result.max, ==, 0);
    g_assert_cmpfloat (result.mean, ==, 0);
    g_assert_cmpfloat (result.weighted_quartiles[2], ==, 0);
    g_assert_cmpuint (*(const guint32 *) flip_read (result.histogram), ==, 121 * 33);
  }
}

/* So that threshold=0 is a test of equality. */
static void
test_smallest_change (GcvStream *stream)
{
  g_autoptr (TestImage) reference = test_image_new_scene (200, 100, 0, 0, 1);
  g_autoptr (TestImage) test = test_image_new_scene (200, 100, 0, 0, 1);

  test_image_pixel (test, 150, 50)[2] ^= 1;
  g_auto (GcvFlipResult) result =
      flip_compare_images (stream, NULL, reference, test, GCV_FORMAT_RGB);
  const gfloat *map = flip_read (result.map);

  g_assert_cmpfloat (result.mean, >, 0);
  g_assert_cmpfloat (map[50 * 200 + 150], ==, result.max);
  g_assert_cmpfloat (map[50 * 200 + 139], ==, 0);
}

static void
make_noisy_frames (GcvArena *arena, GcvFrame *frames, guint count)
{
  for (guint i = 0; i < count; i++) {
    g_autoptr (TestImage) image = new_noisy_scene (117, 43, i);

    frames[i] = test_image_to_frame (image, GCV_FORMAT_NV12, arena);
  }
}

/* The second call keeps the reference's features, and later ones use them until something changes.
 */
static void
test_kept_reference (GcvStream *stream)
{
  static const struct
  {
    gint reference;
    gdouble ppd;
  } calls[] = { { 0, 67 }, { 0, 67 }, { 0, 67 }, { 0, 100 }, { 0, 100 }, { 1, 100 }, { 1, 30 },
    { 1, 30 } };
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) keeping = flip_new (stream, 117, 43, NULL);
  GcvFrame frames[4];

  make_noisy_frames (arena, frames, G_N_ELEMENTS (frames));
  for (guint i = 0; i < G_N_ELEMENTS (calls); i++) {
    const GcvFlipParams params = { .ppd = calls[i].ppd };
    const GcvFrame *reference = &frames[calls[i].reference], *test = &frames[2 + i % 2];
    g_autoptr (GcvFlip) fresh = flip_new (stream, 117, 43, &params);

    g_assert_true (gcv_flip_set_params (keeping, &params, NULL));
    g_auto (GcvFlipResult) expected = flip_compare_frames (fresh, reference, 0, test);
    g_auto (GcvFlipResult) result =
        flip_compare_frames (keeping, reference, 1 + calls[i].reference, test);
    flip_assert_same_bytes (&result, &expected);
  }
}

/* Each picture is the next one's reference, but for a skip. */
static void
test_kept_test_picture (GcvStream *stream)
{
  static const gint order[][2] = { { 0, 1 }, { 1, 2 }, { 2, 3 }, { 1, 0 }, { 0, 2 } };
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) keeping = flip_new (stream, 117, 43, NULL);
  g_autoptr (GcvFlip) fresh = flip_new (stream, 117, 43, NULL);
  GcvFrame frames[4];

  make_noisy_frames (arena, frames, G_N_ELEMENTS (frames));
  for (guint i = 0; i < G_N_ELEMENTS (order); i++) {
    const GcvFrame *reference = &frames[order[i][0]], *test = &frames[order[i][1]];

    gcv_flip_name_test (keeping, 1 + order[i][1]);
    g_auto (GcvFlipResult) result = flip_compare_frames (keeping, reference, 1 + order[i][0], test);
    g_auto (GcvFlipResult) expected = flip_compare_frames (fresh, reference, 0, test);
    flip_assert_same_bytes (&result, &expected);
  }
}

static gint
compare_floats (gconstpointer a, gconstpointer b)
{
  return (*(const gfloat *) a > *(const gfloat *) b) - (*(const gfloat *) a < *(const gfloat *) b);
}

static void
test_pooling_against_a_sort (GcvStream *stream)
{
  const gint pixels = 301 * 233;
  g_auto (GcvFlipResult) result = compare_scenes (stream, 301, 233, 20, GCV_FORMAT_RGB);
  g_autofree gfloat *errors = g_memdup2 (flip_read (result.map), pixels * sizeof (gfloat));
  const guint32 *histogram = flip_read (result.histogram);
  gdouble total = 0, running = 0;

  qsort (errors, pixels, sizeof *errors, compare_floats);
  for (gint i = 0; i < pixels; i++)
    total += errors[i];
  g_assert_cmpfloat (result.min, ==, errors[0]);
  g_assert_cmpfloat (result.max, ==, errors[pixels - 1]);
  g_assert_cmpfloat_with_epsilon (result.mean, total / pixels, 1e-7);

  for (gint quartile = 0, i = 0; quartile < 3; quartile++) {
    while (running <= total * (quartile + 1) / 4)
      running += errors[i++];
    g_assert_cmpfloat_with_epsilon (result.weighted_quartiles[quartile], errors[i - 1], 2.5e-4);
  }

  gint below = 0;
  for (gint bin = 0; bin < GCV_FLIP_HISTOGRAM_BINS; below += (gint) histogram[bin++]) {
    if (histogram[bin] > 0) {
      g_assert_cmpfloat (errors[below], >=, bin / 100.0 - 2e-7);
      g_assert_cmpfloat (errors[below + histogram[bin] - 1], <, (bin + 1) / 100.0);
    }
  }
  g_assert_cmpint (below, ==, pixels);
}

static void
test_bad_input (GcvStream *stream)
{
  static const GcvFlipParams bad[] = { { .ppd = 1.9 }, { .ppd = 301 }, { .ppd = NAN },
    { .ppd = 67, .exposures = { 2, 1, 0 } }, { .ppd = 67, .exposures = { NAN, 1, 0 } },
    { .ppd = 67, .exposures = { 0, 1, GCV_FLIP_MAX_EXPOSURES + 1 } } };
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) flip = flip_new (stream, 16, 8, NULL);
  g_autoptr (TestImage) image = test_image_new (16, 8);
  g_autoptr (TestImage) other = test_image_new (16, 9);
  const GcvFrame reference = test_image_to_frame (image, GCV_FORMAT_RGB, arena);
  const GcvFrame test = test_image_to_frame (other, GCV_FORMAT_RGB, arena);
  g_autoptr (GError) error = NULL;
  GcvFlipResult result;

  for (guint i = 0; i < G_N_ELEMENTS (bad); i++) {
    g_assert_false (gcv_flip_set_params (flip, &bad[i], &error));
    g_assert_error (error, GCV_ERROR, GCV_ERROR_INVALID);
    g_clear_error (&error);
  }
  g_assert_null (gcv_flip_new (stream, 0, 8, NULL));
  g_assert_false (gcv_flip_compare (flip, &reference, 0, &test, &result, &error));
  g_assert_true (g_pattern_match_simple ("*16x9*16x8*", error->message));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_comparison ("/flip/ldr/sizes", test_sizes);
  test_add_comparison ("/flip/ldr/viewing-distances", test_viewing_distances);
  test_add_comparison ("/flip/ldr/formats", test_formats);

  test_add_for_backends ("/flip/ldr/identical", test_identical);
  test_add_for_backends ("/flip/ldr/smallest-change", test_smallest_change);
  test_add_for_backends ("/flip/ldr/kept-reference", test_kept_reference);
  test_add_for_backends ("/flip/ldr/kept-test-picture", test_kept_test_picture);
  test_add_for_backends ("/flip/ldr/pooling-against-a-sort", test_pooling_against_a_sort);
  test_add_for_backends ("/flip/ldr/bad-input", test_bad_input);
  return g_test_run ();
}
