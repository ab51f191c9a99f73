/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain of convolutions and its weights, in host memory. */
#pragma once

#include "cuda/nn/safetensors.h"

G_BEGIN_DECLS

#define GCV_NN_MAX_LAYERS 32
#define GCV_NN_TAPS 9
/* The first layer reads R, G and B. */
#define GCV_NN_COLOURS 3
/* Every layer's outputs are a multiple of this. */
#define GCV_NN_CHANNEL_BLOCK 16

/* A 3x3 convolution with zero padding, a bias and ReLU. */
typedef struct
{
  gint outputs, stride, dilation;
  gint inputs;
  /* [outputs][inputs][3][3] and [outputs] */
  gfloat *filters, *biases;
} GcvNnLayer;

typedef struct
{
  GcvNnLayer layers[GCV_NN_MAX_LAYERS];
  gint count;
  /* The file that it came from. Models with equal ones share their weights on a device. */
  GBytes *source;
} GcvNnModel;

/* Sets the shapes from @table, a JSON list of objects with "outputs", "stride" and "dilation", and
 * reads the tensors convN.weight and convN.bias. Clear @model afterwards, also on failure. */
gboolean gcv_nn_model_read (
    GcvNnModel *model, const GcvSafetensors *file, const json_t *table, GError **error);
void gcv_nn_model_clear (GcvNnModel *model);

/* The product of the layers' strides. */
gint64 gcv_nn_model_get_stride (const GcvNnModel *model);

/* The filters as [outputs / block][3][3][inputs][block]. Free with g_free(). */
gfloat *gcv_nn_layer_pack (const GcvNnLayer *layer, gint block);

G_END_DECLS
