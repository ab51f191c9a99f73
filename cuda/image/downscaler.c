/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/downscaler.h"

#include "cuda/core/threads.h"
#include "cuda/image/stages.h"

GcvDownscaler
gcv_downscaler_new (GcvStream *stream, GcvArena *arena, gint frame_width, gint frame_height,
    gint width, gint height)
{
  GcvDownscaler downscaler = { { gcv_taps_new_area (arena, frame_width, width),
                                   gcv_taps_new_area (arena, frame_height, height) },
    width, height, gcv_arena_array (arena, gfloat, 3 * width * height), NULL };

  if (gcv_stream_get_backend (stream) == GCV_BACKEND_CPU) {
    downscaler.scratch = gcv_arena_array (
        arena, gfloat, gcv_get_worker_count () * GCV_DOWNSCALE_SCRATCH_ROWS * frame_width);
  }
  return downscaler;
}

void
gcv_downscale (GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame)
{
  GCV_STAGES (stream, gcv_image_stages)->downscale (stream, downscaler, frame);
}
