/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Single pictures, awkward input, and the parameters. */
#include "tests/superpixel/soundness.h"

typedef enum
{
  SCENE,
  FLAT,
  NOISE,
  CHEQUERS,
  GREY_RINGS,
  KINDS,
} Kind;

static TestImage *
new_picture (Kind kind, gint width, gint height, gint index)
{
  TestImage *image = kind == SCENE ? test_image_new_scene (width, height, 3 * index, index, 1)
                                   : test_image_new (width, height);

  for (gint i = 0; kind != SCENE && i < width * height; i++) {
    const gint x = i % width + index, y = i / width;
    const gint ring = (gint) hypot (x - width / 2.0, y - height / 2.0) / 3;

    memset (test_image_pixel (image, i % width, y),
        kind == CHEQUERS         ? (x + y) % 2 * 255
            : kind == GREY_RINGS ? ring % 2 * 200
                                 : 128,
        3);
  }
  if (kind == NOISE)
    test_image_add_noise (image, 80, index);
  return image;
}

/* A still, and two frames that follow it. */
static void
assert_count_is_met (
    GcvStream *stream, Kind kind, gint width, gint height, GcvSuperpixelParams params)
{
  g_autoptr (GcvSuperpixel) superpixel = gcv_superpixel_new (stream, 0);
  const gint count = MIN (params.count, MAX (width * height / 16, 1));

  for (gint i = 0; i < 3; i++) {
    g_autoptr (TestImage) image = new_picture (kind, width, height, i);
    g_auto (GcvSuperpixelResult) result = segment_soundly (stream, superpixel, image, &params);

    if (ABS (result.count - count) > (i == 0 ? count / 50 : count / 10 + 1))
      g_error ("%d superpixels for %d, in frame %d of kind %d at %dx%d", result.count, count, i,
          kind, width, height);
  }
}

static void
test_sizes_and_counts (GcvStream *stream)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 3 }, { 1, 200 }, { 200, 1 }, { 301, 3 },
    { 64, 64 }, { 65, 129 } };
  static const gint counts[] = { 1, 2, 7, 60, G_MAXINT };

  for (Kind kind = 0; kind < KINDS; kind++) {
    for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
      for (gsize j = 0; j < G_N_ELEMENTS (counts); j++)
        assert_count_is_met (stream, kind, sizes[i][0], sizes[i][1], params_with_count (counts[j]));
    }
  }
}

static void
test_extreme_parameters (GcvStream *stream)
{
  for (gint i = 0; i < 16; i++) {
    const GcvSuperpixelParams params = { .count = 50,
      .smoothness = i & 1 ? 1000 : 0,
      .colour_sigma = i & 2 ? 1 : 0.001,
      .alpha = i & 4 ? 100 : 0.01,
      .split_merge = i < 8,
      .temporal = TRUE };

    assert_count_is_met (stream, SCENE, 121, 77, params);
  }
}

static GcvSuperpixelResult
segment_still (GcvStream *stream, const TestImage *image, GcvSuperpixelParams params)
{
  g_autoptr (GcvSuperpixel) superpixel = gcv_superpixel_new (stream, 0);

  return segment_soundly (stream, superpixel, image, &params);
}

static void
test_few_in_a_large_frame (GcvStream *stream)
{
  for (Kind kind = SCENE; kind <= FLAT; kind++) {
    g_autoptr (TestImage) image = new_picture (kind, 400, 300, 0);

    for (gint count = 1; count <= 4; count += 3) {
      g_auto (GcvSuperpixelResult) result =
          segment_still (stream, image, params_with_count (count));

      g_assert_cmpint (result.count, ==, count);
    }
  }
}

static void
test_flat_frames_are_even (GcvStream *stream)
{
  g_autoptr (TestImage) image = new_picture (FLAT, 240, 160, 0);
  g_auto (GcvSuperpixelResult) result = segment_still (stream, image, params_with_count (96));
  const gfloat *regions = gcv_array_read (result.regions, NULL);

  for (gint i = 0; i < result.count; i++) {
    g_assert_cmpfloat (regions[6 * i + 2], >, 400 / 2.5);
    g_assert_cmpfloat (regions[6 * i + 2], <, 400 * 2.5);
  }
}

static void
test_borders_follow_edges (GcvStream *stream)
{
  g_autoptr (TestImage) image = test_image_new (160, 120);

  for (gint y = 0; y < image->height; y++) {
    for (gint x = 0; x < image->width; x++)
      test_image_pixel (image, x, y)[0] = hypot (x - 70, y - 55) < 37 ? 200 : 0;
  }

  g_auto (GcvSuperpixelResult) result = segment_still (stream, image, params_with_count (20));
  const gfloat *regions = gcv_array_read (result.regions, NULL);
  for (gint i = 0; i < result.count; i++)
    g_assert_true (regions[6 * i + 3] == 0 || regions[6 * i + 3] == 200);
}

/* The share of the regions that lie in the half with detail, whose other half is plain. */
static gdouble
share_in_detail (GcvStream *stream, gboolean split_merge)
{
  g_autoptr (TestImage) image = test_image_new_scene (320, 200, 0, 0, 3);
  GcvSuperpixelParams params = params_with_count (100);
  gint in_detail = 0;

  memset (image->rgb, 150, (gsize) 3 * 320 * 100);
  params.split_merge = split_merge;

  g_auto (GcvSuperpixelResult) result = segment_still (stream, image, params);
  const gfloat *regions = gcv_array_read (result.regions, NULL);
  for (gint i = 0; i < result.count; i++)
    in_detail += regions[6 * i + 1] > 100;
  return (gdouble) in_detail / result.count;
}

static void
test_detail_gets_more (GcvStream *stream)
{
  g_assert_cmpfloat (share_in_detail (stream, TRUE), >, 0.6);
  g_assert_cmpfloat_with_epsilon (share_in_detail (stream, FALSE), 0.5, 0.07);
}

static gint
border_length (GcvStream *stream, gdouble smoothness, gdouble colour_sigma)
{
  g_autoptr (TestImage) image = test_image_new_scene (160, 120, 0, 0, 4);
  GcvSuperpixelParams params = params_with_count (50);
  gint length = 0;

  test_image_add_noise (image, 6, 1);
  params.smoothness = smoothness;
  params.colour_sigma = colour_sigma;

  g_auto (GcvSuperpixelResult) result = segment_still (stream, image, params);
  const gint *labels = gcv_array_read (result.labels, NULL);
  for (gint i = 160; i < 160 * 120; i++)
    length += labels[i] != labels[i - 160];
  return length;
}

static void
test_parameters_shorten_borders (GcvStream *stream)
{
  const gint ragged = border_length (stream, 0.5, 0.018);

  g_assert_cmpint (border_length (stream, 20, 0.018), <, ragged * 0.8);
  g_assert_cmpint (border_length (stream, 0.5, 0.1), <, ragged * 0.8);
}

static void
test_invalid_parameters (GcvStream *stream)
{
  g_autoptr (GcvSuperpixel) superpixel = gcv_superpixel_new (stream, 0);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (TestImage) image = test_image_new (8, 8);
  const GcvFrame frame = test_image_to_frame (image, GCV_FORMAT_RGB, arena);
  GcvSuperpixelParams params[] = { params_with_count (0), params_with_count (1),
    params_with_count (1), params_with_count (1) };

  params[1].smoothness = -1;
  params[2].colour_sigma = 0;
  params[3].alpha = NAN;
  for (gsize i = 0; i < G_N_ELEMENTS (params); i++) {
    g_autoptr (GError) error = NULL;
    GcvSuperpixelResult result;

    g_assert_false (gcv_superpixel_process (superpixel, &frame, NULL, &params[i], &result, &error));
    g_assert_error (error, GCV_ERROR, GCV_ERROR_INVALID);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/superpixel/still/sizes-and-counts", test_sizes_and_counts);
  test_add_for_backends ("/superpixel/still/extreme-parameters", test_extreme_parameters);
  test_add_for_backends ("/superpixel/still/few-in-a-large-frame", test_few_in_a_large_frame);
  test_add_for_backends ("/superpixel/still/flat-frames-are-even", test_flat_frames_are_even);
  test_add_for_backends ("/superpixel/still/borders-follow-edges", test_borders_follow_edges);
  test_add_for_backends ("/superpixel/still/detail-gets-more", test_detail_gets_more);
  test_add_for_backends (
      "/superpixel/still/parameters-shorten-borders", test_parameters_shorten_borders);
  test_add_for_backends ("/superpixel/still/invalid-parameters", test_invalid_parameters);
  return g_test_run ();
}
