/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/motion/search.h"
#include "cuda/motion/stages.h"

#define SIDE GCV_PATCH_SIDE
#define GRAIN 4

struct _GcvTemplate
{
  gint16 t[GCV_PATCH_AREA], x[GCV_PATCH_AREA], y[GCV_PATCH_AREA];
};

/* Returns a square of @side from (@left, @top): in the level if it is inside, or else in @copy. */
GCV_INLINE const guint16 *
get_window (const GcvGreyLevel *level, gint left, gint top, gint side, guint16 *copy, gsize *stride)
{
  if (left >= 0 && top >= 0 && left + side <= level->width && top + side <= level->height) {
    *stride = level->stride;
    return level->values + top * level->stride + left;
  }
  for (gint y = 0; y < side; y++) {
    for (gint x = 0; x < side; x++)
      copy[y * side + x] = (guint16) gcv_grey_at (level, left + x, top + y);
  }
  *stride = side;
  return copy;
}

GCV_INLINE GcvTemplateSums
gcv_template_load (GcvTemplate *pixels, const GcvGreyLevel *level, gint left, gint top)
{
  guint16 copy[(SIDE + 2) * (SIDE + 2)];
  gsize stride;
  const guint16 *above = get_window (level, left - 1, top - 1, SIDE + 2, copy, &stride);
  GcvTemplateSums sums = { 0 };

  for (gsize y = 0; y < SIDE; y++, above += stride) {
    const guint16 *row = above + stride, *below = row + stride;

#pragma omp simd
    for (gsize x = 0; x < SIDE; x++) {
      pixels->t[y * SIDE + x] = (gint16) row[x + 1];
      pixels->x[y * SIDE + x] = (gint16) (row[x + 2] - row[x]);
      pixels->y[y * SIDE + x] = (gint16) (below[x + 1] - above[x + 1]);
    }
  }
  for (gint i = 0; i < GCV_PATCH_AREA; i++)
    gcv_template_add (&sums, i, pixels->t[i], pixels->x[i], pixels->y[i]);
  return sums;
}

GCV_INLINE GcvMatchSums
gcv_template_compare (const GcvTemplate *pixels, const GcvGreyLevel *level, gint x, gint y)
{
  guint16 copy[(SIDE + 1) * (SIDE + 1)];
  gsize stride;
  const guint16 *window =
      get_window (level, x >> GCV_SUBPIXEL_BITS, y >> GCV_SUBPIXEL_BITS, SIDE + 1, copy, &stride);
  guint16 lefts[(SIDE + 1) * SIDE], rights[(SIDE + 1) * SIDE];
  gint rows[(SIDE + 1) * SIDE];
  gint16 values[GCV_PATCH_AREA];
  GcvMatchSums sums = { 0 };

  for (gsize row = 0; row <= SIDE; row++) {
    memcpy (lefts + row * SIDE, window + row * stride, SIDE * sizeof *lefts);
    memcpy (rights + row * SIDE, window + row * stride + 1, SIDE * sizeof *rights);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    rows[i] = gcv_blend (lefts[i], rights[i], x & (GCV_SUBPIXELS - 1));
  for (gint i = 0; i < GCV_PATCH_AREA; i++)
    values[i] = (gint16) gcv_blend_rows (rows[i], rows[i + SIDE], y & (GCV_SUBPIXELS - 1));
  for (gint i = 0; i < GCV_PATCH_AREA; i++) {
    sums.p += values[i];
    sums.pp += values[i] * values[i];
    sums.pt += values[i] * pixels->t[i];
    sums.px += values[i] * pixels->x[i];
    sums.py += values[i] * pixels->y[i];
  }
  return sums;
}

GCV_INLINE GcvParentSums
gcv_parents_sum (const GcvPatchGrid *above, gint column, gint row, GcvVector nearest)
{
  GcvParentSums sums = { 0 };

  for (gint i = 0; i < GCV_PARENTS; i++)
    gcv_parents_add (&sums, above, column, row, nearest, i);
  return sums;
}

typedef struct
{
  const GcvMotionWork *work;
  const GcvPatchGrid *grid, *above;
} Job;

GCV_VECTORISED static void
search_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvPatchGrid *grid = job->grid;
  GcvTemplate pixels;

  for (gint row = begin; row < end; row++) {
    for (gint column = 0; column < grid->columns; column++) {
      grid->patches[row * grid->columns + column] =
          gcv_search_patch (&pixels, job->work, grid, job->above, column, row);
    }
  }
}

void
gcv_motion_search_cpu (GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid,
    const GcvPatchGrid *above)
{
  const GcvPatchGrid bound = gcv_grid_bind (work, grid);

  gcv_parallel_for (grid->rows, GRAIN, search_rows, &(Job){ work, &bound, above });
}

GCV_VECTORISED static guint32
score_shift (const GcvPatchGrid *top, gint shift_x, gint shift_y)
{
  const GcvGreyLevel *level = &top->current;
  const gint width = level->width - ABS (shift_x);
  GcvShiftSums sums = { 0 };

  for (gint y = MAX (shift_y, 0); y < level->height + MIN (shift_y, 0); y++) {
    const guint16 *current = level->values + y * level->stride + MAX (shift_x, 0);
    const guint16 *previous =
        top->previous.values + (y - shift_y) * level->stride + MAX (-shift_x, 0);

    for (gint x = 0; x < width; x++)
      gcv_shift_add (&sums, current[x], previous[x]);
  }
  return gcv_shift_key (level, &sums, shift_x, shift_y);
}

void
gcv_motion_find_shift_cpu (GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *top)
{
  const gint reach_x = gcv_shift_reach (top->current.width);
  const gint reach_y = gcv_shift_reach (top->current.height);

  work->state->current = top->current.values;
  work->state->previous = top->previous.values;
  for (gint y = -reach_y; y <= reach_y; y++) {
    for (gint x = -reach_x; x <= reach_x; x++) {
      const guint32 key = score_shift (top, x, y);

      work->state->shift_key = MAX (work->state->shift_key, key);
    }
  }
}
