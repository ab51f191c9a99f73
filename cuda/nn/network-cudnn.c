/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/nn/convolution-cudnn.h"
#include "cuda/nn/half.h"
#include "cuda/nn/stages.h"

static gpointer
upload_halves (GcvArena *arena, const gfloat *values, gint count)
{
  g_autofree guint16 *halves = g_new (guint16, count);

  for (gint i = 0; i < count; i++)
    halves[i] = gcv_float_to_half (values[i]);
  return gcv_arena_upload (arena, halves, sizeof (guint16) * count);
}

/* The stem takes [3][3][inputs][outputs] in single precision, and cuDNN [outputs][3][3][inputs]. */
static GcvNnLayer
upload (GcvArena *arena, const GcvNnLayer *layer, gboolean first)
{
  g_autofree gfloat *filters = gcv_nn_layer_pack (layer, first ? layer->outputs : 1);
  const gint count = GCV_NN_TAPS * layer->inputs * layer->outputs;
  GcvNnLayer uploaded = *layer;

  if (first) {
    uploaded.filters = gcv_arena_upload (arena, filters, sizeof (gfloat) * count);
    uploaded.biases = gcv_arena_upload (arena, layer->biases, sizeof (gfloat) * layer->outputs);
  } else {
    uploaded.filters = upload_halves (arena, filters, count);
    uploaded.biases = upload_halves (arena, layer->biases, layer->outputs);
  }
  return uploaded;
}

static gboolean
prepare (GcvNetwork *network, GcvArena *arena, GError **error)
{
  GcvConvolution convolutions[GCV_NN_MAX_LAYERS];

  for (gint i = 0; i < network->count; i++) {
    const GcvFeatures *in = &network->features[i];
    GcvFeatures *out = &network->features[i + 1];

    out->stride = out->width * out->channels;
    out->values = gcv_arena_array (arena, guint16, out->stride * out->height);
    convolutions[i] =
        (GcvConvolution){ &network->layers[i], in->width, in->height, in->values, out->values };
  }
  network->plans =
      gcv_convolutions_new (network->stream, arena, convolutions + 1, network->count - 1, error);
  network->free_plans = (GDestroyNotify) gcv_convolutions_free;
  return network->plans != NULL;
}

static gboolean
run (GcvNetwork *network, gint begin, gint end, GError **error)
{
  if (begin == 0)
    gcv_nn_stem_cuda (network);
  return gcv_convolutions_submit (network->plans, MAX (begin - 1, 0), end - 1, error);
}

const GcvNnStages gcv_nn_stages_cuda = { .upload = upload, .prepare = prepare, .run = run };
