/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast profile's scale space, which is in integers so that tensor cores filter it exactly.
 *
 * A filter runs along the rows, rounds to levels, and then runs down the columns. Past an edge, the
 * last pixel repeats. */
#pragma once

#include "cuda/sift/maths.h"
#include "cuda/sift/pyramid.h"

/* The bits that the second pass drops, to leave levels or the finer steps of a difference. */
#define GCV_SIFT_TO_LEVELS GCV_SIFT_WEIGHT_BITS
#define GCV_SIFT_TO_STEPS (GCV_SIFT_WEIGHT_BITS - 3)
#define GCV_SIFT_STEPS_PER_LEVEL (1 << (GCV_SIFT_TO_LEVELS - GCV_SIFT_TO_STEPS))
#define GCV_SIFT_STEPS_PER_GREY (GCV_SIFT_STEPS_PER_LEVEL * GCV_SIFT_LEVELS_PER_GREY)
/* No difference reaches this many steps. */
#define GCV_SIFT_STEP_LIMIT (256 * GCV_SIFT_STEPS_PER_GREY)

#define GCV_SIFT_FAST_DIFFERENCES (GCV_SIFT_FAST_LAYERS + 2)

GCV_INLINE guint32
gcv_sift_level (gfloat grey)
{
  return gcv_sift_round_product (grey, GCV_SIFT_LEVELS_PER_GREY);
}

GCV_INLINE gfloat
gcv_sift_steps_to_grey (gint steps)
{
  return (gfloat) steps * (1.0f / GCV_SIFT_STEPS_PER_GREY);
}

/* Brings the differences, whose layers are further apart than OpenCV's, to OpenCV's scale for a
 * blob of typical roundness. It grows
 * with the fourth root of sigma, because coarse keypoints survive more blur, noise and distance. */
GCV_INLINE gfloat
gcv_sift_fast_gain (gfloat sigma)
{
  return 0.77f * sqrtf (sqrtf (sigma * (1.0f / 3)));
}

/* Only differences of more steps are worth refining, since that adds little. The lower bound keeps
 * rounding errors out. */
static inline gint
gcv_sift_least_steps (const GcvSiftParams *params, gint octave)
{
  const gfloat grey = 0.88f * params->contrast_threshold * (255.0f / 3) /
      gcv_sift_fast_gain ((gfloat) (2 << octave));

  return (gint) gcv_clampf (
      grey * GCV_SIFT_STEPS_PER_GREY, GCV_SIFT_STEPS_PER_LEVEL, GCV_SIFT_STEP_LIMIT - 1);
}
