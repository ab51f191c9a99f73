/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread makes three levels from 4 by 4 pixels, and its block three more from those. */
#include "cuda/core/launch.cuh"
#include "cuda/image/pixel.h"
#include "cuda/motion/pyramid.h"
#include "cuda/motion/stages.h"

#define COLUMNS 32
#define ROWS 8
#define THREAD_LEVELS 3
#define BLOCK_LEVELS 6

/* Returns the pixel of level 2 at (@x, @y). Rows are padded, so whole groups can be stored. */
static __device__ __forceinline__ gint
build_thread_levels (const GcvFrame &frame, const GcvGreyPyramid &pyramid, gint x, gint y)
{
  const GcvGreyLevel *levels = pyramid.levels;
  gint full[4][4], half[2][2];

  GCV_UNROLL
  for (gint row = 0; row < 4; row++) {
    gfloat grey[4];

    gcv_frame_grey4 (&frame, 4 * x, min (4 * y + row, frame.height - 1), grey);
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      full[row][i] = gcv_grey_quantise (grey[i]);
  }
  GCV_UNROLL
  for (gint row = 0; row < 4; row++) {
    if (4 * y + row < frame.height) {
      *(uint2 *) (levels[0].values + (4 * y + row) * levels[0].stride + 4 * x) =
          make_uint2 (full[row][0] | full[row][1] << 16, full[row][2] | full[row][3] << 16);
    }
  }

  GCV_UNROLL
  for (gint row = 0; row < 2; row++) {
    const gint *above = full[2 * row], *below = full[2 * row + 1];

    half[row][0] = gcv_grey_mean (above[0], above[1], below[0], below[1]);
    half[row][1] = 4 * x + 2 < frame.width ? gcv_grey_mean (above[2], above[3], below[2], below[3])
                                           : half[row][0];
    if (pyramid.level_count > 1 && 2 * y + row < levels[1].height) {
      *(guint *) (levels[1].values + (2 * y + row) * levels[1].stride + 2 * x) =
          half[row][0] | half[row][1] << 16;
    }
  }
  return 4 * y + 2 < frame.height ? gcv_grey_mean (half[0][0], half[0][1], half[1][0], half[1][1])
                                  : gcv_grey_mean (half[0][0], half[0][1], half[0][0], half[0][1]);
}

static __global__ void
__launch_bounds__ (COLUMNS *ROWS) build_tiles (const GcvFrame frame, const GcvGreyPyramid pyramid)
{
  gint x = blockIdx.x * COLUMNS + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y;

  if (4 * x < frame.width && 4 * y < frame.height) {
    const gint value = build_thread_levels (frame, pyramid, x, y);

    if (pyramid.level_count >= THREAD_LEVELS)
      pyramid.levels[2].values[y * pyramid.levels[2].stride + x] = (guint16) value;
  }

  GCV_UNROLL
  for (gint i = THREAD_LEVELS; i < BLOCK_LEVELS; i++) {
    const GcvGreyLevel &level = pyramid.levels[i];
    const guint columns = COLUMNS >> (i - 2), rows = ROWS >> (i - 2);

    __syncthreads ();
    x = blockIdx.x * columns + threadIdx.x;
    y = blockIdx.y * rows + threadIdx.y;
    if (threadIdx.x < columns && threadIdx.y < rows && x < level.width && y < level.height)
      level.values[y * level.stride + x] = gcv_grey_halve (&pyramid.levels[i - 1], x, y);
  }
}

static __global__ void
halve_level (const GcvGreyLevel from, const GcvGreyLevel to)
{
  const gint x = blockIdx.x * COLUMNS + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y;

  if (x < to.width && y < to.height)
    to.values[y * to.stride + x] = gcv_grey_halve (&from, x, y);
}

void
gcv_motion_build_pyramid_cuda (
    GcvStream *stream, const GcvFrame *frame, const GcvGreyPyramid *pyramid)
{
  const dim3 block (COLUMNS, ROWS);

  gcv_launch (stream, build_tiles,
      gcv_grid (frame->width, frame->height, dim3 (4 * COLUMNS, 4 * ROWS)), block, 0, *frame,
      *pyramid);
  for (gint i = BLOCK_LEVELS; i < pyramid->level_count; i++) {
    const GcvGreyLevel *level = &pyramid->levels[i];

    gcv_launch (stream, halve_level, gcv_grid (level->width, level->height, block), block, 0,
        level[-1], *level);
  }
}
