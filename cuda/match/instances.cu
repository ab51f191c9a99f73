/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/instances.h"
#include "cuda/match/stages.h"

namespace {

__global__ void
__launch_bounds__ (GCV_BLOCK_THREADS)
    gather_kernel (const __grid_constant__ GcvInstanceSearch search)
{
  gcv_instances_gather (&search);
}

__global__ void
__launch_bounds__ (GCV_BLOCK_THREADS)
    verify_kernel (const __grid_constant__ GcvInstanceSearch search)
{
  __shared__ GcvCellPixels pixels;

  gcv_instances_verify (&search, blockIdx.x, &pixels);
}

__global__ void
__launch_bounds__ (GCV_BLOCK_THREADS)
    accept_kernel (const __grid_constant__ GcvInstanceSearch search, gboolean last_round)
{
  gcv_instances_accept (&search, last_round);
}

} // namespace

void
gcv_match_gather_cuda (GcvStream *stream, const GcvInstanceSearch *search)
{
  gcv_launch (stream, gather_kernel, 1, GCV_BLOCK_THREADS, 0, *search);
}

void
gcv_match_verify_cuda (GcvStream *stream, const GcvInstanceSearch *search)
{
  gcv_launch (stream, verify_kernel, GCV_MAX_CELLS, GCV_BLOCK_THREADS, 0, *search);
}

void
gcv_match_accept_cuda (GcvStream *stream, const GcvInstanceSearch *search, gboolean last_round)
{
  gcv_launch (stream, accept_kernel, 1, GCV_BLOCK_THREADS, 0, *search, last_round);
}
