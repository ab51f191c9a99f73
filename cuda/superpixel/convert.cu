/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame. */
#include "cuda/core/launch.cuh"
#include "cuda/image/pixel.h"
#include "cuda/superpixel/lab.h"
#include "cuda/superpixel/stages.h"

/* A thread converts four pixels of two rows, and loads one level of the table. */
#define QUAD 4
#define THREAD_ROWS 2
#define CONVERT_COLUMNS 16
#define CONVERT_ROWS 16
#define CONVERT_THREADS (CONVERT_COLUMNS * CONVERT_ROWS)

static __device__ __forceinline__ uint4
convert_quad (const GcvFrame &frame, const gfloat *linear_light, const gfloat (&samples)[QUAD][3])
{
  guint colours[QUAD];

  GCV_UNROLL
  for (gint i = 0; i < QUAD; i++) {
    const GcvRgb rgb =
        gcv_frame_samples_to_rgb (&frame, samples[i][0], samples[i][1], samples[i][2]);

    colours[i] = gcv_sp_lab (linear_light, rgb.r, rgb.g, rgb.b);
  }
  return make_uint4 (colours[0], colours[1], colours[2], colours[3]);
}

static __global__ void
__launch_bounds__ (CONVERT_THREADS, 4) convert_frame (GcvSpWork work, GcvFrame frame)
{
  __shared__ gfloat linear_light[CONVERT_THREADS];
  const gint x = (gint) (blockIdx.x * CONVERT_COLUMNS + threadIdx.x % CONVERT_COLUMNS) * QUAD;
  const gint y = (gint) (blockIdx.y * CONVERT_ROWS + threadIdx.x / CONVERT_COLUMNS) * THREAD_ROWS;
  const gfloat level = work.linear_light[threadIdx.x];
  gfloat samples[THREAD_ROWS][QUAD][3];

  GCV_UNROLL
  for (gint i = 0; i < THREAD_ROWS; i++)
    gcv_frame_samples4 (&frame, x < work.width ? x : 0, min (y + i, work.height - 1), samples[i]);
  linear_light[threadIdx.x] = level;
  __syncthreads ();
  GCV_UNROLL
  for (gint i = 0; i < THREAD_ROWS; i++) {
    if (gcv_sp_is_inside (&work, x, y + i))
      *(uint4 *) (work.colours + gcv_sp_index (&work, x, y + i)) =
          convert_quad (frame, linear_light, samples[i]);
  }
}

void
gcv_sp_convert_cuda (GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame)
{
  gcv_launch (stream, convert_frame,
      gcv_grid (
          work->width, work->height, dim3 (CONVERT_COLUMNS * QUAD, CONVERT_ROWS * THREAD_ROWS)),
      CONVERT_THREADS, 0, *work, *frame);
}
