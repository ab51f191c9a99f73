/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/downscale.h"
#include "cuda/image/taps-cpu.h"

/* Three colours of a row of the frame, and their sums. */
#define SCRATCH_ROWS 6
#define GRAIN 8

typedef struct
{
  const GcvShrinker *shrinker;
  const GcvFrame *frame;
} Job;

GcvShrinker
gcv_shrinker_new (GcvContext *context, GcvArena *arena, gint frame_width, gint frame_height,
    gint width, gint height)
{
  GcvShrinker shrinker = { { gcv_taps_new_area (arena, frame_width, width),
                               gcv_taps_new_area (arena, frame_height, height) },
    width, height, gcv_arena_array (arena, gfloat, 3 * width * height), NULL };

  if (gcv_context_get_backend (context) == GCV_BACKEND_CPU) {
    shrinker.scratch = gcv_arena_array (
        arena, gfloat, gcv_context_get_workers (context) * SCRATCH_ROWS * frame_width);
  }
  return shrinker;
}

GCV_VECTORISED static void
shrink_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvShrinker *shrinker = job->shrinker;
  const GcvTaps *down = &shrinker->resize.y;
  const gint width = job->frame->width;
  gfloat *rgb = shrinker->scratch + worker * SCRATCH_ROWS * width, *sums = rgb + 3 * width;
  gint held_row = -1;

  for (gint y = begin; y < end; y++) {
    const gint first = gcv_taps_first (down, y);

    gcv_row_clear (sums, 3 * width);
    for (gint row = first; row < first + down->count; row++) {
      const gfloat weight = gcv_taps_weight (down, y, row);

      if (weight == 0)
        continue;
      if (row != held_row)
        gcv_frame_read_rgb_row (job->frame, row, rgb, rgb + width, rgb + 2 * width);
      held_row = row;
      gcv_row_accumulate (sums, rgb, weight, 3 * width);
    }
    for (gint colour = 0; colour < 3; colour++) {
      gcv_row_resize (&shrinker->resize.x, sums + colour * width,
          gcv_shrinker_plane (shrinker, colour) + y * shrinker->width);
    }
  }
}

void
gcv_shrink (GcvContext *context, const GcvShrinker *shrinker, const GcvFrame *frame)
{
  Job job = { shrinker, frame };

#ifdef HAVE_CUDA
  if (gcv_context_get_backend (context) == GCV_BACKEND_CUDA) {
    gcv_cuda_shrink (context, shrinker, frame);
    return;
  }
#endif
  gcv_context_for_rows (context, shrinker->height, GRAIN, shrink_rows, &job);
}
