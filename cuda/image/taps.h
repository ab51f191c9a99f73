/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A linear change of size along one axis, as a table of weights.
 *
 * Border handling, fading and several halvings in a row all fold into the weights, so the code that
 * applies them has no special cases. */
#pragma once

#include "cuda/core/arena.h"

G_BEGIN_DECLS

#define GCV_TAPS_STEP_BITS 16

typedef struct
{
  /* [count][size], in device memory. */
  const gfloat *weights;
  gint size, source_size;
  /* Each output reads @count sources, which are all inside. */
  gint count;
  /* Sources for each output, in fixed point. */
  gint step;
  gint radius;
} GcvTaps;

typedef struct
{
  GcvTaps x, y;
} GcvResize;

/* The radii of B5 and B9, the binomial filters of 5 and 9 taps. */
typedef enum
{
  GCV_BINOMIAL_5 = 2,
  GCV_BINOMIAL_9 = 4,
} GcvBinomial;

/* Fades @fade samples at each end, then @halvings times blurs and keeps the even samples. */
GcvTaps gcv_taps_new_halving (
    GcvArena *arena, gint source_size, GcvBinomial filter, gint halvings, gint fade);
/* Averages the area that each output covers, or interpolates if that is under one source. */
GcvTaps gcv_taps_new_area (GcvArena *arena, gint source_size, gint size);

GCV_INLINE gint
gcv_taps_first (const GcvTaps *taps, gint output)
{
  return gcv_clamp ((output * taps->step >> GCV_TAPS_STEP_BITS) - taps->radius, 0,
      taps->source_size - taps->count);
}

/* What @source adds to @output. Either may lie outside. */
GCV_INLINE gfloat
gcv_taps_weight (const GcvTaps *taps, gint output, gint source)
{
  const gint tap = source - gcv_taps_first (taps, output);

  if ((guint) output >= (guint) taps->size || (guint) tap >= (guint) taps->count)
    return 0;
  return taps->weights[tap * taps->size + output];
}

/* @sources points at the first of those that @output reads, which are @stride apart. */
GCV_INLINE gfloat
gcv_taps_apply (const GcvTaps *taps, gint output, const gfloat *sources, gint stride)
{
  gfloat sum = 0;

#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
  for (gint tap = 0; tap < taps->count; tap++)
    sum = fmaf (taps->weights[tap * taps->size + output], sources[tap * stride], sum);
  return sum;
}

GCV_INLINE gint
gcv_halve (gint size, gint times)
{
  return MAX (size >> times, 1);
}

/* The factor at @position, of a fade over @length samples at both ends. */
GCV_INLINE gfloat
gcv_fade (gint position, gint size, gint length)
{
  const gint from_edge = MIN (position + 1, size - position);

  return from_edge <= length ? (gfloat) from_edge / (gfloat) (length + 1) : 1.0f;
}

G_END_DECLS
