/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution on the tensor cores, as a product with a band matrix of taps in blocks of 8x8.
 *
 * Values and taps are each the sum of two half floats. A warp filters 8x8 pixels of two pictures;
 * one pass leaves its results in the lanes where the other needs them, so nothing is stored in
 * between. */
#pragma once

#include "cuda/core/mma.cuh"
#include "cuda/flip/taps.h"

#define SIDE GCV_MMA_SIDE
/* The blocks of values that one block of results depends on: an even number between these. */
#define NEAR_BLOCKS 4
#define MAX_BLOCKS 12
/* Code is compiled for NEAR_BLOCKS, for this many, and for any number. */
#define MIDDLE_BLOCKS 6
#define ANY_BLOCKS 0
/* Keeps the low halves of the taps clear of the subnormal numbers. */
#define TAP_SCALE 2048.0f
/* The first pass applies two filters to a channel at once: numbers 2 n and 2 n + 1. */
#define FILTER_PAIRS ((GCV_FLIP_FILTERS + 1) / 2)

/* A lane's share of four blocks of half floats. */
struct alignas (16) Quad
{
  guint32 words[4];
};

/* Two blocks of every filter. Word 2 j + i of a quad is block j of filter i of the pair. */
struct BandMatrices
{
  Quad quads[FILTER_PAIRS][GCV_PARTS][GCV_WARP];
};

/* The first pass's results for one filter. Word i is of picture i. */
struct Plane
{
  guint32 parts[GCV_PARTS][2];

  __device__ uint2 get (GcvPart part) const
  {
    return make_uint2 (parts[part][0], parts[part][1]);
  }
};

/* Two values of each picture. Lane 4 x + n has column x of rows 2 n and 2 n + 1. */
typedef GcvMmaSums Sums;

static __host__ __device__ constexpr gint
halo_of (gint blocks)
{
  return (blocks - 1) * SIDE / 2;
}

static_assert (halo_of (MAX_BLOCKS) >= GCV_FLIP_MAX_RADIUS, "blocks for the widest filter");
static_assert (halo_of (MAX_BLOCKS) + SIDE <= GCV_FLIP_CENTRE_TAP, "taps for every block");

/* @sums += @left (16x16) times @right (16x8). */
static __device__ __forceinline__ void
multiply (GcvMmaSums sums, Quad left, guint32 upper, guint32 lower)
{
  gcv_mma (sums, { left.words[0], left.words[1] }, upper, { left.words[2], left.words[3] }, lower);
}

/* A pair of filters: in registers if its blocks are known, else read as needed. */
template <gint BLOCKS>
struct PairTaps
{
  const BandMatrices *matrices;
  gint pair;
  Quad held[MIDDLE_BLOCKS / 2][GCV_PARTS];

  __device__ __forceinline__ PairTaps (const BandMatrices *matrices, gint pair)
      : matrices (matrices), pair (pair)
  {
    GCV_UNROLL
    for (gint i = 0; i < BLOCKS; i++)
      held[i / GCV_PARTS][i % GCV_PARTS] =
          matrices[i / GCV_PARTS].quads[pair][i % GCV_PARTS][threadIdx.x % GCV_WARP];
  }

  __device__ __forceinline__ const Quad &quad (gint block, gint part) const
  {
    return BLOCKS == ANY_BLOCKS ? matrices[block / 2].quads[pair][part][threadIdx.x % GCV_WARP]
                                : held[block / 2][part];
  }

  __device__ __forceinline__ guint32 word (gint filter, gint block, gint part) const
  {
    return quad (block, part).words[block % 2 * 2 + filter % 2];
  }
};

/* The first pass. @columns[i] is the lane's address for gcv_mma_load() in picture i: lanes 0 to 15
 * have the high parts of the first two blocks, and the others the low parts. */
template <gint BLOCKS>
static __device__ __forceinline__ void
convolve_across (
    const PairTaps<BLOCKS> &taps, gint blocks, const Quad *const columns[2], Plane planes[2])
{
  GCV_UNROLL
  for (gint picture = 0; picture < 2; picture++) {
    Sums sums = {};

    for (gint block = 0; block < blocks; block += 2) {
      const uint4 values = gcv_mma_load (columns[picture] + block * SIDE);

      multiply (sums, taps.quad (block, GCV_LOW), values.x, values.y);
      multiply (sums, taps.quad (block, GCV_HIGH), values.z, values.w);
      multiply (sums, taps.quad (block, GCV_HIGH), values.x, values.y);
    }
    GCV_UNROLL
    for (gint i = 0; i < 2; i++) {
      gcv_mma_split (sums[2 * i], sums[2 * i + 1], planes[i].parts[GCV_HIGH][picture],
          planes[i].parts[GCV_LOW][picture]);
    }
  }
}

/* The second pass: adds the share of @plane, as block @block of its window, to @sums. */
template <gint BLOCKS>
static __device__ __forceinline__ void
convolve_down (const PairTaps<BLOCKS> &taps, gint filter, gint block, const Plane &plane, Sums sums)
{
  /* The taps of the narrow blurs in the outer blocks are about a thousandth at most, and with
   * MIDDLE_BLOCKS they are 0. */
  const bool faint = BLOCKS != ANY_BLOCKS &&
      (filter == GCV_FLIP_BLUR_Y || filter == GCV_FLIP_BLUR_CX) &&
      (block == 0 || block == BLOCKS - 1);

  if (faint && BLOCKS == MIDDLE_BLOCKS)
    return;
  if (!faint) {
    gcv_mma (sums, plane.get (GCV_HIGH), taps.word (filter, block, GCV_LOW));
    gcv_mma (sums, plane.get (GCV_LOW), taps.word (filter, block, GCV_HIGH));
  }
  gcv_mma (sums, plane.get (GCV_HIGH), taps.word (filter, block, GCV_HIGH));
}
