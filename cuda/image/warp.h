/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pixel of a warp, by a cubic filter: three parts Catmull-Rom and one part linear, which rings
 * less and leaves whole shifts and ramps exact. Samples are filtered as they are coded. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/image/work.h"

GCV_INLINE gfloat
gcv_cubic_inner (gfloat distance)
{
  return fmaf (fmaf (fmaf (1.125f, distance, -1.875f), distance, -0.25f), distance, 1);
}

GCV_INLINE gfloat
gcv_cubic_outer (gfloat distance)
{
  return fmaf (fmaf (fmaf (-0.375f, distance, 1.875f), distance, -3), distance, 1.5f);
}

GCV_INLINE gfloat
gcv_cubic (gfloat offset)
{
  const gfloat distance = MIN (fabsf (offset), 2);

  return distance < 1 ? gcv_cubic_inner (distance) : gcv_cubic_outer (distance);
}

/* The four samples around a position on one axis, as offsets in bytes, and their weights. */
typedef struct
{
  gint offsets[4];
  gfloat weights[4];
} GcvCubicTaps;

GCV_INLINE GcvCubicTaps
gcv_cubic_taps (gfloat position, gint last, gint step)
{
  const gfloat whole = floorf (position), part = position - whole;
  GcvCubicTaps taps = { { 0 },
    { gcv_cubic_outer (1 + part), gcv_cubic_inner (part), gcv_cubic_inner (1 - part),
        gcv_cubic_outer (2 - part) } };

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    taps.offsets[i] = gcv_clamp ((gint) whole - 1 + i, 0, last) * step;
  return taps;
}

GCV_INLINE guint
gcv_warp_read (const GcvComponent *component, GcvSample sample, gint offset)
{
  const guint8 *at = component->data + offset;

  return sample == GCV_SAMPLE_U8
      ? at[0]
      : gcv_read_word (at, sample) >> component->low_bit & component->mask;
}

/* Along the row that starts at @offset. */
GCV_INLINE gfloat
gcv_warp_filter_row (
    const GcvComponent *component, GcvSample sample, const GcvCubicTaps *across, gint offset)
{
  gfloat sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    sum = fmaf (across->weights[i],
        (gfloat) gcv_warp_read (component, sample, offset + across->offsets[i]), sum);
  }
  return sum;
}

GCV_INLINE gfloat
gcv_warp_interpolate (
    const GcvWarpPlane *plane, const GcvComponent *component, GcvSample sample, gfloat x, gfloat y)
{
  const GcvCubicTaps across = gcv_cubic_taps (x, plane->last[0], component->step);
  const GcvCubicTaps down = gcv_cubic_taps (y, plane->last[1], component->stride);
  gfloat value = 0;

  GCV_UNROLL
  for (gint row = 0; row < 4; row++) {
    value = fmaf (down.weights[row],
        gcv_warp_filter_row (component, sample, &across, down.offsets[row]), value);
  }
  return value;
}

/* The filter is stretched over all the samples that fall on this one, or they would alias. */
GCV_INLINE gfloat
gcv_warp_shrink (
    const GcvWarpPlane *plane, const GcvComponent *component, GcvSample sample, gfloat x, gfloat y)
{
  const gfloat reach_x = 2 * plane->spread[0], reach_y = 2 * plane->spread[1];
  const gfloat scale_x = 2 / reach_x, scale_y = 2 / reach_y;
  const gint left = (gint) ceilf (x - reach_x), right = (gint) floorf (x + reach_x);
  gfloat value = 0, total = 0;

  for (gint row = (gint) ceilf (y - reach_y); row <= (gint) floorf (y + reach_y); row++) {
    const gint start = gcv_clamp (row, 0, plane->last[1]) * component->stride;
    const gfloat of_row = gcv_cubic (((gfloat) row - y) * scale_y);

    for (gint column = left; column <= right; column++) {
      const gfloat weight = of_row * gcv_cubic (((gfloat) column - x) * scale_x);
      const gint offset = start + gcv_clamp (column, 0, plane->last[0]) * component->step;

      value = fmaf (weight, (gfloat) gcv_warp_read (component, sample, offset), value);
      total += weight;
    }
  }
  return value / total;
}

/* Where the sample at @column and @row comes from, along @axis. */
GCV_INLINE gfloat
gcv_warp_locate (const GcvWarpPlane *plane, gint axis, gint column, gint row)
{
  const gfloat *map = plane->map[axis];

  return fmaf (map[0], (gfloat) column, fmaf (map[1], (gfloat) row, map[2]));
}

GCV_INLINE void
gcv_warp_write_byte (const GcvComponent *to, gint column, gint row, gfloat value)
{
  to->data[row * to->stride + column * to->step] = (guint8) gcv_clampf (value + 0.5f, 0, 255);
}

/* Writes the samples that start at pixel (@x, @y). @is_plain is the warp's, as a constant. */
GCV_INLINE void
gcv_warp_pixel (const GcvWarp *warp, gboolean is_plain, gint x, gint y)
{
  const GcvSample sample = is_plain ? GCV_SAMPLE_U8 : warp->from.sample;

  if (warp->padded_words)
    memset (warp->padded_words + y * warp->to.components[0].stride + 4 * x, 0xff, 4);

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const GcvWarpPlane *plane = &warp->planes[i];
    const GcvComponent *from = &warp->from.components[i], *to = &warp->to.components[i];
    const gint column = x >> to->shift_x, row = y >> to->shift_y;

    if (i >= warp->plane_count || column << to->shift_x != x || row << to->shift_y != y)
      continue;

    const gfloat u = gcv_warp_locate (plane, 0, column, row);
    const gfloat v = gcv_warp_locate (plane, 1, column, row);
    const gfloat value = is_plain || plane->spread[0] * plane->spread[1] == 1
        ? gcv_warp_interpolate (plane, from, sample, u, v)
        : gcv_warp_shrink (plane, from, sample, u, v);

    if (is_plain)
      gcv_warp_write_byte (to, column, row, value);
    else
      gcv_frame_set_sample (&warp->to, i, x, y, value);
  }
}
