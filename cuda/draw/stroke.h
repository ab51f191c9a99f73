/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Strokes one shape. The threads of a group share its steps: this one takes steps @first,
 * @first + @group_size, and so on. */
#pragma once

#include "cuda/draw/work.h"

/* Past a line's edge come half a pixel of antialiasing and a pixel of dark halo. */
#define GCV_STROKE_FRINGE 1.5f
/* Farther out than this, a float cannot place a line. */
#define GCV_STROKE_LIMIT 1e7f

typedef struct
{
  GcvCanvas canvas;
  gfloat reach;
  guint32 colour;
  gint first, group_size;
} GcvPen;

GCV_INLINE void
gcv_pen_mark (const GcvPen *pen, gint x, gint y, gfloat distance)
{
  const guint32 closeness = (guint32) (gcv_clampf (pen->reach - distance, 0, 2) * 127.5f);

  if (closeness == 0)
    return;

  guint32 *word = pen->canvas.words + (gsize) y * pen->canvas.width + x;
#ifdef __CUDA_ARCH__
  atomicMax (word, closeness << 24 | pen->colour);
#else
  *word = MAX (*word, closeness << 24 | pen->colour);
#endif
}

/* The first whole number from @low on, and the last up to @high, within 0 to @length - 1. */
GCV_INLINE gint
gcv_span_first (gfloat low, gint length)
{
  return (gint) ceilf (gcv_clampf (low, 0, (gfloat) length));
}

GCV_INLINE gint
gcv_span_last (gfloat high, gint length)
{
  return (gint) floorf (gcv_clampf (high, -1, (gfloat) length - 1));
}

/* Walks along u, the axis that the segment is longer in, and covers its width in v. */
GCV_INLINE void
gcv_pen_segment (const GcvPen *pen, GcvPoint a, GcvPoint b)
{
  if (!(fabsf (a.x) + fabsf (a.y) + fabsf (b.x) + fabsf (b.y) < GCV_STROKE_LIMIT))
    return;

  const gboolean steep = fabsf (b.y - a.y) > fabsf (b.x - a.x);
  const gfloat u0 = steep ? a.y : a.x, du = (steep ? b.y : b.x) - u0;
  const gfloat v0 = steep ? a.x : a.y, dv = (steep ? b.x : b.y) - v0;
  const gint u_length = steep ? pen->canvas.height : pen->canvas.width;
  const gint v_length = steep ? pen->canvas.width : pen->canvas.height;
  const gfloat slope = du != 0 ? dv / du : 0;
  const gfloat spread = pen->reach * sqrtf (1 + slope * slope);
  const gfloat inverse_square = 1 / MAX (du * du + dv * dv, 1e-12f);
  const gint last = gcv_span_last (u0 + MAX (du, 0) + pen->reach, u_length);

  for (gint u = gcv_span_first (u0 + MIN (du, 0) - pen->reach, u_length) + pen->first; u <= last;
       u += pen->group_size) {
    const gfloat along = (gfloat) u - u0;
    const gfloat middle = v0 + slope * along;
    const gint v_last = gcv_span_last (middle + spread, v_length);

    for (gint v = gcv_span_first (middle - spread, v_length); v <= v_last; v++) {
      const gfloat across = (gfloat) v - v0;
      const gfloat t = gcv_clampf ((along * du + across * dv) * inverse_square, 0, 1);
      const gfloat off_u = along - t * du, off_v = across - t * dv;

      gcv_pen_mark (pen, steep ? v : u, steep ? u : v, sqrtf (off_u * off_u + off_v * off_v));
    }
  }
}

/* Four arcs, each walked along the axis that it is longer in. */
GCV_INLINE void
gcv_pen_circle (const GcvPen *pen, GcvPoint centre, gfloat radius)
{
  if (!(fabsf (centre.x) + fabsf (centre.y) + fabsf (radius) < GCV_STROKE_LIMIT))
    return;

  const gfloat outer = radius + pen->reach, inner = MAX (radius - pen->reach, 0);
  const gfloat half_chord = outer * 0.7072f;
  const gint steps = (gint) MIN (2 * half_chord + 1, (gfloat) GCV_MAX_FRAME_SIDE);

  for (gint step = pen->first; step < 4 * steps; step += pen->group_size) {
    const gboolean steep = step & 1;
    const gfloat u0 = steep ? centre.y : centre.x, v0 = steep ? centre.x : centre.y;
    const gint u_length = steep ? pen->canvas.height : pen->canvas.width;
    const gint v_length = steep ? pen->canvas.width : pen->canvas.height;
    const gint u = gcv_span_first (u0 - half_chord, u_length) + step / 4;
    const gfloat along = (gfloat) u - u0;

    if (u >= u_length || along > half_chord)
      continue;

    const gfloat near = sqrtf (MAX (inner * inner - along * along, 0));
    const gfloat far = sqrtf (MAX (outer * outer - along * along, 0));
    const gint v_last = gcv_span_last (step & 2 ? v0 + far : v0 - near, v_length);
    for (gint v = gcv_span_first (step & 2 ? v0 + near : v0 - far, v_length); v <= v_last; v++) {
      const gfloat across = (gfloat) v - v0;

      gcv_pen_mark (pen, steep ? v : u, steep ? u : v,
          fabsf (sqrtf (along * along + across * across) - radius));
    }
  }
}

/* Yellow for the smallest, through green and cyan, to magenta from 64 pixels on. */
GCV_INLINE guint32
gcv_colour_of_size (gfloat diameter)
{
  if (diameter < 4)
    return 0xffe63c;
  if (diameter < 8)
    return 0xb4ff46;
  if (diameter < 16)
    return 0x46ffaa;
  if (diameter < 32)
    return 0x46d2ff;
  return diameter < 64 ? 0xaa96ff : 0xff64d2;
}

GCV_INLINE GcvPoint
gcv_strokes_place (const GcvStrokes *strokes, gfloat x, gfloat y)
{
  return gcv_project (strokes->transform, x, y);
}

GCV_INLINE void
gcv_stroke_shape (
    const GcvStrokes *strokes, const GcvCanvas *canvas, gint index, gint first, gint group_size)
{
  if ((strokes->pending_count && index >= *strokes->pending_count * strokes->rows_per_count) ||
      gcv_is_vetoed (&strokes->vetoes))
    return;

  const gfloat *row = strokes->rows + (gsize) index * strokes->columns;
  const gfloat x = row[0], y = row[1];
  GcvPen pen = { *canvas, strokes->half_width + GCV_STROKE_FRINGE, strokes->colour & 0xffffff,
    first, group_size };

  if (strokes->kind == GCV_LAYER_SEGMENTS) {
    gcv_pen_segment (
        &pen, gcv_strokes_place (strokes, x, y), gcv_strokes_place (strokes, row[2], row[3]));
  } else if (strokes->kind == GCV_LAYER_BOXES) {
    const gfloat right = x + row[2] - 1, bottom = y + row[3] - 1;
    const GcvPoint low = gcv_strokes_place (strokes, x, y);
    const GcvPoint high = gcv_strokes_place (strokes, right, bottom);

    for (gint side = 0; side < 4; side++) {
      gcv_pen_segment (&pen, side & 2 ? low : high,
          gcv_strokes_place (strokes, side & 1 ? x : right, side & 1 ? bottom : y));
    }
  } else {
    const GcvPoint centre = gcv_strokes_place (strokes, x, y);
    const gfloat radius = 0.5f * row[2] * strokes->scale;
    const gfloat angle = row[3] * (gfloat) (G_PI / 180);
    const gfloat *m = strokes->transform;
    const gfloat dx = m[0] * cosf (angle) + m[1] * sinf (angle);
    const gfloat dy = m[3] * cosf (angle) + m[4] * sinf (angle);
    const gfloat length = radius / sqrtf (dx * dx + dy * dy);
    const GcvPoint tip = { centre.x + dx * length, centre.y + dy * length };

    if (strokes->colour == 0)
      pen.colour = gcv_colour_of_size (row[2]);
    gcv_pen_circle (&pen, centre, radius);
    gcv_pen_segment (&pen, centre, tip);
  }
}
