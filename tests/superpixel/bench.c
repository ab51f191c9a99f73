/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/bench.h"

#include "cuda/superpixel/superpixel.h"

#define COUNT 2000
#define PEER "gSLICr"
#define PEER_MS 1.11

enum
{
  VIDEO,
  FIRST_FRAME,
  SCENE_CUT,
};

typedef struct
{
  GcvSuperpixel *superpixel;
  GcvMotionEstimator *estimator;
  gint variant;
  /* Unlike the clip. */
  GcvArena *arena;
  GcvFrame other_scene;
  gint count, cuts;
} State;

static gpointer
set_up (const BenchClip *clip, gint variant, GError **error)
{
  State *state = g_new0 (State, 1);

  state->superpixel = gcv_superpixel_new (clip->stream, 0);
  state->estimator = gcv_motion_estimator_new (clip->stream, clip->width, clip->height, NULL);
  state->variant = variant;
  if (variant == SCENE_CUT) {
    g_autoptr (TestImage) scene = test_image_new_scene (clip->width, clip->height, 0, 0, 7);

    state->arena = gcv_arena_new (clip->stream);
    state->other_scene = test_image_to_frame (scene, GCV_FORMAT_NV12, state->arena);
  }
  return state;
}

static gboolean
run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  State *state = data;
  GcvSuperpixelParams params = GCV_SUPERPIXEL_PARAMS_DEFAULT;
  g_auto (GcvSuperpixelResult) result = { 0 };
  const gboolean cut_away = state->variant == SCENE_CUT && index % 2;
  const GcvFrame *frame = cut_away ? &state->other_scene : bench_clip_frame (clip, index);
  const GcvMotion *motion = NULL;

  params.count = COUNT;
  params.temporal = state->variant != FIRST_FRAME;
  if ((params.temporal &&
          !(motion = gcv_motion_estimator_submit (state->estimator, frame, NULL, error))) ||
      !gcv_superpixel_submit (state->superpixel, frame, motion, &params, &result, error) ||
      (motion && !gcv_motion_estimator_wait (state->estimator, error)) ||
      !gcv_superpixel_collect (state->superpixel, &result, error))
    return FALSE;
  state->count = result.count;
  state->cuts += result.start == GCV_SUPERPIXEL_SCENE_CUT;
  return TRUE;
}

static void
tear_down (gpointer data, GString *remark)
{
  State *state = data;

  g_string_append_printf (remark, "%d superpixels, %d cuts", state->count, state->cuts);
  gcv_motion_estimator_free (state->estimator);
  gcv_superpixel_free (state->superpixel);
  g_clear_pointer (&state->arena, gcv_arena_free);
  g_free (state);
}

static const BenchCase cases[] = {
  { "superpixel video", PEER, { PEER_MS }, FALSE, VIDEO, set_up, run, tear_down },
  { "superpixel first frame", PEER, { PEER_MS }, FALSE, FIRST_FRAME, set_up, run, tear_down },
  { "superpixel scene cut", PEER, { PEER_MS }, FALSE, SCENE_CUT, set_up, run, tear_down },
};

BENCH_REGISTER (cases)
