/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The second half of the Itti-Koch model: normalising and adding maps of level 4. */
#pragma once

#include "cuda/saliency/itti/work.h"

#include <string.h>

G_BEGIN_DECLS

/* Stretching a smaller range would only amplify rounding errors. */
#define GCV_SMALLEST_RANGE 0.001f
#define GCV_GLOBAL_INHIBITION 0.02f
#define GCV_STRONGEST_EXCITATION 1.25f
/* Maps of two or three cells grow with each iteration, and must not overflow. */
#define GCV_HIGHEST_ACTIVITY 1e30f
/* Sums of peaks are in fixed point, so that their order does not matter. */
#define GCV_PEAK_SUM_UNIT 16777216.0f
/* GCC vectorises the comparison, but not fmaxf. */
GCV_INLINE gfloat
gcv_greater (gfloat a, gfloat b)
{
#ifdef __CUDA_ARCH__
  return fmaxf (a, b);
#else
  return a > b ? a : b;
#endif
}

GCV_INLINE gfloat
gcv_positive (gfloat value)
{
  return gcv_greater (value, 0);
}

GCV_INLINE void
gcv_range_include (GcvRange *range, gfloat value)
{
  const gfloat unsigned_value = fabsf (value);
  guint32 bits;

  memcpy (&bits, &unsigned_value, sizeof bits);
  range->high = MAX (range->high, bits);
  range->inverted_low = MAX (range->inverted_low, ~bits);
}

typedef struct
{
  gfloat low, gain;
  /* The map's greatest value once it is stretched. */
  gfloat high;
} GcvStretch;

GCV_INLINE GcvStretch
gcv_step_stretch (const GcvMapStep *step, gint index)
{
  const GcvRange range = step->in.ranges[index];
  const guint32 low_bits = ~range.inverted_low;
  GcvStretch stretch = { 0, 1, 0 };

  memcpy (&stretch.high, &range.high, sizeof stretch.high);
  if (step->top > 0) {
    memcpy (&stretch.low, &low_bits, sizeof stretch.low);
    const gfloat span = stretch.high - stretch.low;
    stretch.gain = span < GCV_SMALLEST_RANGE ? 0 : step->top / span;
    stretch.high = span * stretch.gain;
  }
  return stretch;
}

/* The padding's zeros stay zeros. */
GCV_INLINE gfloat
gcv_stretch (const GcvStretch *stretch, gfloat value)
{
  return gcv_positive (value - stretch->low) * stretch->gain;
}

GCV_INLINE gfloat
gcv_compete (gfloat value, gfloat excitation, gfloat inhibition, gfloat highest)
{
  return gcv_clampf (fmaf (-GCV_GLOBAL_INHIBITION, highest, value + excitation - inhibition), 0,
      GCV_HIGHEST_ACTIVITY);
}

GCV_INLINE gfloat
gcv_group_sum (const GcvMaps *maps, const GcvGroups *groups, gint group, gint at)
{
  const gfloat *weights = groups->weights[groups->ignore_change && *groups->ignore_change];
  const gint first = groups->first[group], count = groups->first[group + 1] - first;
  gfloat sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < GCV_MAX_GROUP_SIZE; i++)
    sum = fmaf (weights[i], i < count ? gcv_map_at (maps, first + i)[at] : 0, sum);
  return sum;
}

/* The stretched value of an interior cell in fixed point if it is a peak, or else 0. */
GCV_INLINE guint32
gcv_peak_height (const GcvMapStep *step, const GcvStretch *stretch, const gfloat *cell)
{
  const gint stride = step->in.stride;
  const gfloat value = gcv_stretch (stretch, *cell);
  const gfloat neighbour =
      gcv_greater (gcv_greater (cell[-1], cell[1]), gcv_greater (cell[-stride], cell[stride]));

  return value >= step->top / 10 && *cell >= neighbour ? (guint32) (value * GCV_PEAK_SUM_UNIT) : 0;
}

GCV_INLINE gfloat
gcv_maxnorm_factor (gfloat top, guint64 peak_sum, gint peaks)
{
  if (peaks == 0)
    return 1;

  const gfloat lead = peaks == 1 ? top : top - (gfloat) (peak_sum / peaks) / GCV_PEAK_SUM_UNIT;
  return lead * lead;
}

/* Long-range excitation takes three passes: downscale, spread, and enlarge. Plane 0 holds the
 * downscaled map, and plane 1 the factors. */
GCV_INLINE GcvPlane
gcv_long_range_plane (const GcvLongRange *long_range, gint index, gint which)
{
  const gint width = long_range->downscale.x.size, height = long_range->downscale.y.size;
  const GcvPlane plane = { long_range->planes + (2 * index + which) * width * height, width, height,
    width };

  return plane;
}

GCV_INLINE void
gcv_long_range_downscale (const GcvLongRange *long_range, const GcvStretch *stretch,
    const gfloat *map, gint stride, const GcvPlane *downscaled, gint cell)
{
  const gint x = cell % downscaled->width, y = cell / downscaled->width;
  const GcvTaps *across = &long_range->downscale.x, *down = &long_range->downscale.y;
  const gfloat *corner = map + gcv_taps_first (down, y) * stride + gcv_taps_first (across, x);
  gfloat sum = 0;

  for (gint tap = 0; tap < down->count; tap++) {
    sum = fmaf (down->weights[tap * down->size + y],
        gcv_taps_apply (across, x, corner + tap * stride, 1), sum);
  }
  downscaled->values[cell] = gcv_stretch (stretch, sum);
}

GCV_INLINE gfloat
gcv_long_range_spread (const GcvLongRangeKernel *kernel, const GcvPlane *downscaled, gint cell)
{
  const gint x = cell % downscaled->width, y = cell / downscaled->width;
  gfloat sum = 1;

  for (gint j = 0; j < kernel->height; j++) {
    for (gint i = 0; i < kernel->width; i++) {
      const gint u = x + kernel->width / 2 - i, v = y + kernel->height / 2 - j;

      if (u >= 0 && u < downscaled->width && v >= 0 && v < downscaled->height)
        sum +=
            kernel->weights[j * kernel->width + i] * downscaled->values[v * downscaled->stride + u];
    }
  }
  return gcv_clampf (sum, 1, GCV_STRONGEST_EXCITATION);
}

/* Writes a cell of map @index, and returns it. */
GCV_INLINE gfloat
gcv_long_range_apply (const GcvMapStep *step, const GcvStretch *stretch, const GcvPlane *factors,
    gint index, gint cell)
{
  const GcvMaps *in = &step->in;
  const gint x = cell % in->width, y = cell / in->width;
  const gfloat value = gcv_stretch (stretch, gcv_map_at (in, index)[y * in->stride + x]) *
      gcv_plane_stretched (factors, x, y, in->width, in->height);

  gcv_map_at (&step->out, index)[y * in->stride + x] = value;
  return value;
}

G_END_DECLS
