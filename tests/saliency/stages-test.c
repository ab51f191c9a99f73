/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA against the CPU: the Itti-Koch model stage by stage, and the results of both models. */
#include "tests/saliency/stages.h"

#include "cuda/saliency/saliency.h"
#include "tests/support/backends.h"

#define INTERVAL (1.0 / 60)
#define ITTI_TOLERANCE 1e-3
/* cuDNN's layers are in half precision. */
#define GAZE_TOLERANCE 1e-2

static const struct
{
  gint width, height;
  GcvFormat format;
} shapes[] = {
  { 1, 1, GCV_FORMAT_RGB },
  { 37, 5, GCV_FORMAT_GRAY8 },
  { 333, 251, GCV_FORMAT_BGRA },
  { 90, 700, GCV_FORMAT_I420 },
  { 2500, 150, GCV_FORMAT_YUY2 },
  { 1920, 1080, GCV_FORMAT_NV12 },
};

static GPtrArray *
make_pan (gint width, gint height)
{
  GPtrArray *images = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (TestImage) tile = test_image_new_scene (640, 480, 0, 0, 3);

  for (gint i = 0; i < 3; i++) {
    TestImage *image = test_image_new_window (tile, width, height, 3 * i, 2 * i);

    /* A block that moves against the pan. */
    for (gint y = height / 4; y < height / 2; y++)
      memset (
          test_image_pixel (image, width / 4 + i * width / 50, y), 220, (gsize) 3 * (width / 8));
    g_ptr_array_add (images, image);
  }
  return images;
}

/* As a share of the greatest expected value, or of @least_range if that is more. */
static gdouble
worst_difference (const gfloat *expected, const gfloat *actual, gint count, gdouble least_range)
{
  gdouble range = least_range, worst = 0;

  for (gint i = 0; i < count; i++) {
    g_assert_true (isfinite (actual[i]));
    range = MAX (range, fabsf (expected[i]));
    worst = MAX (worst, fabsf (expected[i] - actual[i]));
  }
  return worst / range;
}

static void
compare_stages (GcvStream *cpu, GcvStream *cuda, const GPtrArray *images, GcvFormat format,
    const GcvIttiParams *params)
{
  g_autoptr (GPtrArray) expected = run_stages (cpu, images, format, INTERVAL, params);
  g_autoptr (GPtrArray) actual = run_stages (cuda, images, format, INTERVAL, params);

  for (guint i = 0; i < expected->len; i++) {
    const Stage *a = expected->pdata[i], *b = actual->pdata[i];
    const gint cells = a->width * a->height;

    for (gsize map = 0; map < (gsize) a->count; map++) {
      const gdouble difference =
          worst_difference (a->values + map * cells, b->values + map * cells, cells, 0.1);

      if (difference > ITTI_TOLERANCE) {
        g_test_fail_printf (
            "%s, %dx%d, map %d: off by %g", a->name, a->width, a->height, (gint) map, difference);
        return;
      }
    }
  }
}

static void
test_shapes (GcvStream *cpu, GcvStream *cuda)
{
  for (gsize i = 0; i < G_N_ELEMENTS (shapes) && !g_test_failed (); i++) {
    g_autoptr (GPtrArray) images = make_pan (shapes[i].width, shapes[i].height);

    compare_stages (cpu, cuda, images, shapes[i].format, &gcv_saliency_defaults.itti);
  }
}

static void
test_normalizations (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (GPtrArray) images = make_pan (600, 410);
  GcvIttiParams params[5];

  for (gsize i = 0; i < G_N_ELEMENTS (params); i++)
    params[i] = gcv_saliency_defaults.itti;
  params[0].normalization = GCV_NORMALIZATION_MAXNORM;
  params[1].normalization = GCV_NORMALIZATION_NONE;
  params[2].iterations = 1;
  params[3].weakness = 0.5f;
  g_assert_true (gcv_long_range_kernel_parse (&params[4].long_range, NULL, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (params); i++)
    compare_stages (cpu, cuda, images, GCV_FORMAT_NV12, &params[i]);
}

/* Leaves the last frame's result. FALSE, with the test skipped, without cuDNN. */
static gboolean
process (GcvStream *stream, const GPtrArray *images, GcvFormat format,
    const GcvGazeWeights *weights, GcvSaliencyResult *result)
{
  const TestImage *first = images->pdata[0];
  GcvSaliencyParams params = gcv_saliency_defaults;
  g_autoptr (GError) error = NULL;
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvSaliency) saliency =
      gcv_saliency_new (stream, first->width, first->height, weights, &error);

  if (g_error_matches (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE)) {
    g_test_skip (error->message);
    return FALSE;
  }

  g_autoptr (GcvMotionEstimator) estimator =
      gcv_motion_estimator_new (stream, first->width, first->height, &error);
  params.foveate = TRUE;
  for (guint i = 0; i < images->len && !error; i++) {
    const GcvFrame frame = test_image_to_frame (images->pdata[i], format, arena);
    const GcvMotion *motion = gcv_motion_estimator_process (estimator, &frame, NULL, &error);

    gcv_saliency_result_clear (result);
    gcv_saliency_process (saliency, &frame, motion, INTERVAL, &params, result, &error);
  }
  g_assert_no_error (error);
  return TRUE;
}

static void
compare_results (GcvStream *cpu, GcvStream *cuda, const GcvGazeWeights *weights, gdouble tolerance)
{
  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++) {
    g_autoptr (GPtrArray) images = make_pan (shapes[i].width, shapes[i].height);
    g_auto (GcvSaliencyResult) expected = { 0 }, actual = { 0 };

    if (!process (cuda, images, shapes[i].format, weights, &actual) ||
        !process (cpu, images, shapes[i].format, weights, &expected))
      return;

    const gdouble difference = worst_difference (gcv_array_read (expected.map, NULL),
        gcv_array_read (actual.map, NULL), expected.map->rows * expected.map->columns, 1e-6);
    g_test_message ("%dx%d: off by %g", shapes[i].width, shapes[i].height, difference);
    g_assert_cmpfloat (difference, <=, tolerance);
    g_assert_cmpint (actual.scene_cut, ==, expected.scene_cut);
    g_assert_cmpmem (actual.profile.picture, sizeof actual.profile.picture,
        expected.profile.picture, sizeof expected.profile.picture);

    const guint8 *a = gcv_array_read (expected.foveation, NULL);
    const guint8 *b = gcv_array_read (actual.foveation, NULL);
    for (gsize j = 0; j < gcv_array_get_size (expected.foveation); j++)
      g_assert_cmpfloat (ABS (a[j] - b[j]), <=, 1 + (j % 4 == 3 ? 2 * 255 * tolerance : 0));
  }
}

static void
test_itti_results (GcvStream *cpu, GcvStream *cuda)
{
  compare_results (cpu, cuda, NULL, ITTI_TOLERANCE);
}

static void
test_gaze_results (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (GcvGazeWeights) weights = gcv_gaze_weights_load (NULL, NULL);

  compare_results (cpu, cuda, weights, GAZE_TOLERANCE);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_comparison ("/saliency/stages/shapes", test_shapes);
  test_add_comparison ("/saliency/stages/normalizations", test_normalizations);
  test_add_comparison ("/saliency/results/itti", test_itti_results);
  test_add_comparison ("/saliency/results/gaze", test_gaze_results);
  return g_test_run ();
}
