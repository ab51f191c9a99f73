/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The matcher against brute force. */
#include "cuda/match/match.h"
#include "tests/match/synthetic.h"
#include "tests/support/backends.h"

typedef struct
{
  const guint8 *values;
  gint rows, length;
} Set;

static gint
brute_force (const guint8 *query, Set candidates, gint ratio_percent)
{
  gint64 first = G_MAXINT32, second = G_MAXINT32;
  gint nearest = -1;

  for (gint c = 0; c < candidates.rows; c++) {
    const guint8 *candidate = candidates.values + (gsize) c * candidates.length;
    gint distance = 0;

#pragma omp simd reduction(+ : distance)
    for (gint k = 0; k < candidates.length; k++)
      distance += (query[k] - candidate[k]) * (query[k] - candidate[k]);
    second = MIN (second, MAX (first, distance));
    nearest = distance < first ? c : nearest;
    first = MIN (first, distance);
  }
  return candidates.rows >= 2 && first * 100 * 100 < second * ratio_percent * ratio_percent
      ? nearest
      : -1;
}

static GcvArray *
upload (GcvStream *stream, Set set)
{
  return synthetic_upload (stream, GCV_TYPE_U8, set.rows, set.length, set.values);
}

/* Checks every @step-th query, and returns how many of those have a match. */
static gint
check_arrays (
    GcvStream *stream, GcvArray *arrays[2], Set queries, Set candidates, gint percent, gint step)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GcvMatcher) matcher = gcv_matcher_new (stream, NULL);
  g_autoptr (GcvArray) matches =
      gcv_matcher_match (matcher, arrays[0], arrays[1], percent / 100.0, &error);
  gint matched = 0;

  g_assert_no_error (error);
  g_assert_cmpint (matches->rows, ==, queries.rows);

  const gint32 *found = gcv_array_read (matches, NULL);
  for (gint i = 0; i < queries.rows; i += step) {
    g_assert_cmpint (found[i], ==,
        brute_force (queries.values + (gsize) i * queries.length, candidates, percent));
    matched += found[i] >= 0;
  }
  gcv_array_unref (arrays[0]);
  gcv_array_unref (arrays[1]);
  return matched;
}

static gint
check (GcvStream *stream, Set queries, Set candidates, gint percent)
{
  GcvArray *arrays[] = { upload (stream, queries), upload (stream, candidates) };

  return check_arrays (stream, arrays, queries, candidates, percent, 1);
}

static gint
check_random (GcvStream *stream, gint query_count, gint candidate_count, gint length, gint step)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (query_count + 7 * candidate_count + length);
  g_autofree guint8 *to = synthetic_descriptors (rand, candidate_count, length);
  g_autofree guint8 *from = synthetic_lookalikes (rand, query_count, length, to, candidate_count);
  const Set queries = { from, query_count, length }, candidates = { to, candidate_count, length };
  GcvArray *arrays[] = { upload (stream, queries), upload (stream, candidates) };

  return check_arrays (stream, arrays, queries, candidates, 80, step);
}

static void
test_counts (GcvStream *stream)
{
  static const gint counts[] = { 0, 1, 2, 31, 33, 1000 };

  for (gsize q = 0; q < G_N_ELEMENTS (counts); q++) {
    for (gsize c = 0; c < G_N_ELEMENTS (counts); c++) {
      const gint matched = check_random (stream, counts[q], counts[c], 128, 1);

      if (counts[q] > 2 && counts[c] > 2)
        g_assert_true (matched > 0 && matched < counts[q]);
    }
  }
}

static void
test_lengths (GcvStream *stream)
{
  static const gint lengths[] = { 1, 3, 32, 61, 64, 65, 127, 129, 200, 256 };

  for (gsize i = 0; i < G_N_ELEMENTS (lengths); i++)
    g_assert_cmpint (check_random (stream, 130, 193, lengths[i], 1), >, 0);
}

/* Few distinct values give many ties, for the first place and for the second. */
static void
test_ties (GcvStream *stream)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  guint8 values[2][700][5];

  for (gsize i = 0; i < sizeof values; i++)
    ((guint8 *) values)[i] = g_rand_int_range (rand, 0, 4) * 85;

  const Set queries = { (guint8 *) values[0], 700, 5 },
            candidates = { (guint8 *) values[1], 700, 5 };
  const gint matched = check (stream, queries, candidates, 100);
  g_assert_true (matched > 100 && matched < 600);
}

static void
test_ratio_is_strict (GcvStream *stream)
{
  const Set query = { (const guint8[]){ 0 }, 1, 1 },
            candidates = { (const guint8[]){ 5, 4 }, 2, 1 };

  g_assert_cmpint (check (stream, query, candidates, 80), ==, 0);
  g_assert_cmpint (check (stream, query, candidates, 81), ==, 1);
}

static void
test_largest_distances (GcvStream *stream)
{
  guint8 values[4][GCV_MATCH_MAX_LENGTH] = { [1] = { 1 } };

  memset (values[2], 255, 2 * sizeof values[2]);
  values[3][9] = 254;

  const Set all = { (guint8 *) values, 4, GCV_MATCH_MAX_LENGTH };
  for (gint half = 0; half < 2; half++) {
    const Set candidates = { values[2 * half], 2, GCV_MATCH_MAX_LENGTH };

    g_assert_cmpint (check (stream, all, candidates, 100), ==, 4);
    g_assert_cmpint (check (stream, all, candidates, 99), ==, 2);
  }
}

static void
test_many (GcvStream *stream)
{
  g_assert_cmpint (check_random (stream, 100000, 40, 128, 7), >, 1000);
  g_assert_cmpint (check_random (stream, 40, 100000, 128, 1), >, 10);
}

static void
test_many_by_many (GcvStream *cpu, GcvStream *cuda)
{
  if (gcv_device_get_multiprocessors (gcv_stream_get_device (cuda)) < 8)
    g_test_skip ("The GPU is too small");
  else
    g_assert_cmpint (check_random (cuda, 100000, 100000, 128, 997), >, 10);
}

/* Whole numbers lose nothing. Nor do other evenly spaced values that fill the range. */
static void
test_floats (GcvStream *stream)
{
  static const struct
  {
    gint levels;
    gfloat offset, step;
  } cases[] = { { 201, 0, 1 }, { 256, -0.25f, 1 / 512.0f }, { 256, -3e30f, 1e28f }, { 1, 2, 0 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  guint8 bytes[2][150 * 24];
  gfloat floats[2][150 * 24];

  for (gsize c = 0; c < G_N_ELEMENTS (cases); c++) {
    GcvArray *arrays[2];

    for (gint set = 0; set < 2; set++) {
      for (gsize i = 0; i < sizeof bytes[0]; i++) {
        bytes[set][i] = g_rand_int_range (rand, 0, cases[c].levels);
        floats[set][i] = cases[c].offset + cases[c].step * bytes[set][i];
      }
      arrays[set] = synthetic_upload (stream, GCV_TYPE_F32, 150, 24, floats[set]);
    }
    const gint matched = check_arrays (
        stream, arrays, (Set){ bytes[0], 150, 24 }, (Set){ bytes[1], 150, 24 }, 95, 1);
    g_assert_cmpint (matched > 0, ==, cases[c].levels > 1);
  }
}

/* More images than one launch takes, among them empty ones and ones of a single descriptor. */
static void
test_images (GcvStream *stream)
{
  static const gint counts[] = { 20, 0, 1, 2, 70, 5, 9, 3 };
  const gint length = 40;
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  gint ends[41], n = 0;

  for (gsize j = 0; j < G_N_ELEMENTS (ends); j++)
    ends[j] = n += counts[j % G_N_ELEMENTS (counts)];

  g_autofree guint8 *scene = synthetic_descriptors (rand, 50, length);
  g_autofree guint8 *values = synthetic_lookalikes (rand, n, length, scene, 50);
  memcpy (values + length, values, length);

  g_autoptr (GcvArray) descriptors = upload (stream, (Set){ values, n, length });
  g_autoptr (GcvMatcher) matcher = gcv_matcher_new (stream, NULL);
  g_autoptr (GcvArray) matrix =
      gcv_matcher_match_images (matcher, descriptors, ends, G_N_ELEMENTS (ends), 0.8, NULL);
  const gint32 *found = gcv_array_read (matrix, NULL);

  g_assert_true (matrix->rows == G_N_ELEMENTS (ends) && matrix->columns == n);
  g_assert_true (found[0] == -1 && found[1] == -1);
  for (gint j = 0, begin = 0; j < matrix->rows; begin = ends[j++]) {
    const Set image = { values + begin * length, ends[j] - begin, length };

    for (gint i = 0; i < n; i++) {
      const gboolean alone = image.rows == 1 && i == begin;

      g_assert_cmpint (
          found[j * n + i], ==, alone ? 0 : brute_force (values + i * length, image, 80));
    }
  }
}

static void
assert_refused (GcvStream *stream, GcvType type, gint length, gconstpointer values,
    const gint ends[2], gdouble ratio)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GcvMatcher) matcher = gcv_matcher_new (stream, NULL);
  g_autoptr (GcvArray) descriptors = synthetic_upload (stream, type, 2, length, values);

  g_assert_null (gcv_matcher_match_images (matcher, descriptors, ends, 2, ratio, &error));
  g_assert_error (error, GCV_ERROR, GCV_ERROR_INVALID);
}

static void
test_bad_input (GcvStream *stream)
{
  static const guint8 zeros[1024];
  static const gint ends[] = { 1, 2 };

  assert_refused (stream, GCV_TYPE_U8, 257, zeros, ends, 0.8);
  assert_refused (stream, GCV_TYPE_I32, 8, zeros, ends, 0.8);
  assert_refused (stream, GCV_TYPE_U8, 8, zeros, ends, 0);
  assert_refused (stream, GCV_TYPE_U8, 8, zeros, ends, NAN);
  assert_refused (stream, GCV_TYPE_U8, 8, zeros, (const gint[]){ 3, 2 }, 0.8);
  assert_refused (stream, GCV_TYPE_U8, 8, zeros, (const gint[]){ 1, 3 }, 0.8);
  assert_refused (stream, GCV_TYPE_F32, 1, (const gfloat[]){ 1, NAN }, ends, 0.8);
  assert_refused (stream, GCV_TYPE_F32, 1, (const gfloat[]){ -INFINITY, 1 }, ends, 0.8);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/matcher/counts", test_counts);
  test_add_for_backends ("/matcher/lengths", test_lengths);
  test_add_for_backends ("/matcher/ties", test_ties);
  test_add_for_backends ("/matcher/ratio-is-strict", test_ratio_is_strict);
  test_add_for_backends ("/matcher/largest-distances", test_largest_distances);
  test_add_for_backends ("/matcher/floats", test_floats);
  test_add_for_backends ("/matcher/images", test_images);
  test_add_for_backends ("/matcher/bad-input", test_bad_input);
  test_add_for_backends ("/matcher/many", test_many);
  test_add_comparison ("/matcher/many-by-many", test_many_by_many);
  return g_test_run ();
}
