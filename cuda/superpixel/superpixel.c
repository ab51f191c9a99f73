/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sequence of stages.
 *
 * A round splits and merges the regions, makes them connected, and moves their borders. A still
 * starts with too many hexagons and takes several rounds to merge them down to the count. A frame
 * of video takes one round, in which the regions also move. */
#include "cuda/superpixel/superpixel.h"

#include "cuda/core/transfer.h"
#include "cuda/superpixel/adjacency.h"
#include "cuda/superpixel/evidence.h"
#include "cuda/superpixel/memory.h"

#include <glib/gi18n-lib.h>

/* A still starts with this many hexagons to a superpixel, or more if they would be larger than a
 * border can cross in a round. */
#define START_SURPLUS 2.5
#define MAX_START_AREA 1024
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

/* Planning runs beside conversion. A fork anywhere else costs what it saves. */
#define SIDE_BRANCH 1

struct _GcvSuperpixel
{
  GcvStream *stream;
  const GcvSpStages *stages;
  GcvSpMemory *memory;
  /* The count is the one that the frame can hold. */
  GcvSuperpixelParams params;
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
  return MAX (width * height / GCV_SUPERPIXEL_MIN_AREA, 1);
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

static gint
start_count (const GcvSuperpixelParams *params, gint width, gint height)
{
  const gint wanted = MAX ((gint) (START_SURPLUS * params->count), width * height / MAX_START_AREA);

  return params->split_merge ? MIN (wanted, gcv_superpixel_get_max_count (width, height))
                             : params->count;
}

/* About @count hexagons, as nearly regular as the frame allows. */
static GcvSpSeedGrid
hexagons (const GcvSpWork *work, gint count)
{
  const gint width = work->width, height = work->height;
  const gdouble row_height = sqrt ((gdouble) width * height / count * sqrt (3) / 2);
  GcvSpSeedGrid seeds = { .min_area = MAX (width * height / count / 4, 1),
    .max_regions = work->capacity - 1 };

  seeds.rows = gcv_clamp ((gint) lround (height / row_height), 1, count);
  seeds.columns = gcv_clamp ((gint) lround ((gdouble) count / seeds.rows), 1, width);
  if (seeds.columns < seeds.rows)
    seeds.rows = gcv_clamp ((gint) lround ((gdouble) count / seeds.columns), 1, height);
  seeds.cell_width = (gfloat) width / (gfloat) seeds.columns;
  seeds.cell_height = (gfloat) height / (gfloat) seeds.rows;
  return seeds;
}

static gfloat
mean_area (const GcvSuperpixel *self, gint count)
{
  return (gfloat) (self->memory->work.width * self->memory->work.height) / (gfloat) count;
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
claim_and_connect (GcvSuperpixel *self, gboolean moving)
{
  const GcvSpWork *work = &self->memory->work;
  GcvSpSeedGrid seeds = hexagons (work, self->params.count);

  if (moving)
    seeds.max_regions = (gint) (self->params.count * MAX_VIDEO_SURPLUS);

  self->stages->claim (self->stream, work, moving);
  self->stages->connect (self->stream, work, &seeds);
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

static void
record_still_round (GcvSuperpixel *self, gint count, gfloat hysteresis)
{
  const GcvSpWork *work = &self->memory->work;
  const GcvSpObjective objective = objective_for (self, count, hysteresis);

  propose_splits (self);
  self->stages->find_adjacency (self->stream, work, NULL, NULL);
  self->stages->plan (self->stream, work, &objective);
  claim_and_connect (self, FALSE);
  move_borders (self, count, FALSE);
}

static void
record_still (GcvSuperpixel *self, const GcvFrame *frame)
{
  const GcvSpWork *work = &self->memory->work;
  const gint target = self->params.count;
  const gfloat hysteresis = hysteresis_of (&self->params);
  gint count = start_count (&self->params, work->width, work->height);
  const GcvSpSeedGrid seeds = hexagons (work, count);

  self->tile_grid = 0;
  gcv_stream_fill (self->stream, work->state, 0, sizeof *work->state / sizeof (guint32));
  gcv_stream_fill (
      self->stream, work->past, 0, work->capacity * sizeof *work->past / sizeof (guint32));
  gcv_stream_fill (self->stream, work->accumulators, 0, work->accumulator_size / sizeof (guint32));
  self->stages->convert (self->stream, work, frame);
  self->stages->connect (self->stream, work, &seeds);
  move_borders (self, count, FALSE);

  while (count > target) {
    const gint usual = (gint) (START_SURPLUS * target);

    count = count > usual ? MAX (count / 2, usual) : MAX ((gint) (count * ROUND_SURVIVAL), target);
    record_still_round (self, count, hysteresis);
  }
  record_still_round (self, target, NO_EXCHANGE);
}

static gboolean
record_video (GcvSuperpixel *self, const GcvFrame *frame, GError **error)
{
  const GcvSpWork *work = &self->memory->work;
  const GcvSpMotion motion = { self->motion->previous.levels[0], self->motion->pyramid.levels[0],
    self->motion->flow, self->motion->pending_camera };
  GcvSpObjective objective =
      objective_for (self, self->params.count, hysteresis_of (&self->params));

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

  if (!follow)
    record_still (self, frame);
  else if (!record_video (self, frame, error))
    return FALSE;
  self->stages->find_adjacency (self->stream, work, frame, result->labels->data);
  self->stages->publish (self->stream, work, &output);
  return gcv_stream_submit (self->stream, error);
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
  const gint width = frame->width, height = frame->height, last_count = self->params.count;

  self->params = *params;
  self->params.count = MIN (params->count, gcv_superpixel_get_max_count (width, height));
  if (!params->temporal ||
      ABS (self->params.count - last_count) > MAX_COUNT_CHANGE * last_count + 1)
    self->can_follow = FALSE;

  /* The hexagons may be a few more than asked for, and newly visible area adds regions for a frame.
   */
  const gint start = start_count (&self->params, width, height);
  const gint needed = start + start / 8 + 16;
  const GcvSpWork *work = self->memory ? &self->memory->work : NULL;
  if (work && work->width == width && work->height == height && needed <= work->capacity &&
      needed > work->capacity / 4)
    return TRUE;

  self->can_follow = FALSE;
  g_clear_pointer (&self->memory, gcv_sp_memory_free);
  self->memory = gcv_sp_memory_new (self->stream, width, height, needed + needed / 4, error);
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
  const GcvSpReport *report = self->memory->work.report;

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
