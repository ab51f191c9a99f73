/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/match.h"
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
  state.params.consecutive = TRUE;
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
};

BENCH_REGISTER (cases)
