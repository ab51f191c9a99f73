/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A warp searches for one patch. Each lane holds two of its pixels, one above the other. */
#include "cuda/core/reduce.cuh"
#include "cuda/motion/search.h"
#include "cuda/motion/stages.h"

#define WARPS 4

struct _GcvTemplate
{
  gint t[2], x[2], y[2];
};

static __device__ __forceinline__ int2
lane_pixel (gint left, gint top)
{
  return make_int2 (left + threadIdx.x % GCV_PATCH_SIDE, top + threadIdx.x / GCV_PATCH_SIDE * 2);
}

/* Most squares are, and their positions need no clamping. */
static __device__ __forceinline__ bool
is_inside (const GcvGreyLevel *level, gint left, gint top, gint side)
{
  return (guint) left < (guint) max (level->width - side + 1, 0) &&
      (guint) top < (guint) max (level->height - side + 1, 0);
}

GCV_MOTION_INLINE GcvTemplateSums
gcv_template_load (GcvTemplate *pixels, const GcvGreyLevel *level, gint left, gint top)
{
  const int2 at = lane_pixel (left, top);
  GcvTemplateSums sums = {};

  GCV_UNROLL
  for (gint i = 0; i < 2; i++) {
    const gint y = at.y + i;

    pixels->t[i] = gcv_grey_at (level, at.x, y);
    pixels->x[i] = gcv_grey_at (level, at.x + 1, y) - gcv_grey_at (level, at.x - 1, y);
    pixels->y[i] = gcv_grey_at (level, at.x, y + 1) - gcv_grey_at (level, at.x, y - 1);
    gcv_template_add (
        &sums, (y - top) * GCV_PATCH_SIDE + at.x - left, pixels->t[i], pixels->x[i], pixels->y[i]);
  }
  return { gcv_warp_sum (sums.t), gcv_warp_sum (sums.x), gcv_warp_sum (sums.y),
    gcv_warp_sum (sums.tt), gcv_warp_sum (sums.tx), gcv_warp_sum (sums.ty), gcv_warp_sum (sums.xx),
    gcv_warp_sum (sums.xy), gcv_warp_sum (sums.yy), gcv_warp_sum (sums.across),
    gcv_warp_sum (sums.down) };
}

GCV_MOTION_INLINE GcvMatchSums
gcv_template_compare (const GcvTemplate *pixels, const GcvGreyLevel *level, gint x, gint y)
{
  const int2 at = lane_pixel (x >> GCV_SUBPIXEL_BITS, y >> GCV_SUBPIXEL_BITS);
  GcvMatchSums sums = {};
  gint rows[3];

  if (is_inside (level, x >> GCV_SUBPIXEL_BITS, y >> GCV_SUBPIXEL_BITS, GCV_PATCH_SIDE + 1)) {
    GCV_UNROLL
    for (gint i = 0; i < 3; i++) {
      const guint16 *pair = level->values + ((at.y + i) * level->stride + at.x);

      rows[i] = gcv_blend (__ldg (pair), __ldg (pair + 1), x & (GCV_SUBPIXELS - 1));
    }
  } else {
    GCV_UNROLL
    for (gint i = 0; i < 3; i++) {
      rows[i] = gcv_blend (gcv_grey_at (level, at.x, at.y + i),
          gcv_grey_at (level, at.x + 1, at.y + i), x & (GCV_SUBPIXELS - 1));
    }
  }
  GCV_UNROLL
  for (gint i = 0; i < 2; i++) {
    const gint value = gcv_blend_rows (rows[i], rows[i + 1], y & (GCV_SUBPIXELS - 1));

    sums.p += value;
    sums.pp += value * value;
    sums.pt += value * pixels->t[i];
    sums.px += value * pixels->x[i];
    sums.py += value * pixels->y[i];
  }
  return { gcv_warp_sum (sums.p), gcv_warp_sum (sums.pp), gcv_warp_sum (sums.pt),
    gcv_warp_sum (sums.px), gcv_warp_sum (sums.py) };
}

GCV_MOTION_INLINE GcvParentSums
gcv_parents_sum (const GcvPatchGrid *above, gint column, gint row, GcvVector nearest)
{
  GcvParentSums sums = {};

  if (threadIdx.x < GCV_PARENTS)
    gcv_parents_add (&sums, above, column, row, nearest, threadIdx.x);
  return { gcv_warp_sum (sums.xx), gcv_warp_sum (sums.xy), gcv_warp_sum (sums.yy),
    gcv_warp_sum (sums.x), gcv_warp_sum (sums.y) };
}

static __global__ void
__launch_bounds__ (GCV_WARP *WARPS)
    search_patches (const GcvMotionWork work, const GcvPatchGrid unbound, const GcvPatchGrid above)
{
  const GcvPatchGrid grid = gcv_grid_bind (&work, &unbound);
  const gint column = blockIdx.x * WARPS + threadIdx.y, row = blockIdx.y;
  GcvTemplate pixels;

  if (column >= grid.columns)
    return;

  const GcvPatch patch = gcv_search_patch (&pixels, &work, &grid, &above, column, row);
  if (threadIdx.x == 0)
    grid.patches[row * grid.columns + column] = patch;
}

void
gcv_motion_search_cuda (GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid,
    const GcvPatchGrid *above)
{
  gcv_launch (stream, search_patches, gcv_grid (grid->columns, grid->rows, dim3 (WARPS, 1)),
      dim3 (GCV_WARP, WARPS), 0, *work, *grid, *above);
}

/* A block scores one shift. */
static __global__ void
__launch_bounds__ (GCV_WARP *WARPS) score_shifts (const GcvMotionWork work, const GcvPatchGrid top)
{
  __shared__ GcvShiftSums parts[WARPS];
  const GcvGreyLevel &level = top.current;
  const gint shift_x = (gint) blockIdx.x - (gint) gridDim.x / 2;
  const gint shift_y = (gint) blockIdx.y - (gint) gridDim.y / 2;
  const gint offset = shift_y * level.stride + shift_x;
  GcvShiftSums sums = {};

  for (gint x = max (shift_x, 0) + threadIdx.x; x < level.width + min (shift_x, 0); x += GCV_WARP) {
#pragma unroll 4
    for (gint y = max (shift_y, 0) + threadIdx.y; y < level.height + min (shift_y, 0); y += WARPS) {
      const gint index = y * level.stride + x;

      gcv_shift_add (&sums, level.values[index], top.previous.values[index - offset]);
    }
  }
  sums = { gcv_warp_sum (sums.a), gcv_warp_sum (sums.b), gcv_warp_sum (sums.aa),
    gcv_warp_sum (sums.bb), gcv_warp_sum (sums.ab) };
  if (threadIdx.x == 0)
    parts[threadIdx.y] = sums;
  __syncthreads ();
  if (threadIdx.x > 0 || threadIdx.y > 0)
    return;

  for (gint i = 1; i < WARPS; i++) {
    sums = { sums.a + parts[i].a, sums.b + parts[i].b, sums.aa + parts[i].aa, sums.bb + parts[i].bb,
      sums.ab + parts[i].ab };
  }
  if (shift_x == 0 && shift_y == 0) {
    work.state->current = level.values;
    work.state->previous = top.previous.values;
  }
  atomicMax (&work.state->shift_key, gcv_shift_key (&level, &sums, shift_x, shift_y));
}

void
gcv_motion_find_shift_cuda (GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *top)
{
  const dim3 shifts (
      2 * gcv_shift_reach (top->current.width) + 1, 2 * gcv_shift_reach (top->current.height) + 1);

  gcv_launch (stream, score_shifts, shifts, dim3 (GCV_WARP, WARPS), 0, *work, *top);
}
