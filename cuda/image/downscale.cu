/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/image/pixel.h"
#include "cuda/image/stages.h"

#define THREADS 128

/* A block makes @tile_width pixels of one row, from at most @span columns of the frame. */
static __global__ void
__launch_bounds__ (THREADS) downscale_tiles (const __grid_constant__ GcvFrame frame,
    const GcvDownscaler downscaler, gint tile_width, gint span)
{
  extern __shared__ float4 columns[];
  const GcvTaps *across = &downscaler.resize.x, *down = &downscaler.resize.y;
  const gint left = blockIdx.x * tile_width, y = blockIdx.y;
  const gint source_left = gcv_taps_first (across, left) & ~3, top = gcv_taps_first (down, y);

  for (gint quad = threadIdx.x; quad < span / 4 && source_left + 4 * quad < frame.width;
       quad += THREADS) {
    gfloat sums[3][4] = {};

#pragma unroll 3
    for (gint tap = 0; tap < down->count; tap++) {
      const gfloat weight = __ldg (&down->weights[tap * down->size + y]);
      GcvRgb rgb[4];

      gcv_frame_rgb4 (&frame, source_left + 4 * quad, top + tap, rgb);
      GCV_UNROLL
      for (gint i = 0; i < 4; i++) {
        sums[0][i] = fmaf (weight, rgb[i].r, sums[0][i]);
        sums[1][i] = fmaf (weight, rgb[i].g, sums[1][i]);
        sums[2][i] = fmaf (weight, rgb[i].b, sums[2][i]);
      }
    }
    GCV_UNROLL
    for (gint c = 0; c < 3; c++)
      columns[c * span / 4 + quad] = make_float4 (sums[c][0], sums[c][1], sums[c][2], sums[c][3]);
  }
  __syncthreads ();

  for (gint i = threadIdx.x; i < 3 * tile_width; i += THREADS) {
    const gint colour = i / tile_width, x = left + i % tile_width;
    const gfloat *row = (const gfloat *) columns + colour * span;

    if (x < downscaler.width) {
      gcv_downscaler_plane (&downscaler, colour)[y * downscaler.width + x] =
          gcv_taps_apply (across, x, row + gcv_taps_first (across, x) - source_left, 1);
    }
  }
}

void
gcv_image_downscale_cuda (GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame)
{
  const GcvTaps *across = &downscaler->resize.x;
  /* Aligning the first column adds up to 3. */
  const gint extra = across->count + 4;
  const gint tile_width =
      gcv_clamp ((4 * THREADS - extra) * downscaler->width / frame->width, 1, THREADS);
  const gint span =
      4 * gcv_div_up (((tile_width - 1) * across->step >> GCV_TAPS_STEP_BITS) + extra, 4);

  gcv_launch (stream, downscale_tiles,
      dim3 (gcv_div_up (downscaler->width, tile_width), downscaler->height), THREADS,
      3 * sizeof (gfloat) * span, *frame, *downscaler, tile_width, span);
}
