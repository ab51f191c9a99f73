/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The variant of iLab's CUDA code. Its constants are for maps of 0 to 255, and are here shares of
 * the peak. */
#include "cuda/saliency/attention/attention.h"

#include <string.h>

#define HALF_LIFE_FRAMES 6.5f
#define INHIBITION (16.0f / 255)
#define INHIBITION_SPREAD 32.0f
/* Cells beyond this get less than a millionth of the peak. */
#define INHIBITION_REACH 19
#define FAINTEST_INHIBITION 1e-7f
/* A square of 72 pixels at level 4. */
#define BLANKED_REACH 2

struct _GcvWinners
{
  gint columns, rows;
  gfloat *inhibition, *activity;
  /* Indexed by the offset plus INHIBITION_REACH. */
  gfloat falloff[2 * INHIBITION_REACH + 1];
};

/* Values that are not negative are in the order of their bits, and integer maxima vectorise. */
GCV_INLINE gint32
find_highest_bits (const gfloat *values, gint count)
{
  gint32 highest = 0;

  for (gint i = 0; i < count; i++)
    highest = MAX (highest, (gint32) gcv_float_bits (values[i]));
  return highest;
}

/* Narrows the search to the first part that holds the highest, and again within that. */
GCV_VECTORISED gint
gcv_find_highest (const gfloat *values, gint count)
{
  enum
  {
    LARGE_PART = 512,
    SMALL_PART = 32
  };
  gint32 highest = -1;
  gint index = 0;

  for (gint first = 0; first < count; first += LARGE_PART) {
    const gint32 of_part = first + LARGE_PART <= count
        ? find_highest_bits (values + first, LARGE_PART)
        : find_highest_bits (values + first, count - first);

    if (of_part > highest) {
      highest = of_part;
      index = first;
    }
  }
  while (index + SMALL_PART < count && find_highest_bits (values + index, SMALL_PART) < highest)
    index += SMALL_PART;
  while (index + 1 < count && MAX ((gint32) gcv_float_bits (values[index]), 0) < highest)
    index++;
  return index;
}

GcvWinners *
gcv_winners_new (gint columns, gint rows)
{
  GcvWinners *self = g_new (GcvWinners, 1);

  self->columns = columns;
  self->rows = rows;
  self->inhibition = g_new0 (gfloat, columns * rows);
  self->activity = g_new (gfloat, columns * rows);
  for (gint i = -INHIBITION_REACH; i <= INHIBITION_REACH; i++)
    self->falloff[INHIBITION_REACH + i] = expf ((gfloat) (-i * i) / INHIBITION_SPREAD);
  return self;
}

void
gcv_winners_free (GcvWinners *self)
{
  g_free (self->inhibition);
  g_free (self->activity);
  g_free (self);
}

/* Also lets the inhibition decay, for the next frame. */
GCV_VECTORISED static void
subtract_inhibition (GcvWinners *self, const GcvAttentionMap *map)
{
  const gfloat gain = map->peak > G_MINFLOAT ? 1 / map->peak : 0;
  const gfloat decay = exp2f (-1 / HALF_LIFE_FRAMES);
  const gint count = self->columns * self->rows;
  const gfloat *values = map->values;
  gfloat *inhibition = self->inhibition, *activity = self->activity;

#pragma omp simd
  for (gint i = 0; i < count; i++) {
    const gfloat left = values[i] * gain - inhibition[i];

    activity[i] = left > 0 ? left : 0;
    inhibition[i] = inhibition[i] > FAINTEST_INHIBITION ? inhibition[i] * decay : 0;
  }
}

/* The sum of a geometric series stays below 1, so this needs no limit. */
GCV_VECTORISED static void
inhibit (GcvWinners *self, gint x, gint y)
{
  const gfloat *falloff = self->falloff + INHIBITION_REACH;
  const gint left = MAX (-INHIBITION_REACH, -x),
             right = MIN (INHIBITION_REACH, self->columns - 1 - x);

  for (gint j = MAX (-INHIBITION_REACH, -y); j <= MIN (INHIBITION_REACH, self->rows - 1 - y); j++) {
    gfloat *middle = self->inhibition + (y + j) * self->columns + x;
    const gfloat strength = INHIBITION * falloff[j];

#pragma omp simd
    for (gint i = left; i <= right; i++)
      middle[i] += strength * falloff[i];
  }
}

static void
blank (GcvWinners *self, gint x, gint y)
{
  for (gint v = MAX (y - BLANKED_REACH, 0); v <= MIN (y + BLANKED_REACH, self->rows - 1); v++) {
    for (gint u = MAX (x - BLANKED_REACH, 0); u <= MIN (x + BLANKED_REACH, self->columns - 1); u++)
      self->activity[v * self->columns + u] = 0;
  }
}

gint
gcv_winners_update (GcvWinners *self, const GcvAttentionMap *map, gint wanted, GcvWinner *out)
{
  gint count = 0;

  if (map->interval < 0)
    memset (self->inhibition, 0, sizeof (gfloat) * self->columns * self->rows);
  subtract_inhibition (self, map);

  for (; count < wanted; count++) {
    const gint cell = gcv_find_highest (self->activity, self->columns * self->rows);
    const gint x = cell % self->columns, y = cell / self->columns;

    if (self->activity[cell] == 0)
      break;
    out[count] = (GcvWinner){ gcv_map_axis_to_pixel (&map->x, (gfloat) x),
      gcv_map_axis_to_pixel (&map->y, (gfloat) y), self->activity[cell] };
    if (count == 0)
      inhibit (self, x, y);
    blank (self, x, y);
  }
  return count;
}
