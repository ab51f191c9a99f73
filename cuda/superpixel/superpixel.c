/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sequence of stages.
 *
 * A round splits and merges the regions, makes them connected, and moves their borders. A still
 * starts with too many hexagons and takes several rounds to merge them down to the count. A frame
 * of video takes one round, in which the regions also move, and more if its mask has changed much.
 */
#include "cuda/superpixel/superpixel.h"

#include "cuda/core/transfer.h"
#include "cuda/superpixel/adjacency.h"
#include "cuda/superpixel/evidence.h"
#include "cuda/superpixel/memory.h"

#include <glib/gi18n-lib.h>

/* The share of the regions that a round of a still keeps, until it is down to the count. Those
 * above the usual surplus go faster. */
#define ROUND_SURVIVAL 0.63

#define PASSES 2
#define SWEEPS 4

#define POSITION_WEIGHT 0.02
#define VIDEO_INERTIA 8
/* For each pixel of the mean area. Without it, a speck is merged to split even a static region. */
#define VIDEO_MERGE_PENALTY 0.001
/* A hysteresis that allows only the splits or merges that the count needs. */
#define NO_EXCHANGE 1e15f
/* A count that changes by more than this share from one frame to the next starts afresh. */
#define MAX_COUNT_CHANGE 0.1

/* Newly visible area may lift the count this far for a frame. */
#define MAX_VIDEO_SURPLUS 1.04

/* A mask that changes the count by more than the first share, or of which more than the second is
 * new, takes further rounds. Each multiplies the count by at most the third, as not all can split.
 */
#define MAX_MASK_IMBALANCE 0.05
#define MAX_MASK_GAIN 0.25
#define ROUND_GROWTH 1.7

/* Planning runs beside conversion. A fork anywhere else costs what it saves. */
#define SIDE_BRANCH 1

struct _GcvSuperpixel
{
  GcvStream *stream;
  const GcvSpStages *stages;
  GcvSpMemory *memory;
  /* The count is the one that the @area can hold, and @frame_count the one that the frame can. */
  GcvSuperpixelParams params;
  gint frame_count;
  const GcvMask *mask;
  /* In pixels: the frame's, or the mask's. */
  gint area;
  /* The last frame's. */
  gint last_count, last_area;
  /* The memory holds the last frame's regions. */
  gboolean can_follow;
  gint tile_grid;
  gint64 next_id;
  /* The one that was submitted, and its motion if it was followed. */
  GcvFrame frame;
  const GcvMotion *motion;
};

GcvSuperpixel *
gcv_superpixel_new_with_stages (GcvStream *stream, const GcvSpStages *stages)
{
  GcvSuperpixel *self = g_new0 (GcvSuperpixel, 1);

  gcv_stream_set_urgency (stream, GCV_URGENCY_HIGHER);
  self->stream = stream;
  self->stages = stages;
  return self;
}

GcvSuperpixel *
gcv_superpixel_new (GcvStream *stream, gint64 first_id)
{
  GcvSuperpixel *self = gcv_superpixel_new_with_stages (stream, GCV_STAGES (stream, gcv_sp_stages));

  self->next_id = first_id;
  return self;
}

void
gcv_superpixel_free (GcvSuperpixel *self)
{
  g_clear_pointer (&self->memory, gcv_sp_memory_free);
  g_free (self);
}

gint
gcv_superpixel_get_max_count (gint width, gint height)
{
  return gcv_sp_max_count (width * height);
}

void
gcv_superpixel_set_mask (GcvSuperpixel *self, const GcvMask *mask)
{
  self->mask = mask;
}

void
gcv_superpixel_restart (GcvSuperpixel *self)
{
  self->can_follow = FALSE;
}

void
gcv_superpixel_result_clear (GcvSuperpixelResult *result)
{
  gcv_array_clear (&result->labels);
  gcv_array_clear (&result->regions);
  gcv_array_clear (&result->ids);
  gcv_array_clear (&result->neighbours);
  gcv_array_clear (&result->parents);
  gcv_array_clear (&result->motion);
}

static gfloat
mean_area (const GcvSuperpixel *self, gint count)
{
  return (gfloat) self->area / (gfloat) count;
}

static gfloat
hysteresis_of (const GcvSuperpixelParams *params)
{
  return params->split_merge ? (gfloat) (1 + params->alpha) : NO_EXCHANGE;
}

static GcvSpObjective
objective_for (const GcvSuperpixel *self, gint count, gfloat hysteresis)
{
  const gdouble prior_rate =
      self->params.colour_sigma * GCV_SP_COLOUR_PRIOR * GCV_SP_LAB_RANGE * GCV_SP_LAB_RANGE;

  return (GcvSpObjective){ .count = count,
    .colour_scale = self->params.split_merge ? (gfloat) (0.5 / prior_rate) : 0,
    .position_weight = (gfloat) POSITION_WEIGHT / mean_area (self, self->params.count),
    .hysteresis = hysteresis };
}

static void
connect_regions (GcvSuperpixel *self, const GcvSpSeedGrid *seeds, gboolean moving)
{
  if (self->mask)
    self->stages->exclude (self->stream, &self->memory->work, seeds, moving);
  self->stages->connect (self->stream, &self->memory->work, seeds);
}

static gboolean
has_new_mask (const GcvSuperpixel *self)
{
  return self->mask && self->mask->gained + self->mask->lost > 0;
}

/* How many hexagons would fill the area. When a mask shrinks, new ones are as large as the regions
 * that stay, since all are about to be split alike. */
static gint
count_seeds (const GcvSuperpixel *self)
{
  const gint64 as_before = (gint64) self->last_count * self->area / self->last_area;

  return has_new_mask (self) ? (gint) CLAMP (as_before, 1, self->params.count) : self->params.count;
}

static void
claim_and_connect (GcvSuperpixel *self, gboolean moving)
{
  const GcvSpWork *work = &self->memory->work;
  GcvSpSeedGrid seeds =
      gcv_sp_seed_grid (work, moving ? count_seeds (self) : self->params.count, self->area);

  if (moving && !has_new_mask (self))
    seeds.max_regions = (gint) (self->params.count * MAX_VIDEO_SURPLUS);

  self->stages->claim (self->stream, work, moving);
  connect_regions (self, &seeds, moving);
}

static void
move_borders (GcvSuperpixel *self, gint count, gboolean moving)
{
  /* With three grids of tiles, no pixel is on the rim of a tile in all. */
  static const gint offsets[] = { 4, 44, 24 };
  const GcvSpWork *work = &self->memory->work;
  const gdouble deviation = self->params.colour_sigma / 2 * GCV_SP_LAB_RANGE;
  const GcvSpWeights weights = { (gfloat) (1 / (deviation * deviation)),
    (gfloat) self->params.smoothness, moving ? VIDEO_INERTIA : 0, mean_area (self, count), moving };
  GcvSpPass pass = { 0 };

  for (gint i = 0; i < PASSES; i++) {
    const gint offset = offsets[self->tile_grid];

    /* In video, most borders are in place after one pass. */
    pass.seam = moving && i > 0 ? (offset - pass.offset + GCV_SP_TILE) % GCV_SP_TILE : 0;
    pass.sweeps = pass.seam ? SWEEPS - 1 : SWEEPS;
    pass.offset = offset;
    self->stages->estimate (self->stream, work, &weights);
    self->stages->sweep (self->stream, work, &weights, &pass);
    self->tile_grid = (self->tile_grid + 1) % (gint) G_N_ELEMENTS (offsets);
  }
}

static void
propose_splits (GcvSuperpixel *self)
{
  const GcvSpObjective objective = objective_for (self, self->params.count, 1);

  self->stages->propose (self->stream, &self->memory->work, &objective);
}

/* One in which the regions stay in place. */
static void
record_round (GcvSuperpixel *self, gint count, gfloat hysteresis, gboolean in_video)
{
  const GcvSpWork *work = &self->memory->work;
  const GcvSpObjective objective = objective_for (self, count, hysteresis);

  propose_splits (self);
  self->stages->find_adjacency (self->stream, work, NULL, NULL);
  self->stages->plan (self->stream, work, &objective);
  claim_and_connect (self, FALSE);
  move_borders (self, count, in_video);
}

static void
record_still (GcvSuperpixel *self, const GcvFrame *frame)
{
  const GcvSpWork *work = &self->memory->work;
  const gint target = self->params.count;
  const gfloat hysteresis = hysteresis_of (&self->params);
  gint count = self->params.split_merge ? gcv_sp_start_count (target, self->area) : target;
  const GcvSpSeedGrid seeds = gcv_sp_seed_grid (work, count, self->area);

  self->tile_grid = 0;
  gcv_stream_fill (self->stream, work->state, 0, sizeof *work->state / sizeof (guint32));
  gcv_stream_fill (
      self->stream, work->past, 0, work->capacity * sizeof *work->past / sizeof (guint32));
  gcv_stream_fill (self->stream, work->accumulators, 0, work->accumulator_size / sizeof (guint32));
  self->stages->convert (self->stream, work, frame);
  connect_regions (self, &seeds, FALSE);
  move_borders (self, count, FALSE);

  while (count > target) {
    const gint usual = (gint) (GCV_SP_START_SURPLUS * target);

    count = count > usual ? MAX (count / 2, usual) : MAX ((gint) (count * ROUND_SURVIVAL), target);
    record_round (self, count, hysteresis, FALSE);
  }
  record_round (self, target, NO_EXCHANGE, FALSE);
}

/* About how many regions stay within the mask, or are seeded in what it has gained. */
static gdouble
count_under_mask (const GcvSuperpixel *self)
{
  const gint gained = self->mask->gained;

  return (gdouble) self->last_count * (self->area - gained) / self->last_area +
      (gdouble) count_seeds (self) * gained / self->area;
}

static gboolean
needs_balancing (const GcvSuperpixel *self)
{
  return has_new_mask (self) &&
      (self->mask->gained > MAX_MASK_GAIN * self->area ||
          fabs (count_under_mask (self) / self->params.count - 1) > MAX_MASK_IMBALANCE);
}

/* Shares the count out anew. Unlike a fresh start, that keeps most ids. */
static void
record_balancing (GcvSuperpixel *self)
{
  const GcvSpWork *work = &self->memory->work;
  const gint target = self->params.count;
  gdouble count = MAX (count_under_mask (self), 1);

  do {
    count =
        count > target ? MAX (count * ROUND_SURVIVAL, target) : MIN (count * ROUND_GROWTH, target);
    gcv_stream_copy (self->stream, work->past, work->present, work->capacity * sizeof *work->past);
    record_round (self, MAX ((gint) count, target), NO_EXCHANGE, TRUE);
  } while (count != target);
}

static gboolean
record_video (GcvSuperpixel *self, const GcvFrame *frame, GError **error)
{
  const GcvSpWork *work = &self->memory->work;
  const GcvSpMotion motion = { self->motion->previous.levels[0], self->motion->pyramid.levels[0],
    self->motion->flow, self->motion->pending_camera };
  const gboolean balances = needs_balancing (self);
  GcvSpObjective objective = objective_for (
      self, balances ? self->last_count : self->params.count, hysteresis_of (&self->params));

  objective.moving = TRUE;
  objective.merge_penalty = (gfloat) VIDEO_MERGE_PENALTY * mean_area (self, objective.count);
  /* From the last frame's colours, which are still there. */
  propose_splits (self);
  gcv_stream_fork (self->stream, SIDE_BRANCH);
  self->stages->plan (self->stream, work, &objective);
  gcv_stream_resume (self->stream, 0);
  self->stages->convert (self->stream, work, frame);
  /* That much runs beside the motion stage. */
  if (!gcv_stream_submit (self->stream, error) ||
      !gcv_stream_follow (self->stream, self->motion->stream, error))
    return FALSE;
  self->stages->track (self->stream, work, &motion);
  claim_and_connect (self, TRUE);
  move_borders (self, self->params.count, TRUE);
  if (balances)
    record_balancing (self);
  return TRUE;
}

static gboolean
submit_frame (GcvSuperpixel *self, const GcvFrame *frame, gboolean follow,
    GcvSuperpixelResult *result, GError **error)
{
  const GcvSpWork *work = &self->memory->work;
  const GcvSpOutput output = { result->regions->data, result->ids->data, result->neighbours->data,
    result->parents->data, result->motion->data, follow ? self->motion->flow : (GcvFlow){ 0 },
    self->next_id, !follow };

  if (self->area == 0) {
    gcv_stream_fill (self->stream, result->labels->data, (guint32) GCV_SP_OUTSIDE,
        (gsize) work->width * work->height);
    return gcv_stream_submit (self->stream, error);
  }
  if (!follow)
    record_still (self, frame);
  else if (!record_video (self, frame, error))
    return FALSE;
  self->stages->find_adjacency (self->stream, work, frame, result->labels->data);
  self->stages->publish (self->stream, work, &output);
  return gcv_arena_submit (self->memory->scratch, error);
}

static gboolean
check_params (const GcvSuperpixelParams *params, GError **error)
{
  if (params->count >= 1 && params->smoothness >= 0 && params->colour_sigma > 0 &&
      params->alpha > 0)
    return TRUE;
  gcv_refuse (error,
      _ ("The superpixel count, colour sigma and alpha must be positive, and the smoothness must "
         "not be negative."));
  return FALSE;
}

/* Keeps the memory, and with it the regions, if it can. */
static gboolean
configure (
    GcvSuperpixel *self, const GcvFrame *frame, const GcvSuperpixelParams *params, GError **error)
{
  const gint width = frame->width, height = frame->height, most = gcv_sp_max_count (width * height);
  const gint count = MIN (params->count, most);

  self->last_count = self->params.count;
  self->last_area = self->area;
  self->area = self->mask ? self->mask->area : width * height;
  self->params = *params;
  self->params.count = MIN (count, gcv_sp_max_count (self->area));
  if (!params->temporal || self->area == 0 || self->last_area == 0 ||
      ABS (count - self->frame_count) > MAX_COUNT_CHANGE * self->frame_count + 1)
    self->can_follow = FALSE;
  self->frame_count = count;

  /* Sizes go by the frame, so that a mask may change freely. What it gains may double the count. */
  const gint needed = gcv_sp_with_margin (
      params->split_merge || self->mask ? gcv_sp_start_count (count, width * height) : count);
  const gint mask_seeds = self->mask ? gcv_sp_with_margin (most) : 0;
  const GcvSpWork *work = self->memory ? &self->memory->work : NULL;
  if (work && work->width == width && work->height == height && needed <= work->capacity &&
      needed > work->capacity / 4 && self->memory->mask_seeds == mask_seeds)
    return TRUE;

  self->can_follow = FALSE;
  g_clear_pointer (&self->memory, gcv_sp_memory_free);
  self->memory =
      gcv_sp_memory_new (self->stream, width, height, needed + needed / 4, mask_seeds, error);
  return self->memory != NULL;
}

static gboolean
add_array (
    GcvSuperpixel *self, GcvArray **array, GcvType type, gint rows, gint columns, GError **error)
{
  *array = gcv_array_new (self->stream, type, rows, columns, error);
  return *array != NULL;
}

static gboolean
allocate_result (GcvSuperpixel *self, GcvSuperpixelResult *result, GError **error)
{
  const GcvSpWork *work = &self->memory->work;

  return add_array (self, &result->labels, GCV_TYPE_I32, work->height, work->width, error) &&
      add_array (
          self, &result->regions, GCV_TYPE_F32, work->capacity, GCV_SP_REGION_COLUMNS, error) &&
      add_array (self, &result->parents, GCV_TYPE_I64, work->capacity, 0, error) &&
      add_array (self, &result->motion, GCV_TYPE_F32, work->capacity, 2, error) &&
      add_array (self, &result->ids, GCV_TYPE_I64, work->capacity, 0, error) &&
      add_array (
          self, &result->neighbours, GCV_TYPE_I32, gcv_sp_max_edges (work->capacity), 2, error);
}

/* Work that stopped halfway leaves nothing to rely on. */
static gboolean
give_up (GcvSuperpixel *self, GcvSuperpixelResult *result)
{
  gcv_stream_discard (self->stream);
  gcv_superpixel_result_clear (result);
  g_clear_pointer (&self->memory, gcv_sp_memory_free);
  return FALSE;
}

gboolean
gcv_superpixel_submit (GcvSuperpixel *self, const GcvFrame *frame, const GcvMotion *motion,
    const GcvSuperpixelParams *params, GcvSuperpixelResult *result, GError **error)
{
  *result = (GcvSuperpixelResult){ 0 };
  if (!check_params (params, error) || !configure (self, frame, params, error))
    return FALSE;

  self->frame = *frame;
  self->memory->work.mask = gcv_mask_get_view (self->mask);
  self->can_follow &= motion != NULL;
  result->start = self->can_follow ? GCV_SUPERPIXEL_WARM_START : GCV_SUPERPIXEL_COLD_START;
  self->motion = self->can_follow ? motion : NULL;
  result->pending_cut = self->motion ? &motion->pending_camera->cut : NULL;
  return (allocate_result (self, result, error) &&
             submit_frame (self, frame, self->can_follow, result, error)) ||
      give_up (self, result);
}

gboolean
gcv_superpixel_collect (GcvSuperpixel *self, GcvSuperpixelResult *result, GError **error)
{
  const GcvSpReport empty = { .next_id = self->next_id };
  const GcvSpReport *report = self->area > 0 ? self->memory->work.report : &empty;

  result->pending_cut = NULL;
  if (!gcv_stream_wait (self->stream, error))
    return give_up (self, result);
  if (self->motion && self->motion->camera.cut) {
    result->start = GCV_SUPERPIXEL_SCENE_CUT;
    if (!submit_frame (self, &self->frame, FALSE, result, error) ||
        !gcv_stream_wait (self->stream, error))
      return give_up (self, result);
  }

  self->can_follow = TRUE;
  self->next_id = result->next_id = report->next_id;
  result->count = report->state.count;
  gcv_array_shrink (result->regions, result->count, GCV_SP_REGION_COLUMNS);
  gcv_array_shrink (result->ids, result->count, FALSE);
  gcv_array_shrink (result->parents, result->count, 0);
  gcv_array_shrink (result->motion, result->count, 2);
  gcv_array_shrink (result->neighbours, report->edge_count, 2);
  return TRUE;
}
