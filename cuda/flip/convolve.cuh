/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution on the tensor cores, as a product with a band matrix of taps in blocks of 8x8.
 *
 * Values and taps are each the sum of two half floats. Three of their four products, summed in
 * single precision, give 22 bits. A warp filters 8x8 pixels of two pictures; one pass leaves its
 * results in the lanes where the other needs them, so nothing is stored in between. */
#pragma once

#include "cuda/core/launch.cuh"
#include "cuda/flip/taps.h"

#include <cuda_fp16.h>

#define SIDE 8
/* The blocks of values that one block of results depends on: an even number between these. */
#define NEAR_BLOCKS 4
#define MAX_BLOCKS 12
/* Keeps the low halves of the taps clear of the subnormal numbers. */
#define TAP_SCALE 2048.0f
/* The first pass applies two filters to a channel at once: numbers 2 n and 2 n + 1. */
#define FILTER_PAIRS ((GCV_FLIP_FILTERS + 1) / 2)

enum Part
{
  HIGH,
  LOW,
  PARTS,
};

/* A lane's share of two or four blocks of half floats. */
struct Pair
{
  guint32 words[2];
};

struct alignas (16) Quad
{
  guint32 words[4];
};

/* Two blocks of every filter. Word 2 j + i of a quad is block j of filter i of the pair. */
struct BandMatrices
{
  Quad quads[FILTER_PAIRS][PARTS][GCV_WARP];
};

/* The first pass's results for one filter. Word i is of picture i. */
struct Plane
{
  Pair parts[PARTS];
};

/* Two values of each picture. Lane 4 x + n has column x of rows 2 n and 2 n + 1. */
typedef gfloat Sums[4];

static __host__ __device__ constexpr gint
halo_of (gint blocks)
{
  return (blocks - 1) * SIDE / 2;
}

static_assert (halo_of (MAX_BLOCKS) >= GCV_FLIP_MAX_RADIUS, "blocks for the widest filter");
static_assert (halo_of (MAX_BLOCKS) + SIDE <= GCV_FLIP_CENTRE_TAP, "taps for every block");

static __device__ __forceinline__ guint32
to_word (__half2 halves)
{
  guint32 word;

  memcpy (&word, &halves, sizeof word);
  return word;
}

static __device__ __forceinline__ void
split (gfloat first, gfloat second, guint32 &high, guint32 &low)
{
  const __half2 rounded = __floats2half2_rn (first, second);

  high = to_word (rounded);
  low =
      to_word (__floats2half2_rn (first - __low2float (rounded), second - __high2float (rounded)));
}

/* @sums += @left (16x8) times @right (8x8). */
static __device__ __forceinline__ void
multiply (Sums sums, Pair left, guint32 right)
{
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.words[0]), "r"(left.words[1]), "r"(right));
}

/* @sums += @left (16x16) times @right (16x8). */
static __device__ __forceinline__ void
multiply (Sums sums, Quad left, Pair right)
{
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]),
      "r"(right.words[0]), "r"(right.words[1]));
#else
  multiply (sums, Pair{ { left.words[0], left.words[1] } }, right.words[0]);
  multiply (sums, Pair{ { left.words[2], left.words[3] } }, right.words[1]);
#endif
}

/* Four blocks from shared memory. Lane 8 j + x gives the address of column x of block j. */
static __device__ __forceinline__ Quad
load_blocks (const Quad *column)
{
  Quad quad;

  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(quad.words[0]), "=r"(quad.words[1]), "=r"(quad.words[2]), "=r"(quad.words[3])
               : "r"((guint32) __cvta_generic_to_shared (column))
               : "memory");
  return quad;
}

/* A pair of filters: in registers if it has NEAR_BLOCKS blocks, else read as needed. */
template <bool FAR>
struct PairTaps
{
  const BandMatrices *matrices;
  gint pair;
  Quad held[NEAR_BLOCKS / 2][PARTS];

  __device__ __forceinline__ PairTaps (const BandMatrices *matrices, gint pair)
      : matrices (matrices), pair (pair)
  {
    GCV_UNROLL
    for (gint i = 0; i < (FAR ? 0 : NEAR_BLOCKS); i++)
      held[i / PARTS][i % PARTS] =
          matrices[i / PARTS].quads[pair][i % PARTS][threadIdx.x % GCV_WARP];
  }

  __device__ __forceinline__ const Quad &quad (gint block, gint part) const
  {
    return FAR ? matrices[block / 2].quads[pair][part][threadIdx.x % GCV_WARP]
               : held[block / 2][part];
  }

  __device__ __forceinline__ guint32 word (gint filter, gint block, gint part) const
  {
    return quad (block, part).words[block % 2 * 2 + filter % 2];
  }
};

/* The first pass. @columns[i] is the lane's address for load_blocks() in picture i: lanes 0 to 15
 * have the high parts of the first two blocks, and the others the low parts. */
template <bool FAR>
static __device__ __forceinline__ void
convolve_across (
    const PairTaps<FAR> &taps, gint blocks, const Quad *const columns[2], Plane planes[2])
{
  GCV_UNROLL
  for (gint picture = 0; picture < 2; picture++) {
    Sums sums = {};

    for (gint block = 0; block < blocks; block += 2) {
      const Quad values = load_blocks (columns[picture] + block * SIDE);
      const Pair high = { { values.words[0], values.words[1] } };
      const Pair low = { { values.words[2], values.words[3] } };

      multiply (sums, taps.quad (block, LOW), high);
      multiply (sums, taps.quad (block, HIGH), low);
      multiply (sums, taps.quad (block, HIGH), high);
    }
    GCV_UNROLL
    for (gint i = 0; i < 2; i++) {
      split (sums[2 * i], sums[2 * i + 1], planes[i].parts[HIGH].words[picture],
          planes[i].parts[LOW].words[picture]);
    }
  }
}

/* The second pass: adds the share of @plane, as block @block of its window, to @sums. */
template <bool FAR>
static __device__ __forceinline__ void
convolve_down (const PairTaps<FAR> &taps, gint filter, gint block, const Plane &plane, Sums sums)
{
  /* The taps of the narrow blurs in the outer blocks are about a thousandth at most. */
  const bool faint = !FAR && (filter == GCV_FLIP_BLUR_Y || filter == GCV_FLIP_BLUR_CX) &&
      (block == 0 || block == NEAR_BLOCKS - 1);

  if (!faint) {
    multiply (sums, plane.parts[HIGH], taps.word (filter, block, LOW));
    multiply (sums, plane.parts[LOW], taps.word (filter, block, HIGH));
  }
  multiply (sums, plane.parts[HIGH], taps.word (filter, block, HIGH));
}
