/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one-dimensional filters that FLIP's separable ones are made of. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

/* The radius at GCV_FLIP_MAX_PPD. */
#define GCV_FLIP_MAX_RADIUS 41
/* Leaves room for kernels that read whole blocks of taps. */
#define GCV_FLIP_CENTRE_TAP 56

/* Filters 2 n and 2 n + 1 are for the same channel. */
typedef enum
{
  /* The eye's blur of cz is the sum of two. */
  GCV_FLIP_BLUR_CZ_WIDE,
  GCV_FLIP_BLUR_CZ_NARROW,
  /* For features: the derivatives of a Gaussian, of which the first is odd, and the Gaussian. */
  GCV_FLIP_SLOPE,
  GCV_FLIP_CURVATURE,
  GCV_FLIP_SMOOTH,
  GCV_FLIP_BLUR_Y,
  GCV_FLIP_BLUR_CX,
  GCV_FLIP_FILTERS,
} GcvFlipFilter;

typedef struct
{
  /* 0 beyond the filter's radius. */
  gfloat weights[GCV_FLIP_FILTERS][2 * GCV_FLIP_CENTRE_TAP];
  gint radii[GCV_FLIP_FILTERS];
  /* The largest of them. */
  gint radius;
} GcvFlipTaps;

void gcv_flip_taps_init (GcvFlipTaps *taps, gdouble ppd);

/* Which of y, cx and cz the first pass applies @filter to. */
GCV_INLINE gint
gcv_flip_filter_channel (gint filter)
{
  if (filter == GCV_FLIP_BLUR_CZ_WIDE || filter == GCV_FLIP_BLUR_CZ_NARROW)
    return 2;
  return filter == GCV_FLIP_BLUR_CX ? 1 : 0;
}

G_END_DECLS
