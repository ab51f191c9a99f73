/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/gaze/gaze.h"

#include <glib/gi18n-lib.h>

#include "cuda/saliency/gaze/stages.h"

/* Pictures keep their shape and get the area of those that the network was trained on. */
#define PICTURE_AREA (256 * 192)
#define SHORTEST_SIDE 32
#define PIXELS_PER_CELL (GCV_GAZE_STRIDE / 2)

struct _GcvGaze
{
  GcvStream *stream;
  const GcvGazeStages *stages;
  gpointer network;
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

static const GcvGazeStages *
find_stages (const GcvStream *stream, GError **error)
{
  if (gcv_stream_get_backend (stream) == GCV_BACKEND_CPU)
    return &gcv_gaze_stages_cpu;
#ifdef HAVE_CUDNN
  return &gcv_gaze_stages_cuda;
#else
  gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
      _ ("The gaze model needs cuDNN to run on a GPU, and this plugin was built without it"));
  return NULL;
#endif
}

GcvGaze *
gcv_gaze_new (GcvStream *stream, GcvArena *arena, gint width, gint height,
    const GcvGazeWeights *weights, GError **error)
{
  g_autofree GcvGaze *self = g_new0 (GcvGaze, 1);

  self->stream = stream;
  self->stages = find_stages (stream, error);
  if (!self->stages)
    return NULL;

  self->picture = gcv_downscaler_new (
      stream, arena, width, height, picture_side (width, height), picture_side (height, width));
  const gint columns = self->picture.width / PIXELS_PER_CELL;
  const gint rows = self->picture.height / PIXELS_PER_CELL;
  self->head = (GcvGazeHead){
    gcv_arena_upload (
        arena, weights->head, sizeof (gfloat) * GCV_GAZE_SUBCELLS * GCV_GAZE_FEATURES),
    { weights->centre_bias[0], weights->centre_bias[1] },
    { gcv_arena_array (arena, gfloat, columns * rows), columns, rows, columns },
  };
  self->network = self->stages->create (stream, arena, weights, &self->picture, error);
  return self->network ? g_steal_pointer (&self) : NULL;
}

void
gcv_gaze_free (GcvGaze *self)
{
  self->stages->destroy (self->network);
  g_free (self);
}

GcvPlane
gcv_gaze_get_map (const GcvGaze *self)
{
  return self->head.map;
}

void
gcv_gaze_preprocess (GcvGaze *self, const GcvFrame *frame)
{
  gcv_downscale (self->stream, &self->picture, frame);
}

gboolean
gcv_gaze_predict (GcvGaze *self, GError **error)
{
  return self->stages->run (self->network, &self->picture, &self->head, error);
}
