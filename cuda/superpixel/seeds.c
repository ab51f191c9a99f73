/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/superpixel/seeds.h"

/* A border could not cross a larger hexagon in a round. */
#define MAX_START_AREA 1024

gint
gcv_sp_max_count (gint area)
{
  return MAX (area / GCV_SUPERPIXEL_MIN_AREA, 1);
}

gint
gcv_sp_start_count (gint count, gint area)
{
  const gint wanted = MAX ((gint) (GCV_SP_START_SURPLUS * count), area / MAX_START_AREA);

  return MIN (wanted, gcv_sp_max_count (area));
}

gint
gcv_sp_with_margin (gint count)
{
  return count + count / 8 + 16;
}

GcvSpSeedGrid
gcv_sp_seed_grid (const GcvSpWork *work, gint count, gint area)
{
  const gint width = work->width, height = work->height, pixels = width * height;
  const gint cells = (gint) MIN ((gint64) count * pixels / area, gcv_sp_max_count (pixels));
  const gdouble row_height = sqrt ((gdouble) pixels / cells * sqrt (3) / 2);
  GcvSpSeedGrid seeds = { .min_area = MAX (pixels / cells / 4, 1),
    /* The rest is for the first component, or for a mask's islands. */
    .max_regions = work->capacity - (work->mask.data ? work->capacity / 8 : 1) };

  seeds.rows = gcv_clamp ((gint) lround (height / row_height), 1, cells);
  seeds.columns = gcv_clamp ((gint) lround ((gdouble) cells / seeds.rows), 1, width);
  if (seeds.columns < seeds.rows)
    seeds.rows = gcv_clamp ((gint) lround ((gdouble) cells / seeds.columns), 1, height);
  seeds.cell_width = (gfloat) width / (gfloat) seeds.columns;
  seeds.cell_height = (gfloat) height / (gfloat) seeds.rows;
  return seeds;
}
