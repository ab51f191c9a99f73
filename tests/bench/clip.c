/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/bench.h"

#define PAN_X 3
#define PAN_Y 1

BenchClip *
bench_clip_new (GcvContext *context, const GPtrArray *source, gint width, gint height)
{
  BenchClip *clip = g_new0 (BenchClip, 1);
  const gboolean still = source->len == 1;

  clip->context = context;
  clip->width = width;
  clip->height = height;
  clip->arena = gcv_arena_new (context);
  for (gint i = 0; i < BENCH_CLIP_FRAMES; i++) {
    g_autoptr (TestImage) image = test_image_new_window (source->pdata[i % source->len], width,
        height, still ? PAN_X * i : 0, still ? PAN_Y * i : 0);

    clip->frames[i] = test_image_to_frame (image, GCV_FORMAT_NV12, clip->arena);
  }
  return clip;
}

void
bench_clip_free (BenchClip *clip)
{
  gcv_arena_free (clip->arena);
  g_free (clip);
}

const GcvFrame *
bench_clip_frame (const BenchClip *clip, gint index)
{
  const gint period = 2 * (BENCH_CLIP_FRAMES - 1);

  index %= period;
  return &clip->frames[MIN (index, period - index)];
}
