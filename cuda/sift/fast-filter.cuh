/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Separable filters as products with band matrices, on tensor cores.
 *
 * The bits of an integer under 2048 are also a half-precision number, that integer times 2^-24. So
 * levels and weights go in as they are, and every sum is exact in single precision.
 *
 * A warp filters a strip that is 16 pixels wide, in blocks of 8 rows. Of each block, a lane gets
 * two by two pixels. The first pass leaves its sums where the second wants them, in registers. */
#pragma once

#include "cuda/core/mma.cuh"
#include "cuda/sift/fast-scale.h"

#define GCV_SIFT_STRIP 16
#define GCV_SIFT_BLOCK_ROWS 8

static_assert (GCV_SIFT_FAST_RADIUS == GCV_SIFT_BLOCK_ROWS, "filters reach one block further");

/* The low halves of two words. */
static __device__ __forceinline__ guint
gcv_sift_pack (guint low, guint high)
{
  return __byte_perm (low, high, 0x5410);
}

/* Drops @BITS of two sums. The factor's last bit sends a half upwards, as on the CPU. */
template <gint BITS>
static __device__ __forceinline__ guint
gcv_sift_round_pair (gfloat low, gfloat high)
{
  constexpr gfloat FACTOR = 0x1.000002p48f / (1 << BITS);

  return gcv_sift_pack (__float_as_uint (fmaf (low, FACTOR, 0x1p23f)),
      __float_as_uint (fmaf (high, FACTOR, 0x1p23f)));
}

/* A strip of @BLOCKS, with the 8 pixels around it. */
template <gint BLOCKS>
struct GcvSiftStrip
{
  /* Eight levels of one row of each block. */
  uint4 levels[BLOCKS + 2];

  /* Where the lane's results start, in a block. */
  static __device__ gint column ()
  {
    return threadIdx.x / 4 * 2;
  }

  static __device__ gint row ()
  {
    return threadIdx.x % 4 * 2;
  }

  /* Where the lane's @levels start, from the strip's corner. */
  static __device__ gint read_column ()
  {
    return (gint) (threadIdx.x % 4 * 8) - GCV_SIFT_FAST_RADIUS;
  }

  static __device__ gint read_row (gint block)
  {
    return (gint) (threadIdx.x / 4) + GCV_SIFT_BLOCK_ROWS * (block - 1);
  }

  /* @left is a multiple of 8. */
  __device__ __forceinline__ void load (const GcvSiftPlane &plane, gint left, gint top)
  {
    const gint x = left + read_column (), last = plane.width - 1;
    const gint first = gcv_clamp (x, 0, last & ~7);
    const auto row_start = [&] (gint block) {
      return gcv_clamp (top + read_row (block), 0, plane.height - 1) * plane.stride;
    };

    GCV_UNROLL
    for (gint i = 0; i < BLOCKS + 2; i++)
      levels[i] = __ldg ((const uint4 *) &plane.levels[(guint) (row_start (i) + first)]);
    if (x >= 0 && x + 7 <= last)
      return;

    const gint inside = x < 0 ? 0 : plane.width - x;
    GCV_UNROLL
    for (gint i = 0; i < BLOCKS + 2; i++) {
      const guint edge = __ldg (&plane.levels[(guint) (row_start (i) + (x < 0 ? 0 : last))]);
      const auto extend = [&] (guint pair, gint index) {
        return __byte_perm (pair, edge,
            index + 1 < inside   ? 0x3210
                : index < inside ? 0x5410
                                 : 0x5454);
      };

      levels[i] = make_uint4 (extend (levels[i].x, 0), extend (levels[i].y, 2),
          extend (levels[i].z, 4), extend (levels[i].w, 6));
    }
  }
};

/* A lane's part of a filter's two band matrices. */
struct GcvSiftWeights
{
  uint2 along[4];
  guint above, beside, below;

  __device__ __forceinline__ explicit GcvSiftWeights (const GcvSiftBand *band)
  {
    using Strip = GcvSiftStrip<1>;
    const guint *centre = (const guint *) band->pairs[GCV_SIFT_BAND_REACH];
    const guint *row = centre + (Strip::read_column () - Strip::column ());
    const guint *column = centre + (Strip::row () - Strip::read_row (1));

    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      along[i] = make_uint2 (row[2 * i], row[2 * i - 1]);
    above = column[-GCV_SIFT_BLOCK_ROWS];
    beside = column[0];
    below = column[GCV_SIFT_BLOCK_ROWS];
  }

  /* Calls @use (block, upper, lower) with the lane's pair of pixels in each of its two rows. */
  template <gint BITS, gint BLOCKS, typename Use>
  __device__ __forceinline__ void filter (const GcvSiftStrip<BLOCKS> &strip, Use use) const
  {
    uint2 between[BLOCKS + 2];

    GCV_UNROLL
    for (gint i = 0; i < BLOCKS + 2; i++) {
      const uint4 levels = strip.levels[i];
      GcvMmaSums sums = {};

      gcv_mma (sums, along[0], levels.x, along[1], levels.y);
      gcv_mma (sums, along[2], levels.z, along[3], levels.w);
      between[i] = make_uint2 (gcv_sift_round_pair<GCV_SIFT_TO_LEVELS> (sums[0], sums[1]),
          gcv_sift_round_pair<GCV_SIFT_TO_LEVELS> (sums[2], sums[3]));
    }

    GCV_UNROLL
    for (gint i = 0; i < BLOCKS; i++) {
      GcvMmaSums sums = {};

      /* Blocks pair up in registers only one way. */
      if (i % 2 == 0) {
        gcv_mma (sums, between[i], above, between[i + 1], beside);
        gcv_mma (sums, between[i + 2], below);
      } else {
        gcv_mma (sums, between[i], above);
        gcv_mma (sums, between[i + 1], beside, between[i + 2], below);
      }
      use (i, gcv_sift_round_pair<BITS> (sums[0], sums[2]),
          gcv_sift_round_pair<BITS> (sums[1], sums[3]));
    }
  }
};
