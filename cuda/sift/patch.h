/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast profile's angles and descriptors, on either back end. Each comes from a resampled patch
 * of a fixed size, so the cost does not depend on the keypoint, and a sample's weights are
 * constants. */
#pragma once

#include "cuda/sift/gradients.h"

/* Samples along a patch, and the central differences that they give. */
#define GCV_SIFT_PATCH 16
#define GCV_SIFT_PATCH_GRADIENTS (GCV_SIFT_PATCH - 2)
#define GCV_SIFT_PATCH_SAMPLES_PER_CELL 3
/* Sigmas from one sample to the next. */
#define GCV_SIFT_ORIENTATION_SPACING 0.65f
#define GCV_SIFT_DESCRIPTOR_SPACING (4.0f / GCV_SIFT_PATCH_SAMPLES_PER_CELL)

/* As fine as lets a level that is interpolated both ways fit an integer. */
#define GCV_SIFT_SUBPIXEL_BITS 10

/* Where a patch's first sample lies, and the step to the next of its row, in subpixels. */
typedef struct
{
  GcvSiftPlane plane;
  gint x, y, step_x, step_y;
} GcvSiftLattice;

/* A patch's gradients, summed down each column for each row of cells and each direction. The
 * padding spreads them over a GPU's banks. */
typedef struct
{
  gfloat at[GCV_SIFT_CELLS * GCV_SIFT_DIRECTIONS][GCV_SIFT_PATCH + 4];
} __attribute__ ((aligned (16))) GcvSiftColumnSums;

/* For the patch around @frame whose rows run along (@step_x, @step_y). */
GCV_INLINE GcvSiftLattice
gcv_sift_lattice (const GcvSiftKeypointFrame *frame, gfloat step_x, gfloat step_y)
{
  const gfloat unit = 1 << GCV_SIFT_SUBPIXEL_BITS;
  GcvSiftLattice lattice = { frame->plane, (gint) rintf (frame->x * unit),
    (gint) rintf (frame->y * unit), (gint) rintf (step_x * unit), (gint) rintf (step_y * unit) };

  lattice.x -= (lattice.step_x - lattice.step_y) * (GCV_SIFT_PATCH - 1) / 2;
  lattice.y -= (lattice.step_x + lattice.step_y) * (GCV_SIFT_PATCH - 1) / 2;
  return lattice;
}

/* Sample (@column, @row) lies @across and @down from the level with the returned number. */
GCV_INLINE gint
gcv_sift_patch_place (
    const GcvSiftLattice *lattice, gint column, gint row, gint *across, gint *down)
{
  const gint bits = GCV_SIFT_SUBPIXEL_BITS;
  const gint x = gcv_clamp (lattice->x + column * lattice->step_x - row * lattice->step_y, 0,
      (lattice->plane.width - 1) << bits);
  const gint y = gcv_clamp (lattice->y + column * lattice->step_y + row * lattice->step_x, 0,
      (lattice->plane.height - 1) << bits);

  *across = x & ((1 << bits) - 1);
  *down = y & ((1 << bits) - 1);
  return (y >> bits) * lattice->plane.stride + (x >> bits);
}

/* The grey value between two pairs of levels. */
GCV_INLINE gfloat
gcv_sift_interpolate (const guint16 upper[2], const guint16 lower[2], gint across, gint down)
{
  const gint unit = 1 << GCV_SIFT_SUBPIXEL_BITS;
  const gint above = (unit - across) * upper[0] + across * upper[1];
  const gint below = (unit - across) * lower[0] + across * lower[1];

  return (gfloat) ((unit - down) * above + down * below) *
      (1.0f / (gfloat) (unit * unit * GCV_SIFT_LEVELS_PER_GREY));
}

/* A Gaussian of three samples, at gradient @i along one axis. */
GCV_INLINE gfloat
gcv_sift_orientation_falloff (gint i)
{
  const gfloat distance = (gfloat) i - 0.5f * (GCV_SIFT_PATCH_GRADIENTS - 1);

  return gcv_sift_exp (distance * distance * (-1.0f / 18));
}

/* The votes of a patch's gradient (@column, @row) for @bin of 0 to 35, and for the next one.
 * @falloff is the product of the column's and the row's. */
GCV_INLINE guint32
gcv_sift_patch_orientation (
    const gfloat *patch, gint column, gint row, gfloat falloff, gint *bin, guint32 *next_votes)
{
  gfloat degrees;
  const gfloat weight = gcv_sift_gradient (
      &patch[(row + 1) * GCV_SIFT_PATCH + column + 1], GCV_SIFT_PATCH, falloff, &degrees);
  /* In 256ths of a bin, and short of a whole turn. */
  const guint32 position =
      gcv_sift_round_product (degrees, (256 * GCV_SIFT_ORIENTATION_BINS - 1) / 360.0f);
  const guint32 votes = gcv_sift_round_product (weight, 1.0f / 64);

  *bin = (gint) (position / 256);
  *next_votes = votes * (position % 256);
  return votes * 256 - *next_votes;
}

/* The weight of gradient @i in @cell, along one axis: its nearness to the cell's centre, times a
 * Gaussian of two cells. In integers, which compilers work out for constants. */
GCV_INLINE gint
gcv_sift_cell_weight (gint cell, gint i)
{
  const gint gaussian[GCV_SIFT_PATCH_GRADIENTS] = { 36, 42, 48, 54, 59, 62, 64, 64, 62, 59, 54, 48,
    42, 36 };
  const gint per_cell = GCV_SIFT_PATCH_SAMPLES_PER_CELL;

  return MAX (per_cell - abs (i + 1 - per_cell * (cell + 1)), 0) * gaussian[i];
}

/* Sums @column for four directions: the first four, or their @opposites.
 *
 * A gradient is split between the axis and the diagonal on either side of it as in a parallelogram,
 * which takes no angle and no root. The diagonal's part is left short by the root of 2. */
GCV_INLINE void
gcv_sift_sum_column (const gfloat *patch, gint column, gboolean opposites, GcvSiftColumnSums *to)
{
  const gfloat sign = opposites ? -1.0f : 1.0f;
  gfloat sums[GCV_SIFT_CELLS][4] = { { 0 } };

  GCV_UNROLL
  for (gint row = 0; row < GCV_SIFT_PATCH_GRADIENTS; row++) {
    const gfloat *at = &patch[(row + 1) * GCV_SIFT_PATCH + column + 1];
    const gfloat x = sign * (at[1] - at[-1]), y = sign * (at[-GCV_SIFT_PATCH] - at[GCV_SIFT_PATCH]);
    const gfloat parts[4] = { x - fabsf (y), gcv_sift_lesser (x, y), y - fabsf (x),
      gcv_sift_lesser (-x, y) };

    GCV_UNROLL
    for (gint i = 0; i < 4 * GCV_SIFT_CELLS; i++) {
      const gint weight = gcv_sift_cell_weight (i / 4, row);

      if (weight > 0)
        sums[i / 4][i % 4] =
            fmaf ((gfloat) weight, gcv_sift_greater (parts[i % 4], 0), sums[i / 4][i % 4]);
    }
  }
  GCV_UNROLL
  for (gint i = 0; i < 4 * GCV_SIFT_CELLS; i++)
    to->at[i / 4 * GCV_SIFT_DIRECTIONS + (opposites ? 4 : 0) + i % 4][column] = sums[i / 4][i % 4];
}

/* The votes of each cell in a row, for one direction. @index is that of their column sums. */
GCV_INLINE void
gcv_sift_sum_row (const GcvSiftColumnSums *sums, gint index, guint32 votes[GCV_SIFT_CELLS])
{
  /* Keeps the greatest sum within what can be rounded. */
  const gfloat unit = (index % 2 ? (gfloat) G_SQRT2 : 1) / 32;

  GCV_UNROLL
  for (gint cell = 0; cell < GCV_SIFT_CELLS; cell++) {
    gfloat sum = 0;

    GCV_UNROLL
    for (gint column = 0; column < GCV_SIFT_PATCH_GRADIENTS; column++) {
      if (gcv_sift_cell_weight (cell, column) > 0)
        sum = fmaf ((gfloat) gcv_sift_cell_weight (cell, column), sums->at[index][column], sum);
    }
    votes[cell] = gcv_sift_round_product (sum, unit);
  }
}

/* Where in a descriptor the votes of @cell from the column sums at @index belong. */
GCV_INLINE gint
gcv_sift_patch_bin (gint index, gint cell)
{
  return (index / GCV_SIFT_DIRECTIONS * GCV_SIFT_CELLS + cell) * GCV_SIFT_DIRECTIONS +
      index % GCV_SIFT_DIRECTIONS;
}
