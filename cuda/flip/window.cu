/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/reduce.cuh"
#include "cuda/flip/stages.h"
#include "cuda/flip/window.h"

/* A tile's cells, and the windows that lie wholly within them. */
#define CELLS_X 32
#define CELLS_Y 16
#define THREADS (2 * CELLS_X * CELLS_Y)
#define WINDOWS_X (CELLS_X - GCV_FLIP_WINDOW_CELLS + 1)
#define WINDOWS_Y (CELLS_Y - GCV_FLIP_WINDOW_CELLS + 1)

/* Two warps for each row. Ends with a barrier. */
static __device__ __forceinline__ void
fill_cells (const GcvFlipWindows &windows, gint left, gint top, guint32 *cells)
{
  const gint column = threadIdx.x % (2 * CELLS_X), row = threadIdx.x / (2 * CELLS_X);
  const gint columns = gcv_div_up (windows.width, windows.cell);
  const gint span = min (CELLS_X * windows.cell, windows.width - left * windows.cell);
  const bool is_given =
      windows.cells && left + column < columns && (top + row) * windows.cell < windows.height;

  if (column < CELLS_X)
    cells[row * CELLS_X + column] =
        is_given ? windows.cells[(top + row) * columns + left + column] : 0;
  __syncthreads ();
  if (windows.cells)
    return;
  for (gint x = column; x < span; x += 2 * CELLS_X) {
    atomicAdd (&cells[row * CELLS_X + x / windows.cell],
        gcv_flip_sum_cell_column (&windows, left * windows.cell + x, top + row));
  }
  __syncthreads ();
}

static __global__ void
__launch_bounds__ (THREADS) flip_find_worst_window (const __grid_constant__ GcvFlipWindows windows)
{
  __shared__ guint32 cells[CELLS_Y * CELLS_X];
  __shared__ unsigned long long block_worst;
  const gint columns = gcv_flip_count_windows (windows.width, windows.cell);
  const gint rows = gcv_flip_count_windows (windows.height, windows.cell);
  const gint across = gcv_div_up (columns, WINDOWS_X);
  const gint own_x = threadIdx.x % CELLS_X, own_y = threadIdx.x / CELLS_X;
  unsigned long long worst = 0;

  if (threadIdx.x == 0)
    block_worst = 0;
  for (gint tile = blockIdx.x; tile < across * gcv_div_up (rows, WINDOWS_Y); tile += gridDim.x) {
    const gint left = tile % across * WINDOWS_X, top = tile / across * WINDOWS_Y;

    fill_cells (windows, left, top, cells);
    if (own_x < min (WINDOWS_X, columns - left) && own_y < min (WINDOWS_Y, rows - top)) {
      worst = max (worst,
          (unsigned long long) gcv_flip_window_key (
              &windows, cells + threadIdx.x, CELLS_X, left + own_x, top + own_y));
    }
    __syncthreads ();
  }

  worst = gcv_over_warp (worst, [] (auto a, auto b) { return max (a, b); });
  if (own_x == 0 && worst != 0)
    atomicMax (&block_worst, worst);
  __syncthreads ();
  if (threadIdx.x == 0)
    windows.worst[blockIdx.x] = block_worst;
}

void
gcv_flip_find_worst_window_cuda (GcvStream *stream, const GcvFlipWindows *windows)
{
  gcv_launch (stream, flip_find_worst_window, GCV_FLIP_WINDOW_SHARES, THREADS, 0, *windows);
}
