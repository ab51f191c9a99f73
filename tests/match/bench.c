/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/match.h"
#include "cuda/sift/sift.h"
#include "tests/bench/bench.h"
#include "tests/match/synthetic.h"

#define LENGTH 128
#define RATIO 0.8
#define MAX_CPU_DESCRIPTORS 2048
#define STEP_POINTS 2000
#define STEP_FRAMES 12

enum
{
  STEP_DEFAULT,
  STEP_WINDOW,
  STEP_FUNDAMENTAL,
  VIDEO_2000_TRACKS,
  VIDEO_DEFAULTS,
  VIDEO_PICTURE,
};

typedef struct
{
  GcvMatcher *matcher;
  GcvArray *queries, *candidates;
} OneWay;

static gpointer
one_way_set_up (const BenchClip *clip, gint count, GError **error)
{
  if (gcv_stream_get_backend (clip->stream) == GCV_BACKEND_CPU && count > MAX_CPU_DESCRIPTORS) {
    g_set_error_literal (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE, "too slow on the CPU");
    return NULL;
  }

  GcvMatcher *matcher = gcv_matcher_new (clip->stream, error);
  if (!matcher)
    return NULL;

  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree guint8 *candidates = synthetic_descriptors (rand, count, LENGTH);
  g_autofree guint8 *queries = synthetic_lookalikes (rand, count, LENGTH, candidates, count);
  const OneWay state = { matcher,
    synthetic_upload (clip->stream, GCV_TYPE_U8, count, LENGTH, queries),
    synthetic_upload (clip->stream, GCV_TYPE_U8, count, LENGTH, candidates) };
  return g_memdup2 (&state, sizeof state);
}

static gboolean
one_way_run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  OneWay *state = data;
  g_autoptr (GcvArray) matches =
      gcv_matcher_match (state->matcher, state->queries, state->candidates, RATIO, error);

  return matches != NULL;
}

static void
one_way_tear_down (gpointer data, GString *remark)
{
  OneWay *state = data;

  gcv_array_unref (state->queries);
  gcv_array_unref (state->candidates);
  gcv_matcher_free (state->matcher);
  g_free (state);
}

/* Frames of a camera that turns. Three quarters of the points match, and some of those are
 * misplaced. */
typedef struct
{
  GcvTracker *tracker;
  GcvTrackerParams params;
  GcvSiftFeatures frames[STEP_FRAMES];
  gint matches, inliers;
} Stream;

static GcvSiftFeatures
make_frame (GcvStream *stream, GRand *rand, const guint8 *scene, gint index)
{
  const gdouble motion[] = { 1, 0.002 * index, 3.0 * index, -0.002 * index, 1, 0, 1e-6 * index, 0,
    1 };
  g_autofree guint8 *descriptors = synthetic_descriptors (rand, STEP_POINTS, LENGTH);
  g_autofree GcvPointPair *pairs = g_new (GcvPointPair, STEP_POINTS);

  for (gint i = 0; i < STEP_POINTS; i++) {
    const gint point = (i + 37 * index) % STEP_POINTS;
    const gdouble noise = g_rand_int_range (rand, 0, 10) == 0 ? 100 : 0.5;

    pairs[i] = synthetic_project (motion, point * 733 % 1920, point * 389 % 1080);
    pairs[i].x += g_rand_double_range (rand, -noise, noise);
    pairs[i].y += g_rand_double_range (rand, -noise, noise);
    if (g_rand_int_range (rand, 0, 8) > 0)
      memcpy (descriptors + i * LENGTH, scene + point * LENGTH, LENGTH - 16);
  }
  return synthetic_features (stream, pairs, STEP_POINTS, FALSE, descriptors);
}

static gpointer
step_set_up (const BenchClip *clip, gint variant, GError **error)
{
  Stream state = { .tracker = gcv_tracker_new (clip->stream, error) };

  if (!state.tracker)
    return NULL;

  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree guint8 *scene = synthetic_descriptors (rand, STEP_POINTS, LENGTH);
  gcv_tracker_params_init (&state.params);
  state.params.reference_kind = GCV_REFERENCE_PREVIOUS;
  if (variant == STEP_WINDOW)
    state.params.window = 8;
  if (variant == STEP_FUNDAMENTAL)
    state.params.model = GCV_MODEL_FUNDAMENTAL;
  for (gint i = 0; i < STEP_FRAMES; i++)
    state.frames[i] = make_frame (clip->stream, rand, scene, i);
  return g_memdup2 (&state, sizeof state);
}

static gboolean
step_run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  Stream *state = data;
  g_auto (GcvTrackerResult) result = { 0 };

  synthetic_step (state->tracker, &state->params, &state->frames[(index + 1) % STEP_FRAMES],
      &state->frames[index % STEP_FRAMES], &result);

  state->matches = result.count;
  state->inliers = result.inliers;
  return TRUE;
}

static void
step_tear_down (gpointer data, GString *remark)
{
  Stream *state = data;

  g_string_append_printf (
      remark, "%d points, %d matches, %d inliers", STEP_POINTS, state->matches, state->inliers);
  for (gint i = 0; i < STEP_FRAMES; i++)
    gcv_sift_features_clear (&state->frames[i]);
  gcv_tracker_free (state->tracker);
  g_free (state);
}

/* The motion stage and cudamatch's whole step, on the clip's own features. */
typedef struct
{
  GcvMotionEstimator *estimator;
  GcvTracker *tracker;
  GcvTrackerParams params;
  GArray *views;
  gint64 keypoints, tracks;
  gint frames;
} Video;

static void
view_clear (gpointer view)
{
  gcv_sift_features_clear (&((GcvView *) view)->features);
}

static void
video_free (Video *state)
{
  g_clear_pointer (&state->tracker, gcv_tracker_free);
  g_clear_pointer (&state->estimator, gcv_motion_estimator_free);
  g_array_unref (state->views);
  g_free (state);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Video, video_free)

static gpointer
video_set_up (const BenchClip *clip, gint variant, GError **error)
{
  g_autoptr (Video) state = g_new0 (Video, 1);
  g_autoptr (GcvSift) sift = NULL;
  GcvSiftParams params;

  gcv_sift_params_init (&params, GCV_SIFT_PROFILE_FAST);
  gcv_tracker_params_init (&state->params);
  state->params.reference_kind =
      variant == VIDEO_PICTURE ? GCV_REFERENCE_PICTURE : GCV_REFERENCE_PREVIOUS;
  state->params.tracking = variant != VIDEO_PICTURE;
  if (variant == VIDEO_2000_TRACKS)
    params.max_features = state->params.carried_tracks = 1400;
  state->views = g_array_new (FALSE, TRUE, sizeof (GcvView));
  g_array_set_clear_func (state->views, view_clear);
  g_array_set_size (state->views, clip->buffers->len);
  if (!(sift = gcv_sift_new (clip->stream, clip->width, clip->height, &params, error)) ||
      !(state->estimator =
              gcv_motion_estimator_new (clip->stream, clip->width, clip->height, error)) ||
      !(state->tracker = gcv_tracker_new (clip->stream, error)))
    return NULL;

  for (guint i = 0; i < state->views->len; i++) {
    GcvView *view = &g_array_index (state->views, GcvView, i);

    view->picture = (GcvPicture){ clip->width, clip->height, clip->frames[i] };
    if (!gcv_sift_extract (sift, &clip->frames[i], NULL, &view->features, error))
      return NULL;
  }
  return g_steal_pointer (&state);
}

static gboolean
video_run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  Video *state = data;
  const GcvView *views = (const GcvView *) state->views->data;
  GcvView frame = views[bench_clip_position (clip, index + 1)];
  g_auto (GcvTrackerResult) result = { 0 };

  if ((state->params.tracking &&
          !(frame.motion = gcv_motion_estimator_submit (
                state->estimator, &frame.picture.pixels, NULL, error))) ||
      !gcv_tracker_step (state->tracker, &state->params, &frame,
          &views[bench_clip_position (clip, index)], &result, error))
    return FALSE;
  if (frame.motion) {
    gcv_motion_estimator_collect (state->estimator);
    state->tracks += result.tracks.ids->rows;
  }
  state->keypoints += frame.features.count;
  state->frames++;
  return TRUE;
}

static void
video_tear_down (gpointer data, GString *remark)
{
  g_autoptr (Video) state = data;
  const gint frames = MAX (state->frames, 1);

  g_string_append_printf (remark, "%d points, %d tracks seen", (gint) (state->keypoints / frames),
      (gint) (state->tracks / frames));
}

#define VIDEO(name, variant) \
  { \
    name, NULL, { 0 }, FALSE, variant, video_set_up, video_run, video_tear_down \
  }

#define STEP(name, variant) \
  { \
    name, NULL, { 0 }, TRUE, variant, step_set_up, step_run, step_tear_down \
  }

#define ONE_WAY(count, peer_ms) \
  { \
    "match " #count "x" #count, "PyTorch", { peer_ms }, TRUE, count, one_way_set_up, one_way_run, \
        one_way_tear_down \
  }

static const BenchCase cases[] = {
  ONE_WAY (2048, 0.122),
  ONE_WAY (8192, 0.66),
  ONE_WAY (16384, 2.20),
  STEP ("match step", STEP_DEFAULT),
  STEP ("match step, window 8", STEP_WINDOW),
  STEP ("match step, fundamental", STEP_FUNDAMENTAL),
  VIDEO ("match + motion, 2000 tracks", VIDEO_2000_TRACKS),
  VIDEO ("match + motion, defaults", VIDEO_DEFAULTS),
  VIDEO ("match a picture, no tracks", VIDEO_PICTURE),
};

BENCH_REGISTER (cases)
