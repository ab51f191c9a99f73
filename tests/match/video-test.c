/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracks and instances on pictures, with SIFT and the motion stage before them. */
#include "cuda/match/tracker.h"
#include "cuda/match/tracks-work.h"
#include "cuda/sift/sift.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

#define WIDTH 256
#define HEIGHT 160
#define PAN_X 3
#define PAN_Y 1

typedef struct
{
  GcvStream *stream;
  GcvSift *sift;
  GcvMotionEstimator *estimator;
  GcvTracker *tracker;
  GcvTrackerParams params;
  GcvView frame, previous;
  GcvTrackerResult result;
} Fixture;

static Fixture
fixture_new (GcvStream *stream)
{
  GcvSiftParams params;

  gcv_sift_params_init (&params, GCV_SIFT_PROFILE_FAST);
  params.contrast_threshold = 0.02f;

  Fixture fixture = { stream, gcv_sift_new (stream, WIDTH, HEIGHT, &params, NULL),
    gcv_motion_estimator_new (stream, WIDTH, HEIGHT, NULL),
    .tracker = gcv_tracker_new (stream, NULL) };
  gcv_tracker_params_init (&fixture.params);
  fixture.params.reference_kind = GCV_REFERENCE_PREVIOUS;
  fixture.params.trails = TRUE;
  return fixture;
}

static void
fixture_clear (Fixture *f)
{
  gcv_tracker_result_clear (&f->result);
  gcv_sift_features_clear (&f->frame.features);
  gcv_sift_features_clear (&f->previous.features);
  gcv_tracker_free (f->tracker);
  gcv_motion_estimator_free (f->estimator);
  gcv_sift_free (f->sift);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, fixture_clear)

/* Takes @image. The reference is @picture, or else the frame before. */
static const GcvTracksResult *
step (Fixture *f, TestImage *image, const GcvView *picture)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (f->stream);
  const GcvFrame pixels = test_image_to_frame (image, GCV_FORMAT_RGB, arena);

  gcv_sift_features_clear (&f->previous.features);
  gcv_tracker_result_clear (&f->result);
  f->previous = f->frame;
  f->frame = (GcvView){ .picture = { WIDTH, HEIGHT, pixels } };
  g_assert_true (gcv_sift_extract (f->sift, &pixels, NULL, &f->frame.features, NULL));
  f->frame.motion = gcv_motion_estimator_submit (f->estimator, &pixels, NULL, NULL);
  g_assert_true (gcv_motion_estimator_wait (f->estimator, NULL));

  const GcvView *previous = f->previous.features.keypoints ? &f->previous : NULL;
  g_assert_true (gcv_tracker_step (
      f->tracker, &f->params, &f->frame, picture ? picture : previous, &f->result, NULL));
  g_free (image);
  return &f->result.tracks;
}

/* A noisy pan. In frames 4 to 7, a card covers the middle. */
static TestImage *
film (gint frame)
{
  TestImage *image = test_image_new_scene (WIDTH, HEIGHT, PAN_X * frame, PAN_Y * frame, 1);
  g_autoptr (TestImage) card = test_image_new_scene (64, HEIGHT, 0, 0, 2);

  if (frame >= 4 && frame < 8)
    test_image_paste (image, card, 96, 0);
  test_image_add_noise (image, 2, frame);
  return image;
}

static const GcvTrackPoint *
find_track (const GcvTracksResult *result, gint64 id)
{
  const gint64 *ids = gcv_array_read (result->ids, NULL);
  const GcvTrackPoint *points = gcv_array_read (result->points, NULL);

  for (gint i = 0; i < result->ids->rows; i++) {
    if (ids[i] == id)
      return &points[i];
  }
  return NULL;
}

static void
assert_keypoints_lie_on_tracks (const Fixture *f)
{
  const GcvTracksResult *result = &f->result.tracks;
  const GcvSiftKeypoint *keypoints = gcv_array_read (f->frame.features.keypoints, NULL);
  const gint64 *ids = gcv_array_read (result->keypoint_ids, NULL);

  g_assert_cmpint (result->keypoint_ids->rows, ==, f->frame.features.count);
  g_assert_cmpint (result->ids->rows, <=, f->frame.features.count + f->params.carried_tracks);
  for (gint i = 0; i < result->keypoint_ids->rows; i++) {
    const GcvTrackPoint *point = find_track (result, ids[i]);

    g_assert_nonnull (point);
    g_assert_cmpfloat (hypot (point->x - keypoints[i].x, point->y - keypoints[i].y), <,
        MAX (keypoints[i].size, 4));
  }
}

static void
test_occlusion (GcvStream *stream)
{
  const gint last = 10;
  g_auto (Fixture) f = fixture_new (stream);
  g_autoptr (GcvArray) first = gcv_array_ref (step (&f, film (0), NULL)->points);
  const GcvTrackPoint *starts = gcv_array_read (first, NULL);
  gint covered = 0, shown_covered = 0, found_again = 0;

  for (gint frame = 1; frame <= last; frame++) {
    const GcvTracksResult *result = step (&f, film (frame), NULL);

    assert_keypoints_lie_on_tracks (&f);
    for (gint id = 0; id < first->rows; id++) {
      const GcvTrackPoint *point = find_track (result, id);
      const gfloat x = starts[id].x - PAN_X * frame, y = starts[id].y - PAN_Y * frame;

      if (fabsf (starts[id].x - PAN_X * 6 - 128) > 18 || starts[id].y < 16)
        continue;
      covered += frame == 6;
      shown_covered += frame == 6 && point;
      found_again +=
          frame == last && point && hypot (point->x - x, point->y - y) < 0.5 && point->age == last;
    }
  }
  g_assert_cmpint (covered, >, 30);
  g_assert_cmpint (shown_covered, <=, covered / 20);
  g_assert_cmpint (found_again, >=, covered * 9 / 10);
}

static void
test_limit (GcvStream *stream)
{
  for (gint limit = 0; limit <= 7; limit += 7) {
    g_auto (Fixture) f = fixture_new (stream);

    f.params.carried_tracks = limit;
    for (gint frame = 0; frame < 6; frame++) {
      step (&f, film (frame), NULL);
      assert_keypoints_lie_on_tracks (&f);
    }
  }
}

static void
test_cut (GcvStream *stream)
{
  g_auto (Fixture) f = fixture_new (stream);

  step (&f, film (0), NULL);
  step (&f, film (1), NULL);

  const GcvTracksResult *result = step (&f, test_image_new_scene (WIDTH, HEIGHT, 17, 9, 5), NULL);
  const GcvTrackPoint *points = gcv_array_read (result->points, NULL);
  g_assert_cmpint (result->points->rows, ==, f.frame.features.count);
  for (gint i = 0; i < result->points->rows; i++)
    g_assert_cmpfloat (points[i].age, ==, 0);
}

static void
test_trails (GcvStream *stream)
{
  g_auto (Fixture) f = fixture_new (stream);

  for (gint frame = 0; frame < 3; frame++)
    step (&f, film (frame), NULL);

  const GcvTrackPoint *points = gcv_array_read (f.result.tracks.points, NULL);
  const GcvPointPair *trail = gcv_array_read (f.result.tracks.trails, NULL);
  g_assert_true (
      points[0].age == 2 && trail[0].x == points[0].x && trail[1].x == trail[0].reference_x);
  g_assert_cmpfloat_with_epsilon (trail[1].reference_x, points[0].x + 2 * PAN_X, 0.5);
  for (gint age = 2; age < GCV_TRAIL_LENGTH; age++)
    g_assert_true (isnan (trail[age].x));
}

static void
assert_equal_arrays (GcvArray *a, GcvArray *b)
{
  g_assert_cmpmem (gcv_array_read (a, NULL), gcv_array_get_size (a), gcv_array_read (b, NULL),
      gcv_array_get_size (b));
}

static void
assert_equal_results (const GcvTrackerResult *a, const GcvTrackerResult *b)
{
  g_assert_cmpmem (a->matrices, sizeof a->matrices, b->matrices, sizeof b->matrices);
  assert_equal_arrays (a->matches, b->matches);
  assert_equal_arrays (a->tracks.ids, b->tracks.ids);
  assert_equal_arrays (a->tracks.points, b->tracks.points);
  assert_equal_arrays (a->tracks.keypoint_ids, b->tracks.keypoint_ids);
  assert_equal_arrays (a->tracks.trails, b->tracks.trails);
}

static void
test_tracks_agree (GcvStream *cpu, GcvStream *cuda)
{
  g_auto (Fixture) expected = fixture_new (cpu);
  g_auto (Fixture) actual = fixture_new (cuda);

  for (gint frame = 0; frame < 16; frame++) {
    expected.params.carried_tracks = actual.params.carried_tracks = frame < 12 ? 2048 : 50;
    step (&expected, film (frame), NULL);
    step (&actual, film (frame), NULL);
    assert_equal_results (&actual.result, &expected.result);
  }
}

/* Two copies of a picture, and half of a third. */
static void
find_copies (Fixture *f)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (f->stream);
  g_autoptr (TestImage) logo = test_image_new_scene (96, 72, 0, 0, 3);
  g_autoptr (TestImage) half = test_image_new_scene (56, 72, 0, 0, 3);
  GcvView view = { .picture = { 96, 72, test_image_to_frame (logo, GCV_FORMAT_RGB, arena) } };
  g_autoptr (GcvSift) sift =
      gcv_sift_new (f->stream, 96, 72, &gcv_sift_get_work (f->sift)->search.params, NULL);
  TestImage *image = film (0);

  test_image_paste (image, logo, 4, 4);
  test_image_paste (image, logo, 130, 10);
  test_image_paste (image, half, 60, 84);
  g_assert_true (gcv_sift_extract (sift, &view.picture.pixels, NULL, &view.features, NULL));
  f->params.reference_kind = GCV_REFERENCE_PICTURE;
  f->params.max_instances = 5;
  step (f, image, &view);
  g_assert_cmpint (f->result.instances, ==, 3);
  gcv_sift_features_clear (&view.features);
}

static void
test_instances (GcvStream *stream)
{
  g_auto (Fixture) f = fixture_new (stream);

  find_copies (&f);
  g_assert_cmpfloat_with_epsilon (f.result.matrices[0][2] + f.result.matrices[1][2], 134, 1);
  g_assert_cmpfloat_with_epsilon (f.result.matrices[2][2], 60, 1);
}

static void
test_instances_agree (GcvStream *cpu, GcvStream *cuda)
{
  g_auto (Fixture) expected = fixture_new (cpu);
  g_auto (Fixture) actual = fixture_new (cuda);

  find_copies (&expected);
  find_copies (&actual);
  assert_equal_results (&actual.result, &expected.result);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/tracks/occlusion", test_occlusion);
  test_add_for_backends ("/tracks/limit", test_limit);
  test_add_for_backends ("/tracks/cut", test_cut);
  test_add_for_backends ("/tracks/trails", test_trails);
  test_add_comparison ("/tracks/back-ends-agree", test_tracks_agree);
  test_add_for_backends ("/instances/copies", test_instances);
  test_add_comparison ("/instances/back-ends-agree", test_instances_agree);
  return g_test_run ();
}
