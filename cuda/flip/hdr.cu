/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/flip/hdr.h"
#include "cuda/flip/stages.h"
#include "cuda/image/pixel.h"

#include <cub/block/block_scan.cuh>

#define THREADS 1024
#define VALUES_PER_THREAD (GCV_FLIP_DIGIT_VALUES / THREADS)

static __global__ void
flip_linearise (const GcvFlipCurves *curves, const GcvFrame frame, gfloat *linear)
{
  const gint x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const gsize plane_size = (gsize) frame.width * frame.height;

  if (x >= frame.width || y >= frame.height)
    return;

  const GcvRgb rgb = gcv_flip_linearise (curves, &frame, gcv_frame_rgb (&frame, x, y));
  gfloat *red = linear + (gsize) y * frame.width + x;
  red[0] = rgb.r;
  red[plane_size] = rgb.g;
  red[2 * plane_size] = rgb.b;
}

static __global__ void
__launch_bounds__ (THREADS)
    flip_count_digit (const gfloat *linear, gint pixels, gint digit, GcvFlipLuminance *luminance)
{
  __shared__ guint32 counts[GCV_FLIP_DIGIT_VALUES];
  __shared__ guint32 block_highest;
  const guint32 median = luminance->median;
  guint32 highest = 0;

  for (gint i = threadIdx.x; i < GCV_FLIP_DIGIT_VALUES; i += THREADS)
    counts[i] = 0;
  if (threadIdx.x == 0)
    block_highest = 0;
  __syncthreads ();

  for (gint i = blockIdx.x * THREADS + threadIdx.x; i < pixels; i += gridDim.x * THREADS) {
    const guint32 bits = gcv_flip_luminance_bits (linear, pixels, i);
    const guint32 value = gcv_flip_digit (bits, median, digit);

    highest = max (highest, bits);
    if (value < GCV_FLIP_DIGIT_VALUES)
      atomicAdd (&counts[value], 1);
  }
  atomicMax (&block_highest, highest);
  __syncthreads ();

  for (gint i = threadIdx.x; i < GCV_FLIP_DIGIT_VALUES; i += THREADS) {
    if (counts[i] != 0)
      atomicAdd (&luminance->counts[i], counts[i]);
  }
  if (threadIdx.x == 0)
    atomicMax (&luminance->highest, block_highest);
}

/* Leaves the counts zeroed for the next digit. */
static __global__ void
__launch_bounds__ (THREADS) flip_pick_digit (gint pixels, gint digit, GcvFlipLuminance *luminance)
{
  using Scan = cub::BlockScan<guint32, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan;
  const guint32 rank = digit == 0 ? pixels / 2 : luminance->rank;
  const guint32 first = threadIdx.x * VALUES_PER_THREAD;
  guint32 *counts = luminance->counts + first;
  guint32 sum = 0, before;

  for (gint i = 0; i < VALUES_PER_THREAD; i++)
    sum += counts[i];
  Scan (scan).ExclusiveSum (sum, before);
  __syncthreads ();

  for (gint i = 0; i < VALUES_PER_THREAD; i++) {
    if (before <= rank && rank < before + counts[i]) {
      luminance->median |= (first + i) << gcv_flip_digit_shift (digit);
      luminance->rank = rank - before;
    }
    before += counts[i];
    counts[i] = 0;
  }
}

static __global__ void
flip_choose_exposures (
    const GcvFlipParams params, const GcvFlipLuminance *luminance, GcvFlipExposures *exposures)
{
  *exposures = gcv_flip_choose_exposures (&params, luminance);
}

void
gcv_flip_linearise_cuda (
    GcvStream *stream, const GcvFlipCurves *curves, const GcvFrame *frame, gfloat *linear)
{
  const dim3 block (64, 4);

  gcv_launch (stream, flip_linearise, gcv_grid (frame->width, frame->height, block), block, 0,
      curves, *frame, linear);
}

void
gcv_flip_measure_luminance_cuda (
    GcvStream *stream, const gfloat *linear, gint pixels, GcvFlipLuminance *luminance)
{
  const gint blocks = MIN (gcv_div_up (pixels, THREADS), gcv_resident_blocks (stream, 2));

  for (gint digit = 0; digit < GCV_FLIP_DIGITS; digit++) {
    gcv_launch (stream, flip_count_digit, blocks, THREADS, 0, linear, pixels, digit, luminance);
    gcv_launch (stream, flip_pick_digit, 1, THREADS, 0, pixels, digit, luminance);
  }
}

void
gcv_flip_choose_exposures_cuda (GcvStream *stream, const GcvFlipParams *params,
    const GcvFlipLuminance *luminance, GcvFlipExposures *exposures)
{
  gcv_launch (stream, flip_choose_exposures, 1, 1, 0, *params, luminance, exposures);
}
