/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The path planner, and the stabiliser's views of known cameras. */
#include "cuda/motion/stabiliser.h"

#define FRAMES 150

static void
test_known_plans (void)
{
  GcvPathPoint points[40] = { 0 };
  const GcvPathCosts costs = { { [1] = { { 1e6, 1e6, 1e6 } } }, .barrier = 1e-3 };

  /* A zigzag about a line with room for the line, the same without that room, and with none. */
  for (gint i = 0; i < 40; i++) {
    const gdouble x = 0.5 * i + (i % 4 == 1 || i % 4 == 2 ? 1 : -1);

    points[i].target = points[i].middle = (GcvPathValues){ { x, x, x } };
    points[i].reach = (GcvPathValues){ { 5, 0.5, 0 } };
  }
  gcv_path_plan (points, 0, 40, &costs);
  for (gint i = 0; i < 40; i++) {
    const gdouble *position = points[i].position.v, *middle = points[i].middle.v;

    g_assert_cmpfloat_with_epsilon (position[0], 0.5 * i, 0.01);
    g_assert_cmpfloat (fabs (position[1] - middle[1]), <=, 0.5);
    g_assert_cmpfloat_with_epsilon (position[2], middle[2], 1e-6);
    if (i > 2 && i < 37)
      g_assert_cmpfloat (fabs (position[1] - 0.5 * i), <, 0.52);
  }
}

/* A walk's sway on a pan. To repeat the last velocity would be wrong by up to 2.5 for each frame.
 */
static void
test_predictor_learns_a_sway (void)
{
  GcvPredictor predictor = { 0 };
  gdouble velocities[3];

  for (gint i = 0; i < 600; i++) {
    gcv_predictor_add (&predictor, 2 + 5 * sin (0.5 * i));
    gcv_predictor_predict (&predictor, velocities, G_N_ELEMENTS (velocities));
    for (gint k = 0; k < 3 && i > 500; k++)
      g_assert_cmpfloat_with_epsilon (
          velocities[k], 2 + 5 * sin (0.5 * (i + k + 1)), 0.6 * (k + 1));
  }
}

typedef struct
{
  GcvStabiliserParams params;
  gint lookahead, width, height;
  /* In pixels: for each frame, and at most. */
  gdouble pan, shake;
} Clip;

/* Asserts that every view is inside its frame. Returns the RMS acceleration of a corner of the view
 * over that of the frame, and in @end where the last view's middle is in the scene. */
static gdouble
stabilise (Clip clip, gdouble *end)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const GcvMatrix centre = gcv_matrix_shift ((1 - clip.width) / 2.0, (1 - clip.height) / 2.0);
  GcvShakyFrame frames[FRAMES];
  GcvMatrix poses[FRAMES];
  GcvStabiliser stabiliser = { 0 };
  gdouble corners[2][FRAMES], energy[2] = { 0 };

  for (gint i = 0; i < FRAMES; i++) {
    const gdouble shake = i > 0 ? clip.shake : 0;
    const gdouble angle = shake * g_rand_double_range (random, -0.5, 0.5) / clip.width;
    const gdouble x = shake * g_rand_double_range (random, -1, 1) + clip.pan * i;
    const gdouble y = shake * g_rand_double_range (random, -1, 1);

    poses[i] = gcv_matrix_multiply (
        (GcvMatrix){ { cos (angle), -sin (angle), x, sin (angle), cos (angle), y, 0, 0, 1 } },
        centre);
    frames[i] = (GcvShakyFrame){ clip.params, clip.width, clip.height, i == 0,
      gcv_matrix_multiply (gcv_matrix_invert (poses[i]), poses[MAX (i - 1, 0)]), TRUE };
  }
  for (gint i = 0; i < FRAMES; i++) {
    const GcvMatrix view =
        gcv_stabiliser_next (&stabiliser, frames + i, MIN (clip.lookahead + 1, FRAMES - i));
    const GcvMatrix in_scene = gcv_matrix_multiply (poses[i], view);

    for (gint corner = 0; corner < 4; corner++) {
      gdouble x = (corner & 1) * clip.width - 0.5, y = (corner >> 1) * clip.height - 0.5;

      gcv_matrix_apply (view, &x, &y);
      g_assert_cmpfloat (fabs (x - (clip.width - 1) / 2.0), <=, clip.width / 2.0 + 1e-4);
      g_assert_cmpfloat (fabs (y - (clip.height - 1) / 2.0), <=, clip.height / 2.0 + 1e-4);
    }
    corners[0][i] = poses[i].m[2] + poses[i].m[5];
    corners[1][i] = in_scene.m[2] + in_scene.m[5];
    for (gint k = 0; k < 2 && i >= 2; k++)
      energy[k] += pow (corners[k][i] - 2 * corners[k][i - 1] + corners[k][i - 2], 2);
    *end = gcv_matrix_multiply (in_scene, gcv_matrix_invert (centre)).m[2];
  }
  return sqrt (energy[1] / energy[0]);
}

static void
test_follows_a_pan_without_the_shake (void)
{
  for (gint i = 0; i < 4; i++) {
    const Clip clip = { { 30, 0.05, FALSE }, i % 2 * 30, i / 2 ? 360 : 640, i / 2 ? 640 : 360, 3,
      4 };
    gdouble end;

    g_assert_cmpfloat (stabilise (clip, &end), <, clip.lookahead> 0 ? 0.02 : 0.15);
    g_assert_cmpfloat_with_epsilon (end, clip.pan * (FRAMES - 1), clip.params.margin * clip.width);
  }
}

static void
test_tripod (void)
{
  gdouble end;

  g_assert_cmpfloat (stabilise ((Clip){ { 30, 0.05, TRUE }, 0, 640, 360, 0.1, 6 }, &end), <, 1e-6);
  g_assert_cmpfloat_with_epsilon (end, 0, 1e-6);
}

static void
test_never_a_border (void)
{
  static const gint sizes[][2] = { { 640, 360 }, { 400, 400 }, { 90, 700 } };
  static const gdouble margins[] = { 0, 0.05, 0.4 }, smoothings[] = { 0, 30, 3600 };
  gdouble end;

  for (gint i = 0; i < 81; i++) {
    stabilise ((Clip){ { smoothings[i % 3], margins[i / 3 % 3], i / 27 == 2 }, i / 27 * 5,
                   sizes[i / 9 % 3][0], sizes[i / 9 % 3][1], 20, 80 },
        &end);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/path/known-plans", test_known_plans);
  g_test_add_func ("/predictor/learns-a-sway", test_predictor_learns_a_sway);
  g_test_add_func (
      "/stabiliser/follows-a-pan-without-the-shake", test_follows_a_pan_without_the_shake);
  g_test_add_func ("/stabiliser/tripod", test_tripod);
  g_test_add_func ("/stabiliser/never-a-border", test_never_a_border);
  return g_test_run ();
}
