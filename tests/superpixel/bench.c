/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/bench.h"

#include "cuda/superpixel/objects/objects.h"
#include "cuda/superpixel/superpixel.h"

#define COUNT 2000
#define SEED_INTERVAL 25
#define PEER "gSLICr"
#define PEER_MS 1.11

enum
{
  VIDEO,
  FIRST_FRAME,
  SCENE_CUT,
  OBJECTS,
};

typedef struct
{
  GcvSuperpixel *superpixel;
  GcvMotionEstimator *estimator;
  gint variant;
  /* Unlike the clip. */
  GcvArena *arena;
  GcvFrame other_scene;
  GcvObjects *objects;
  guint8 *seed;
  gint count, cuts, area;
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
  if (variant == OBJECTS) {
    state->seed = g_malloc0 ((gsize) clip->width * clip->height);
    for (gint y = clip->height / 4; y < clip->height * 3 / 4; y++)
      memset (state->seed + (gsize) y * clip->width + clip->width * 2 / 5, 1, clip->width / 5);
  }
  return state;
}

/* The object is a tenth of the frame. It is given again now and then, as it is no real one. */
static gboolean
submit_objects (State *state, const BenchClip *clip, gint index, const GcvMotion *motion,
    GcvObjectsResult *result, GError **error)
{
  const gboolean seeds = !state->objects || index % SEED_INTERVAL == 0;

  if (!state->objects && !(state->objects = gcv_objects_new (clip->stream, motion, 1, error)))
    return FALSE;
  return gcv_objects_submit (state->objects, bench_clip_frame (clip, index), motion,
      seeds ? state->seed : NULL, result, error);
}

static gboolean
run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  State *state = data;
  GcvSuperpixelParams params = GCV_SUPERPIXEL_PARAMS_DEFAULT;
  g_auto (GcvSuperpixelResult) result = { 0 };
  g_auto (GcvObjectsResult) objects = { 0 };
  const gboolean cut_away = state->variant == SCENE_CUT && index % 2;
  const GcvFrame *frame = cut_away ? &state->other_scene : bench_clip_frame (clip, index);
  const GcvMotion *motion = NULL;

  params.count = COUNT;
  params.temporal = state->variant != FIRST_FRAME;
  if ((params.temporal &&
          !(motion = gcv_motion_estimator_submit (state->estimator, frame, NULL, error))) ||
      (state->seed && !submit_objects (state, clip, index, motion, &objects, error)) ||
      !gcv_superpixel_submit (state->superpixel, frame, motion, &params, &result, error) ||
      (state->seed && !gcv_stream_follow (clip->stream, objects.stream, error)) ||
      (motion && !gcv_motion_estimator_wait (state->estimator, error)) ||
      !gcv_superpixel_collect (state->superpixel, &result, error))
    return FALSE;
  state->count = result.count;
  state->area = state->seed ? objects.report->area : 0;
  state->cuts += result.start == GCV_SUPERPIXEL_SCENE_CUT;
  return TRUE;
}

static void
tear_down (gpointer data, GString *remark)
{
  State *state = data;

  g_string_append_printf (remark, "%d superpixels, %d cuts", state->count, state->cuts);
  if (state->seed)
    g_string_append_printf (remark, ", an object of %d pixels", state->area);
  g_clear_pointer (&state->objects, gcv_objects_free);
  g_free (state->seed);
  gcv_motion_estimator_free (state->estimator);
  gcv_superpixel_free (state->superpixel);
  g_clear_pointer (&state->arena, gcv_arena_free);
  g_free (state);
}

static const BenchCase cases[] = {
  { "superpixel video", PEER, { PEER_MS }, FALSE, VIDEO, set_up, run, tear_down },
  { "superpixel objects", PEER, { PEER_MS }, FALSE, OBJECTS, set_up, run, tear_down },
  { "superpixel first frame", PEER, { PEER_MS }, FALSE, FIRST_FRAME, set_up, run, tear_down },
  { "superpixel scene cut", PEER, { PEER_MS }, FALSE, SCENE_CUT, set_up, run, tear_down },
};

BENCH_REGISTER (cases)
