/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library promises, on each back end and with each profile. */
#include "cuda/sift/sift.h"
#include "cuda/sift/work.h"
#include "tests/sift/run.h"

#define WIDTH 257
#define HEIGHT 193

static Run *
run_new_scene (GcvStream *stream, GcvSiftProfile profile)
{
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);

  return run_new (stream, profile, image, GCV_FORMAT_RGB);
}

static gdouble
descriptor_distance (const guint8 *a, const guint8 *b)
{
  gint sum = 0;

  for (gint i = 0; i < GCV_SIFT_DESCRIPTOR_SIZE; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sqrt (sum);
}

static void
test_blank (GcvStream *stream)
{
  g_autoptr (TestImage) image = test_image_new (97, 64);

  memset (image->rgb, 173, (gsize) 3 * image->width * image->height);
  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) run = run_new (stream, profile, image, GCV_FORMAT_I420);

    run->params.contrast_threshold = 0;
    g_autoptr (Found) found = run_extract (run);
    g_assert_cmpint (found->count, ==, 0);
    g_assert_false (found->truncated);
  }
}

static void
check_blob (GcvStream *stream, GcvSiftProfile profile, gdouble sigma)
{
  const gdouble centre_x = 70.3, centre_y = 61.6;
  g_autoptr (TestImage) image = test_image_new (140, 128);

  for (gint y = 0; y < image->height; y++) {
    for (gint x = 0; x < image->width; x++) {
      const gdouble distance = hypot (x - centre_x, y - centre_y) / sigma;

      memset (
          test_image_pixel (image, x, y), (gint) (30.5 + 200 * exp (-distance * distance / 2)), 3);
    }
  }

  g_autoptr (Run) run = run_new (stream, profile, image, GCV_FORMAT_RGB);
  g_autoptr (Found) found = run_extract (run);
  g_assert_cmpint (found->count, >, 0);
  g_assert_cmpfloat_with_epsilon (found->points[0].x, centre_x, 0.03 * sigma);
  g_assert_cmpfloat_with_epsilon (found->points[0].y, centre_y, 0.03 * sigma);
  /* A difference is named after the finer of its two layers. */
  g_assert_cmpfloat_with_epsilon (
      found->points[0].size / (2 * sigma), exp2 (-0.5 / gcv_sift_layers (profile)), 0.1);
}

static void
test_blobs (GcvStream *stream)
{
  FOR_EACH_PROFILE (profile)
  {
    for (gint sigma = 2; sigma <= 8; sigma++)
      check_blob (stream, profile, sigma);
  }
}

static void
test_rows (GcvStream *stream)
{
  static const guint8 zero[GCV_SIFT_DESCRIPTOR_SIZE];

  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) run = run_new_scene (stream, profile);
    g_autoptr (Found) found = run_extract (run);

    g_assert_cmpint (found->count, >, 150);
    g_assert_false (found->truncated);
    for (gint i = 0; i < found->count; i++) {
      const GcvSiftKeypoint *point = &found->points[i];

      g_assert_true (point->x > 0 && point->x < WIDTH - 1 && point->y > 0 && point->y < HEIGHT - 1);
      g_assert_true (point->angle >= 0 && point->angle < 360 && point->depth == 0);
      g_assert_cmpfloat (3 * point->response, >=, run->params.contrast_threshold);
      g_assert_cmpfloat_with_epsilon (descriptor_distance (found->descriptors[i], zero), 512, 4);
      g_assert_true (i == 0 || point->response <= point[-1].response);
      g_assert_true (i == 0 || memcmp (point, &point[-1], sizeof *point) != 0);
    }
  }
}

static void
check_limits (Run *run)
{
  g_autoptr (Found) all = run_extract (run);
  const gint limits[] = { 1, 2, 33, 100, all->count - 1, all->count };

  for (gsize i = 0; i < G_N_ELEMENTS (limits); i++) {
    run->params.max_features = limits[i];
    g_autoptr (Found) found = run_extract (run);

    found_assert_head (found, all, limits[i]);
    g_assert_cmpint (found->truncated, ==, all->truncated || limits[i] < all->count);
  }
}

static void
test_limit (GcvStream *stream)
{
  g_autoptr (TestImage) dots = dots_new (120, 96, 8);

  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) scene = run_new_scene (stream, profile);
    g_autoptr (Run) ties = run_new (stream, profile, dots, GCV_FORMAT_GRAY8);

    check_limits (scene);
    check_limits (ties);
  }
}

static void
check_overflow (Run *run)
{
  g_autoptr (Found) all = run_extract (run);
  GcvSiftWork *work = gcv_sift_get_work (run->sift);

  run->params.max_features = 10;
  work->search.capacity = 2 * run->params.max_features;
  g_assert_cmpint (work->ranking.summary->found, >, 4 * work->search.capacity);

  g_autoptr (Found) found = run_extract (run);
  found_assert_head (found, all, run->params.max_features);
  g_assert_true (found->truncated);
}

static void
test_overflow (GcvStream *stream)
{
  g_autoptr (TestImage) dots = dots_new (120, 96, 8);

  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) scene = run_new_scene (stream, profile);
    g_autoptr (Run) ties = run_new (stream, profile, dots, GCV_FORMAT_GRAY8);

    check_overflow (scene);
    check_overflow (ties);
  }
}

/* Each dot has four angles, which is more than max-features=0 or the first results hold. */
static void
test_capacity (GcvStream *stream)
{
  g_autoptr (TestImage) dots = dots_new (480, 400, 8);
  g_autoptr (Run) run = run_new (stream, GCV_SIFT_PROFILE_FAST, dots, GCV_FORMAT_GRAY8);
  g_autoptr (Found) found = run_extract (run);

  g_assert_cmpint (gcv_sift_get_capacity (run->sift), ==, 480 * 400 / 20);
  g_assert_true (found->truncated);

  run->params.max_features = G_MAXINT;
  g_autoptr (Found) all = run_extract (run);
  g_assert_false (all->truncated);
  found_assert_head (found, all, 480 * 400 / 20);
}

/* That @found is the first of @all that lie between columns @left and @right. */
static void
assert_band (const Found *found, const Found *all, gfloat left, gfloat right)
{
  gint row = 0;

  for (gint i = 0; i < all->count && row < found->count; i++) {
    if (all->points[i].x >= left && all->points[i].x < right) {
      g_assert_cmpmem (&found->points[row], offsetof (GcvSiftKeypoint, depth), &all->points[i],
          offsetof (GcvSiftKeypoint, depth));
      g_assert_cmpfloat (
          descriptor_distance (found->descriptors[row++], all->descriptors[i]), ==, 0);
    }
  }
  g_assert_cmpint (row, ==, found->count);
}

static void
test_mask (GcvStream *stream)
{
  g_autoptr (TestImage) image = test_image_new (WIDTH, HEIGHT);

  for (gint y = 0; y < HEIGHT; y++)
    memset (test_image_pixel (image, 100, y), 1, (gsize) 3 * 80);
  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) run = run_new_scene (stream, profile);
    g_autoptr (Found) all = run_extract (run);
    const GcvFrame mask = test_image_to_frame (image, GCV_FORMAT_RGB, run->arena);

    run->masks.mask = &mask;
    run->params.max_features = 30;
    g_autoptr (Found) found = run_extract (run);
    g_assert_cmpint (found->count, ==, 30);
    assert_band (found, all, 99.5f, 179.5f);
  }
}

static void
test_depth (GcvStream *stream)
{
  /* One row, whose pixels are 64 of the frame's apart. */
  const guint16 samples[] = { 0, GUINT16_TO_LE (1000), GUINT16_TO_LE (2000), GUINT16_TO_LE (3000),
    GUINT16_TO_LE (4000) };

  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) run = run_new_scene (stream, profile);
    g_autoptr (Found) all = run_extract (run);
    guint8 *planes[GCV_MAX_PLANES] = { gcv_arena_upload (run->arena, samples, sizeof samples) };
    const gint strides[GCV_MAX_PLANES] = { sizeof samples };
    GcvFrame depth;

    gcv_frame_init (&depth, GCV_FORMAT_GRAY16_LE, 5, 1, planes, strides, &(GcvColorimetry){ 0 });
    run->masks.depth = &depth;
    run->params.max_features = 40;
    g_autoptr (Found) valid = run_extract (run);
    g_assert_cmpint (valid->count, ==, 40);
    assert_band (valid, all, 32, WIDTH);

    run->params.min_depth = 2;
    run->params.max_depth = 3;
    g_autoptr (Found) near = run_extract (run);
    g_assert_cmpint (near->count, ==, 40);
    assert_band (near, all, 96, 224);
    for (gint i = 0; i < near->count; i++)
      g_assert_cmpfloat (near->points[i].depth, ==, near->points[i].x < 160 ? 2 : 3);
  }
}

static void
test_upright (GcvStream *stream)
{
  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) run = run_new_scene (stream, profile);
    g_autoptr (Found) turned = run_extract (run);
    gint row = 0;

    run->params.upright = TRUE;
    g_autoptr (Found) upright = run_extract (run);
    for (gint i = 0; i < turned->count; i++) {
      row += i > 0 && turned->points[i].response != turned->points[i - 1].response;
      g_assert_cmpfloat (upright->points[row].x, ==, turned->points[i].x);
      g_assert_cmpfloat (upright->points[row].angle, ==, 0);
    }
    g_assert_cmpint (upright->count, ==, row + 1);
  }
}

static void
test_given (GcvStream *stream)
{
  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) run = run_new_scene (stream, profile);
    g_autoptr (Run) other = run_new_scene (stream, profile);
    g_autoptr (Found) found = run_extract (run);
    g_autoptr (Found) same = run_describe (other, found->points, found->count, FALSE);
    g_autoptr (Found) none = run_describe (other, NULL, 0, TRUE);

    found_assert_head (same, found, found->count);
    g_assert_cmpint (none->count, ==, 0);

    /* An upright keypoint that is oriented becomes one of those that were found. */
    run->params.upright = TRUE;
    g_autoptr (Found) upright = run_extract (run);
    g_autoptr (Found) oriented = run_describe (other, upright->points, upright->count, TRUE);
    gint row = 0;
    for (gint i = 0; i < found->count && row < oriented->count; i++) {
      row += found->points[i].angle == oriented->points[row].angle &&
          descriptor_distance (found->descriptors[i], oriented->descriptors[row]) == 0;
    }
    g_assert_cmpint (row, ==, upright->count);
  }
}

static void
test_rootsift (GcvStream *stream)
{
  g_autoptr (Run) run = run_new_scene (stream, GCV_SIFT_PROFILE_OPENCV);
  g_autoptr (Found) plain = run_extract (run);

  run->params.descriptor_kind = GCV_SIFT_DESCRIPTOR_ROOTSIFT;
  g_autoptr (Found) root = run_extract (run);
  for (gint i = 0; i < plain->count; i++) {
    gdouble sum = 0;

    for (gint bin = 0; bin < GCV_SIFT_DESCRIPTOR_SIZE; bin++)
      sum += plain->descriptors[i][bin];
    for (gint bin = 0; bin < GCV_SIFT_DESCRIPTOR_SIZE; bin++) {
      g_assert_cmpfloat_with_epsilon (pow (root->descriptors[i][bin] / 512.0, 2) * sum,
          plain->descriptors[i][bin], 1 + 0.03 * plain->descriptors[i][bin]);
    }
  }
}

static void
assert_refused (gboolean ok, GError **error)
{
  g_assert_false (ok);
  g_assert_error (*error, GCV_ERROR, GCV_ERROR_INVALID);
  g_clear_error (error);
}

static void
test_bad_input (GcvStream *stream)
{
  g_autoptr (Run) run = run_new_scene (stream, GCV_SIFT_PROFILE_FAST);
  g_autoptr (Found) before = run_extract (run);
  const GcvSiftKeypoint points[] = { { .x = NAN, .size = 3 }, { .size = 0 } };
  const GcvSiftMasks colour_as_depth = { .depth = &run->frame };
  GcvSiftParams params = run->params;
  GcvSiftFeatures features = { 0 };
  GcvFrame narrow = run->frame;
  GError *error = NULL;

  narrow.width--;
  assert_refused (gcv_sift_new (stream, 0, 10, &params, &error) != NULL, &error);
  params.contrast_threshold = NAN;
  assert_refused (gcv_sift_set_params (run->sift, &params, &error), &error);
  assert_refused (gcv_sift_extract (run->sift, &narrow, NULL, &features, &error), &error);
  assert_refused (
      gcv_sift_extract (run->sift, &run->frame, &colour_as_depth, &features, &error), &error);
  for (gsize i = 0; i < G_N_ELEMENTS (points); i++) {
    assert_refused (
        gcv_sift_describe (run->sift, &run->frame, &points[i], 1, FALSE, &features, &error),
        &error);
  }

  g_autoptr (Found) after = run_extract (run);
  found_assert_head (after, before, before->count);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/sift/blank", test_blank);
  test_add_for_backends ("/sift/blobs", test_blobs);
  test_add_for_backends ("/sift/rows", test_rows);
  test_add_for_backends ("/sift/limit", test_limit);
  test_add_for_backends ("/sift/overflow", test_overflow);
  test_add_for_backends ("/sift/capacity", test_capacity);
  test_add_for_backends ("/sift/mask", test_mask);
  test_add_for_backends ("/sift/depth", test_depth);
  test_add_for_backends ("/sift/upright", test_upright);
  test_add_for_backends ("/sift/given", test_given);
  test_add_for_backends ("/sift/rootsift", test_rootsift);
  test_add_for_backends ("/sift/bad-input", test_bad_input);
  return g_test_run ();
}
