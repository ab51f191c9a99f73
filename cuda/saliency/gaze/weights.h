/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A gaze network as its file describes it, in host memory. training/train_gaze.py makes one. */
#pragma once

#include "cuda/nn/model.h"

G_BEGIN_DECLS

/* The last layer's features are at this fraction of the picture's size. */
#define GCV_GAZE_STRIDE 8
/* The head makes two by two cells of the map from each of those. */
#define GCV_GAZE_SUBCELLS 4

typedef struct
{
  GcvNnModel model;
  /* The motion cues take the place of this layer's last inputs. 0 if it sees only stills. */
  gint motion_layer;
  /* [GCV_GAZE_SUBCELLS][the last layer's outputs] */
  gfloat *head;
  /* Of x squared and y squared, which are 1 at the picture's edges. */
  gfloat *centre_bias;
  /* What suits its maps: a time constant in seconds, and cells to add around each region. */
  gdouble smoothing, region_margin;
} GcvGazeWeights;

/* From the safetensors file at @path, or with NULL the built-in ones. Errors name the file. */
GcvGazeWeights *gcv_gaze_weights_load (const gchar *path, GError **error);
GcvGazeWeights *gcv_gaze_weights_parse (GBytes *bytes, GError **error);
void gcv_gaze_weights_free (GcvGazeWeights *weights);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvGazeWeights, gcv_gaze_weights_free)

G_END_DECLS
