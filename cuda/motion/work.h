/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/motion/fields.h"

G_BEGIN_DECLS

#define GCV_MOTION_TOP_SIDE 64
#define GCV_PATCH_SIDE 8
#define GCV_PATCH_AREA (GCV_PATCH_SIDE * GCV_PATCH_SIDE)
#define GCV_PATCH_STRIDE 4

/* A square of this frame, and its match in the last. Lengths are in pixels of its level. */
typedef struct __attribute__ ((aligned (16)))
{
  GcvVector flow;
  /* The centroid of its detail. Near an edge a patch moves inwards, to where both frames show it.
   */
  GcvVector centre;
  /* The inverse of the flow's covariance: large across edges, and small after a poor match. */
  gfloat xx, xy, yy;
  /* What the match leaves, over what unrelated pixels would: 0 is perfect, and 1 is chance. */
  gfloat mismatch;
  /* This frame's values are the last one's times @gain, plus @offset. */
  gfloat gain, offset;
  /* The larger of the two standard deviations, in grey levels. 0 if one side is burnt out. */
  gfloat contrast;
} GcvPatch;

/* One level's patches, by rows. */
typedef struct
{
  GcvPatch *patches;
  gint columns, rows;
  gint level;
  /* Their values lie so far before the top level's. See gcv_grid_bind(). */
  gint offset;
  GcvGreyLevel current, previous;
} GcvPatchGrid;

/* The camera's motion in the form that is fitted: the flow at the frame's middle, and its change
 * over @radius to the right and downwards, all in pixels of the frame. */
typedef struct
{
  GcvVector middle, across, down;
} GcvAffineFlow;

typedef struct
{
  /* The values of the top levels. */
  guint16 *current, *previous;
  /* The best shift of the whole top level: see gcv_shift_key(). 0 between frames. */
  guint32 shift_key;
  GcvAffineFlow affine;
  /* From 0 to 1: how closely the scene keeps to it. */
  gfloat rigidity;
  GcvCamera camera;
} GcvMotionState;

typedef struct
{
  /* The frame's middle, and half of its longer side. */
  GcvVector middle;
  gfloat radius;
  GcvMotionState *state;
  /* A copy of the state's camera, in pinned memory. */
  GcvCamera *report;
} GcvMotionWork;

/* For arithmetic that calls functions of the back end which includes it. */
#ifdef __CUDACC__
#define GCV_MOTION_INLINE static __device__ __forceinline__
#else
#define GCV_MOTION_INLINE GCV_INLINE
#endif

/* Returns @grid with its pictures. They come through device memory, because each kernel whose
 * arguments changed from frame to frame would cost the host a microsecond. */
GCV_INLINE GcvPatchGrid
gcv_grid_bind (const GcvMotionWork *work, const GcvPatchGrid *grid)
{
  GcvPatchGrid bound = *grid;

  bound.current.values = work->state->current - grid->offset;
  bound.previous.values = work->state->previous - grid->offset;
  return bound;
}

/* Outside the grid, the nearest patch. */
GCV_INLINE const GcvPatch *
gcv_patch_at (const GcvPatchGrid *grid, gint column, gint row)
{
  return &grid->patches[gcv_clamp (row, 0, grid->rows - 1) * grid->columns +
      gcv_clamp (column, 0, grid->columns - 1)];
}

GCV_INLINE GcvVector
gcv_vector (gfloat x, gfloat y)
{
  const GcvVector vector = { x, y };

  return vector;
}

GCV_INLINE gfloat
gcv_vector_distance2 (GcvVector a, GcvVector b)
{
  return fmaf (a.x - b.x, a.x - b.x, (a.y - b.y) * (a.y - b.y));
}

/* Solves the symmetric system for the right side (@x, @y). */
GCV_INLINE GcvVector
gcv_solve2 (gfloat xx, gfloat xy, gfloat yy, gfloat x, gfloat y)
{
  const gfloat inverse = 1 / (xx * yy - xy * xy);

  return gcv_vector ((yy * x - xy * y) * inverse, (xx * y - xy * x) * inverse);
}

G_END_DECLS
