/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/flip/composite.h"
#include "cuda/flip/stages.h"

#define THREADS 256
#define ROWS 8

static __global__ void
__launch_bounds__ (THREADS) flip_find_translucency (const __grid_constant__ GcvFlipTask task)
{
  const gint x = min (blockIdx.x * THREADS + threadIdx.x, task.width - 1);
  bool found = false;

  GCV_UNROLL
  for (gint i = 0; i < ROWS; i++)
    found |= gcv_flip_is_translucent (&task, x, min (blockIdx.y * ROWS + i, task.height - 1));
  if (__syncthreads_or (found) && threadIdx.x == 0)
    atomicOr (task.translucent, 1);
}

void
gcv_flip_find_translucency_cuda (GcvStream *stream, const GcvFlipTask *task)
{
  gcv_launch (stream, flip_find_translucency,
      gcv_grid (task->width, task->height, dim3 (THREADS, ROWS)), THREADS, 0, *task);
}
