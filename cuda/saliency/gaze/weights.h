/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gaze network's shape, and its weights in host memory. training/train_gaze.py makes them. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_GAZE_LAYERS 10
#define GCV_GAZE_TAPS 9
#define GCV_GAZE_COLOURS 3
#define GCV_GAZE_STEM_CHANNELS 16
/* The last layer has this many channels, at this fraction of the picture's size. */
#define GCV_GAZE_FEATURES 64
#define GCV_GAZE_STRIDE 8
/* The head makes two by two cells of the map from each of the last layer. */
#define GCV_GAZE_SUBCELLS 4

/* A 3x3 convolution with zero padding, a bias and ReLU. */
typedef struct
{
  gint inputs, outputs;
  gint stride, dilation;
} GcvGazeLayer;

typedef struct
{
  /* [outputs][inputs][3][3] and [outputs] */
  gfloat *filters[GCV_GAZE_LAYERS], *biases[GCV_GAZE_LAYERS];
  /* [GCV_GAZE_SUBCELLS][GCV_GAZE_FEATURES] */
  gfloat *head;
  /* Of x squared and y squared, which are 1 at the picture's edges. */
  gfloat *centre_bias;
} GcvGazeWeights;

extern const GcvGazeLayer gcv_gaze_layers[GCV_GAZE_LAYERS];

/* From the safetensors file at @path, or with NULL the built-in ones. Errors name the file. */
GcvGazeWeights *gcv_gaze_weights_load (const gchar *path, GError **error);
GcvGazeWeights *gcv_gaze_weights_parse (const guint8 *bytes, gsize size, GError **error);
void gcv_gaze_weights_free (GcvGazeWeights *weights);

/* The filters of @layer as [3][3][inputs][outputs]. Free with g_free(). */
gfloat *gcv_gaze_weights_by_tap (const GcvGazeWeights *weights, gint layer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvGazeWeights, gcv_gaze_weights_free)

G_END_DECLS
