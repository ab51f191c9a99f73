/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/reduce.cuh"
#include "cuda/flip/stages.h"
#include "cuda/flip/window.h"

#define THREADS 1024
/* A tile's cells, and the windows that lie wholly within them. */
#define CELLS_X 32
#define CELLS_Y 16
#define WINDOWS_X (CELLS_X - GCV_FLIP_WINDOW_CELLS + 1)
#define WINDOWS_Y (CELLS_Y - GCV_FLIP_WINDOW_CELLS + 1)

static __global__ void
__launch_bounds__ (THREADS) flip_find_worst_window (const __grid_constant__ GcvFlipWindows windows)
{
  __shared__ guint32 cells[CELLS_Y * CELLS_X];
  __shared__ unsigned long long block_worst;
  const gint columns = gcv_flip_count_windows (windows.width, windows.cell);
  const gint rows = gcv_flip_count_windows (windows.height, windows.cell);
  const gint across = gcv_div_up (columns, WINDOWS_X), span = CELLS_X * windows.cell;
  const gint own_x = threadIdx.x % CELLS_X, own_y = threadIdx.x / CELLS_X;
  unsigned long long worst = 0;

  if (threadIdx.x == 0)
    block_worst = 0;
  for (gint tile = blockIdx.x; tile < across * gcv_div_up (rows, WINDOWS_Y); tile += gridDim.x) {
    const gint left = tile % across * WINDOWS_X, top = tile / across * WINDOWS_Y;

    if (own_y < CELLS_Y)
      cells[threadIdx.x] = 0;
    __syncthreads ();
    for (gint i = threadIdx.x; i < span * CELLS_Y; i += THREADS) {
      const gint x = left * windows.cell + i % span;

      if (x < windows.width) {
        atomicAdd (
            &cells[i / windows.cell], gcv_flip_sum_cell_column (&windows, x, top + i / span));
      }
    }
    __syncthreads ();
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
