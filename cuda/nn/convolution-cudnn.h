/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gaze network's layers on cuDNN, which is loaded on first use. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/core/device-cuda.h"
#include "cuda/saliency/gaze/weights.h"

G_BEGIN_DECLS

/* All in half precision, in device memory. */
typedef struct
{
  const GcvGazeLayer *shape;
  /* Of the input. */
  gint width, height;
  /* [h][w][channels] */
  gpointer in, out;
  /* [outputs][3][3][inputs] and [outputs] */
  gpointer filters, biases;
} GcvConvolution;

typedef struct _GcvConvolutions GcvConvolutions;

/* Plans @layers, to run one after the other. Fails with GCV_ERROR_UNAVAILABLE if cuDNN 9 is
 * missing or cannot run them on this GPU. */
GcvConvolutions *gcv_convolutions_new (
    GcvStream *stream, GcvArena *arena, const GcvConvolution *layers, gint count, GError **error);
/* Submits what the stream has recorded, and then the layers. */
gboolean gcv_convolutions_submit (GcvConvolutions *convolutions, GError **error);
void gcv_convolutions_free (GcvConvolutions *convolutions);

G_END_DECLS
