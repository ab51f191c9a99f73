/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLIP of each frame against the one before it, so that both streams move. */
#include "cuda/flip/aligner.h"
#include "cuda/flip/flip.h"
#include "tests/bench/bench.h"

typedef enum
{
  TWO_STREAMS,
  FIXED_REFERENCE,
  WIDE_FILTERS,
  HDR,
  SCALED,
  ALIGNED,
} Variant;

typedef struct
{
  GcvFlip *flip;
  GcvAligner *aligner;
  gint references, frames;
  Variant variant;
  gdouble mean;
  gint exposures;
} State;

static gpointer
set_up (const BenchClip *clip, gint variant, GError **error)
{
  g_autoptr (GcvFlip) flip = gcv_flip_new (clip->stream, clip->width, clip->height, error);
  GcvFlipParams params = GCV_FLIP_PARAMS_INIT;

  if (variant == WIDE_FILTERS)
    params.ppd = 120;
  if (!flip || !gcv_flip_set_params (flip, &params, error))
    return NULL;

  State *state = g_new0 (State, 1);
  state->flip = g_steal_pointer (&flip);
  state->variant = variant;
  if (variant == ALIGNED) {
    state->aligner =
        gcv_aligner_new (clip->stream, (gint) (GCV_ALIGNER_WINDOW_BYTES / clip->info.size), error);
  }
  return state;
}

/* The clip against itself. After the first call, each stream moves on by one frame. */
static gboolean
align (State *state, const BenchClip *clip, GcvFrame *reference, GError **error)
{
  const gdouble duration = 0.04;

  for (; !gcv_aligner_is_full (state->aligner); state->references++) {
    if (!gcv_aligner_add_reference (state->aligner, bench_clip_frame (clip, state->references),
            state->references * duration, duration, NULL, error))
      return FALSE;
  }
  for (; gcv_aligner_count_undecided (state->aligner) <= GCV_ALIGNER_LOOKAHEAD; state->frames++) {
    if (!gcv_aligner_add_frame (state->aligner, bench_clip_frame (clip, state->frames),
            state->frames * duration, FALSE, error))
      return FALSE;
  }
  *reference = *gcv_aligner_decide (state->aligner).frame;
  return TRUE;
}

static gboolean
run (gpointer data, const BenchClip *clip, gint index, GError **error)
{
  State *state = data;
  const gboolean fixed = state->variant == FIXED_REFERENCE;
  /* The last call left neither frame in the cache. */
  GcvFrame reference = *bench_clip_frame (clip, fixed ? 0 : 2 * index);
  GcvFrame test = *bench_clip_frame (clip, 2 * index + 1);
  g_auto (GcvFlipResult) result = { 0 };

  /* As much to read and to scale as 720p against 1080p. */
  if (state->variant == SCALED)
    gcv_frame_crop (&test, 0, 0, test.width * 2 / 3, test.height * 2 / 3);
  if (state->variant == ALIGNED && (!state->aligner || !align (state, clip, &reference, error)))
    return FALSE;
  if (state->variant == HDR)
    reference.transfer = test.transfer = GCV_TRANSFER_PQ;
  if (!gcv_flip_compare (state->flip, &reference, fixed ? 1 : 0, &test, &result, error))
    return FALSE;
  state->mean = result.mean;
  state->exposures = result.exposures.count;
  return TRUE;
}

static void
tear_down (gpointer data, GString *remark)
{
  State *state = data;

  g_string_append_printf (remark, "mean %.4f", state->mean);
  if (state->exposures > 0)
    g_string_append_printf (remark, ", %d exposures", state->exposures);
  g_clear_pointer (&state->aligner, gcv_aligner_free);
  gcv_flip_free (state->flip);
  g_free (state);
}

static const BenchCase cases[] = {
  { "flip/two-streams", "NVlabs/flip", { 0.373, 1.40 }, FALSE, TWO_STREAMS, set_up, run,
      tear_down },
  { "flip/fixed-reference", NULL, { 0 }, FALSE, FIXED_REFERENCE, set_up, run, tear_down },
  { "flip/scaled", NULL, { 0 }, FALSE, SCALED, set_up, run, tear_down },
  { "flip/aligned", NULL, { 0 }, FALSE, ALIGNED, set_up, run, tear_down },
  { "flip/ppd-120", NULL, { 0 }, FALSE, WIDE_FILTERS, set_up, run, tear_down },
  { "flip/hdr", NULL, { 0 }, FALSE, HDR, set_up, run, tear_down },
};

BENCH_REGISTER (cases)
