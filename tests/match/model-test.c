/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* RANSAC and the refit, on matches whose geometry is known. */
#include "cuda/core/arena.h"
#include "cuda/match/geometry.h"
#include "cuda/match/ransac.h"
#include "cuda/match/stages.h"
#include "cuda/match/tracker.h"
#include "tests/match/synthetic.h"
#include "tests/support/backends.h"

#define WIDTH 640
#define HEIGHT 480
#define MAX_PAIRS 2400

static const gdouble transforms[][GCV_MODEL_SIZE] = {
  [GCV_MODEL_HOMOGRAPHY] = { 0.8, -0.3, 120, 0.25, 0.9, -40, 4e-4, -2e-4, 1 },
  [GCV_MODEL_AFFINE] = { 1.2, 0.4, -30, -0.1, 0.7, 90, 0, 0, 1 },
  [GCV_MODEL_SIMILARITY] = { -0.6, -0.5, 700, 0.5, -0.6, 300, 0, 0, 1 },
};
static const gdouble identity[] = { 1, 0, 0, 0, 1, 0, 0, 0, 1 };

/* The first @inliers of the pairs follow a model, up to the noise. */
typedef struct
{
  gint count, inliers;
  GcvPointPair exact[MAX_PAIRS], seen[MAX_PAIRS];
} Scene;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scene, g_free)

/* With @parallax, a point also moves towards an epipole by up to that share of the way. */
static Scene *
scene_new (const gdouble *transform, gdouble parallax, gint inliers, gint count, gdouble noise)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (count);
  Scene *scene = g_new (Scene, 1);

  scene->count = count;
  scene->inliers = inliers;
  for (gint i = 0; i < count; i++) {
    const gdouble x = g_rand_double (rand) * WIDTH, y = g_rand_double (rand) * HEIGHT;
    const gdouble share = g_rand_double (rand) * parallax;
    GcvPointPair pair = synthetic_project (transform, x, y);

    pair.x += share * (1500 - pair.x);
    pair.y += share * (100 - pair.y);
    scene->exact[i] = pair;
    pair.x = i < inliers ? pair.x + noise * g_rand_double_range (rand, -1, 1)
                         : g_rand_double (rand) * WIDTH;
    pair.y = i < inliers ? pair.y + noise * g_rand_double_range (rand, -1, 1)
                         : g_rand_double (rand) * HEIGHT;
    scene->seen[i] = pair;
  }
  return scene;
}

static GcvTrackerResult
fit (GcvStream *stream, const Scene *scene, GcvModelKind kind)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree guint8 *rows = synthetic_descriptors (rand, scene->count, GCV_SIFT_DESCRIPTOR_SIZE);
  g_auto (GcvSiftFeatures) frame =
      synthetic_features (stream, scene->seen, scene->count, FALSE, rows);
  g_auto (GcvSiftFeatures) other =
      synthetic_features (stream, scene->seen, scene->count, TRUE, rows);
  g_autoptr (GcvTracker) tracker = gcv_tracker_new (stream, NULL);
  GcvTrackerParams params;
  GcvTrackerResult result;

  gcv_tracker_params_init (&params);
  params.model = kind;
  params.cross_check = FALSE;
  synthetic_step (tracker, &params, &frame, &other, &result);
  g_assert_cmpint (result.count, ==, scene->count);
  return result;
}

/* From the mapped point, or from the epipolar line. */
static gdouble
distance (const gdouble *m, GcvModelKind kind, GcvPointPair pair)
{
  const gdouble x = pair.reference_x, y = pair.reference_y;
  const gdouble a = m[0] * x + m[1] * y + m[2], b = m[3] * x + m[4] * y + m[5];
  const gdouble c = m[6] * x + m[7] * y + m[8];

  if (kind == GCV_MODEL_FUNDAMENTAL)
    return fabs (a * pair.x + b * pair.y + c) / hypot (a, b);
  return hypot (a / c - pair.x, b / c - pair.y);
}

static void
assert_of_kind (const gdouble *m, GcvModelKind kind)
{
  gdouble cofactors[GCV_MODEL_SIZE];

  if (kind == GCV_MODEL_FUNDAMENTAL)
    g_assert_cmpfloat (fabs (gcv_matrix_cofactors (m, cofactors)), <, 1e-18);
  else
    g_assert_cmpfloat (m[8], ==, 1);
  if (kind == GCV_MODEL_AFFINE || kind == GCV_MODEL_SIMILARITY)
    g_assert_true (m[6] == 0 && m[7] == 0);
  if (kind == GCV_MODEL_SIMILARITY)
    g_assert_true (m[0] == m[4] && m[1] == -m[3]);
}

/* Takes @scene. */
static void
assert_found (GcvStream *stream, Scene *scene, GcvModelKind kind, gdouble tolerance)
{
  g_auto (GcvTrackerResult) result = fit (stream, scene, kind);
  const GcvMatch *matches = gcv_array_read (result.matches, NULL);
  gint inliers = 0;

  g_assert_true (result.instances);
  assert_of_kind (result.matrices[0], kind);
  for (gint i = 0; i < scene->count; i++) {
    if (i < scene->inliers) {
      g_assert_cmpfloat (distance (result.matrices[0], kind, scene->exact[i]), <, tolerance);
      g_assert_true (matches[i].inlier);
    } else if (matches[i].inlier) {
      g_assert_cmpfloat (distance (result.matrices[0], kind, scene->seen[i]), <, 3.01);
    }
    inliers += matches[i].inlier;
  }
  g_assert_cmpint (result.inliers, ==, inliers);
  g_free (scene);
}

static void
assert_not_found (GcvStream *stream, const Scene *scene, GcvModelKind kind)
{
  g_auto (GcvTrackerResult) result = fit (stream, scene, kind);
  const GcvMatch *matches = gcv_array_read (result.matches, NULL);

  g_assert_false (result.instances);
  g_assert_cmpint (result.inliers, ==, 0);
  for (gint i = 0; i < scene->count; i++)
    g_assert_false (matches[i].inlier);
}

/* The tolerances under noise are well below what a model from a bare sample reaches. */
static void
test_transforms (GcvStream *stream)
{
  for (GcvModelKind kind = 0; kind < G_N_ELEMENTS (transforms); kind++) {
    assert_found (stream, scene_new (transforms[kind], 0, 14, 20, 0), kind, 0.001);
    assert_found (stream, scene_new (transforms[kind], 0, 200, 700, 0.7), kind, 0.35);
    assert_found (stream, scene_new (identity, 0, 50, 50, 0), kind, 0.001);
  }
}

static void
test_small_object_far_from_the_origin (GcvStream *stream)
{
  const gdouble transform[] = { 0.1, 0.01, 8000, -0.01, 0.1, 8100, 1e-6, 0, 1 };

  assert_found (stream, scene_new (transform, 0, 60, 100, 0), GCV_MODEL_HOMOGRAPHY, 0.005);
}

static void
test_fundamental (GcvStream *stream)
{
  const GcvModelKind kind = GCV_MODEL_FUNDAMENTAL;
  const gdouble *turn = transforms[GCV_MODEL_HOMOGRAPHY];

  assert_found (stream, scene_new (turn, 0.1, 60, 60, 0), kind, 0.001);
  assert_found (stream, scene_new (turn, 0.1, 400, 700, 0.7), kind, 0.35);
  /* A flat scene and a camera at rest have many fundamental matrices. */
  assert_found (stream, scene_new (turn, 0, 100, 100, 0), kind, 0.01);
  assert_found (stream, scene_new (identity, 0, 100, 100, 0), kind, 0.01);
}

static void
test_chance_is_not_found (GcvStream *stream)
{
  static const gint counts[] = { 0, 3, 12, 30, 100, 600 };

  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++) {
    g_autoptr (Scene) scene = scene_new (identity, 0, 0, counts[i], 0);

    for (GcvModelKind kind = 0; kind <= GCV_MODEL_NONE; kind++)
      assert_not_found (stream, scene, kind);
  }
}

static void
test_impossible_views_are_not_found (GcvStream *stream)
{
  static const gdouble views[][GCV_MODEL_SIZE] = {
    { -1, 0, WIDTH, 0, 1, 0, 0, 0, 1 },
    { 1, 0, 0, 0, 0, 100, 0, 0, 1 },
    { 0, 0, 100, 0, 0, 100, 0, 0, 1 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (views); i++) {
    g_autoptr (Scene) scene = scene_new (views[i], 0, 40, 40, 0);

    assert_not_found (stream, scene, GCV_MODEL_HOMOGRAPHY);
    assert_not_found (stream, scene, GCV_MODEL_AFFINE);
  }
}

static void
test_repeated_points_count_once (GcvStream *stream)
{
  g_autoptr (Scene) scene = scene_new (identity, 0, 20, 20, 0);

  for (gint i = 0; i < scene->count; i++)
    scene->seen[i] = scene->exact[i / 4];
  assert_not_found (stream, scene, GCV_MODEL_HOMOGRAPHY);
}

#ifdef HAVE_CUDA
typedef struct
{
  GcvModel models[GCV_HYPOTHESES];
  gint32 scores[GCV_HYPOTHESES];
} Hypotheses;

static Hypotheses *
hypothesise (GcvStream *stream, const GcvMatchStages *stages, const Scene *scene, GcvModelKind kind)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  Hypotheses *all = gcv_arena_array (arena, Hypotheses, 1);
  const GcvRansac ransac = { .kind = kind,
    .threshold = 3,
    .count = gcv_arena_upload (arena, &scene->count, sizeof scene->count),
    .pairs = gcv_arena_upload (arena, scene->seen, sizeof scene->seen),
    .models = all->models,
    .scores = all->scores };

  stages->hypothesise (stream, &ransac);
  return test_download (stream, all, sizeof *all);
}

static void
test_hypotheses_agree (GcvStream *cpu, GcvStream *cuda)
{
  for (GcvModelKind kind = 0; kind < GCV_MODEL_NONE; kind++) {
    g_autoptr (Scene) scene =
        scene_new (transforms[GCV_MODEL_SIMILARITY], 0.01, 300, 700 - 100 * kind, 1);
    g_autofree Hypotheses *expected = hypothesise (cpu, &gcv_match_stages_cpu, scene, kind);
    g_autofree Hypotheses *actual = hypothesise (cuda, &gcv_match_stages_cuda, scene, kind);

    g_assert_cmpmem (actual, sizeof *actual, expected, sizeof *expected);
  }
}
#endif

static void
test_back_ends_agree (GcvStream *cpu, GcvStream *cuda)
{
  for (GcvModelKind kind = 0; kind < GCV_MODEL_NONE; kind++) {
    const gboolean epipolar = kind == GCV_MODEL_FUNDAMENTAL;
    const gint count = kind == GCV_MODEL_HOMOGRAPHY ? MAX_PAIRS : 500;
    g_autoptr (Scene) scene =
        scene_new (transforms[epipolar ? 0 : kind], epipolar ? 0.1 : 0, count * 2 / 3, count, 2.5);
    g_auto (GcvTrackerResult) expected = fit (cpu, scene, kind);
    g_auto (GcvTrackerResult) actual = fit (cuda, scene, kind);
    const gsize size = gcv_array_get_size (expected.matches);

    g_assert_true (expected.instances);
    g_assert_cmpmem (actual.matrices[0], sizeof actual.matrices[0], expected.matrices[0],
        sizeof expected.matrices[0]);
    g_assert_cmpmem (gcv_array_read (actual.matches, NULL), size, expected.matches->data, size);
  }
}

static void
assert_box (const gdouble *homography, gint corners, GcvBox expected)
{
  const GcvOutline outline =
      gcv_outline_project (homography, (GcvBox){ 0, 0, 100, 100 }, (GcvBox){ 0, 0, WIDTH, HEIGHT });
  const GcvBox box = gcv_outline_get_box (&outline);

  g_assert_cmpint (outline.count, ==, corners);
  if (corners > 0) {
    g_assert_cmpfloat (hypot (box.left - expected.left, box.top - expected.top), <, 1e-9);
    g_assert_cmpfloat (hypot (box.right - expected.right, box.bottom - expected.bottom), <, 1e-9);
  }
}

static void
test_outline (void)
{
  assert_box ((const gdouble[]){ 2, 0, 10, 0, 3, 20, 0, 0, 1 }, 4, (GcvBox){ 10, 20, 210, 320 });
  assert_box ((const gdouble[]){ 1, -1, 50, 1, 1, 10, 0, 0, 1 }, 5, (GcvBox){ 0, 10, 150, 210 });
  assert_box ((const gdouble[]){ 1, 0, -200, 0, 1, 0, 0, 0, 1 }, 0, (GcvBox){ 0 });
  /* The right half is behind the camera. */
  assert_box (
      (const gdouble[]){ 1, 0, 10, 0, 1, 1, -0.02, 0, 1 }, 5, (GcvBox){ 10, 1, WIDTH, HEIGHT });
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/model/transforms", test_transforms);
  test_add_for_backends ("/model/small-object", test_small_object_far_from_the_origin);
  test_add_for_backends ("/model/fundamental", test_fundamental);
  test_add_for_backends ("/model/chance", test_chance_is_not_found);
  test_add_for_backends ("/model/impossible-views", test_impossible_views_are_not_found);
  test_add_for_backends ("/model/repeated-points", test_repeated_points_count_once);
#ifdef HAVE_CUDA
  test_add_comparison ("/model/hypotheses-agree", test_hypotheses_agree);
#endif
  test_add_comparison ("/model/back-ends-agree", test_back_ends_agree);
  g_test_add_func ("/model/outline", test_outline);
  return g_test_run ();
}
