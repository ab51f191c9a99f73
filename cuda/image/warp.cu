/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/image/stages.h"
#include "cuda/image/warp.h"

#define ROWS 8

#define SCALE_COLUMNS 128
#define SCALE_ROWS 16
#define SCALE_SOURCE_ROWS 23

/* A thread takes two neighbours, so that every lane of a warp has a chroma sample to make. */
template <gboolean is_plain>
static __global__ void
__launch_bounds__ (GCV_WARP *ROWS) warp_pixels (const GcvWarp warp)
{
  const gint x = 2 * (blockIdx.x * GCV_WARP + threadIdx.x), y = blockIdx.y * ROWS + threadIdx.y;

#pragma unroll 1
  for (gint i = x; i < min (x + 2, warp.to.width) && y < warp.to.height; i++)
    gcv_warp_pixel (&warp, is_plain, i, y);
}

/* For a plain warp that neither turns nor flips. A thread filters the source's rows across for one
 * column of one component, each only once, and then filters those down. */
static __global__ void
__launch_bounds__ (SCALE_COLUMNS) scale_columns (const __grid_constant__ GcvWarp warp)
{
  __shared__ gfloat sums[SCALE_SOURCE_ROWS][SCALE_COLUMNS];
  __shared__ GcvCubicTaps down[SCALE_ROWS];
  const GcvWarpPlane &plane = warp.planes[blockIdx.z];
  const GcvComponent &from = warp.from.components[blockIdx.z], &to = warp.to.components[blockIdx.z];
  const gint column = blockIdx.x * SCALE_COLUMNS + threadIdx.x, top = blockIdx.y * SCALE_ROWS;
  const gint columns = ((warp.to.width - 1) >> to.shift_x) + 1;
  const gint rows = min (((warp.to.height - 1) >> to.shift_y) + 1 - top, SCALE_ROWS);
  const auto taps_of = [&] (gint row) {
    return gcv_cubic_taps (gcv_warp_locate (&plane, 1, 0, top + row), plane.last[1], 1);
  };

  if (rows <= 0 || blockIdx.x * SCALE_COLUMNS >= columns)
    return;
  if (threadIdx.x < SCALE_ROWS)
    down[threadIdx.x] = taps_of (threadIdx.x);

  const gint first = taps_of (0).offsets[0], last = taps_of (rows - 1).offsets[3];
  const GcvCubicTaps across =
      gcv_cubic_taps (gcv_warp_locate (&plane, 0, column, 0), plane.last[0], from.step);
  GCV_UNROLL_LOADS
  for (gint row = first; row <= last; row++) {
    sums[row - first][threadIdx.x] =
        gcv_warp_filter_row (&from, GCV_SAMPLE_U8, &across, row * from.stride);
  }
  __syncthreads ();

  for (gint row = 0; row < rows && column < columns; row++) {
    gfloat value = 0;

    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      value = fmaf (down[row].weights[i], sums[down[row].offsets[i] - first][threadIdx.x], value);
    gcv_warp_write_byte (&to, column, top + row, value);
  }
}

static gboolean
only_scales (const GcvWarp *warp)
{
  const gfloat (*map)[3] = warp->planes[0].map;

  return warp->is_plain && !warp->padded_words && map[0][1] == 0 && map[1][0] == 0 &&
      map[1][1] > 0 && map[1][1] * SCALE_ROWS + 5 <= SCALE_SOURCE_ROWS;
}

void
gcv_image_warp_cuda (GcvStream *stream, const GcvWarp *warp)
{
  if (only_scales (warp)) {
    dim3 grid = gcv_grid (warp->to.width, warp->to.height, dim3 (SCALE_COLUMNS, SCALE_ROWS));

    grid.z = warp->plane_count;
    gcv_launch (stream, scale_columns, grid, SCALE_COLUMNS, 0, *warp);
    return;
  }
  gcv_launch (stream, warp->is_plain ? warp_pixels<TRUE> : warp_pixels<FALSE>,
      gcv_grid (warp->to.width, warp->to.height, dim3 (2 * GCV_WARP, ROWS)), dim3 (GCV_WARP, ROWS),
      0, *warp);
}
