/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "tests/bench/bench.h"

#define PAN_X 3
#define PAN_Y 1

typedef struct
{
  BenchClip *clip;
  const GPtrArray *source;
} Making;

static void
make_buffers (gpointer data, gint begin, gint end, gint worker)
{
  const GPtrArray *source = ((Making *) data)->source;
  BenchClip *clip = ((Making *) data)->clip;
  const GstVideoInfo info = test_frame_info (GCV_FORMAT_NV12, clip->width, clip->height);
  const gboolean still = source->len == 1;

  for (gint i = begin; i < end; i++) {
    g_autoptr (TestImage) image = test_image_new_window (source->pdata[i % source->len],
        clip->width, clip->height, still ? PAN_X * i : 0, still ? PAN_Y * i : 0);

    clip->buffers[i] = test_image_to_buffer (image, &info);
  }
}

BenchClip *
bench_clip_new (GcvStream *stream, const GPtrArray *source, gint width, gint height)
{
  BenchClip *clip = g_new0 (BenchClip, 1);
  Making making = { clip, source };

  clip->stream = stream;
  clip->width = width;
  clip->height = height;
  clip->arena = gcv_arena_new (stream);
  gcv_parallel_for (BENCH_CLIP_FRAMES, 1, make_buffers, &making);
  for (gint i = 0; i < BENCH_CLIP_FRAMES; i++)
    clip->frames[i] =
        test_buffer_to_frame (clip->buffers[i], GCV_FORMAT_NV12, width, height, clip->arena);
  return clip;
}

void
bench_clip_free (BenchClip *clip)
{
  for (gint i = 0; i < BENCH_CLIP_FRAMES; i++)
    gst_buffer_unref (clip->buffers[i]);
  gcv_arena_free (clip->arena);
  g_free (clip);
}

gint
bench_clip_position (gint index)
{
  const gint period = 2 * (BENCH_CLIP_FRAMES - 1);

  index %= period;
  return MIN (index, period - index);
}

const GcvFrame *
bench_clip_frame (const BenchClip *clip, gint index)
{
  return &clip->frames[bench_clip_position (index)];
}
