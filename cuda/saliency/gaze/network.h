/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the gaze network, on a picture whose sides are multiples of GCV_GAZE_STRIDE. */
#pragma once

#include "cuda/image/downscale.h"
#include "cuda/saliency/gaze/weights.h"

G_BEGIN_DECLS

/* The last step: from features to the probability of a fixation in each cell. */
typedef struct
{
  /* [GCV_GAZE_SUBCELLS][GCV_GAZE_FEATURES] */
  const gfloat *weights;
  gfloat centre_bias[2];
  GcvPlane map;
} GcvGazeHead;

typedef struct
{
  /* Takes its memory from @arena. */
  gpointer (*create) (GcvStream *stream, GcvArena *arena, const GcvGazeWeights *weights,
      const GcvDownscaler *picture, GError **error);
  gboolean (*run) (
      gpointer network, const GcvDownscaler *picture, const GcvGazeHead *head, GError **error);
  void (*destroy) (gpointer network);
} GcvNetworkBackend;

extern const GcvNetworkBackend gcv_network_cpu, gcv_network_cudnn;

/* Keeps the softmax finite, whatever the weights. */
#define GCV_LARGEST_LOGIT 1e4f

GCV_INLINE gfloat
gcv_gaze_input (gfloat value)
{
  return fmaf (value, 2.0f / 255, -1);
}

/* From the head's @response at map cell (@x, @y). */
GCV_INLINE gfloat
gcv_gaze_logit (const GcvGazeHead *head, gfloat response, gint x, gint y)
{
  const gfloat u = (gfloat) (2 * x + 1) / (gfloat) head->map.width - 1;
  const gfloat v = (gfloat) (2 * y + 1) / (gfloat) head->map.height - 1;

  return gcv_clampf (response + head->centre_bias[0] * u * u + head->centre_bias[1] * v * v,
      -GCV_LARGEST_LOGIT, GCV_LARGEST_LOGIT);
}

/* The first layer and the head on CUDA, around cuDNN's layers. Features are half-precision
 * [h][w][channels]. @filters are [3][3][inputs][outputs]. */
void gcv_cuda_gaze_stem (GcvStream *stream, const GcvDownscaler *picture, const gfloat *filters,
    const gfloat *biases, gpointer features);
void gcv_cuda_gaze_head (GcvStream *stream, gconstpointer features, const GcvGazeHead *head);

G_END_DECLS
