/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cross-check, the window and marks, on views of a row of numbered points. */
#include "tests/match/synthetic.h"
#include "tests/support/backends.h"

#define POINTS 400
#define LENGTH GCV_SIFT_DESCRIPTOR_SIZE

typedef struct
{
  GcvStream *stream;
  GcvTracker *tracker;
  GcvTrackerParams params;
  guint8 *descriptors;
  GcvTrackerResult result;
} Fixture;

static Fixture
fixture_new (GcvStream *stream)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  Fixture fixture = { stream, .tracker = gcv_tracker_new (stream, NULL) };

  gcv_tracker_params_init (&fixture.params);
  fixture.descriptors = synthetic_descriptors (rand, POINTS, LENGTH);
  return fixture;
}

static void
fixture_clear (Fixture *fixture)
{
  gcv_tracker_result_clear (&fixture->result);
  gcv_tracker_free (fixture->tracker);
  g_free (fixture->descriptors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, fixture_clear)

static gfloat
height_of (gint point)
{
  return point * point % 101;
}

/* Shows @count points from @first on, the first at x = 0. */
static GcvSiftFeatures
view (const Fixture *fixture, gint first, gint count)
{
  GcvPointPair pairs[POINTS] = { 0 };

  for (gint i = 0; i < count; i++)
    pairs[i] = (GcvPointPair){ .x = 10 * i, .y = height_of (first + i) };
  return synthetic_features (
      fixture->stream, pairs, count, FALSE, fixture->descriptors + first * LENGTH);
}

static const GcvTrackerResult *
step (Fixture *fixture, gint first, gint count, const GcvSiftFeatures *reference)
{
  g_auto (GcvSiftFeatures) frame = view (fixture, first, count);

  gcv_tracker_result_clear (&fixture->result);
  synthetic_step (fixture->tracker, &fixture->params, &frame, reference, &fixture->result);
  return &fixture->result;
}

static void
test_matches (GcvStream *stream)
{
  g_auto (Fixture) fixture = fixture_new (stream);
  g_auto (GcvSiftFeatures) reference = view (&fixture, 30, 100);
  const GcvTrackerResult *result = step (&fixture, 0, 80, &reference);
  const GcvMatch *matches = gcv_array_read (result->matches, NULL);
  const GcvPointPair *points = gcv_array_read (result->points, NULL);

  g_assert_true (result->count == 50 && result->matches->rows == 50 && result->points->rows == 50);
  for (gint i = 0; i < result->count; i++) {
    const GcvPointPair expected = { 300 + 10 * i, height_of (30 + i), 10 * i, height_of (30 + i) };

    g_assert_true (matches[i].index == 30 + i && matches[i].reference_index == i);
    g_assert_cmpmem (&points[i], sizeof *points, &expected, sizeof expected);
  }
  g_assert_cmpfloat_with_epsilon (result->matrices[0][2], 300, 0.001);
}

/* Two of the frame's points are equally like one in the reference. */
static void
test_cross_check (GcvStream *stream)
{
  g_auto (Fixture) fixture = fixture_new (stream);
  g_auto (GcvSiftFeatures) reference = view (&fixture, 0, 20);

  memcpy (fixture.descriptors + 20 * LENGTH, fixture.descriptors, LENGTH);
  fixture.params.reference_kind = GCV_REFERENCE_PREVIOUS;
  g_assert_cmpint (step (&fixture, 0, 21, &reference)->count, ==, 19);
  /* Its neighbours vouch for the right one. */
  fixture.params.reference_kind = GCV_REFERENCE_PICTURE;
  g_assert_cmpint (step (&fixture, 0, 21, &reference)->count, ==, 20);
  fixture.params.cross_check = FALSE;
  g_assert_cmpint (step (&fixture, 0, 21, &reference)->count, ==, 21);
}

static void
test_window (GcvStream *stream)
{
  g_auto (Fixture) fixture = fixture_new (stream);

  fixture.params.window = GCV_TRACKER_MAX_WINDOW;
  for (gint frame = 0; frame < GCV_TRACKER_MAX_WINDOW + 3; frame++) {
    const gint count = 70 - frame % 3;
    GcvArray *matrix = step (&fixture, 2 * frame, count, NULL)->correspondence;
    const gint32 *found = gcv_array_read (matrix, NULL);

    g_assert_true (matrix->rows == GCV_TRACKER_MAX_WINDOW && matrix->columns == count);
    for (gint k = 0; k < matrix->rows * count; k++) {
      const gint back = k / count + 1, there = k % count + 2 * back;
      const gboolean seen = back <= frame && there < 70 - (frame - back) % 3;

      g_assert_cmpint (found[k], ==, seen ? there : -1);
    }
  }
}

static void
test_empty_frames (GcvStream *stream)
{
  g_auto (Fixture) fixture = fixture_new (stream);
  g_auto (GcvSiftFeatures) empty = view (&fixture, 0, 0);
  g_auto (GcvSiftFeatures) full = view (&fixture, 0, 40);

  fixture.params.marks = GCV_MARKS_SEGMENTS;
  for (gint i = 0; i < 6; i++) {
    const gint count = i % 3 == 2 ? 40 : 0;
    const GcvTrackerResult *result = step (&fixture, 0, count, i % 3 == 0 ? &full : &empty);

    g_assert_true (result->count == 0 && !result->instances);
    g_assert_cmpuint (gcv_array_get_size (result->correspondence), ==, count * sizeof (gint32));
  }
}

static void
test_marks (GcvStream *stream)
{
  g_auto (Fixture) fixture = fixture_new (stream);
  g_auto (GcvSiftFeatures) reference = view (&fixture, 0, 40);

  /* The frame's first point matches the wrong place. */
  memcpy (fixture.descriptors + 10 * LENGTH, fixture.descriptors, LENGTH);
  for (GcvMarks style = GCV_MARKS_SEGMENTS; style <= GCV_MARKS_KEYPOINTS; style++) {
    fixture.params.marks = style;

    const GcvTrackerResult *result = step (&fixture, 10, 30, &reference);
    const gfloat *inliers = gcv_array_read (result->inlier_marks, NULL);
    const gfloat *outliers = gcv_array_read (result->outlier_marks, NULL);

    g_assert_true (isnan (inliers[0]) && outliers[0] == 0);
    g_assert_true (inliers[4] == 10 && isnan (outliers[4]));
    g_assert_cmpfloat (inliers[6], ==, style == GCV_MARKS_SEGMENTS ? 110 : 4);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/tracker/matches", test_matches);
  test_add_for_backends ("/tracker/cross-check", test_cross_check);
  test_add_for_backends ("/tracker/window", test_window);
  test_add_for_backends ("/tracker/empty-frames", test_empty_frames);
  test_add_for_backends ("/tracker/marks", test_marks);
  return g_test_run ();
}
