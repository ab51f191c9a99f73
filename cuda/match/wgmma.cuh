/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hopper's products of bytes, in which four warps work together. Each warp has 16 rows of the left
 * factor in registers, laid out as for mma.sync. They share the right one, in shared memory. */
#pragma once

#include "cuda/core/launch.cuh"

/* Between storing a right factor and the barrier that publishes it. */
static __device__ __forceinline__ void
gcv_wgmma_publish ()
{
  asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
}

static __device__ __forceinline__ void
gcv_wgmma_begin ()
{
  asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
}

#define GCV_WGMMA_FOUR(i) "+r"(dots[i]), "+r"(dots[i + 1]), "+r"(dots[i + 2]), "+r"(dots[i + 3])
#define GCV_WGMMA_DOTS \
  GCV_WGMMA_FOUR (0), GCV_WGMMA_FOUR (4), GCV_WGMMA_FOUR (8), GCV_WGMMA_FOUR (12), \
      GCV_WGMMA_FOUR (16), GCV_WGMMA_FOUR (20), GCV_WGMMA_FOUR (24), GCV_WGMMA_FOUR (28)

/* Starts 32 terms of the products with 64 columns. @columns has blocks of 8 columns by 16 bytes:
 * two in a row, and the next 8 columns' two @group_size bytes further on. */
static __device__ __forceinline__ void
gcv_wgmma (int (&dots)[32], bool adds, uint4 rows, const void *columns, guint64 group_size)
{
  const guint64 block_size = 8 * 16;
  const guint64 descriptor = __cvta_generic_to_shared (columns) / 16 % (1 << 14) |
      block_size / 16 << 16 | group_size / 16 << 32;

  asm volatile(
      "{ .reg .pred adds; setp.ne.u32 adds, %37, 0;"
      "wgmma.mma_async.sync.aligned.m64n64k32.s32.u8.u8 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
      "{%32, %33, %34, %35}, %36, adds; }"
      : GCV_WGMMA_DOTS
      : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w), "l"(descriptor), "r"((int) adds));
}

static __device__ __forceinline__ void
gcv_wgmma_wait (int (&dots)[32])
{
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
               : GCV_WGMMA_DOTS
               :
               : "memory");
}
