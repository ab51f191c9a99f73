/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Products of small matrices of half floats, on a warp's tensor core.
 *
 * Matrices are made of blocks of 8x8. Lane 4 i + j holds two neighbouring values of each block: in
 * a left factor or a product, columns 2 j and 2 j + 1 of row i; in a right factor, those rows of
 * column i. So a product can go on as a left factor without leaving its registers. */
#pragma once

#include "cuda/core/launch.cuh"

#include <cuda_fp16.h>

#define GCV_MMA_SIDE 8

/* A lane's share of two blocks, one above the other. */
typedef gfloat GcvMmaSums[4];

/* @sums += @a (16x8) times @b (8x8). */
static __device__ __forceinline__ void
gcv_mma (GcvMmaSums sums, uint2 a, guint b)
{
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(b));
}

/* Two such products. */
static __device__ __forceinline__ void
gcv_mma (GcvMmaSums sums, uint2 a, guint b, uint2 c, guint d)
{
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(c.x), "r"(c.y), "r"(b), "r"(d));
#else
  gcv_mma (sums, a, b);
  gcv_mma (sums, c, d);
#endif
}

static __device__ __forceinline__ guint
gcv_halves_to_word (__half2 halves)
{
  guint word;

  memcpy (&word, &halves, sizeof word);
  return word;
}

/* Of a value that has been split. */
enum GcvPart
{
  GCV_HIGH,
  GCV_LOW,
  GCV_PARTS,
};

/* Makes each of two values the sum of two half floats. Three of the four products of such sums,
 * added in single precision, give 22 bits. */
static __device__ __forceinline__ void
gcv_mma_split (gfloat first, gfloat second, guint &high, guint &low)
{
  const __half2 rounded = __floats2half2_rn (first, second);

  high = gcv_halves_to_word (rounded);
  low = gcv_halves_to_word (
      __floats2half2_rn (first - __low2float (rounded), second - __high2float (rounded)));
}

/* Four right factors from shared memory. Lane 8 i + j gives the address of row j of the i-th. */
static __device__ __forceinline__ uint4
gcv_mma_load (const void *row)
{
  uint4 blocks;

  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(blocks.x), "=r"(blocks.y), "=r"(blocks.z), "=r"(blocks.w)
               : "r"((guint) __cvta_generic_to_shared (row))
               : "memory");
  return blocks;
}
