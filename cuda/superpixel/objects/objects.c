/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sequence of stages. */
#include "cuda/superpixel/objects/objects.h"

#include "cuda/core/arena.h"
#include "cuda/core/transfer.h"
#include "cuda/superpixel/memory.h"
#include "cuda/superpixel/objects/stages.h"

#define GOLDEN_ANGLE 2.399963229728653

struct _GcvObjects
{
  GcvStream *user;
  GcvStream *stream;
  const GcvObjStages *stages;
  GcvArena *arena;
  GcvObjWork work;
  /* Of the frame that was submitted last. */
  GcvArray *seed;
};

/* The votes on the light lie after the counts, so that one fill clears both. */
static gsize
counts_size (const GcvObjWork *work)
{
  return work->count * sizeof *work->counts + sizeof *work->light_votes;
}

static void
take_memory (GcvObjWork *work, GcvArena *arena)
{
  const gint cells = work->columns * work->rows;
  gfloat **const planes[] = { &work->masks, &work->priors, &work->evidence, &work->beliefs[0],
    &work->beliefs[1] };

  work->linear_light = gcv_sp_upload_linear_light (arena);
  work->colours = gcv_arena_array (arena, GcvObjColour, cells);
  work->last_colours = gcv_arena_array (arena, GcvObjColour, cells);
  work->motions = gcv_arena_array (arena, GcvVector, cells);
  work->owners = gcv_arena_array (arena, guint8, cells);
  for (gsize i = 0; i < G_N_ELEMENTS (planes); i++)
    *planes[i] = gcv_arena_array (arena, gfloat, work->count * cells);
  work->models = gcv_arena_array (arena, GcvObjModel, work->count);
  work->counts = gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, counts_size (work));
  work->report = gcv_arena_pinned (arena, GcvObjectBox, work->count);
  work->followed = gcv_arena_pinned (arena, gboolean, work->count);
}

GcvObjects *
gcv_objects_new (GcvStream *stream, const GcvMotion *motion, gint count, GError **error)
{
  g_autoptr (GcvObjects) self = g_new0 (GcvObjects, 1);
  GcvObjWork *work = &self->work;

  self->user = stream;
  if (!(self->stream = gcv_stream_new (gcv_stream_get_device (stream), error)))
    return NULL;
  self->stages = GCV_STAGES (stream, gcv_obj_stages);
  self->arena = gcv_arena_new (self->stream);
  *work = (GcvObjWork){ .width = motion->pyramid.levels[0].width,
    .height = motion->pyramid.levels[0].height,
    .columns = motion->flow.width,
    .rows = motion->flow.height,
    .level = motion->flow.level,
    .count = count };
  for (gint i = 0; i < GCV_OBJ_DIRECTIONS; i++) {
    work->directions[i] =
        (GcvVector){ (gfloat) cos (i * GOLDEN_ANGLE), (gfloat) sin (i * GOLDEN_ANGLE) };
  }
  take_memory (work, self->arena);
  if (!gcv_arena_check (self->arena, error))
    return NULL;
  work->light_votes = (gint *) (work->counts + count);
  return g_steal_pointer (&self);
}

void
gcv_objects_free (GcvObjects *self)
{
  if (self->stream)
    gcv_stream_discard (self->stream);
  gcv_array_clear (&self->seed);
  g_clear_pointer (&self->arena, gcv_arena_free);
  g_clear_pointer (&self->stream, gcv_stream_free);
  g_free (self);
}

void
gcv_objects_set_mask (GcvObjects *self, const GcvMask *mask)
{
  self->work.mask = gcv_mask_get_view (mask);
}

void
gcv_objects_result_clear (GcvObjectsResult *result)
{
  gcv_array_clear (&result->labels);
  gcv_array_clear (&result->boxes);
}

static gboolean
take_arrays (GcvObjects *self, const guint8 *seed, GcvObjectsResult *result, GError **error)
{
  const GcvObjWork *work = &self->work;

  gcv_array_clear (&self->seed);
  if (seed &&
      !(self->seed = gcv_array_new_from_host (
            self->stream, GCV_TYPE_U8, work->height, work->width, seed, error)))
    return FALSE;
  result->labels = gcv_array_new (self->stream, GCV_TYPE_U8, work->height, work->width, error);
  if (!result->labels)
    return FALSE;
  result->boxes = gcv_array_new (
      self->stream, GCV_TYPE_I32, work->count, sizeof (GcvObjectBox) / sizeof (gint), error);
  return result->boxes != NULL;
}

gboolean
gcv_objects_submit (GcvObjects *self, const GcvFrame *frame, const GcvMotion *motion,
    const guint8 *seed, GcvObjectsResult *result, GError **error)
{
  GcvObjWork *work = &self->work;
  GcvObjColour *spare = work->last_colours;
  GcvStream *stream = self->stream;

  *result =
      (GcvObjectsResult){ .stream = stream, .report = work->report, .followed = work->followed };
  if (!take_arrays (self, seed, result, error) || !gcv_stream_submit (self->user, error) ||
      !gcv_stream_follow (stream, self->user, error) ||
      !gcv_stream_follow (stream, motion->stream, error))
    return FALSE;
  work->last_colours = work->colours;
  work->colours = spare;
  work->flow = motion->flow;
  work->camera = motion->pending_camera;
  work->seed = seed ? self->seed->data : NULL;
  work->labels = result->labels->data;
  work->boxes = result->boxes->data;

  self->stages->carry (stream, work, frame);
  if (!seed)
    self->stages->infer (stream, work);
  self->stages->decide (stream, work);
  self->stages->learn (stream, work);
  self->stages->publish (stream, work, frame);
  gcv_stream_fill (stream, work->counts, 0, counts_size (work) / sizeof (guint32));
  return gcv_stream_submit (stream, error);
}
