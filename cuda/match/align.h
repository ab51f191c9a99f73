/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Aligns a patch with the frame: Lucas and Kanade's method in Baker and Matthews' inverse
 * compositional form, for an affine warp and a change of gain and bias. Each function is for a warp
 * of threads. */
#pragma once

#include "cuda/match/thread-group.h"
#include "cuda/match/tracks-work.h"

#define GCV_ALIGN_SAMPLES (GCV_TEMPLATE_SIDE * GCV_TEMPLATE_SIDE)
#define GCV_ALIGN_OWN (GCV_ALIGN_SAMPLES / GCV_LANES)
/* Bias, gain, two shifts and four for the shape. */
#define GCV_ALIGN_TERMS 8
#define GCV_ALIGN_STEPS 5
/* In samples: a shift under the first ends the alignment, and a last one over the second fails it.
 */
#define GCV_ALIGN_SETTLED 0.08f
#define GCV_ALIGN_UNSETTLED 0.35f
/* Relative to the patch's own gradients. Along an edge, a patch stays where it was expected. */
#define GCV_ALIGN_SHIFT_DAMPING 0.03f
/* The mean of the squares of gcv_align_coordinate(). */
#define GCV_ALIGN_MEAN_SQUARE 85.0f
/* The frame is read in eighths of a grey level. With that, no sum overflows. */
#define GCV_ALIGN_UNIT 8

/* A warp on the level of the pyramid that suits its steps, in 65536ths of that level's pixels. */
typedef struct
{
  GcvGreyLevel level;
  gint x, y, across_x, across_y, down_x, down_y;
} GcvSampler;

GCV_INLINE gfloat
gcv_warp_get_area (const GcvTrackWarp *warp)
{
  return warp->across.x * warp->down.y - warp->across.y * warp->down.x;
}

GCV_INLINE gint
gcv_to_fixed (gfloat value, gfloat limit)
{
  return (gint) (gcv_clampf (value, -limit, limit) * 65536);
}

/* Its origin is the first sample of the ring. */
GCV_INLINE GcvSampler
gcv_sampler_new (const GcvTracking *work, const GcvTrackWarp *warp)
{
  const gfloat middle = 0.5f * (GCV_TEMPLATE_STRIDE - 1), max_step = 256;
  GcvVector scale = work->view.scale;
  gint level = 0;

  for (; gcv_warp_get_area (warp) * scale.x * scale.y > 4 && level + 1 < work->pyramid.level_count;
       level++) {
    scale.x *= 0.5f;
    scale.y *= 0.5f;
  }

  const gfloat x = warp->centre.x + 0.5f - middle * (warp->across.x + warp->down.x);
  const gfloat y = warp->centre.y + 0.5f - middle * (warp->across.y + warp->down.y);
  const GcvSampler sampler = { work->pyramid.levels[level],
    gcv_to_fixed (x * scale.x - 0.5f, GCV_MAX_FRAME_SIDE),
    gcv_to_fixed (y * scale.y - 0.5f, GCV_MAX_FRAME_SIDE),
    gcv_to_fixed (warp->across.x * scale.x, max_step),
    gcv_to_fixed (warp->across.y * scale.y, max_step),
    gcv_to_fixed (warp->down.x * scale.x, max_step),
    gcv_to_fixed (warp->down.y * scale.y, max_step) };
  return sampler;
}

GCV_INLINE gboolean
gcv_sampler_is_inside (const GcvSampler *s, gint column, gint row)
{
  const gint x = s->x + column * s->across_x + row * s->down_x;
  const gint y = s->y + column * s->across_y + row * s->down_y;

  return (x >= 0) & (y >= 0) & (x >> 16 < s->level.width - 1) & (y >> 16 < s->level.height - 1);
}

/* Whether all samples of the patch and its ring are. Most patches are, and need no checks. */
GCV_INLINE gboolean
gcv_sampler_is_all_inside (const GcvSampler *s)
{
  const gint last = GCV_TEMPLATE_STRIDE - 1;

  return gcv_sampler_is_inside (s, 0, 0) & gcv_sampler_is_inside (s, last, 0) &
      gcv_sampler_is_inside (s, 0, last) & gcv_sampler_is_inside (s, last, last);
}

/* Bilinear, in GCV_ALIGN_UNIT. @inside is a constant, and TRUE only if the sample is. */
GCV_INLINE gint
gcv_sampler_read (const GcvSampler *s, gint column, gint row, gboolean inside)
{
  const gint right = (s->level.width - 1) << 8, bottom = (s->level.height - 1) << 8;
  gint x = (s->x + column * s->across_x + row * s->down_x) >> 8;
  gint y = (s->y + column * s->across_y + row * s->down_y) >> 8;

  if (!inside) {
    x = gcv_clamp (x, 0, right);
    y = gcv_clamp (y, 0, bottom);
  }

  const gint at = (y >> 8) * s->level.stride + (x >> 8), a = x & 255, b = y & 255;
  const gint next = inside || x < right, below = inside || y < bottom ? s->level.stride : 0;
  const guint16 *above = s->level.values + at, *under = s->level.values + (at + below);
  const gint upper = (256 - a) * above[0] + a * above[next];
  const gint lower = (256 - a) * under[0] + a * under[next];

  return (
      gint) ((guint) ((256 - b) * upper + b * lower) / (65536 * GCV_GREY_UNIT / GCV_ALIGN_UNIT));
}

GCV_INLINE void
gcv_template_sample (
    GcvTrackTemplate *__restrict__ patch, const GcvSampler *sampler, gboolean inside)
{
  GCV_UNROLL_LANE
  for (gint first = 0; first < GCV_TEMPLATE_SIZE; first += GCV_LANES) {
    const guint i = MIN (first + GCV_LANE, GCV_TEMPLATE_SIZE - 1);
    const gint column = (gint) (i % GCV_TEMPLATE_STRIDE), row = (gint) (i / GCV_TEMPLATE_STRIDE);
    const gint level =
        (gcv_sampler_read (sampler, column, row, inside) + GCV_ALIGN_UNIT / 2) / GCV_ALIGN_UNIT;

    if (first + GCV_LANE < GCV_TEMPLATE_SIZE) {
      patch->at[first + GCV_LANE] = inside || gcv_sampler_is_inside (sampler, column, row)
          ? (guint8) gcv_clamp (level, 1, 255)
          : 0;
    }
  }
}

GCV_INLINE void
gcv_template_take (
    GcvTrackTemplate *__restrict__ patch, const GcvTracking *work, const GcvTrackWarp *warp)
{
  const GcvSampler sampler = gcv_sampler_new (work, warp);

  if (gcv_sampler_is_all_inside (&sampler))
    gcv_template_sample (patch, &sampler, TRUE);
  else
    gcv_template_sample (patch, &sampler, FALSE);
}

/* Twice a sample's distance from the centre. */
GCV_INLINE gint
gcv_align_coordinate (gint index)
{
  return 2 * index - (GCV_TEMPLATE_SIDE - 1);
}

/* Short ones let a CPU multiply more at once. */
#ifdef __CUDA_ARCH__
typedef gint GcvAlignValue;
#else
typedef gint16 GcvAlignValue;
#endif

/* What each of a thread's samples gains from each term. All 0 for a sample outside either frame. */
typedef struct
{
  GcvAlignValue at[GCV_ALIGN_TERMS][GCV_ALIGN_OWN];
} GcvAlignBasis;

GCV_INLINE void
gcv_align_make_basis (GcvAlignBasis *__restrict__ basis, const GcvTrackTemplate *__restrict__ patch,
    const GcvSampler *sampler, gboolean inside)
{
  /* A CPU takes a row at a time, and a warp two. */
  const gint run = GCV_LANES == 1 ? GCV_TEMPLATE_SIDE : 1;
  /* All of a lane's samples lie in one column, so their sums are multiplied by it instead. */
  const gboolean by_column = GCV_LANES == 1;

  GCV_UNROLL_LANE
  for (gint first = 0; first < GCV_ALIGN_OWN; first += run) {
    const gint row = first * GCV_LANES / GCV_TEMPLATE_SIDE + GCV_LANE / GCV_TEMPLATE_SIDE;

    for (gint j = 0; j < run; j++) {
      const gint column = GCV_LANE % GCV_TEMPLATE_SIDE + j, k = first + j;
      const guint8 *at = &patch->at[(row + 1) * GCV_TEMPLATE_STRIDE + column + 1];
      const gint left = at[-1], right = at[1], up = at[-GCV_TEMPLATE_STRIDE],
                 down = at[GCV_TEMPLATE_STRIDE];
      const gint used = (left != 0) & (right != 0) & (up != 0) & (down != 0) &
          (inside || gcv_sampler_is_inside (sampler, column + 1, row + 1));
      const gint x = used * (right - left), y = used * (down - up);
      const gint across = by_column ? gcv_align_coordinate (column) : 1;

      basis->at[0][k] = used;
      basis->at[1][k] = used * at[0];
      basis->at[2][k] = x;
      basis->at[3][k] = y;
      basis->at[4][k] = x * across;
      basis->at[5][k] = x * gcv_align_coordinate (row);
      basis->at[6][k] = y * across;
      basis->at[7][k] = y * gcv_align_coordinate (row);
    }
  }
}

/* What gcv_align_make_basis() has left out of a term. */
GCV_INLINE gint
gcv_align_get_factor (gint term)
{
  return GCV_LANES > 1 && (term == 4 || term == 6)
      ? gcv_align_coordinate (GCV_LANE % GCV_TEMPLATE_SIDE)
      : 1;
}

#define GCV_ALIGN_DOT(result, a, b, factor) \
  G_STMT_START \
  { \
    gint sum = 0; \
\
    GCV_UNROLL_LANE \
    for (gint k = 0; k < GCV_ALIGN_OWN; k++) \
      sum += (a)[k] * (b)[k]; \
    (result) = (gfloat) gcv_lanes_sum (sum * (factor)); \
  } \
  G_STMT_END

GCV_INLINE void
gcv_align_sample (GcvAlignValue *__restrict__ samples, const GcvAlignBasis *basis,
    const GcvSampler *sampler, gboolean inside)
{
  GCV_UNROLL_LANE
  for (gint k = 0; k < GCV_ALIGN_OWN; k++) {
    const gint column = (k * GCV_LANES % GCV_TEMPLATE_SIDE + GCV_LANE) % GCV_TEMPLATE_SIDE;
    const gint row = k * GCV_LANES / GCV_TEMPLATE_SIDE + GCV_LANE / GCV_TEMPLATE_SIDE;

    samples[k] =
        (GcvAlignValue) (basis->at[0][k] * gcv_sampler_read (sampler, column + 1, row + 1, inside));
  }
}

/* The damped normal equations as L D L', with the inverse of D on the diagonal. */
GCV_INLINE void
gcv_align_factorise (gfloat m[GCV_ALIGN_TERMS][GCV_ALIGN_TERMS], gfloat shape_damping)
{
  const gfloat energy = 0.5f * (m[2][2] + m[3][3]) + 1;

  GCV_UNROLL
  for (gint i = 2; i < GCV_ALIGN_TERMS; i++)
    m[i][i] += energy * (i < 4 ? GCV_ALIGN_SHIFT_DAMPING : shape_damping * GCV_ALIGN_MEAN_SQUARE);
  GCV_UNROLL
  for (gint k = 0; k < GCV_ALIGN_TERMS; k++) {
    m[k][k] = 1 / MAX (m[k][k], 1.0f);
    GCV_UNROLL
    for (gint i = GCV_ALIGN_TERMS - 1; i > k; i--) {
      const gfloat factor = m[i][k] * m[k][k];

      GCV_UNROLL
      for (gint j = k + 1; j <= i; j++)
        m[i][j] = fmaf (-factor, m[j][k], m[i][j]);
      m[i][k] = factor;
    }
  }
}

GCV_INLINE void
gcv_align_solve (gfloat m[GCV_ALIGN_TERMS][GCV_ALIGN_TERMS], gfloat *terms)
{
  GCV_UNROLL
  for (gint i = 1; i < GCV_ALIGN_TERMS; i++) {
    GCV_UNROLL
    for (gint k = 0; k < i; k++)
      terms[i] = fmaf (-m[i][k], terms[k], terms[i]);
  }
  GCV_UNROLL
  for (gint i = GCV_ALIGN_TERMS - 1; i >= 0; i--) {
    terms[i] *= m[i][i];
    GCV_UNROLL
    for (gint k = i + 1; k < GCV_ALIGN_TERMS; k++)
      terms[i] = fmaf (-m[k][i], terms[k], terms[i]);
  }
}

GCV_INLINE GcvVector
gcv_warp_step (const GcvTrackWarp *warp, gfloat across, gfloat down)
{
  const GcvVector step = { fmaf (across, warp->across.x, down * warp->down.x),
    fmaf (across, warp->across.y, down * warp->down.y) };

  return step;
}

/* Undoes the change that @terms stand for. Returns the square of its shift, in samples. */
GCV_INLINE gfloat
gcv_align_update (GcvTrackWarp *warp, const gfloat *terms)
{
  /* Gradients and coordinates are both doubled. */
  const gfloat unit = -2 / terms[1], x = unit * terms[2], y = unit * terms[3];
  const GcvVector shift = gcv_warp_step (warp, x, y);
  const GcvTrackWarp next = { { warp->centre.x + shift.x, warp->centre.y + shift.y },
    gcv_warp_step (warp, 1 + 2 * unit * terms[4], 2 * unit * terms[6]),
    gcv_warp_step (warp, 2 * unit * terms[5], 1 + 2 * unit * terms[7]) };

  *warp = next;
  return x * x + y * y;
}

/* Moves @warp to where the frame looks most like @patch, and returns their correlation there, or 0
 * if it does not settle. @shape_damping holds back all but its shift. */
GCV_INLINE gfloat
gcv_align (const GcvTracking *work, const GcvTrackTemplate *patch, gfloat shape_damping,
    GcvTrackWarp *warp)
{
  GcvSampler sampler = gcv_sampler_new (work, warp);
  gfloat m[GCV_ALIGN_TERMS][GCV_ALIGN_TERMS];
  GcvAlignBasis basis;

  gcv_align_make_basis (&basis, patch, &sampler, gcv_sampler_is_all_inside (&sampler));
  GCV_UNROLL
  for (gint i = 0; i < GCV_ALIGN_TERMS; i++) {
    GCV_UNROLL
    for (gint j = 0; j <= i; j++)
      GCV_ALIGN_DOT (
          m[i][j], basis.at[i], basis.at[j], gcv_align_get_factor (i) * gcv_align_get_factor (j));
  }

  const gfloat count = m[0][0], mean = m[1][0] / count, variance = m[1][1] - mean * m[1][0];
  if (count < GCV_ALIGN_SAMPLES / 4.0f || variance < count)
    return 0;
  gcv_align_factorise (m, shape_damping);

  for (gint step = 1;; step++) {
    gfloat terms[GCV_ALIGN_TERMS], squares;
    GcvAlignValue samples[GCV_ALIGN_OWN];

    if (gcv_sampler_is_all_inside (&sampler))
      gcv_align_sample (samples, &basis, &sampler, TRUE);
    else
      gcv_align_sample (samples, &basis, &sampler, FALSE);
    GCV_ALIGN_DOT (squares, samples, samples, 1);
    GCV_UNROLL
    for (gint i = 0; i < GCV_ALIGN_TERMS; i++)
      GCV_ALIGN_DOT (terms[i], samples, basis.at[i], gcv_align_get_factor (i));

    const gfloat spread = MAX (squares - terms[0] * terms[0] / count, count);
    const gfloat correlation = (terms[1] - mean * terms[0]) / sqrtf (variance * spread);
    gcv_align_solve (m, terms);
    if (!(correlation > 0.2f && terms[1] > 0.1f * GCV_ALIGN_UNIT))
      return 0;

    const gfloat shift = gcv_align_update (warp, terms);
    if (shift < GCV_ALIGN_SETTLED * GCV_ALIGN_SETTLED || step == GCV_ALIGN_STEPS)
      return shift < GCV_ALIGN_UNSETTLED * GCV_ALIGN_UNSETTLED ? correlation : 0;
    sampler = gcv_sampler_new (work, warp);
  }
}
