/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A region's Gaussians, and the choice of a label for one pixel. */
#pragma once

#include "cuda/superpixel/lab.h"
#include "cuda/superpixel/work.h"

/* The inverse-Wishart prior counts as this many times the prior area. */
#define GCV_SP_PRIOR_STRENGTH 50

GCV_INLINE void
gcv_sp_pixel_moments (gint x, gint y, guint32 colour, gint moments[GCV_SP_MOMENTS])
{
  moments[GCV_SP_AREA] = 1;
  moments[GCV_SP_X] = x;
  moments[GCV_SP_Y] = y;
  GCV_UNROLL
  for (gint c = 0; c < 3; c++)
    moments[GCV_SP_L + c] = gcv_sp_channel (colour, c);
  moments[GCV_SP_XX] = x * x;
  moments[GCV_SP_XY] = x * y;
  moments[GCV_SP_YY] = y * y;
}

/* The sum of products about the means. The difference needs double precision. */
GCV_INLINE gfloat
gcv_sp_scatter (gint64 products, gint64 first, gint64 second, gdouble per_pixel)
{
  return (gfloat) ((gdouble) products - (gdouble) first * (gdouble) second * per_pixel);
}

typedef struct
{
  gfloat xx, xy, yy;
} GcvSpScatter;

GCV_INLINE GcvSpScatter
gcv_sp_position_scatter (const gint64 *sums, gdouble per_pixel)
{
  const GcvSpScatter scatter = {
    gcv_sp_scatter (sums[GCV_SP_XX], sums[GCV_SP_X], sums[GCV_SP_X], per_pixel),
    gcv_sp_scatter (sums[GCV_SP_XY], sums[GCV_SP_X], sums[GCV_SP_Y], per_pixel),
    gcv_sp_scatter (sums[GCV_SP_YY], sums[GCV_SP_Y], sums[GCV_SP_Y], per_pixel),
  };

  return scatter;
}

GCV_INLINE GcvSpModel
gcv_sp_model (const gint64 *sums, const GcvSpWeights *weights, gfloat static_score)
{
  const gdouble per_pixel = 1 / (gdouble) sums[GCV_SP_AREA];
  const GcvSpScatter scatter = gcv_sp_position_scatter (sums, per_pixel);
  const gfloat area = (gfloat) sums[GCV_SP_AREA];
  const gfloat prior = weights->prior_area;
  const gfloat scale = 1 / (area + GCV_SP_PRIOR_STRENGTH * prior - 3);
  const gfloat xx = fmaf (prior, prior, scatter.xx) * scale, xy = scatter.xy * scale;
  const gfloat yy = fmaf (prior, prior, scatter.yy) * scale;
  const gfloat determinant = xx * yy - xy * xy, inverse = 1 / determinant;
  GcvSpModel model;

  model.l = (gfloat) ((gdouble) sums[GCV_SP_L] * per_pixel);
  model.a = (gfloat) ((gdouble) sums[GCV_SP_A] * per_pixel);
  model.b = (gfloat) ((gdouble) sums[GCV_SP_B] * per_pixel);
  model.x = (gfloat) ((gdouble) sums[GCV_SP_X] * per_pixel);
  model.y = (gfloat) ((gdouble) sums[GCV_SP_Y] * per_pixel);
  model.log_determinant = gcv_sp_log (determinant);
  model.inertia = weights->inertia * static_score;
  model.xx = yy * inverse;
  model.xy = -2 * xy * inverse;
  model.yy = xx * inverse;
  return model;
}

GCV_INLINE gboolean
gcv_sp_is_relit (const GcvSpWork *work)
{
  return 2 * ABS (work->state->light_votes) > work->state->count;
}

GCV_INLINE gboolean
gcv_sp_remembers_colour (const GcvSpWork *work, const GcvSpHistory *history)
{
  return history->id >= 0 && !(history->colour & GCV_SP_DIRTY) && !gcv_sp_is_relit (work);
}

/* A region that went by its present mean would creep across an outline, a few pixels a frame, and
 * take its id to whatever lies beyond. */
GCV_INLINE void
gcv_sp_estimate (const GcvSpWork *work, const GcvSpWeights *weights, gint region)
{
  const GcvSpHistory history = work->present[region];
  GcvSpModel model = gcv_sp_model (work->moments[region].of, weights, history.static_score);

  if (weights->moving && gcv_sp_remembers_colour (work, &history)) {
    model.l = (gfloat) gcv_sp_channel (history.colour, 0);
    model.a = (gfloat) gcv_sp_channel (history.colour, 1);
    model.b = (gfloat) gcv_sp_channel (history.colour, 2);
  }
  work->models[region] = model;
}

GCV_INLINE gint
gcv_sp_side (GcvSpCut cut, gint x, gint y)
{
  return cut.x * x + cut.y * y > cut.limit;
}

typedef struct
{
  gfloat l, a, b, x, y;
} GcvSpPixel;

/* @neighbours is the number of the pixel's eight neighbours that are in the region. */
GCV_INLINE gfloat
gcv_sp_cost (
    const GcvSpModel *model, const GcvSpWeights *weights, const GcvSpPixel *pixel, gint neighbours)
{
  const gfloat l = pixel->l - model->l, a = pixel->a - model->a, b = pixel->b - model->b;
  const gfloat x = pixel->x - model->x, y = pixel->y - model->y;
  const gfloat position =
      fmaf (x, fmaf (model->xx, x, model->xy * y), fmaf (model->yy * y, y, model->log_determinant));

  return fmaf (weights->colour, fmaf (l, l, fmaf (a, a, b * b)),
      fmaf (-weights->smoothness, (gfloat) neighbours, position));
}

/* Bit i is set if @ring[i] is @label. */
GCV_INLINE guint
gcv_sp_ring_mask (const gint ring[8], gint label)
{
  guint mask = 0;

  GCV_UNROLL
  for (gint i = 0; i < 8; i++)
    mask |= ring[i] == label ? 1u << i : 0;
  return mask;
}

GCV_INLINE gint
gcv_sp_count_bits (guint mask)
{
#ifdef __CUDA_ARCH__
  return __popc (mask);
#else
  return __builtin_popcount (mask);
#endif
}

#define GCV_SP_RING_EDGES 0x55u

/* A region stays connected without a pixel if exactly one of its arcs on the ring touches it. */
GCV_INLINE gboolean
gcv_sp_is_simple (guint mask)
{
  const guint twice = mask | mask << 8;

  return gcv_sp_count_bits (mask & GCV_SP_RING_EDGES & ~(twice >> 1 & twice >> 2)) == 1;
}

GCV_INLINE gint
gcv_sp_first_untried (const gint ring[8], guint untried)
{
  const gint first = untried & 1 ? ring[0] : ring[2], second = untried & 16 ? ring[4] : ring[6];

  return untried & 5 ? first : second;
}

/* The best label for the pixel at (@x, @y), whose label is at @at, in rows of @stride. */
GCV_INLINE gint
gcv_sp_choose (const GcvSpModel *models, const GcvSpWeights *weights, const gint *at, gint stride,
    guint32 colour, gint x, gint y)
{
  const gint ring[8] = { at[-stride], at[1 - stride], at[1], at[stride + 1], at[stride],
    at[stride - 1], at[-1], at[-1 - stride] };
  const guint own_mask = gcv_sp_ring_mask (ring, *at);
  guint untried = ~own_mask & GCV_SP_RING_EDGES;
  gint best = *at;

  GCV_UNROLL
  for (gint i = 0; i < 8; i += 2)
    untried &= ring[i] == GCV_SP_OUTSIDE ? ~(1u << i) : ~0u;
  if (!untried || !gcv_sp_is_simple (own_mask))
    return best;

  const GcvSpPixel pixel = { (gfloat) gcv_sp_channel (colour, 0),
    (gfloat) gcv_sp_channel (colour, 1), (gfloat) gcv_sp_channel (colour, 2), (gfloat) x,
    (gfloat) y };
  gint label = gcv_sp_first_untried (ring, untried);
  const GcvSpModel own = models[best];
  GcvSpModel other = models[label];
  gfloat lowest = gcv_sp_cost (&own, weights, &pixel, gcv_sp_count_bits (own_mask));

  for (;;) {
    const guint mask = gcv_sp_ring_mask (ring, label);
    /* Noise sways the costs in proportion to the contrast between the two regions. */
    const gfloat contrast =
        fabsf (other.l - own.l) + fabsf (other.a - own.a) + fabsf (other.b - own.b);
    const gfloat cost = fmaf (MIN (own.inertia, other.inertia), fmaf (contrast, weights->colour, 1),
        gcv_sp_cost (&other, weights, &pixel, gcv_sp_count_bits (mask)));

    best = cost < lowest ? label : best;
    lowest = MIN (cost, lowest);
    untried &= ~mask;
    if (!untried)
      break;
    label = gcv_sp_first_untried (ring, untried);
    other = models[label];
  }
  return best;
}
