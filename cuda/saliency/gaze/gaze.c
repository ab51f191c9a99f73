/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/gaze/gaze.h"

#include "cuda/image/downscaler.h"
#include "cuda/saliency/gaze/stages.h"

/* Pictures keep their shape and get the area of those that the network was trained on. */
#define PICTURE_AREA (256 * 192)
#define SHORTEST_SIDE 32
#define PIXELS_PER_CELL (GCV_GAZE_STRIDE / 2)

struct _GcvGaze
{
  GcvStream *stream;
  const GcvGazeStages *stages;
  GcvNetwork *network;
  gint layers, motion_layer;
  GcvDownscaler picture;
  GcvGazeHead head;
};

static gint
picture_side (gint side, gint other_side)
{
  const gdouble exact = sqrt ((gdouble) PICTURE_AREA * side / other_side);

  return gcv_clamp (GCV_GAZE_STRIDE * (gint) lround (exact / GCV_GAZE_STRIDE), SHORTEST_SIDE,
      PICTURE_AREA / SHORTEST_SIDE);
}

GcvGaze *
gcv_gaze_new (GcvStream *stream, GcvArena *arena, gint width, gint height,
    const GcvGazeWeights *weights, GError **error)
{
  g_autofree GcvGaze *self = g_new0 (GcvGaze, 1);

  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_gaze_stages);
  self->layers = weights->model.count;
  self->motion_layer = weights->motion_layer;
  self->picture = gcv_downscaler_new (
      stream, arena, width, height, picture_side (width, height), picture_side (height, width));
  self->network = gcv_network_new (stream, arena, &weights->model, self->picture.planes,
      self->picture.width, self->picture.height, error);
  if (!self->network)
    return NULL;

  const GcvFeatures features = gcv_network_get_output (self->network, self->layers - 1);
  const gint columns = self->picture.width / PIXELS_PER_CELL;
  const gint rows = self->picture.height / PIXELS_PER_CELL;
  self->head = (GcvGazeHead){
    features,
    gcv_arena_upload (
        arena, weights->head, sizeof (gfloat) * GCV_GAZE_SUBCELLS * features.channels),
    { weights->centre_bias[0], weights->centre_bias[1] },
    { gcv_arena_array (arena, gfloat, columns * rows), columns, rows, columns },
  };
  return g_steal_pointer (&self);
}

void
gcv_gaze_free (GcvGaze *self)
{
  gcv_network_free (self->network);
  g_free (self);
}

GcvPlane
gcv_gaze_get_map (const GcvGaze *self)
{
  return self->head.map;
}

gboolean
gcv_gaze_sees_motion (const GcvGaze *self)
{
  return self->motion_layer > 0;
}

gboolean
gcv_gaze_start (GcvGaze *self, const GcvFrame *frame, GError **error)
{
  gcv_downscale (self->stream, &self->picture, frame);
  return gcv_network_run (
      self->network, 0, gcv_gaze_sees_motion (self) ? self->motion_layer : self->layers, error);
}

GcvCues
gcv_gaze_describe_cues (const GcvMotion *motion, gdouble interval, GcvFeatures features)
{
  if (!motion || !motion->follows || interval <= 0)
    return (GcvCues){ .features = features };
  return (GcvCues){ motion->flow, motion->pyramid.levels[motion->flow.level],
    motion->previous.levels[motion->flow.level], motion->pending_camera, (gfloat) interval,
    features, FALSE };
}

gboolean
gcv_gaze_predict (
    GcvGaze *self, const GcvMotion *motion, gdouble interval, gboolean is_video, GError **error)
{
  if (gcv_gaze_sees_motion (self)) {
    GcvCues cues = gcv_gaze_describe_cues (
        motion, interval, gcv_network_get_output (self->network, self->motion_layer - 1));

    cues.is_video = is_video;
    self->stages->cues (self->stream, &cues);
    if (!gcv_network_run (self->network, self->motion_layer, self->layers, error))
      return FALSE;
  }
  self->stages->head (self->stream, &self->head);
  return TRUE;
}
