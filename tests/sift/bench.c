/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/sift/sift.h"
#include "tests/bench/bench.h"

typedef struct
{
  GcvSift *sift;
  gint64 points;
  gint frames;
} State;

enum
{
  FAST_2000,
  FAST_8000,
  FAST_DEFAULTS,
  OPENCV_2000,
  OPENCV_DEFAULTS,
};

/* 0 is the profile's default. The lower threshold lets plainer pictures give 8000 points. */
static const struct
{
  GcvSiftProfile profile;
  gint max_features;
  gfloat contrast_threshold;
} variants[] = {
  [FAST_2000] = { GCV_SIFT_PROFILE_FAST, 2000, 0 },
  [FAST_8000] = { GCV_SIFT_PROFILE_FAST, 8000, 0.01f },
  [FAST_DEFAULTS] = { GCV_SIFT_PROFILE_FAST, 0, 0 },
  [OPENCV_2000] = { GCV_SIFT_PROFILE_OPENCV, 2000, 0 },
  [OPENCV_DEFAULTS] = { GCV_SIFT_PROFILE_OPENCV, 0, 0 },
};

static gpointer
set_up (const BenchClip *clip, gint variant, GError **error)
{
  g_autofree State *state = g_new0 (State, 1);
  GcvSiftParams params;

  gcv_sift_params_init (&params, variants[variant].profile);
  if (variants[variant].max_features)
    params.max_features = variants[variant].max_features;
  if (variants[variant].contrast_threshold > 0)
    params.contrast_threshold = variants[variant].contrast_threshold;
  state->sift = gcv_sift_new (clip->stream, clip->width, clip->height, &params, error);
  return state->sift ? g_steal_pointer (&state) : NULL;
}

static gboolean
run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  State *state = data;
  g_auto (GcvSiftFeatures) features = { 0 };

  if (!gcv_sift_extract (state->sift, bench_clip_frame (clip, index), NULL, &features, error))
    return FALSE;
  state->points += features.count;
  state->frames++;
  return TRUE;
}

static void
tear_down (gpointer data, GString *remark)
{
  State *state = data;

  g_string_append_printf (remark, "%d points", (gint) (state->points / MAX (state->frames, 1)));
  gcv_sift_free (state->sift);
  g_free (state);
}

static const BenchCase cases[] = {
  { "sift fast, 2000 points", "CudaSift", { 0.312 }, FALSE, FAST_2000, set_up, run, tear_down },
  { "sift fast, 8000 points", "CudaSift", { 0.46 }, FALSE, FAST_8000, set_up, run, tear_down },
  { "sift fast, defaults", NULL, { 0 }, FALSE, FAST_DEFAULTS, set_up, run, tear_down },
  { "sift opencv, 2000 points", "CudaSift, 2x", { 0.67 }, FALSE, OPENCV_2000, set_up, run,
      tear_down },
  { "sift opencv, defaults", NULL, { 0 }, FALSE, OPENCV_DEFAULTS, set_up, run, tear_down },
};

BENCH_REGISTER (cases)
