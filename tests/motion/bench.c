/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/bench.h"

#include "cuda/motion/motion.h"

typedef struct
{
  GcvMotionEstimator *estimator;
  gint cuts;
} State;

static gpointer
set_up (const BenchClip *clip, gint variant, GError **error)
{
  g_autofree State *state = g_new0 (State, 1);

  state->estimator = gcv_motion_estimator_new (clip->stream, clip->width, clip->height, error);
  return state->estimator ? g_steal_pointer (&state) : NULL;
}

static gboolean
run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  State *state = data;
  const GcvMotion *motion =
      gcv_motion_estimator_process (state->estimator, bench_clip_frame (clip, index), NULL, error);

  state->cuts += motion && motion->camera.cut;
  return motion != NULL;
}

static void
tear_down (gpointer data, GString *remark)
{
  State *state = data;

  g_string_append_printf (remark, "%d cuts", state->cuts);
  gcv_motion_estimator_free (state->estimator);
  g_free (state);
}

static const BenchCase cases[] = {
  { "motion", NULL, { 0 }, FALSE, 0, set_up, run, tear_down },
};

BENCH_REGISTER (cases)
