/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shared arithmetic against the published formulas, in double precision. */
#include "cuda/superpixel/split.h"
#include "tests/support/backends.h"

static void
test_lab (void)
{
  /* sRGB and CIELAB under D65. */
  static const gfloat known[][6] = { { 0, 0, 0, 0, 0, 0 }, { 255, 255, 255, 100, 0, 0 },
    { 255, 0, 0, 53.24f, 80.09f, 67.20f }, { 0, 255, 0, 87.73f, -86.18f, 83.18f },
    { 0, 0, 255, 32.30f, 79.19f, -107.86f }, { 255, 255, 0, 97.14f, -21.55f, 94.48f },
    { 255, 0, 255, 60.32f, 98.23f, -60.82f }, { 128, 128, 128, 53.59f, 0, 0 },
    { 10, 10, 10, 2.74f, 0, 0 } };
  gfloat linear_light[256];

  for (gint level = 0; level < 256; level++)
    linear_light[level] = (gfloat) gcv_srgb_decode (level / 255.0);
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++) {
    const guint32 colour = gcv_sp_lab (linear_light, known[i][0], known[i][1], known[i][2]);

    for (gint c = 0; c < 3; c++) {
      const gdouble steps = gcv_sp_channel (colour, c) - (c > 0 ? GCV_SP_LAB_CENTRE : 0);

      g_assert_cmpfloat_with_epsilon (steps, known[i][3 + c] * GCV_SP_LAB_STEPS, 0.6);
    }
  }
}

static void
test_logarithms (void)
{
  for (gint i = -200; i <= 200; i++) {
    const gfloat value = powf (1.1f, (gfloat) i);

    g_assert_cmpfloat_with_epsilon (gcv_sp_log (value), log (value), 4e-6);
    g_assert_cmpfloat_with_epsilon (gcv_sp_log1p (value) / log1p (value), 1, 1e-6);
  }
}

/* By walking round the ring: the arcs that hold an edge neighbour. */
static gint
count_touching_arcs (guint mask)
{
  gint arcs = 0;

  for (gint start = 0; start < 8; start++) {
    gboolean touches = FALSE;

    if (mask >> (start + 7) % 8 & 1)
      continue;
    for (gint i = start; mask >> i % 8 & 1; i++)
      touches |= i % 2 == 0;
    arcs += touches;
  }
  return arcs;
}

static void
test_simple_points (void)
{
  for (guint mask = 0; mask < 256; mask++)
    g_assert_cmpint (gcv_sp_is_simple (mask), ==, count_touching_arcs (mask) == 1);
}

/* A slanted patch, far from the origin, where single precision would lose its scatter. */
#define SIDE 20
#define AREA (SIDE * SIDE)

static void
patch_pixel (gint index, gint lightness, gdouble pixel[5])
{
  const gint column = index % SIDE, row = index / SIDE;

  pixel[0] = 8000 + column + row;
  pixel[1] = 7000 + row + lightness;
  pixel[2] = lightness + index * 7 % 31;
  pixel[3] = 500 + index % 11;
  pixel[4] = 560 - index % 23;
}

static void
add_patch (gint lightness, GcvSpMoments *moments)
{
  for (gint i = 0; i < AREA; i++) {
    gdouble pixel[5];
    gint own[GCV_SP_MOMENTS];

    patch_pixel (i, lightness, pixel);
    gcv_sp_pixel_moments ((gint) pixel[0], (gint) pixel[1],
        gcv_sp_pack ((gfloat) pixel[2], (gfloat) pixel[3], (gfloat) pixel[4]), own);
    for (gint j = 0; j < GCV_SP_MOMENTS; j++)
      moments->of[j] += own[j];
  }
}

typedef struct
{
  gdouble area, means[5], scatter[5][5];
} Statistics;

static Statistics
measure_patches (const gint *lightnesses, gint count)
{
  Statistics statistics = { .area = count * AREA };
  gdouble pixel[5];

  for (gint i = 0; i < count * AREA; i++) {
    patch_pixel (i % AREA, lightnesses[i / AREA], pixel);
    for (gint j = 0; j < 5; j++)
      statistics.means[j] += pixel[j] / statistics.area;
  }
  for (gint i = 0; i < count * AREA; i++) {
    patch_pixel (i % AREA, lightnesses[i / AREA], pixel);
    for (gint j = 0; j < 25; j++) {
      statistics.scatter[j / 5][j % 5] +=
          (pixel[j / 5] - statistics.means[j / 5]) * (pixel[j % 5] - statistics.means[j % 5]);
    }
  }
  return statistics;
}

static void
test_cost (void)
{
  const gint lightness = 100;
  const GcvSpWeights weights = { .colour = 0.08f, .smoothness = 8, .prior_area = 300 };
  const GcvSpPixel pixel = { 120, 510, 541, 8031, 7104 };
  const Statistics truth = measure_patches (&lightness, 1);
  GcvSpMoments moments = { 0 };

  add_patch (lightness, &moments);
  const GcvSpModel model = gcv_sp_model (moments.of, &weights, 0);

  const gdouble divisor = AREA + 50 * 300 - 3, xy = truth.scatter[0][1] / divisor;
  const gdouble xx = (300 * 300 + truth.scatter[0][0]) / divisor;
  const gdouble yy = (300 * 300 + truth.scatter[1][1]) / divisor, determinant = xx * yy - xy * xy;
  const gdouble x = pixel.x - truth.means[0], y = pixel.y - truth.means[1];
  const gdouble colour = pow (pixel.l - truth.means[2], 2) + pow (pixel.a - truth.means[3], 2) +
      pow (pixel.b - truth.means[4], 2);

  g_assert_cmpfloat_with_epsilon (gcv_sp_cost (&model, &weights, &pixel, 3),
      0.08 * colour + (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant + log (determinant) -
          8 * 3,
      1e-2);
}

#define PRIOR_RATE (0.018 * 10000 * GCV_SP_LAB_RANGE * GCV_SP_LAB_RANGE)

static gdouble
evidence_of_patches (const gint *lightnesses, gint count)
{
  const Statistics truth = measure_patches (lightnesses, count);
  gdouble sum = 0;

  for (gint c = 2; c < 5; c++)
    sum += log1p (truth.scatter[c][c] / (2 * PRIOR_RATE));
  return -1.5 * log (truth.area) - (10000 + truth.area / 2) * sum;
}

static GcvSpPart
part_of_patch (gint lightness)
{
  const Statistics truth = measure_patches (&lightness, 1);
  GcvSpPart part = { .area = AREA };

  for (gint c = 0; c < 3; c++) {
    part.colour[c] = (gfloat) truth.means[2 + c];
    part.scatter[c] = (gfloat) truth.scatter[2 + c][2 + c];
  }
  return part;
}

static void
test_gain (void)
{
  const gint lightnesses[] = { 100, 160 };
  const GcvSpObjective objective = { .colour_scale = (gfloat) (0.5 / PRIOR_RATE) };
  const GcvSpPart first = part_of_patch (lightnesses[0]), second = part_of_patch (lightnesses[1]);

  g_assert_cmpfloat_with_epsilon (gcv_sp_gain (&first, &second, &objective),
      evidence_of_patches (lightnesses, 1) + evidence_of_patches (lightnesses + 1, 1) -
          evidence_of_patches (lightnesses, 2) + 2,
      1e-2);
}

/* The extremes of colour, whose squares only just fit. */
static void
test_points (void)
{
  GcvSpPointSums sums = { 0 };

  for (gint i = 0; i < GCV_SP_SAMPLES; i++)
    gcv_sp_add_point (
        &sums, (GcvSpPoint){ 8191, i }, gcv_sp_pack (i % 2 ? 400 : 0, 1023, i ? 1023 : 0), 1);

  const GcvSpPart part = gcv_sp_part_of_points (&sums, 10);
  g_assert_cmpfloat (part.area, ==, 640);
  g_assert_cmpfloat (part.x, ==, 8191);
  g_assert_cmpfloat (part.y, ==, 31.5);
  g_assert_cmpfloat (part.colour[0], ==, 200);
  g_assert_cmpfloat (part.scatter[0], ==, 640 * 200 * 200);
  g_assert_cmpfloat (part.scatter[1], ==, 0);
  g_assert_cmpfloat_with_epsilon (part.scatter[2], 10 * 1023.0 * 1023 * 63 / 64, 2);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/superpixel/model/lab", test_lab);
  g_test_add_func ("/superpixel/model/logarithms", test_logarithms);
  g_test_add_func ("/superpixel/model/simple-points", test_simple_points);
  g_test_add_func ("/superpixel/model/cost", test_cost);
  g_test_add_func ("/superpixel/model/gain", test_gain);
  g_test_add_func ("/superpixel/model/points", test_points);
  return g_test_run ();
}
