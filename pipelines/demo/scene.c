/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pipelines/demo/scene.h"

#include <math.h>

#define PATCH_SIDE 48

static guint32
hash_cell (gint x, gint y, guint32 seed)
{
  guint32 hash = (guint32) x * 0x9e3779b1u ^ (guint32) y * 0x85ebca77u ^ seed * 0xc2b2ae3du;

  hash = (hash ^ hash >> 16) * 0x7feb352du;
  hash = (hash ^ hash >> 15) * 0x846ca68bu;
  return hash ^ hash >> 16;
}

/* From -0.5 to 0.5, with features of about @period pixels. */
static gfloat
value_noise (gint x, gint y, gfloat period, guint32 seed)
{
  const gfloat u = (gfloat) x / period, v = (gfloat) y / period;
  const gint left = (gint) floorf (u), top = (gint) floorf (v);
  gfloat sum = 0;

  for (gint corner = 0; corner < 4; corner++) {
    const gint cell_x = left + corner % 2, cell_y = top + corner / 2;

    sum += (1 - fabsf (u - (gfloat) cell_x)) * (1 - fabsf (v - (gfloat) cell_y)) *
        (gfloat) (hash_cell (cell_x, cell_y, seed) & 0xff) / 255;
  }
  return sum - 0.5f;
}

/* The hash of the nearest point of a jittered grid. */
static guint32
nearest_patch (gint x, gint y, guint32 seed)
{
  const gint column = (gint) floor ((gdouble) x / PATCH_SIDE);
  const gint row = (gint) floor ((gdouble) y / PATCH_SIDE);
  gint nearest = G_MAXINT;
  guint32 patch = 0;

  for (gint i = 0; i < 9; i++) {
    const gint cell_x = column + i % 3 - 1, cell_y = row + i / 3 - 1;
    const guint32 hash = hash_cell (cell_x, cell_y, seed);
    const gint dx = cell_x * PATCH_SIDE + (gint) (hash % PATCH_SIDE) - x;
    const gint dy = cell_y * PATCH_SIDE + (gint) (hash / PATCH_SIDE % PATCH_SIDE) - y;

    if (dx * dx + dy * dy < nearest) {
      nearest = dx * dx + dy * dy;
      patch = hash;
    }
  }
  return patch;
}

void
scene_render (guint8 *rgb, gint width, gint height, gint left, gint top, guint32 seed)
{
  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      const guint32 patch = nearest_patch (left + x, top + y, seed);
      const gfloat texture = (gfloat) (patch >> 30) *
          (value_noise (left + x, top + y, 5, seed + 1) +
              value_noise (left + x, top + y, 13, seed + 2));

      for (gint c = 0; c < 3; c++) {
        const gfloat base = 40 + (gfloat) (patch >> 8 * c & 0xff) * 0.7f;

        *rgb++ = (guint8) CLAMP (base + 30 * texture, 0, 255);
      }
    }
  }
}
