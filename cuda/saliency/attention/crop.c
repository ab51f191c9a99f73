/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/frame.h"
#include "cuda/saliency/attention/attention.h"

/* Another subject must draw this much more attention before the window leaves the present one. */
#define INCUMBENCY 1.5f
#define MAX_CELLS (GCV_MAX_FRAME_SIDE / 16)

/* The map summed along the axis that the window cannot slide on. */
typedef struct
{
  const GcvMapAxis *axis;
  /* Over the cells before each: of the values, and of the values times their index. */
  gdouble masses[MAX_CELLS + 1], moments[MAX_CELLS + 1];
  /* The cells that the window covers. */
  gint span;
} Profile;

GCV_VECTORISED static void
profile_init (Profile *profile, const GcvAttentionMap *map, gboolean sideways, gint length)
{
  const gint columns = map->x.cells;
  gfloat sums[MAX_CELLS] = { 0 };

  for (gint y = 0; y < map->y.cells; y++) {
    const gfloat *row = map->values + y * columns;

    for (gint x = 0; sideways && x < columns; x++)
      sums[x] += row[x];
    for (gint x = 0; !sideways && x < columns; x++)
      sums[y] += row[x];
  }

  profile->axis = sideways ? &map->x : &map->y;
  profile->span =
      gcv_clamp ((gint) lroundf (length / profile->axis->step), 1, profile->axis->cells);
  profile->masses[0] = profile->moments[0] = 0;
  for (gint i = 0; i < profile->axis->cells; i++) {
    profile->masses[i + 1] = profile->masses[i] + sums[i];
    profile->moments[i + 1] = profile->moments[i] + (gdouble) sums[i] * i;
  }
}

static gdouble
mass_from (const Profile *profile, gint first)
{
  return profile->masses[first + profile->span] - profile->masses[first];
}

/* The centre of attention within the best window, or within the one around @subject if that is
 * nearly as good. */
static gfloat
find_subject (const Profile *profile, gfloat subject, gfloat incumbency)
{
  const GcvMapAxis *axis = profile->axis;
  const gint last = axis->cells - profile->span;
  const gfloat present = (subject - axis->origin) / axis->step - (gfloat) (profile->span - 1) / 2;
  gint best = gcv_clamp ((gint) lroundf (present), 0, last);
  gdouble best_mass = incumbency * mass_from (profile, best);

  for (gint first = 0; first <= last; first++) {
    if (mass_from (profile, first) > best_mass) {
      best = first;
      best_mass = mass_from (profile, first);
    }
  }
  if (best_mass <= 0)
    return subject;

  const gdouble moment = profile->moments[best + profile->span] - profile->moments[best];
  return gcv_map_axis_to_pixel (axis, (gfloat) (moment / mass_from (profile, best)));
}

/* Even, so that subsampled chroma stays aligned. */
static gint
even_length (gdouble exact, gint limit)
{
  return (gint) MIN (MAX (2 * round (exact / 2), 2), limit);
}

GcvCrop
gcv_cropper_update (GcvCropper *self, const GcvAttentionMap *map, const GcvSaliencyParams *params)
{
  const gint width = map->x.pixels, height = map->y.pixels;
  const gboolean sideways = height * params->crop_aspect < width;
  GcvCrop crop = { 0, 0, sideways ? even_length (height * params->crop_aspect, width) : width,
    sideways ? height : even_length (width / params->crop_aspect, height) };
  const gint length = sideways ? crop.width : crop.height,
             travel = (sideways ? width : height) - length;
  const gfloat half = (gfloat) (length - 1) / 2;
  const gboolean jump =
      map->interval < 0 || crop.width != self->width || crop.height != self->height;
  Profile profile = { 0 };

  profile_init (&profile, map, sideways, length);
  self->width = crop.width;
  self->height = crop.height;
  self->subject = jump ? find_subject (&profile, half + (gfloat) travel / 2, 1)
                       : find_subject (&profile, self->subject, INCUMBENCY);

  const gfloat goal = gcv_clampf (self->subject, half, half + (gfloat) travel);
  if (jump || fabsf (self->subject - self->goal) > params->crop_dead_zone * length)
    self->goal = goal;
  self->middle = gcv_lerp (self->middle, self->goal,
      gcv_smoothing_share (jump ? -1 : map->interval, params->crop_smoothing));

  *(sideways ? &crop.x : &crop.y) =
      gcv_clamp (2 * (gint) lroundf ((self->middle - half) / 2), 0, travel & ~1);
  return crop;
}
