/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/bench.h"

#include "cuda/saliency/saliency.h"

#define PEER "PyTorch graph"
#define PEER_MS 2.42
#define INTERVAL (1.0 / 30)

enum
{
  ITTI,
  ITTI_MAXNORM,
  GAZE,
  GAZE_FOVEATED,
};

typedef struct
{
  GcvSaliency *saliency;
  /* Only for gaze, which cannot do without. */
  GcvMotionEstimator *estimator;
  GcvSaliencyParams params;
  gint regions;
} State;

static gpointer
set_up (const BenchClip *clip, gint variant, GError **error)
{
  g_autofree State *state = g_new0 (State, 1);
  g_autoptr (GcvGazeWeights) weights = NULL;

  if (variant >= GAZE && !(weights = gcv_gaze_weights_load (NULL, error)))
    return NULL;
  state->params = gcv_saliency_defaults;
  state->params.foveate = variant == GAZE_FOVEATED;
  if (variant == ITTI_MAXNORM)
    state->params.itti.normalization = GCV_NORMALIZATION_MAXNORM;
  state->saliency = gcv_saliency_new (clip->stream, clip->width, clip->height, weights, error);
  if (state->saliency && weights &&
      !(state->estimator =
              gcv_motion_estimator_new (clip->stream, clip->width, clip->height, error)))
    g_clear_pointer (&state->saliency, gcv_saliency_free);
  return state->saliency ? g_steal_pointer (&state) : NULL;
}

static gboolean
run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  State *state = data;
  g_auto (GcvSaliencyResult) result = { 0 };
  const GcvFrame *frame = bench_clip_frame (clip, index);
  const GcvMotion *motion = NULL;

  if (state->estimator &&
      !(motion = gcv_motion_estimator_submit (state->estimator, frame, NULL, error)))
    return FALSE;

  const gboolean ok = gcv_saliency_process (
      state->saliency, frame, motion, INTERVAL, &state->params, &result, error);
  if (motion)
    gcv_motion_estimator_collect (state->estimator);
  state->regions = result.region_count;
  return ok;
}

static void
tear_down (gpointer data, GString *remark)
{
  State *state = data;

  g_string_append_printf (remark, "%d regions", state->regions);
  g_clear_pointer (&state->estimator, gcv_motion_estimator_free);
  gcv_saliency_free (state->saliency);
  g_free (state);
}

static const BenchCase cases[] = {
  { "saliency itti", PEER, { PEER_MS }, FALSE, ITTI, set_up, run, tear_down },
  { "saliency itti maxnorm", NULL, { 0 }, FALSE, ITTI_MAXNORM, set_up, run, tear_down },
  { "saliency gaze with motion", NULL, { 0 }, FALSE, GAZE, set_up, run, tear_down },
  { "saliency gaze foveated", NULL, { 0 }, FALSE, GAZE_FOVEATED, set_up, run, tear_down },
};

BENCH_REGISTER (cases)
