/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sequence of stages. Patches are matched from the top of the pyramid down. Cuts and the
 * camera's motion come from levels on the way, beside the search on the finer ones. */
#include "cuda/motion/motion.h"

#include "cuda/core/arena.h"
#include "cuda/core/transfer.h"
#include "cuda/motion/stages.h"

/* Each is worked out on the first level whose longer side is at most this. */
#define FLOW_SIDE 512
#define CAMERA_SIDE 320
#define CUT_SIDE 160
/* In values: the kernels store several at once. */
#define ROW_ALIGNMENT 8

enum
{
  SEARCH_BRANCH,
  CUT_BRANCH,
  CAMERA_BRANCH,
};

struct _GcvMotionEstimator
{
  GcvStream *user;
  GcvStream *stream;
  const GcvMotionStages *stages;
  GcvArena *arena;
  /* Without values. */
  GcvGreyPyramid layout;
  gint pyramid_size;
  gint camera_level, cut_level;

  GcvMotionWork work;
  /* Without their pictures. The one above the top is empty. */
  GcvPatchGrid grids[GCV_GREY_MAX_LEVELS + 1];
  /* Without vectors. */
  GcvFlow flow;
  /* A camera that has not moved, in device memory. */
  const GcvCamera *still;

  GcvMotion motion;
  gboolean can_follow, keeps_reference;
};

static const GcvCamera still_camera = { .map = { { 1, 0, 0 }, { 0, 1, 0 } } };

static gint
first_level_within (const GcvGreyPyramid *pyramid, gint side)
{
  gint level = 0;

  while (MAX (pyramid->levels[level].width, pyramid->levels[level].height) > side)
    level++;
  return level;
}

static void
lay_out (GcvMotionEstimator *self, gint width, gint height)
{
  GcvGreyPyramid *layout = &self->layout;

  for (;; width = gcv_div_up (width, 2), height = gcv_div_up (height, 2)) {
    const gint stride = gcv_div_up (width, ROW_ALIGNMENT) * ROW_ALIGNMENT;

    layout->levels[layout->level_count++] = (GcvGreyLevel){ NULL, width, height, stride };
    self->pyramid_size += stride * height;
    if (MAX (width, height) <= GCV_MOTION_TOP_SIDE)
      break;
  }

  /* Single pixels add more noise than detail, unless the frame is tiny. */
  const gint level = MAX (first_level_within (layout, FLOW_SIDE), layout->level_count > 2);
  self->flow = (GcvFlow){ NULL, layout->levels[level].width, layout->levels[level].height, level };
  self->camera_level = MAX (first_level_within (layout, CAMERA_SIDE), level);
  self->cut_level = MAX (first_level_within (layout, CUT_SIDE), level);
}

static gint
count_patches (gint size)
{
  return gcv_div_up (MAX (size - GCV_PATCH_SIDE, 0), GCV_PATCH_STRIDE) + 1;
}

GcvMotionEstimator *
gcv_motion_estimator_new (GcvStream *stream, gint width, gint height, GError **error)
{
  g_autoptr (GcvMotionEstimator) self = g_new0 (GcvMotionEstimator, 1);

  self->user = stream;
  if (!(self->stream = gcv_stream_new (gcv_stream_get_device (stream), error)))
    return NULL;
  gcv_stream_set_urgency (self->stream, GCV_URGENCY_HIGHEST);
  self->stages = GCV_STAGES (stream, gcv_motion_stages);
  self->arena = gcv_arena_new (self->stream);
  lay_out (self, width, height);

  for (gint top = self->layout.level_count - 1, i = top, offset = 0; i >= self->flow.level; i--) {
    const GcvGreyLevel level = self->layout.levels[i];
    const gint columns = count_patches (level.width), rows = count_patches (level.height);

    offset += i < top ? level.stride * level.height : 0;
    self->grids[i] = (GcvPatchGrid){ gcv_arena_array (self->arena, GcvPatch, columns * rows),
      columns, rows, i, offset, level, level };
  }
  self->still = gcv_arena_upload (self->arena, &still_camera, sizeof still_camera);
  self->work = (GcvMotionWork){ { (gfloat) (width - 1) / 2, (gfloat) (height - 1) / 2 },
    (gfloat) MAX (width, height) / 2, gcv_arena_array (self->arena, GcvMotionState, 1),
    gcv_arena_pinned (self->arena, GcvCamera, 1) };
  return gcv_arena_check (self->arena, error) ? g_steal_pointer (&self) : NULL;
}

static void
drop_memory (GcvMotion *motion)
{
  gcv_array_clear (&motion->pyramid_memory);
  gcv_array_clear (&motion->previous_memory);
  gcv_array_clear (&motion->flow_memory);
}

static void
hold_memory (const GcvMotion *motion)
{
  gcv_array_ref (motion->pyramid_memory);
  gcv_array_ref (motion->previous_memory);
  gcv_array_ref (motion->flow_memory);
}

GcvMotion *
gcv_motion_copy (const GcvMotion *motion)
{
  GcvMotion *copy = g_memdup2 (motion, sizeof *motion);

  hold_memory (copy);
  copy->stream = NULL;
  copy->pending_camera = copy->report = NULL;
  return copy;
}

void
gcv_motion_free (GcvMotion *copy)
{
  drop_memory (copy);
  g_free (copy);
}

void
gcv_motion_estimator_free (GcvMotionEstimator *self)
{
  if (self->stream)
    gcv_stream_discard (self->stream);
  drop_memory (&self->motion);
  g_clear_pointer (&self->arena, gcv_arena_free);
  g_clear_pointer (&self->stream, gcv_stream_free);
  g_free (self);
}

void
gcv_motion_estimator_restart (GcvMotionEstimator *self)
{
  self->can_follow = FALSE;
}

void
gcv_motion_estimator_keep_reference (GcvMotionEstimator *self)
{
  self->keeps_reference = TRUE;
}

static GcvGreyPyramid
pyramid_in (const GcvMotionEstimator *self, const GcvArray *memory)
{
  GcvGreyPyramid pyramid = self->layout;
  guint16 *values = memory->data;

  for (gint i = 0; i < pyramid.level_count; i++) {
    pyramid.levels[i].values = values;
    values += pyramid.levels[i].stride * pyramid.levels[i].height;
  }
  return pyramid;
}

static void
record_flow (GcvMotionEstimator *self)
{
  const GcvMotion *motion = &self->motion;
  const GcvMotionStages *stages = self->stages;
  const gint top = self->layout.level_count - 1;
  GcvStream *stream = self->stream;
  GcvPatchGrid bound = self->grids[top];

  bound.current = motion->pyramid.levels[top];
  bound.previous = motion->previous.levels[top];
  stages->find_shift (stream, &self->work, &bound);
  for (gint level = top; level >= self->flow.level; level--) {
    stages->search (stream, &self->work, &self->grids[level], &self->grids[level + 1]);

    if (level == self->cut_level) {
      gcv_stream_fork (stream, CUT_BRANCH);
      stages->detect_cut (stream, &self->work, &self->grids[level], motion->last_activity);
      gcv_stream_resume (stream, SEARCH_BRANCH);
    }
    if (level == self->camera_level) {
      gcv_stream_fork (stream, CAMERA_BRANCH);
      stages->fit_camera (stream, &self->work, &self->grids[level]);
      gcv_stream_resume (stream, SEARCH_BRANCH);
    }
  }
  gcv_stream_join (stream, CAMERA_BRANCH);
  stages->densify (stream, &self->work, &self->grids[self->flow.level], &motion->flow);
}

/* Takes @memory, for the new frame's pyramid. */
static void
advance (GcvMotionEstimator *self, GcvArray *memory)
{
  GcvMotion *motion = &self->motion;
  GcvArray *earlier = self->keeps_reference ? motion->previous_memory : motion->pyramid_memory;
  GcvArray *previous = gcv_array_ref (self->can_follow ? earlier : memory);
  const gfloat last_activity = self->can_follow ? motion->camera.activity : 0;

  drop_memory (motion);
  *motion = (GcvMotion){ .stream = self->stream,
    .follows = self->can_follow,
    .pyramid = pyramid_in (self, memory),
    .previous = pyramid_in (self, previous),
    .pyramid_memory = memory,
    .previous_memory = previous,
    .flow = self->flow,
    .pending_camera = self->can_follow ? &self->work.state->camera : self->still,
    .report = self->can_follow ? self->work.report : &still_camera,
    .last_activity = last_activity };
  self->can_follow = self->keeps_reference = FALSE;
}

/* Two users may have exposed the same pixels differently, if one of them missed frames. */
static gboolean
has_same_pyramid (const GcvMotionEstimator *self, const GcvFrame *frame, const GcvMotion *offered)
{
  const GcvGreyLevel *level = &offered->pyramid.levels[0];
  gboolean same = offered->pyramid_memory->device == gcv_stream_get_device (self->stream) &&
      level->width == frame->width && level->height == frame->height &&
      offered->origin_x == frame->origin_x && offered->origin_y == frame->origin_y;

  for (gsize i = 0; i < G_N_ELEMENTS (frame->to_grey); i++)
    same &= offered->to_grey[i] == frame->to_grey[i];
  return same;
}

static gboolean
adopt (GcvMotionEstimator *self, const GcvMotion *offered, GError **error)
{
  GcvMotion *motion = &self->motion;

  hold_memory (offered);
  drop_memory (motion);
  *motion = *offered;
  if (offered->stream)
    return TRUE;

  motion->stream = self->stream;
  motion->report = self->work.report;
  motion->pending_camera = &self->work.state->camera;
  *self->work.report = offered->camera;
  gcv_stream_copy (self->stream, &self->work.state->camera, self->work.report, sizeof (GcvCamera));
  return gcv_stream_submit (self->stream, error);
}

const GcvMotion *
gcv_motion_estimator_submit (
    GcvMotionEstimator *self, const GcvFrame *frame, const GcvMotion *offered, GError **error)
{
  GcvMotion *motion = &self->motion;

  if (offered && !has_same_pyramid (self, frame, offered))
    offered = NULL;

  GcvArray *memory = offered
      ? gcv_array_ref (offered->pyramid_memory)
      : gcv_array_new (self->stream, GCV_TYPE_U8, self->pyramid_size * sizeof (guint16), 0, error);
  if (!memory)
    return NULL;
  advance (self, memory);
  memcpy (motion->to_grey, frame->to_grey, sizeof frame->to_grey);
  motion->origin_x = frame->origin_x;
  motion->origin_y = frame->origin_y;
  if (offered && offered->previous_memory == motion->previous_memory &&
      offered->last_activity == motion->last_activity)
    return adopt (self, offered, error) ? motion : NULL;

  const gint values = 2 * self->flow.width * self->flow.height;
  if (!(motion->flow_memory = gcv_array_new (self->stream, GCV_TYPE_F32, values, 0, error)) ||
      !gcv_stream_submit (self->user, error) ||
      !gcv_stream_follow (
          self->stream, offered && offered->stream ? offered->stream : self->user, error))
    return NULL;
  motion->flow.vectors = motion->flow_memory->data;
  if (!offered)
    self->stages->build_pyramid (self->stream, frame, &motion->pyramid);
  if (motion->follows)
    record_flow (self);
  else
    gcv_stream_fill (self->stream, motion->flow.vectors, 0, values);
  return gcv_stream_submit (self->stream, error) ? motion : NULL;
}

void
gcv_motion_estimator_collect (GcvMotionEstimator *self)
{
  self->motion.camera = *self->motion.report;
  self->can_follow = TRUE;
}

void
gcv_motion_estimator_release (GcvMotionEstimator *self)
{
  GcvMotion *motion = &self->motion;

  gcv_array_clear (self->keeps_reference ? &motion->pyramid_memory : &motion->previous_memory);
  gcv_array_clear (&motion->flow_memory);
}

gboolean
gcv_motion_estimator_wait (GcvMotionEstimator *self, GError **error)
{
  if (!gcv_stream_follow (self->user, self->motion.stream, error) ||
      !gcv_stream_wait (self->user, error))
    return FALSE;
  gcv_motion_estimator_collect (self);
  return TRUE;
}
