/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each back end does for a network. The CUDA table needs a build with cuDNN. */
#pragma once

#include "cuda/nn/work.h"

G_BEGIN_DECLS

/* A layer whose filters and biases are in device memory, as its back end lays them out. */
typedef GcvNnLayer GcvNnUploadFunc (GcvArena *arena, const GcvNnLayer *layer, gboolean first);
/* Gives the features their memory and stride. */
typedef gboolean GcvNnPrepareFunc (GcvNetwork *network, GcvArena *arena, GError **error);
typedef gboolean GcvNnRunFunc (GcvNetwork *network, gint begin, gint end, GError **error);

typedef struct
{
  GcvNnUploadFunc *upload;
  GcvNnPrepareFunc *prepare;
  GcvNnRunFunc *run;
} GcvNnStages;

struct _GcvNetwork
{
  GcvStream *stream;
  const GcvNnStages *stages;
  /* Shared with other networks. */
  struct _GcvNnWeights *weights;
  const GcvNnLayer *layers;
  gint count;

  const gfloat *picture;
  /* Layer i reads i and writes i + 1. */
  GcvFeatures features[GCV_NN_MAX_LAYERS + 1];
  /* The back end's own. */
  gpointer plans;
  GDestroyNotify free_plans;
};

extern const GcvNnStages gcv_nn_stages_cpu, gcv_nn_stages_cuda;

GCV_INLINE gfloat
gcv_nn_input (gfloat value)
{
  return fmaf (value, 2.0f / 255, -1);
}

/* The first layer, whose three inputs do not suit tensor cores. */
void gcv_nn_stem_cuda (const GcvNetwork *network);

G_END_DECLS
