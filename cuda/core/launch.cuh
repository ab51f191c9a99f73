/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a .cu file starts a kernel: gcv_launch() in place of <<< >>>. */
#pragma once

#include "cuda/core/stream-cuda.h"

#include <cuda_runtime.h>

#define GCV_WARP 32
#define GCV_ALL_LANES 0xffffffffu

/* Keeps a parameter out of template deduction, so that arguments convert as in a plain call. */
template <typename T>
struct GcvExactly
{
  using Type = T;
};

/* Records a launch in @stream. An empty grid records nothing. @shared_size may go up to the
 * device's limit. */
template <typename... Parameters>
static inline void
gcv_launch (GcvStream *stream, void (*kernel) (Parameters...), dim3 grid, dim3 block,
    gsize shared_size, const typename GcvExactly<Parameters>::Type &...arguments)
{
  static_assert (sizeof...(Parameters) <= GCV_MAX_KERNEL_ARGUMENTS, "pass a struct instead");
  const GcvLaunch launch = { reinterpret_cast<const void *> (kernel), grid, block, shared_size };
  const gconstpointer values[] = { (gconstpointer) &arguments... };
  const gsize sizes[] = { sizeof (Parameters)... };

  gcv_recording_add (
      gcv_stream_get_recording (stream), &launch, values, sizes, sizeof...(Parameters));
}

/* The grid of @tile-sized blocks that covers @width by @height. */
static inline dim3
gcv_grid (gint width, gint height, dim3 tile)
{
  return dim3 (gcv_div_up (width, (gint) tile.x), gcv_div_up (height, (gint) tile.y));
}

/* The grid for a persistent kernel, which loops over a count that only the device knows. */
static inline gint
gcv_resident_blocks (const GcvStream *stream, gint blocks_per_multiprocessor)
{
  return blocks_per_multiprocessor *
      gcv_device_get_multiprocessors (gcv_stream_get_device (stream));
}
