/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One number for each cell of a grid, by rows. */
#pragma once

#include "cuda/core/common.h"

typedef struct
{
  gfloat *values;
  gint width, height;
  gint stride;
} GcvPlane;

/* Where a map's cells lie in the frame: the middle of cell i is at pixel origin + i * step. */
typedef struct
{
  gint cells, pixels;
  gfloat origin, step;
} GcvMapAxis;

/* The nearest place inside the frame. */
static inline gfloat
gcv_map_axis_to_pixel (const GcvMapAxis *axis, gfloat cell)
{
  return gcv_clampf (axis->origin + cell * axis->step, 0, (gfloat) (axis->pixels - 1));
}

typedef struct
{
  gint begin, end;
} GcvSpan;

/* The cells of @part, of @parts that share @size cells. It is never empty. */
GCV_INLINE GcvSpan
gcv_span_of_part (gint part, gint parts, gint size)
{
  const gint begin = part * size / parts;
  const GcvSpan span = { begin, MAX ((part + 1) * size / parts, begin + 1) };

  return span;
}

GCV_INLINE gfloat
gcv_lerp (gfloat from, gfloat to, gfloat share)
{
  return fmaf (share, to - from, from);
}

/* Stretches @plane bilinearly to @width by @height, and returns the value at (@x, @y). */
GCV_INLINE gfloat
gcv_plane_stretched (const GcvPlane *plane, gint x, gint y, gint width, gint height)
{
  const gfloat u = gcv_clampf (
      (x + 0.5f) * (gfloat) plane->width / (gfloat) width - 0.5f, 0, (gfloat) (plane->width - 1));
  const gfloat v = gcv_clampf ((y + 0.5f) * (gfloat) plane->height / (gfloat) height - 0.5f, 0,
      (gfloat) (plane->height - 1));
  const gint left = (gint) u, right = MIN (left + 1, plane->width - 1);
  const gfloat *above = plane->values + (gint) v * plane->stride;
  const gfloat *below = plane->values + MIN ((gint) v + 1, plane->height - 1) * plane->stride;

  return gcv_lerp (gcv_lerp (above[left], above[right], u - (gfloat) left),
      gcv_lerp (below[left], below[right], u - (gfloat) left), v - floorf (v));
}
