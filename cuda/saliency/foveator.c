/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/foveator.h"

#include "cuda/saliency/stages.h"

struct _GcvFoveator
{
  GcvStream *stream;
  GcvArena *arena;
  gint width, height;
  GcvFoveation foveation;
};

GcvFoveator *
gcv_foveator_new (GcvStream *stream, gint width, gint height, gdouble blur,
    gboolean map_is_probability, GError **error)
{
  GcvFoveator *self = g_new0 (GcvFoveator, 1);
  const gdouble pixel_size = MAX (blur * MAX (width, height), 1);

  self->stream = stream;
  self->arena = gcv_arena_new (stream);
  self->width = width;
  self->height = height;
  self->foveation.map_is_probability = map_is_probability;
  self->foveation.picture = gcv_downscaler_new (stream, self->arena, width, height,
      (gint) ceil (width / pixel_size), (gint) ceil (height / pixel_size));
  self->foveation.focus = (GcvPlane){ gcv_arena_array (self->arena, gfloat, GCV_FOCUS_CELLS),
    GCV_FOCUS_SIDE, GCV_FOCUS_SIDE, GCV_FOCUS_SIDE };
  if (!gcv_arena_check (self->arena, error))
    g_clear_pointer (&self, gcv_foveator_free);
  return self;
}

void
gcv_foveator_free (GcvFoveator *self)
{
  gcv_arena_free (self->arena);
  g_free (self);
}

void
gcv_foveator_preprocess (GcvFoveator *self, const GcvFrame *frame)
{
  gcv_downscale (self->stream, &self->foveation.picture, frame);
}

GcvArray *
gcv_foveator_paint (GcvFoveator *self, const GcvPlane *map, gdouble radius, GError **error)
{
  GcvFoveation *foveation = &self->foveation;
  const gdouble reach = radius * MAX (self->width, self->height) * GCV_FOCUS_SIDE;
  GcvArray *rgba = gcv_array_new (
      self->stream, GCV_TYPE_U8, foveation->picture.height, 4 * foveation->picture.width, error);

  if (!rgba)
    return NULL;

  foveation->falloff[0] = (gfloat) -pow (self->width / reach, 2);
  foveation->falloff[1] = (gfloat) -pow (self->height / reach, 2);
  GCV_STAGES (self->stream, gcv_saliency_stages)
      ->foveate (self->stream, foveation, map, rgba->data);
  return rgba;
}
