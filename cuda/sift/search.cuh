/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two profiles' searches share. */
#pragma once

#include "cuda/core/launch.cuh"
#include "cuda/sift/extremum.h"

static __device__ __forceinline__ void
gcv_sift_add_candidate (const GcvSiftSearch &search, const GcvSiftCandidate &candidate)
{
  const gint index = atomicAdd (&search.counters->found, 1);

  if (index < search.capacity) {
    search.candidates[index] = candidate;
    atomicAdd (&search.counters->buckets[gcv_sift_bucket (candidate.key)], 1);
  }
}

/* Whether @frame is NV12 and has all of the four pixels from @x on. If so, @known becomes a copy
 * that tells the compiler as much, so that reads of it have no branches and can be under way
 * together. */
static __device__ __forceinline__ bool
gcv_sift_is_aligned_nv12 (const GcvFrame *frame, gint x, GcvFrame *known)
{
  *known = gcv_frame_as_nv12 (*frame);
  known->width = G_MAXINT;
  return frame->packing == GCV_PACKING_NV12 && x + 4 <= frame->width;
}

/* Reads column @x of @plane from row @top on, mirrored at the plane's edges. */
template <gint ROWS>
static __device__ __forceinline__ void
gcv_sift_read_column (const GcvSiftPlane &plane, gint x, gint top, gfloat (&column)[ROWS])
{
  const gfloat *start = plane.data + gcv_sift_mirror (x, plane.width);

  if (top < 0 || top + ROWS > plane.height) {
#pragma unroll
    for (gint i = 0; i < ROWS; i++)
      column[i] = __ldg (&start[gcv_sift_mirror (top + i, plane.height) * plane.stride]);
  } else {
    const gchar *first = (const gchar *) &start[top * plane.stride];

#pragma unroll
    for (gint i = 0; i < ROWS; i++)
      column[i] = __ldg ((const gfloat *) (first + (gssize) i * (4 * plane.stride)));
  }
}

/* Zeroes @count @items, as a side job for all threads of a kernel that runs before the search. */
template <typename T>
static __device__ __forceinline__ void
gcv_sift_clear (T *items, guint count)
{
  const guint threads = blockDim.x * blockDim.y, block = blockIdx.y * gridDim.x + blockIdx.x;

  for (guint i = block * threads + threadIdx.y * blockDim.x + threadIdx.x;
       i < count * (sizeof (T) / sizeof (guint32)); i += gridDim.x * gridDim.y * threads)
    ((guint32 *) items)[i] = 0;
}
