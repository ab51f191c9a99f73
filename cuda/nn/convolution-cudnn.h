/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's layers on cuDNN, which is loaded on first use. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/core/device-cuda.h"
#include "cuda/nn/model.h"

G_BEGIN_DECLS

/* All in half precision, in device memory. */
typedef struct
{
  /* Its filters are [outputs][3][3][inputs]. */
  const GcvNnLayer *shape;
  /* Of the input. */
  gint width, height;
  /* [h][w][channels] */
  gpointer in, out;
} GcvConvolution;

typedef struct _GcvConvolutions GcvConvolutions;

/* Plans @layers, to run one after the other. Fails with GCV_ERROR_UNAVAILABLE if cuDNN 9 is
 * missing or cannot run them on this GPU. */
GcvConvolutions *gcv_convolutions_new (
    GcvStream *stream, GcvArena *arena, const GcvConvolution *layers, gint count, GError **error);
/* Submits what the stream has recorded, and then the layers from @begin to before @end. */
gboolean gcv_convolutions_submit (
    GcvConvolutions *convolutions, gint begin, gint end, GError **error);
void gcv_convolutions_free (GcvConvolutions *convolutions);

G_END_DECLS
