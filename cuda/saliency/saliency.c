/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/window.h"
#include "cuda/saliency/foveator.h"
#include "cuda/saliency/gaze/gaze.h"
#include "cuda/saliency/itti/itti.h"
#include "cuda/saliency/saliency.h"
#include "cuda/saliency/stages.h"

enum
{
  MODEL_BRANCH,
  SCENE_BRANCH,
  FOVEATION_BRANCH,
  BARS_BRANCH,
};

struct _GcvSaliency
{
  GcvStream *stream;
  GcvArena *arena;
  /* One of the two. */
  GcvItti *itti;
  GcvGaze *gaze;
  gdouble model_smoothing;
  /* FALSE until a frame has succeeded, and after one has failed. */
  gboolean running;
  /* Of the frame that was submitted. */
  gdouble interval;

  const GcvSaliencyStages *stages;
  GcvScene *scene;
  GcvSmoothing smoothing;
  /* Of all frames in the smoothed map, up to 1. It is 0 while there is only one. */
  gfloat history_weight;

  GcvAttentionMap host_map;
  GcvWinners *winners;
  GcvRegions *regions;
  /* In pinned memory. */
  guint8 *lit;
  GcvProfile profile;
  GcvCropper cropper;

  GcvFoveator *foveator;
  gdouble foveator_blur;
  /* Without a width, the analysed frame is blurred. */
  GcvFrame foveation_source;
};

/* Halving keeps the even samples, while the network's cells share the frame evenly. */
static GcvMapAxis
map_axis (const GcvSaliency *self, gint cells, gint pixels)
{
  const gfloat step = (gfloat) pixels / (gfloat) cells;

  if (self->itti)
    return (GcvMapAxis){ cells, pixels, 0, 1 << GCV_MAP_LEVEL };
  return (GcvMapAxis){ cells, pixels, (step - 1) / 2, step };
}

static void
set_up_results (GcvSaliency *self, gint width, gint height)
{
  const GcvPlane map = self->itti ? gcv_itti_get_map (self->itti) : gcv_gaze_get_map (self->gaze);
  const gint cells = map.width * map.height;

  self->stages = GCV_STAGES (self->stream, gcv_saliency_stages);
  self->scene = gcv_arena_array (self->arena, GcvScene, 1);
  self->smoothing =
      (GcvSmoothing){ map, self->scene, .smoothed = gcv_arena_array (self->arena, gfloat, cells),
        .pinned = gcv_arena_pinned (self->arena, gfloat, cells),
        .pinned_cut = gcv_arena_pinned (self->arena, gboolean, 1) };

  self->host_map.values = self->smoothing.pinned;
  self->host_map.x = map_axis (self, map.width, width);
  self->host_map.y = map_axis (self, map.height, height);
  self->lit = gcv_arena_pinned (self->arena, guint8, width + height);
  self->winners = gcv_winners_new (map.width, map.height);
  self->regions = gcv_regions_new (map.width, map.height);
}

GcvSaliency *
gcv_saliency_new (
    GcvStream *stream, gint width, gint height, const GcvGazeWeights *weights, GError **error)
{
  g_autoptr (GcvSaliency) self = g_new0 (GcvSaliency, 1);

  self->stream = stream;
  gcv_stream_set_urgency (stream, GCV_URGENCY_HIGHER);
  self->arena = gcv_arena_new (stream);
  if (weights)
    self->gaze = gcv_gaze_new (stream, self->arena, width, height, weights, error);
  else
    self->itti = gcv_itti_new (stream, self->arena, width, height);
  if ((!self->gaze && !self->itti) || !gcv_arena_check (self->arena, error))
    return NULL;

  set_up_results (self, width, height);
  self->model_smoothing = weights ? weights->smoothing : GCV_SALIENCY_USUAL_SMOOTHING;
  self->host_map.region_margin = weights ? (gfloat) weights->region_margin : 0;
  return gcv_arena_check (self->arena, error) ? g_steal_pointer (&self) : NULL;
}

void
gcv_saliency_free (GcvSaliency *self)
{
  g_clear_pointer (&self->foveator, gcv_foveator_free);
  g_clear_pointer (&self->regions, gcv_regions_free);
  g_clear_pointer (&self->winners, gcv_winners_free);
  g_clear_pointer (&self->gaze, gcv_gaze_free);
  g_free (self->itti);
  gcv_arena_free (self->arena);
  g_free (self);
}

static gdouble
get_smoothing (const GcvSaliency *self, const GcvSaliencyParams *params)
{
  return params->smoothing < 0 ? self->model_smoothing : params->smoothing;
}

gboolean
gcv_saliency_needs_motion (const GcvSaliency *self, const GcvSaliencyParams *params)
{
  return params->detect_cuts || (self->gaze && gcv_gaze_sees_motion (self->gaze));
}

static gboolean
prepare_foveator (GcvSaliency *self, gdouble blur, GError **error)
{
  if (self->foveator && self->foveator_blur == blur)
    return TRUE;

  g_clear_pointer (&self->foveator, gcv_foveator_free);
  self->foveator_blur = blur;
  self->foveator = gcv_foveator_new (self->stream, self->host_map.x.pixels, self->host_map.y.pixels,
      blur, self->gaze != NULL, error);
  return self->foveator != NULL;
}

/* Returns this frame's share of the smoothed map. Nothing before a scene's first frame counts, or
 * that frame, which has no motion, would outweigh the next ten. */
static gfloat
advance_history (GcvSaliency *self, gdouble interval, gdouble time_constant)
{
  const gfloat share = gcv_smoothing_share (interval, time_constant);
  const gfloat earlier = self->history_weight > 0 ? self->history_weight : share;

  self->history_weight = gcv_lerp (earlier, 1, share);
  return share > 0 && share < 1 ? share / self->history_weight : share;
}

/* What is recorded so far need not wait for the motion stage. */
static gboolean
follow_motion (GcvSaliency *self, const GcvMotion *motion, GError **error)
{
  return !motion ||
      (gcv_stream_submit (self->stream, error) &&
          gcv_stream_follow (self->stream, motion->stream, error));
}

static gboolean
record_map (GcvSaliency *self, const GcvFrame *frame, const GcvMotion *motion, gdouble interval,
    const GcvSaliencyParams *params, GcvArray *map, GError **error)
{
  const gboolean finds_cuts = motion && params->detect_cuts && interval >= 0;
  GcvChange change = { finds_cuts ? &motion->pending_camera->cut : NULL,
    .flicker_threshold = params->flicker_threshold };

  if (self->itti) {
    gcv_itti_preprocess (self->itti, frame, interval);
    change.flicker = gcv_itti_get_flicker (self->itti);
  } else if (!gcv_gaze_start (self->gaze, frame, error)) {
    return FALSE;
  }
  if (!follow_motion (self, motion, error) ||
      (self->gaze && !gcv_gaze_predict (self->gaze, motion, interval, params->is_video, error)))
    return FALSE;

  gcv_stream_fork (self->stream, SCENE_BRANCH);
  self->stages->judge_change (self->stream, &change, self->scene);
  gcv_stream_resume (self->stream, MODEL_BRANCH);
  if (self->itti)
    gcv_itti_predict (self->itti, &params->itti, &self->scene->ignore_change, SCENE_BRANCH);
  else
    gcv_stream_join (self->stream, SCENE_BRANCH);

  self->smoothing.share = advance_history (self, interval, get_smoothing (self, params));
  self->smoothing.result = map->data;
  self->stages->smooth (self->stream, &self->smoothing);
  gcv_stream_resume (self->stream, BARS_BRANCH);
  self->stages->count_lit (self->stream, frame, self->lit);
  gcv_stream_resume (self->stream, MODEL_BRANCH);
  return TRUE;
}

void
gcv_saliency_set_foveation_source (GcvSaliency *self, const GcvFrame *frame)
{
  self->foveation_source = *frame;
}

static GcvArray *
record_foveation (GcvSaliency *self, const GcvFrame *frame, gdouble radius, GError **error)
{
  const gint columns = self->smoothing.map.width;
  const GcvPlane map = { self->smoothing.smoothed, columns, self->smoothing.map.height, columns };

  gcv_stream_resume (self->stream, FOVEATION_BRANCH);
  gcv_foveator_preprocess (
      self->foveator, self->foveation_source.width ? &self->foveation_source : frame);
  gcv_stream_join (self->stream, MODEL_BRANCH);
  return gcv_foveator_paint (self->foveator, &map, radius, error);
}

/* Of one size, since videocrop takes that from the caps, and on whole chroma samples. */
static GcvCrop
place_crop (GcvSaliency *self, const GcvSaliencyParams *params)
{
  const GcvWindowParams wanted = { { self->host_map.x.pixels, self->host_map.y.pixels },
    params->crop_aspect, TRUE, params->crop_dead_zone, params->crop_smoothing };
  const GcvScoredFrame frame = gcv_cropper_score (&self->cropper, &self->profile, &wanted);
  const GcvWindow window = gcv_cropper_place (&self->cropper, &frame, 1);

  return (GcvCrop){ (gint) lround (window.origin[0]) & ~1, (gint) lround (window.origin[1]) & ~1,
    (gint) window.size[0], (gint) window.size[1] };
}

static void
analyse_map (
    GcvSaliency *self, gdouble interval, const GcvSaliencyParams *params, GcvSaliencyResult *result)
{
  GcvAttentionMap *map = &self->host_map;
  const gint highest = gcv_find_highest (map->values, map->x.cells * map->y.cells);

  result->scene_cut = *self->smoothing.pinned_cut;
  result->peak = map->peak = map->values[highest];
  result->peak_x = (gfloat) (map->x.pixels - 1) / 2;
  result->peak_y = (gfloat) (map->y.pixels - 1) / 2;
  if (map->peak > 0) {
    const gint column = highest % map->x.cells, row = highest / map->x.cells;

    result->peak_x = gcv_map_axis_to_pixel (&map->x, (gfloat) column);
    result->peak_y = gcv_map_axis_to_pixel (&map->y, (gfloat) row);
  }

  map->interval = result->scene_cut ? GCV_SALIENCY_RESTART : interval;
  map->smoothing = get_smoothing (self, params);
  if (map->interval < 0)
    self->history_weight = 0;
  result->region_count =
      gcv_regions_update (self->regions, map, params, result->regions, result->region_ids);
  result->winner_count = gcv_winners_update (self->winners, map, params->winners, result->winners);
  gcv_profile_update (&self->profile, map, self->lit);
  result->profile = self->profile;
  result->crop = place_crop (self, params);
}

gboolean
gcv_saliency_submit (GcvSaliency *self, const GcvFrame *frame, const GcvMotion *motion,
    gdouble interval, const GcvSaliencyParams *params, GcvSaliencyResult *result, GError **error)
{
  const GcvPlane *map = &self->smoothing.map;

  *result = (GcvSaliencyResult){ 0 };
  if (!self->running)
    interval = GCV_SALIENCY_RESTART;
  self->running = FALSE;

  result->map = gcv_array_new (self->stream, GCV_TYPE_F32, map->height, map->width, error);
  if (!result->map || (params->foveate && !prepare_foveator (self, params->foveate_blur, error)))
    return FALSE;

  if (!record_map (self, frame, motion, interval, params, result->map, error) ||
      (params->foveate &&
          !(result->foveation = record_foveation (self, frame, params->foveate_radius, error)))) {
    gcv_stream_discard (self->stream);
    return FALSE;
  }
  self->interval = interval;
  result->cell_size = self->itti ? 1 << GCV_MAP_LEVEL : 0;
  result->pending_peak = &self->scene->peak;
  return gcv_stream_submit (self->stream, error);
}

void
gcv_saliency_analyse (GcvSaliency *self, const GcvSaliencyParams *params, GcvSaliencyResult *result)
{
  if (self->running)
    return;
  analyse_map (self, self->interval, params, result);
  self->running = TRUE;
}

gboolean
gcv_saliency_collect (
    GcvSaliency *self, const GcvSaliencyParams *params, GcvSaliencyResult *result, GError **error)
{
  if (!gcv_stream_wait (self->stream, error))
    return FALSE;

  result->pending_peak = NULL;
  gcv_saliency_analyse (self, params, result);
  return TRUE;
}

void
gcv_saliency_result_clear (GcvSaliencyResult *result)
{
  gcv_array_clear (&result->map);
  gcv_array_clear (&result->foveation);
}
