/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums over a warp, over a block, and over the regions in a patch of pixels. */
#pragma once

#include "cuda/core/reduce.cuh"
#include "cuda/superpixel/work.h"

/* A warp's patch, in which each lane has four pixels of two rows. */
#define PATCH 16
#define LANE_PIXELS 8
#define NO_KEY G_MAXUINT

/* Of the kernels that number the rows of a table. */
#define TABLE_THREADS 512
#define MAX_TABLE_BLOCKS 64

static __device__ __forceinline__ gint
lane_index (void)
{
  return (gint) (threadIdx.x % GCV_WARP);
}

static __device__ __forceinline__ gint
warp_index (void)
{
  return (gint) (threadIdx.x / GCV_WARP);
}

/* The sum over this lane and those before it. */
static __device__ __forceinline__ gint
warp_running_sum (gint value)
{
  GCV_UNROLL
  for (gint distance = 1; distance < GCV_WARP; distance *= 2) {
    const gint before = __shfl_up_sync (GCV_ALL_LANES, value, distance);

    value += lane_index () >= distance ? before : 0;
  }
  return value;
}

/* Returns @total plus the values of the threads before this one, and adds all values to @total. */
template <gint THREADS = TABLE_THREADS>
static __device__ __forceinline__ gint
block_place (gint value, gint *total)
{
  __shared__ gint warp_sums[THREADS / GCV_WARP];
  const gint within_warp = warp_running_sum (value);

  __syncthreads ();
  if (lane_index () == GCV_WARP - 1)
    warp_sums[warp_index ()] = within_warp;
  __syncthreads ();

  const gint warp_total = lane_index () < THREADS / GCV_WARP ? warp_sums[lane_index ()] : 0;
  const gint before = *total + (gint) gcv_warp_sum (lane_index () < warp_index () ? warp_total : 0);
  *total += (gint) gcv_warp_sum (warp_total);
  return before + within_warp - value;
}

static inline gint
table_blocks (gint rows)
{
  return MIN (gcv_div_up (rows, TABLE_THREADS), MAX_TABLE_BLOCKS);
}

/* Calls @use (row, size, place) for @rows rows, where a row's place is the sum of @size_of (row)
 * over those before it. Each block adds up all that lies before its share, so that none waits for
 * another. Returns the sum over all rows in the block whose share ends them, and -1 in the rest. */
template <typename SizeOf, typename Use>
static __device__ __forceinline__ gint
place_rows (gint rows, SizeOf size_of, Use use)
{
  const gint share = gcv_div_up (rows, (gint) gridDim.x * TABLE_THREADS) * TABLE_THREADS;
  const gint begin = (gint) blockIdx.x * share, end = min (begin + share, rows);
  gint earlier = 0, total = 0;

  if (begin >= rows)
    return -1;
#pragma unroll 8
  for (gint row = (gint) threadIdx.x; row < begin; row += TABLE_THREADS)
    earlier += size_of (row);
  for (gint first = begin; first < end; first += TABLE_THREADS) {
    const gint row = first + (gint) threadIdx.x, size = row < end ? size_of (row) : 0;

    if (first == begin)
      block_place (earlier, &total);

    const gint place = block_place (size, &total);
    if (row < end)
      use (row, size, place);
  }
  return end == rows ? total : -1;
}

static __device__ __forceinline__ void
atomic_add (gint64 *sum, gint64 value)
{
  atomicAdd ((unsigned long long *) sum, (unsigned long long) value);
}

static __device__ __forceinline__ void
atomic_max (guint64 *highest, guint64 value)
{
  atomicMax ((unsigned long long *) highest, (unsigned long long) value);
}

/* Adds @item (bit) to a list in shared memory for each of @bits, in no set order among threads. */
template <typename Item>
static __device__ __forceinline__ void
append_bits (guint16 *list, gint *count, guint bits, Item item)
{
  if (!bits)
    return;
  list += atomicAdd (count, __popc (bits));
  for (; bits; bits &= bits - 1)
    *list++ = (guint16) item (__ffs ((gint) bits) - 1);
}

/* Within its patch. */
static __device__ __forceinline__ gint
pixel_x (gint pixel)
{
  return lane_index () % 4 * 4 + pixel % 4;
}

static __device__ __forceinline__ gint
pixel_y (gint pixel)
{
  return lane_index () / 4 * 2 + pixel / 4;
}

static __device__ __forceinline__ void
unpack_quad (uint4 quad, guint32 pixels[4])
{
  pixels[0] = quad.x;
  pixels[1] = quad.y;
  pixels[2] = quad.z;
  pixels[3] = quad.w;
}

/* All lanes hold the same @values, and each gets that of its index, or 0. One atomic can then add a
 * whole row, and touches few sectors. */
template <gint N>
static __device__ __forceinline__ guint
value_of_lane (const guint (&values)[N])
{
  guint own = 0;

  GCV_UNROLL
  for (gint i = 0; i < N; i++)
    own |= values[i] & (lane_index () == i ? ~0u : 0);
  return own;
}

/* For each distinct key in the patch, calls @finish (key, sums) with the sums of the @values of the
 * lane's pixels that have it. */
template <typename Finish>
static __device__ __forceinline__ void
sum_by_key (const guint (&keys)[LANE_PIXELS], const uint2 (&values)[LANE_PIXELS], Finish finish)
{
  for (guint lowest = 0;;) {
    /* Keys that are done wrap round, to above NO_KEY's distance. */
    guint distance = NO_KEY - lowest;

    GCV_UNROLL
    for (gint i = 0; i < LANE_PIXELS; i++)
      distance = min (distance, keys[i] - lowest);

    const guint key = lowest + gcv_warp_min (distance);
    if (key == NO_KEY)
      return;

    uint2 sums = {};
    GCV_UNROLL
    for (gint i = 0; i < LANE_PIXELS; i++) {
      const guint counts = keys[i] == key;

      sums.x += counts * values[i].x;
      sums.y += counts * values[i].y;
    }
    finish (key, sums);
    lowest = key + 1;
  }
}
