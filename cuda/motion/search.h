/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inverse search on patches (Kroeger, Timofte, Dai and Van Gool, "Fast Optical Flow using Dense
 * Inverse Search", 2016), with each patch's gain and offset left free, so that light may change.
 *
 * A patch starts from the best of a few guesses, and takes Gauss-Newton steps from there. The sums
 * over its pixels are integers, and the back end that includes this file takes them. */
#pragma once

#include "cuda/motion/shift.h"

/* Positions are rounded to this many bits below the pixel. */
#define GCV_SUBPIXEL_BITS 8
#define GCV_SUBPIXELS (1 << GCV_SUBPIXEL_BITS)

#define GCV_SEARCH_STEPS 4
/* Noise of one grey level, in the units of gcv_covariance(). */
#define GCV_PATCH_NOISE ((gfloat) (GCV_PATCH_AREA * GCV_PATCH_AREA * GCV_GREY_UNIT * GCV_GREY_UNIT))
#define GCV_MOMENT_UNIT 8
#define GCV_MAX_GAIN 32.0f
#define GCV_BURNT_OUT (245 * GCV_GREY_UNIT * GCV_PATCH_AREA)

/* Of this frame's values t, and their central differences x and y. */
typedef struct
{
  gint t, x, y, tt, tx, ty, xx, xy, yy;
  /* Of the squared gradient over GCV_MOMENT_UNIT, times twice the way from the middle. */
  gint across, down;
} GcvTemplateSums;

/* Of the last frame's values p. */
typedef struct
{
  gint p, pp, pt, px, py;
} GcvMatchSums;

/* Of the patches on the level above, in fixed point: their certainties, and their flows times
 * those. */
typedef struct
{
  gint xx, xy, yy, x, y;
} GcvParentSums;

#define GCV_PARENTS_SIDE 4
#define GCV_PARENTS (GCV_PARENTS_SIDE * GCV_PARENTS_SIDE)
#define GCV_PARENTS_UNIT 1048576.0f

typedef struct _GcvTemplate GcvTemplate;

GCV_MOTION_INLINE GcvTemplateSums gcv_template_load (
    GcvTemplate *pixels, const GcvGreyLevel *level, gint left, gint top);
GCV_MOTION_INLINE GcvParentSums gcv_parents_sum (
    const GcvPatchGrid *above, gint column, gint row, GcvVector nearest);
/* @x and @y are in subpixels. */
GCV_MOTION_INLINE GcvMatchSums gcv_template_compare (
    const GcvTemplate *pixels, const GcvGreyLevel *level, gint x, gint y);

GCV_INLINE void
gcv_template_add (GcvTemplateSums *sums, gint index, gint t, gint x, gint y)
{
  const gint energy = (x * x + y * y) / GCV_MOMENT_UNIT;

  sums->across += energy * (2 * (index % GCV_PATCH_SIDE) - GCV_PATCH_SIDE + 1);
  sums->down += energy * (2 * (index / GCV_PATCH_SIDE) - GCV_PATCH_SIDE + 1);
  sums->t += t;
  sums->x += x;
  sums->y += y;
  sums->tt += t * t;
  sums->tx += t * x;
  sums->ty += t * y;
  sums->xx += x * x;
  sums->xy += x * y;
  sums->yy += y * y;
}

/* Exact: each call adds GCV_SUBPIXEL_BITS bits. */
GCV_INLINE gint
gcv_blend (gint from, gint to, gint share)
{
  return from * GCV_SUBPIXELS + (to - from) * share;
}

GCV_INLINE gint
gcv_blend_rows (gint above, gint below, gint share)
{
  return (gcv_blend (above, below, share) + GCV_SUBPIXELS * GCV_SUBPIXELS / 2) >>
      2 * GCV_SUBPIXEL_BITS;
}

GCV_INLINE gint
gcv_to_subpixels (gfloat pixels)
{
  return (gint) floorf (fmaf (pixels, GCV_SUBPIXELS, 0.5f));
}

typedef struct
{
  GcvTemplate *pixels;
  const GcvGreyLevel *previous;
  gint left, top;
  GcvTemplateSums sums;
  gfloat variance;
} GcvSearch;

typedef struct
{
  GcvVector flow;
  GcvMatchSums sums;
  gfloat variance, gain;
  /* The squared differences that the gain and offset leave. */
  gfloat residual;
} GcvTrial;

GCV_MOTION_INLINE GcvTrial
gcv_search_try (const GcvSearch *search, GcvVector flow)
{
  const GcvMatchSums sums = gcv_template_compare (search->pixels, search->previous,
      search->left * GCV_SUBPIXELS - gcv_to_subpixels (flow.x),
      search->top * GCV_SUBPIXELS - gcv_to_subpixels (flow.y));
  const gfloat variance = gcv_covariance (GCV_PATCH_AREA, sums.pp, sums.p, sums.p);
  const gfloat gain =
      gcv_clampf (sqrtf ((search->variance + GCV_PATCH_NOISE) / (variance + GCV_PATCH_NOISE)),
          1 / GCV_MAX_GAIN, GCV_MAX_GAIN);
  const gfloat shared = gcv_covariance (GCV_PATCH_AREA, sums.pt, sums.p, search->sums.t);
  const GcvTrial trial = { flow, sums, variance, gain,
    fmaf (gain, fmaf (gain, variance, -2 * shared), search->variance) };

  return trial;
}

/* A guess must be clearly better, or noise would choose in flat places. */
GCV_MOTION_INLINE void
gcv_search_consider (const GcvSearch *search, GcvVector flow, GcvTrial *best)
{
  if (gcv_vector_distance2 (flow, best->flow) < 0.25f)
    return;

  const GcvTrial trial = gcv_search_try (search, flow);
  if (fmaf (1.1f, trial.residual, 0.1f * GCV_PATCH_NOISE) < best->residual)
    *best = trial;
}

/* The flow of a patch on the level above, in pixels of this one. */
GCV_INLINE GcvVector
gcv_inherited_flow (const GcvPatchGrid *above, gint column, gint row)
{
  const GcvVector flow = gcv_patch_at (above, column, row)->flow;

  return gcv_vector (2 * flow.x, 2 * flow.y);
}

/* Adds one of the patches around (@column, @row) of the level above, whose flow is @nearest. */
GCV_INLINE void
gcv_parents_add (GcvParentSums *sums, const GcvPatchGrid *above, gint column, gint row,
    GcvVector nearest, gint index)
{
  const gint x = ((column - 1) >> 1) - 1 + index % GCV_PARENTS_SIDE;
  const gint y = ((row - 1) >> 1) - 1 + index / GCV_PARENTS_SIDE;
  const GcvPatch *parent = gcv_patch_at (above, x, y);
  const gfloat across = (gfloat) (4 * x + 2 - 2 * column), down = (gfloat) (4 * y + 2 - 2 * row);
  const gfloat u = gcv_clampf (2 * parent->flow.x - nearest.x, -32, 32);
  const gfloat v = gcv_clampf (2 * parent->flow.y - nearest.y, -32, 32);
  const gfloat weight = GCV_PARENTS_UNIT /
      ((1 + 0.03f * (across * across + down * down)) * (10.0f + parent->xx + parent->yy));

  sums->xx += (gint) (weight * parent->xx);
  sums->xy += (gint) (weight * parent->xy);
  sums->yy += (gint) (weight * parent->yy);
  sums->x += (gint) (weight * fmaf (parent->xx, u, parent->xy * v));
  sums->y += (gint) (weight * fmaf (parent->xy, u, parent->yy * v));
}

#define GCV_GUESSES 7

/* The first pools the patches above, each by its certainty. Then come the nearest of those and four
 * around it, which reach across the edges of objects, and no motion. */
GCV_MOTION_INLINE void
gcv_search_guess (const GcvMotionWork *work, const GcvPatchGrid *above, gint column, gint row,
    GcvVector guesses[GCV_GUESSES])
{
  guesses[6] = gcv_vector (0, 0);
  if (!above->patches) {
    const GcvVector shift = gcv_shift_from_key (work->state->shift_key);

    guesses[0] = guesses[1] = shift;
    guesses[2] = gcv_vector (shift.x - 2, shift.y);
    guesses[3] = gcv_vector (shift.x + 2, shift.y);
    guesses[4] = gcv_vector (shift.x, shift.y - 2);
    guesses[5] = gcv_vector (shift.x, shift.y + 2);
    return;
  }

  const gint x = (column - 1) >> 1, y = (row - 1) >> 1;
  guesses[1] = gcv_inherited_flow (above, column >> 1, row >> 1);
  guesses[2] = gcv_inherited_flow (above, x - 1, y);
  guesses[3] = gcv_inherited_flow (above, x + 2, y + 1);
  guesses[4] = gcv_inherited_flow (above, x + 1, y - 1);
  guesses[5] = gcv_inherited_flow (above, x, y + 2);

  const GcvParentSums sums = gcv_parents_sum (above, column, row, guesses[1]);
  const gfloat prior = 0.005f * GCV_PARENTS_UNIT;
  const GcvVector pooled = gcv_solve2 ((gfloat) sums.xx + prior, (gfloat) sums.xy,
      (gfloat) sums.yy + prior, (gfloat) sums.x, (gfloat) sums.y);
  guesses[0] = gcv_vector (guesses[1].x + pooled.x, guesses[1].y + pooled.y);
}

/* Where patch @index starts on a side of @size, so that it also lies inside the last frame. */
GCV_INLINE gint
gcv_patch_start (gint index, gint size, gfloat flow)
{
  const gint last = MAX (size - GCV_PATCH_SIDE, 0), shift = (gint) floorf (flow + 0.5f);

  return gcv_clamp (
      gcv_clamp (index * GCV_PATCH_STRIDE, shift + (shift > 0), last + shift - (shift < 0)), 0,
      last);
}

GCV_MOTION_INLINE GcvTrial
gcv_search_descend (const GcvSearch *search, GcvTrial best, gfloat xx, gfloat xy, gfloat yy)
{
  const GcvTemplateSums *own = &search->sums;
  const gfloat tx = gcv_covariance (GCV_PATCH_AREA, own->tx, own->t, own->x);
  const gfloat ty = gcv_covariance (GCV_PATCH_AREA, own->ty, own->t, own->y);
  const GcvVector start = best.flow;
  /* Holds a patch to its guess along edges, and where it is flat. */
  const gfloat damping = 0.083f * GCV_PATCH_NOISE + 0.18f * MAX (best.residual, 0);

  for (gint i = 0; i < GCV_SEARCH_STEPS; i++) {
    const gfloat px = gcv_covariance (GCV_PATCH_AREA, best.sums.px, best.sums.p, own->x);
    const gfloat py = gcv_covariance (GCV_PATCH_AREA, best.sums.py, best.sums.p, own->y);
    /* Central differences are twice the gradient. */
    const GcvVector step = gcv_solve2 (xx + damping, xy, yy + damping,
        2 * fmaf (best.gain, px, -tx) + damping * (start.x - best.flow.x),
        2 * fmaf (best.gain, py, -ty) + damping * (start.y - best.flow.y));
    const GcvVector flow = gcv_vector (best.flow.x + gcv_clampf (step.x, -1.5f, 1.5f),
        best.flow.y + gcv_clampf (step.y, -1.5f, 1.5f));

    if (gcv_vector_distance2 (flow, best.flow) < 0.002f) {
      best.flow = flow;
      break;
    }

    const GcvTrial trial = gcv_search_try (search, flow);
    if (trial.residual > 1.1f * best.residual)
      break;
    best = trial;
  }
  return best;
}

GCV_MOTION_INLINE GcvPatch
gcv_search_patch (GcvTemplate *pixels, const GcvMotionWork *work, const GcvPatchGrid *grid,
    const GcvPatchGrid *above, gint column, gint row)
{
  GcvVector guesses[GCV_GUESSES];
  GcvSearch search;

  gcv_search_guess (work, above, column, row, guesses);
  search.pixels = pixels;
  search.previous = &grid->previous;
  search.left = gcv_patch_start (column, grid->current.width, guesses[0].x);
  search.top = gcv_patch_start (row, grid->current.height, guesses[0].y);
  search.sums = gcv_template_load (pixels, &grid->current, search.left, search.top);

  const GcvTemplateSums *own = &search.sums;
  search.variance = gcv_covariance (GCV_PATCH_AREA, own->tt, own->t, own->t);
  GcvTrial best = gcv_search_try (&search, guesses[0]);
  GCV_UNROLL
  for (gint i = 1; i < GCV_GUESSES; i++) {
    if (best.residual > 0.1f * search.variance)
      gcv_search_consider (&search, guesses[i], &best);
  }

  const gfloat xx = gcv_covariance (GCV_PATCH_AREA, own->xx, own->x, own->x);
  const gfloat yy = gcv_covariance (GCV_PATCH_AREA, own->yy, own->y, own->y);
  /* Rounding must not make the matrix of a straight edge singular. */
  const gfloat xy = 0.999f * gcv_covariance (GCV_PATCH_AREA, own->xy, own->x, own->y);
  best = gcv_search_descend (&search, best, xx, xy, yy);

  const gfloat residual = MAX (best.residual, 0);
  const gfloat certainty = 1 / (residual + 0.1f * GCV_PATCH_NOISE);
  /* Noise has gradients too, about as large as the residual, but they show no motion. */
  const gfloat weaker = 0.5f * (xx + yy - sqrtf ((xx - yy) * (xx - yy) + 4 * xy * xy));
  const gfloat noise = MIN (1.0f * residual, 0.95f * weaker);
  const gfloat per_energy = 0.5f * GCV_MOMENT_UNIT / ((gfloat) own->xx + (gfloat) own->yy + 1);
  const gboolean burnt_out = MAX (own->t, best.sums.p) > GCV_BURNT_OUT;
  const GcvPatch patch = { best.flow,
    gcv_vector (fmaf ((gfloat) own->across, per_energy, (gfloat) search.left + 3.5f),
        fmaf ((gfloat) own->down, per_energy, (gfloat) search.top + 3.5f)),
    (xx - noise) * certainty, xy * certainty, (yy - noise) * certainty,
    residual / (fmaf (best.gain * best.gain, best.variance, search.variance) + GCV_PATCH_NOISE),
    best.gain, fmaf (-best.gain, (gfloat) best.sums.p, (gfloat) own->t) / GCV_PATCH_AREA,
    burnt_out ? 0 : sqrtf (MAX (search.variance, best.variance) / GCV_PATCH_NOISE) };

  return patch;
}
