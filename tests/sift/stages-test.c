/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA against the CPU. What each stage leaves must be the same to the bit. */
#include "cuda/sift/sift.h"
#include "cuda/sift/work.h"
#include "tests/sift/run.h"

static void
compare_plane (const GcvSiftWork *cpu, const GcvSiftWork *cuda, gint octave, gint layer)
{
  const GcvSiftPlane expected = gcv_sift_octave_layer (&cpu->pyramid.octaves[octave], layer);
  const GcvSiftPlane actual = gcv_sift_octave_layer (&cuda->pyramid.octaves[octave], layer);
  const gsize pixel =
      cpu->pyramid.profile == GCV_SIFT_PROFILE_OPENCV ? sizeof *actual.data : sizeof *actual.levels;
  g_autofree guint8 *copy =
      test_download (cuda->stream, actual.data, pixel * actual.stride * actual.height);

  for (gint y = 0; y < actual.height; y++) {
    const gsize offset = pixel * actual.stride * y;

    if (memcmp (copy + offset, (const guint8 *) expected.data + offset, pixel * actual.width) != 0)
      g_error ("layer %d of octave %d differs in row %d", layer, octave, y);
  }
}

static void
compare_pyramids (const GcvSiftWork *cpu, const GcvSiftWork *cuda)
{
  const gint layers = cpu->pyramid.profile == GCV_SIFT_PROFILE_OPENCV ? GCV_SIFT_STORED_LAYERS : 1;

  for (gint octave = 0; octave < cpu->pyramid.octave_count; octave++) {
    for (gint layer = 0; layer < layers; layer++)
      compare_plane (cpu, cuda, octave, layer);
  }
}

static void
compare_rankings (const GcvSiftWork *cpu, const GcvSiftWork *cuda)
{
  const GcvSiftRanking *expected = &cpu->ranking, *actual = &cuda->ranking;
  const gsize count = MIN (expected->summary->found, expected->limit);
  g_autofree GcvSiftCandidate *ranked =
      test_download (cuda->stream, actual->ranked, count * sizeof *ranked);
  g_autofree guint8 *angle_counts = test_download (cuda->stream, actual->angle_counts, count);

  g_assert_cmpint (MIN (actual->summary->found, actual->limit), ==, count);
  g_assert_cmpmem (ranked, count * sizeof *ranked, expected->ranked, count * sizeof *ranked);
  g_assert_cmpmem (angle_counts, count, expected->angle_counts, count);
}

static void
compare (GcvStream *cpu, GcvStream *cuda, const TestImage *image, GcvFormat format, gint limit)
{
  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) first = run_new (cpu, profile, image, format);
    g_autoptr (Run) second = run_new (cuda, profile, image, format);

    first->params.max_features = second->params.max_features = limit;
    g_autoptr (Found) expected = run_extract (first);
    g_autoptr (Found) actual = run_extract (second);

    g_test_message ("%dx%d %s, profile %d: %d keypoints", image->width, image->height,
        gcv_format_get_name (format), profile, expected->count);
    compare_pyramids (gcv_sift_get_work (first->sift), gcv_sift_get_work (second->sift));
    compare_rankings (gcv_sift_get_work (first->sift), gcv_sift_get_work (second->sift));
    found_assert_head (actual, expected, expected->count);
    g_assert_cmpint (actual->truncated, ==, expected->truncated);
  }
}

static void
test_sizes (GcvStream *cpu, GcvStream *cuda)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 7 }, { 6, 6 }, { 11, 12 }, { 23, 22 },
    { 125, 49 }, { 128, 32 }, { 249, 33 }, { 257, 65 }, { 40, 301 }, { 515, 131 } };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (TestImage) image = test_image_new_scene (sizes[i][0], sizes[i][1], 0, 0, i);

    compare (cpu, cuda, image, GCV_FORMAT_NV12, 0);
  }
}

static void
test_formats (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) image = test_image_new_scene (68, 45, 0, 0, 1);

  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format++)
    compare (cpu, cuda, image, format, 0);
}

static void
test_ties (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) image = dots_new (320, 320, 8);

  compare (cpu, cuda, image, GCV_FORMAT_GRAY8, 300);
}

/* So many equal responses that their bucket is merged. Then fewer, and it no longer is. */
static void
test_full_bucket (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) dots = dots_new (640, 480, 8);
  g_autoptr (TestImage) scene = test_image_new_scene (640, 480, 0, 0, 1);
  g_autoptr (Run) run = run_new (cuda, GCV_SIFT_PROFILE_FAST, dots, GCV_FORMAT_GRAY8);
  const GcvSiftRanking *ranking = &gcv_sift_get_work (run->sift)->ranking;

  compare (cpu, cuda, dots, GCV_FORMAT_GRAY8, 0);
  compare (cpu, cuda, dots, GCV_FORMAT_GRAY8, 700);

  found_free (run_extract (run));
  g_assert_true (ranking->merges);
  run->frame = test_image_to_frame (scene, GCV_FORMAT_GRAY8, run->arena);
  g_autoptr (Found) merged = run_extract (run);
  g_assert_false (ranking->merges);
  g_autoptr (Found) counted = run_extract (run);
  found_assert_head (merged, counted, counted->count);
}

/* More extrema than a block can note, than a warp can queue, and than the search's list holds. */
static void
test_chequers (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) image = test_image_new (1920, 1080);

  for (gint y = 0; y < image->height; y++) {
    for (gint x = 0; x < image->width; x++)
      memset (test_image_pixel (image, x, y), (x / 5 + y / 5) % 2 ? 240 : 10, 3);
  }
  compare (cpu, cuda, image, GCV_FORMAT_GRAY8, 3000);
}

/* Every pixel along a stripe is an extremum, which is more than the first octave can list. */
static void
test_stripes (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) image = test_image_new_scene (160, 120, 0, 0, 4);

  for (gint y = 0; y < image->height; y++) {
    for (gint x = 0; x < image->width / 2; x++)
      memset (test_image_pixel (image, x, y), x / 3 % 2 ? 240 : 10, 3);
  }
  compare (cpu, cuda, image, GCV_FORMAT_GRAY8, 0);

  g_autoptr (Run) run = run_new (cuda, GCV_SIFT_PROFILE_OPENCV, image, GCV_FORMAT_GRAY8);
  const GcvSiftWork *work = gcv_sift_get_work (run->sift);

  found_free (run_extract (run));
  g_autofree GcvSiftCounters *counters =
      test_download (cuda, work->search.counters, sizeof *counters);
  g_assert_cmpint (counters->extrema[0], >, gcv_sift_extrema_capacity (&work->pyramid));
}

/* Large planes have tiles of their own. */
static void
test_full_hd (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) scene = test_image_new_scene (700, 500, 0, 0, 2);
  g_autoptr (TestImage) image = test_image_new_window (scene, 1920, 1080, 0, 0);

  compare (cpu, cuda, image, GCV_FORMAT_NV12, 0);
}

static void
test_given (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (TestImage) image = test_image_new_scene (150, 100, 0, 0, 3);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  GcvSiftKeypoint points[200];

  for (gsize i = 0; i < G_N_ELEMENTS (points); i++) {
    points[i] = (GcvSiftKeypoint){ .x = (gfloat) g_rand_double_range (random, -30, 180),
      .y = (gfloat) g_rand_double_range (random, -30, 130),
      .size = (gfloat) exp2 (g_rand_double_range (random, -2, 10)),
      .angle = (gfloat) g_rand_double_range (random, -400, 400) };
  }
  FOR_EACH_PROFILE (profile)
  {
    g_autoptr (Run) first = run_new (cpu, profile, image, GCV_FORMAT_RGB);
    g_autoptr (Run) second = run_new (cuda, profile, image, GCV_FORMAT_RGB);

    for (gboolean orient = FALSE; orient <= TRUE; orient++) {
      g_autoptr (Found) expected = run_describe (first, points, G_N_ELEMENTS (points), orient);
      g_autoptr (Found) actual = run_describe (second, points, G_N_ELEMENTS (points), orient);

      found_assert_head (actual, expected, G_N_ELEMENTS (points));
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_comparison ("/sift/stages/sizes", test_sizes);
  test_add_comparison ("/sift/stages/formats", test_formats);
  test_add_comparison ("/sift/stages/ties", test_ties);
  test_add_comparison ("/sift/stages/full-bucket", test_full_bucket);
  test_add_comparison ("/sift/stages/chequers", test_chequers);
  test_add_comparison ("/sift/stages/stripes", test_stripes);
  test_add_comparison ("/sift/stages/given", test_given);
  test_add_comparison ("/sift/stages/full-hd", test_full_hd);
  return g_test_run ();
}
