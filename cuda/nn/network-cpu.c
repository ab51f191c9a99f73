/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one place where the compiler may fuse a multiply and an add. It nearly doubles the speed, and
 * cuDNN's half precision rounds differently anyway. */
#ifndef __clang__
#pragma GCC optimize("fp-contract=fast")
#endif

#include "cuda/core/threads.h"
#include "cuda/nn/stages.h"

/* The outputs that stay in registers: 12 of AVX2's 16. */
#define BLOCK_PIXELS 6
#define VECTOR_SIZE 8
#define BLOCK_VECTORS (GCV_NN_CHANNEL_BLOCK / VECTOR_SIZE)

typedef gfloat Vector __attribute__ ((vector_size (VECTOR_SIZE * sizeof (gfloat))));

typedef struct
{
  GcvNnLayer layer;
  GcvFeatures in, out;
} Step;

static GcvNnLayer
upload (GcvArena *arena, const GcvNnLayer *layer, gboolean first)
{
  g_autofree gfloat *filters = gcv_nn_layer_pack (layer, GCV_NN_CHANNEL_BLOCK);
  const gsize bias_size = sizeof (gfloat) * layer->outputs;
  GcvNnLayer uploaded = *layer;

  uploaded.filters = gcv_arena_upload (arena, filters, bias_size * GCV_NN_TAPS * layer->inputs);
  uploaded.biases = gcv_arena_upload (arena, layer->biases, bias_size);
  return uploaded;
}

/* Features lie within a margin of zeros, which on the right also has room for the reads of a last,
 * partial block. */
static gboolean
prepare (GcvNetwork *network, GcvArena *arena, GError **error)
{
  for (gint i = 0; i <= network->count; i++) {
    GcvFeatures *features = &network->features[i];
    const gint margin = i < network->count ? network->layers[i].dilation : 0;
    const gint stride = (features->width + 2 * margin + 2 * BLOCK_PIXELS) * features->channels;
    gfloat *memory = gcv_arena_array (arena, gfloat, stride * (features->height + 2 * margin));

    features->stride = stride;
    features->values = memory ? memory + margin * (stride + features->channels) : NULL;
  }
  return gcv_arena_check (arena, error);
}

/* The channels from @channel on, of the pixels from (@x, @y) on. */
GCV_INLINE void
convolve_block (const Step *step, gint x, gint y, gint channel)
{
  const GcvNnLayer layer = step->layer;
  const gssize pixel_step = (gssize) layer.stride * layer.inputs;
  const Vector *filter = (const Vector *) (layer.filters + channel * GCV_NN_TAPS * layer.inputs);
  const Vector *biases = (const Vector *) (layer.biases + channel);
  gfloat *out = (gfloat *) step->out.values + y * step->out.stride + x * layer.outputs + channel;
  Vector sums[BLOCK_PIXELS][BLOCK_VECTORS];

  GCV_UNROLL
  for (gint i = 0; i < BLOCK_PIXELS * BLOCK_VECTORS; i++)
    sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS] = biases[i % BLOCK_VECTORS];

  for (gint tap = 0; tap < GCV_NN_TAPS; tap++) {
    const gfloat *in = (const gfloat *) step->in.values +
        (y * layer.stride + (tap / 3 - 1) * layer.dilation) * step->in.stride +
        (x * layer.stride + (tap % 3 - 1) * layer.dilation) * layer.inputs;

    for (gint input = 0; input < layer.inputs; input++, filter += BLOCK_VECTORS) {
      GCV_UNROLL
      for (gint i = 0; i < BLOCK_PIXELS * BLOCK_VECTORS; i++) {
        sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS] +=
            filter[i % BLOCK_VECTORS] * in[i / BLOCK_VECTORS * pixel_step + input];
      }
    }
  }

  GCV_UNROLL
  for (gint i = 0; i < BLOCK_PIXELS * BLOCK_VECTORS; i++) {
    if (x + i / BLOCK_VECTORS < step->out.width) {
      ((Vector *) (out + i / BLOCK_VECTORS * layer.outputs))[i % BLOCK_VECTORS] =
          sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS];
    }
  }
}

GCV_VECTORISED static void
convolve_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Step *step = data;
  const GcvFeatures out = step->out;

  for (gint y = begin; y < end; y++) {
    gfloat *row = (gfloat *) out.values + y * out.stride;

    for (gint channel = 0; channel < out.channels; channel += GCV_NN_CHANNEL_BLOCK) {
      for (gint x = 0; x < out.width; x += BLOCK_PIXELS)
        convolve_block (step, x, y, channel);
    }
    for (gint i = 0; i < out.width * out.channels; i++)
      row[i] = row[i] > 0 ? row[i] : 0;
  }
}

GCV_VECTORISED static void
load_picture (const gfloat *next, GcvFeatures in)
{
  for (gint colour = 0; colour < GCV_NN_COLOURS; colour++) {
    for (gint y = 0; y < in.height; y++) {
      gfloat *row = (gfloat *) in.values + y * in.stride + colour;

      for (gint x = 0; x < in.width; x++)
        row[x * GCV_NN_COLOURS] = gcv_nn_input (*next++);
    }
  }
}

static gboolean
run (GcvNetwork *network, gint begin, gint end, GError **error)
{
  if (begin == 0)
    load_picture (network->picture, network->features[0]);
  for (gint i = begin; i < end; i++) {
    Step step = { network->layers[i], network->features[i], network->features[i + 1] };

    gcv_parallel_for (step.out.height, 1, convolve_rows, &step);
  }
  return TRUE;
}

const GcvNnStages gcv_nn_stages_cpu = { .upload = upload, .prepare = prepare, .run = run };
