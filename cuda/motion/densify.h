/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From patches to a flow for each pixel.
 *
 * First each patch is pooled with those around it that move alike, each by its certainty and along
 * their slope, which takes the place of a variational refinement. Then a pixel blends the four
 * patches that cover it, by how well each one's flow fits that pixel. Both work on what the
 * camera's motion leaves, so that a turn or a zoom biases neither. */
#pragma once

#include "cuda/motion/camera.h"

#define GCV_POOL_REACH 2
#define GCV_POOL_SIDE (2 * GCV_POOL_REACH + 1)

/* A patch's flow beyond the camera's, and what pooling and blending need with it. */
typedef struct __attribute__ ((aligned (16)))
{
  GcvVector flow, centre;
  /* Its certainty as far as it is trusted, and that as one number from 0 to 1. */
  gfloat xx, xy, yy, weight;
  gfloat gain, offset;
} GcvLocalFlow;

typedef struct __attribute__ ((aligned (16)))
{
  GcvVector flow;
  gfloat gain, offset;
} GcvPooledFlow;

/* The camera's flow as a function of a level's pixels, and in them. */
GCV_INLINE GcvAffineFlow
gcv_affine_flow_on_level (const GcvMotionWork *work, gint level)
{
  const GcvAffineFlow *affine = &work->state->affine;
  const GcvVector first =
      gcv_affine_flow_at (affine, gcv_patch_place (work, gcv_vector (0, 0), level));
  const gfloat scale = 1 / (gfloat) (1 << level), inverse = 1 / work->radius;
  const GcvAffineFlow scaled = { gcv_vector (first.x * scale, first.y * scale),
    gcv_vector (affine->across.x * inverse, affine->across.y * inverse),
    gcv_vector (affine->down.x * inverse, affine->down.y * inverse) };

  return scaled;
}

GCV_INLINE GcvLocalFlow
gcv_local_flow (const GcvPatchGrid *grid, const GcvAffineFlow *camera, gint column, gint row)
{
  const GcvPatch patch = *gcv_patch_at (grid, column, row);
  const GcvVector expected = gcv_affine_flow_at (camera, patch.centre);
  const gfloat certainty = gcv_patch_certainty (&patch);
  const gfloat weight = certainty / (certainty + 10);
  /* An edge's place is less sure than it seems, and aliasing limits even the best patch. */
  const gfloat trust = (weight + 0.15f) / (1 + 0.3f * (patch.xx + patch.yy));
  const GcvLocalFlow local = { gcv_vector (patch.flow.x - expected.x, patch.flow.y - expected.y),
    patch.centre, trust * patch.xx, trust * patch.xy, trust * patch.yy, weight, patch.gain,
    patch.offset };

  return local;
}

/* @local's flow, carried along @slope to @place. */
GCV_INLINE GcvVector
gcv_moved_flow (const GcvLocalFlow *local, const GcvAffineFlow *slope, GcvVector place)
{
  const GcvAffineFlow affine = { local->flow, slope->across, slope->down };

  return gcv_affine_flow_at (
      &affine, gcv_vector (place.x - local->centre.x, place.y - local->centre.y));
}

/* The flow's change for each pixel across and down, by least squares. */
GCV_INLINE GcvAffineFlow
gcv_pool_slope (const GcvLocalFlow *own, gint stride)
{
  gfloat total = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  GcvAffineFlow sums = { { 0, 0 }, { 0, 0 }, { 0, 0 } };

  GCV_UNROLL
  for (gint i = 0; i < GCV_POOL_SIDE * GCV_POOL_SIDE; i++) {
    const GcvLocalFlow *other =
        &own[(i / GCV_POOL_SIDE - GCV_POOL_REACH) * stride + i % GCV_POOL_SIDE - GCV_POOL_REACH];
    const gfloat u = other->flow.x - own->flow.x, v = other->flow.y - own->flow.y;
    const gfloat across = other->centre.x - own->centre.x, down = other->centre.y - own->centre.y;
    const gfloat weight = other->weight * gcv_clampf (fmaf (-0.5f, fmaf (u, u, v * v), 1), 0, 1);
    const gfloat weight_x = weight * across, weight_y = weight * down;

    total += weight;
    x += weight_x;
    y += weight_y;
    xx = fmaf (weight_x, across, xx);
    xy = fmaf (weight_x, down, xy);
    yy = fmaf (weight_y, down, yy);
    sums.middle = gcv_vector (fmaf (weight, u, sums.middle.x), fmaf (weight, v, sums.middle.y));
    sums.across = gcv_vector (fmaf (weight_x, u, sums.across.x), fmaf (weight_x, v, sums.across.y));
    sums.down = gcv_vector (fmaf (weight_y, u, sums.down.x), fmaf (weight_y, v, sums.down.y));
  }

  const gfloat damping = 5, inverse = 1 / (total + 1e-6f);
  const gfloat mean_x = x * inverse, mean_y = y * inverse;
  xx += damping - mean_x * x;
  xy -= mean_x * y;
  yy += damping - mean_y * y;

  const GcvVector of_u = gcv_solve2 (
      xx, xy, yy, sums.across.x - mean_x * sums.middle.x, sums.down.x - mean_y * sums.middle.x);
  const GcvVector of_v = gcv_solve2 (
      xx, xy, yy, sums.across.y - mean_x * sums.middle.y, sums.down.y - mean_y * sums.middle.y);
  const GcvAffineFlow slope = { { 0, 0 }, { of_u.x, of_v.x }, { of_u.y, of_v.y } };
  return slope;
}

/* Returns @own's flow at @wanted. It lies in a table with @stride, which reaches far enough around.
 * @rigidity is that of GcvMotionState. */
GCV_INLINE GcvPooledFlow
gcv_pool (const GcvLocalFlow *own, gint stride, GcvVector wanted, gfloat rigidity)
{
  const GcvAffineFlow slope = gcv_pool_slope (own, stride);
  /* Otherwise the compiler keeps all the patches for the loop below, and runs out of registers. */
  __asm__ volatile("" : : : "memory");
  const GcvLocalFlow self = *own;
  /* A patch that has moved far inwards cannot tell the slope all the way back. */
  const GcvVector place = gcv_vector (
      gcv_clampf (wanted.x, self.centre.x - GCV_PATCH_SIDE, self.centre.x + GCV_PATCH_SIDE),
      gcv_clampf (wanted.y, self.centre.y - GCV_PATCH_SIDE, self.centre.y + GCV_PATCH_SIDE));
  const GcvVector expected = gcv_moved_flow (&self, &slope, place);
  /* Where nothing is certain, the camera's motion holds. */
  const gfloat prior = 0.01f;
  gfloat xx = prior, xy = 0, yy = prior, x = 0, y = 0;

  GCV_UNROLL
  for (gint i = 0; i < GCV_POOL_SIDE * GCV_POOL_SIDE; i++) {
    const gint column = i % GCV_POOL_SIDE - GCV_POOL_REACH,
               row = i / GCV_POOL_SIDE - GCV_POOL_REACH;
    const GcvLocalFlow other = own[row * stride + column];
    const GcvVector flow = gcv_moved_flow (&other, &slope, place);
    const gfloat u = flow.x - expected.x, v = flow.y - expected.y;
    /* By the patch's own certainty, so that a sure one keeps to its side of an edge. */
    const gfloat distance = fmaf (u, fmaf (self.xx, u, 2 * self.xy * v), self.yy * v * v);
    const gfloat weight = gcv_clampf (fmaf (-0.4f, distance, 1), 0, 1) *
        (1 / (1 + 0.11f * (gfloat) (row * row + column * column)));

    xx = fmaf (weight, other.xx, xx);
    xy = fmaf (weight, other.xy, xy);
    yy = fmaf (weight, other.yy, yy);
    x = fmaf (weight, fmaf (other.xx, flow.x, other.xy * flow.y), x);
    y = fmaf (weight, fmaf (other.xy, flow.x, other.yy * flow.y), y);
  }

  /* In a scene that moves as one, what is left of a weak patch's flow is mostly noise. */
  const GcvVector beyond = gcv_solve2 (xx, xy, yy, x, y);
  const gfloat pull = 1.5f * rigidity / (0.003f + fmaf (beyond.x, beyond.x, beyond.y * beyond.y));
  const GcvPooledFlow pooled = { gcv_solve2 (xx + pull, xy, yy + pull, x, y), self.gain,
    self.offset };
  return pooled;
}

/* @first is the upper left one of the four pooled patches, in a table with @stride. */
GCV_INLINE GcvVector
gcv_densify_pixel (const GcvPatchGrid *grid, const GcvAffineFlow *camera,
    const GcvPooledFlow *first, gint stride, gint x, gint y)
{
  const GcvVector base = gcv_affine_flow_at (camera, gcv_vector ((gfloat) x, (gfloat) y));
  const gfloat across = ((gfloat) (x % GCV_PATCH_STRIDE) + 0.5f) / GCV_PATCH_STRIDE;
  const gfloat down = ((gfloat) (y % GCV_PATCH_STRIDE) + 0.5f) / GCV_PATCH_STRIDE;
  const gboolean differ = gcv_vector_distance2 (first[0].flow, first[stride + 1].flow) +
          gcv_vector_distance2 (first[1].flow, first[stride].flow) >
      1;
  gfloat total = 0, u = 0, v = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const GcvPooledFlow *patch = &first[i / 2 * stride + i % 2];
    gfloat weight = (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down);

    if (differ) {
      const gfloat earlier = gcv_grey_between (&grid->previous, (gfloat) x - base.x - patch->flow.x,
          (gfloat) y - base.y - patch->flow.y);
      const gfloat error =
          (gfloat) gcv_grey_at (&grid->current, x, y) - fmaf (patch->gain, earlier, patch->offset);

      weight /= fmaf (error, error, 9.0f * GCV_GREY_UNIT * GCV_GREY_UNIT);
    }
    total += weight;
    u = fmaf (weight, patch->flow.x, u);
    v = fmaf (weight, patch->flow.y, v);
  }

  const gfloat scale = (gfloat) (1 << grid->level), inverse = 1 / total;
  return gcv_vector (fmaf (u, inverse, base.x) * scale, fmaf (v, inverse, base.y) * scale);
}

/* The flow is made in square tiles. Their patches start one before their first pixel's. */
#define GCV_TILE_SIDE 32
#define GCV_TILE_POOLED (GCV_TILE_SIDE / GCV_PATCH_STRIDE + 1)
#define GCV_TILE_LOCALS (GCV_TILE_POOLED + 2 * GCV_POOL_REACH)

typedef struct
{
  GcvLocalFlow locals[GCV_TILE_LOCALS * GCV_TILE_LOCALS];
  GcvPooledFlow pooled[GCV_TILE_POOLED * GCV_TILE_POOLED];
} GcvFlowTile;

GCV_INLINE void
gcv_tile_load (GcvFlowTile *tile, const GcvPatchGrid *grid, const GcvAffineFlow *camera, gint left,
    gint top, gint index)
{
  tile->locals[index] = gcv_local_flow (grid, camera,
      left / GCV_PATCH_STRIDE - 1 - GCV_POOL_REACH + index % GCV_TILE_LOCALS,
      top / GCV_PATCH_STRIDE - 1 - GCV_POOL_REACH + index / GCV_TILE_LOCALS);
}

GCV_INLINE void
gcv_tile_pool (GcvFlowTile *tile, const GcvMotionWork *work, gint left, gint top, gint index)
{
  const gint column = index % GCV_TILE_POOLED + GCV_POOL_REACH;
  const gint row = index / GCV_TILE_POOLED + GCV_POOL_REACH;

  tile->pooled[index] = gcv_pool (&tile->locals[row * GCV_TILE_LOCALS + column], GCV_TILE_LOCALS,
      gcv_vector ((gfloat) (left + (column - GCV_POOL_REACH) * GCV_PATCH_STRIDE) - 0.5f,
          (gfloat) (top + (row - GCV_POOL_REACH) * GCV_PATCH_STRIDE) - 0.5f),
      work->state->rigidity);
}

GCV_INLINE void
gcv_tile_store (const GcvFlowTile *tile, const GcvPatchGrid *grid, const GcvAffineFlow *camera,
    const GcvFlow *flow, gint x, gint y)
{
  const gint column = x % GCV_TILE_SIDE / GCV_PATCH_STRIDE;
  const gint row = y % GCV_TILE_SIDE / GCV_PATCH_STRIDE;

  flow->vectors[y * flow->width + x] = gcv_densify_pixel (
      grid, camera, &tile->pooled[row * GCV_TILE_POOLED + column], GCV_TILE_POOLED, x, y);
}
