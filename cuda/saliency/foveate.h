/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the frame stays sharp, and the pixels of its blurred copy. */
#pragma once

#include "cuda/saliency/work.h"

/* The greatest value of @map under a focus cell. Probabilities are so peaked that a second face
 * would be blurred, so they count by their cube root. */
GCV_INLINE gfloat
gcv_focus_pool (const GcvFoveation *foveation, const GcvPlane *map, gint cell)
{
  const GcvSpan columns = gcv_span_of_part (cell % GCV_FOCUS_SIDE, GCV_FOCUS_SIDE, map->width);
  const GcvSpan rows = gcv_span_of_part (cell / GCV_FOCUS_SIDE, GCV_FOCUS_SIDE, map->height);
  gfloat highest = 0;

  for (gint y = rows.begin; y < rows.end; y++) {
    for (gint x = columns.begin; x < columns.end; x++)
      highest = MAX (highest, map->values[y * map->stride + x]);
  }
  return foveation->map_is_probability ? cbrtf (highest) : highest;
}

/* Widens every value to a Gaussian along @axis, and takes the highest of them at @cell. */
GCV_INLINE gfloat
gcv_focus_widen (const GcvFoveation *foveation, const gfloat *cells, gint cell, gint axis)
{
  const gint step = axis ? GCV_FOCUS_SIDE : 1, position = cell / step % GCV_FOCUS_SIDE;
  gfloat highest = 0;

  for (gint i = -position; i < GCV_FOCUS_SIDE - position; i++) {
    const gfloat value =
        cells[cell + i * step] * expf (foveation->falloff[axis] * (gfloat) (i * i));

    highest = MAX (highest, value);
  }
  return highest;
}

/* 0 is sharp and 1 is blurred. The peak's Gaussian is fully sharp out to the radius. Where nothing
 * is salient, nothing is blurred. */
GCV_INLINE gfloat
gcv_focus_opacity (gfloat widened, gfloat peak)
{
  const gfloat sharp = 0.37f, blurred = 0.08f;
  const gfloat t = peak > 0 ? gcv_clampf ((sharp - widened / peak) / (sharp - blurred), 0, 1) : 0;

  return t * t * (3 - 2 * t);
}

/* Blurs with [1 2 1], which hides the grid when the picture is stretched. */
GCV_INLINE void
gcv_foveate_pixel (const GcvFoveation *foveation, gint x, gint y, guint8 *rgba)
{
  const gint width = foveation->picture.width, height = foveation->picture.height;
  const gint left = MAX (x - 1, 0), right = MIN (x + 1, width - 1);
  guint8 *out = rgba + 4 * (y * width + x);

  for (gint colour = 0; colour < 3; colour++) {
    gfloat sum = 0;

    for (gint i = -1; i <= 1; i++) {
      const gfloat *row = gcv_downscaler_plane (&foveation->picture, colour) +
          gcv_clamp (y + i, 0, height - 1) * width;

      sum += (i ? 1.0f : 2.0f) * (row[left] + 2 * row[x] + row[right]);
    }
    out[colour] = (guint8) (sum / 16 + 0.5f);
  }
  out[3] = (guint8) (255 * gcv_plane_stretched (&foveation->focus, x, y, width, height) + 0.5f);
}
