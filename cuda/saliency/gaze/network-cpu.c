/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/saliency/gaze/network.h"
#include "cuda/saliency/gaze/stages.h"

#include <string.h>

/* The outputs that stay in registers: 12 of AVX2's 16. */
#define BLOCK_PIXELS 6
#define BLOCK_VECTORS 2
#define VECTOR_SIZE 8
#define BLOCK_CHANNELS (BLOCK_VECTORS * VECTOR_SIZE)

typedef gfloat Vector __attribute__ ((vector_size (VECTOR_SIZE * sizeof (gfloat))));

/* [height][width][channels] within a margin of zeros, which on the right also has room for the
 * reads of a last, partial block. */
typedef struct
{
  gfloat *origin;
  gint width, height, channels;
  gint stride;
} Features;

typedef struct
{
  const GcvGazeLayer *shape;
  const Features *in, *out;
  /* [3][3][inputs][outputs] and [outputs] */
  const Vector *filters, *biases;
} Layer;

typedef struct
{
  Features features[GCV_GAZE_LAYERS + 1];
  Layer layers[GCV_GAZE_LAYERS];
} Network;

static Features
features_new (GcvArena *arena, gint width, gint height, gint channels, gint margin)
{
  const gint stride = (width + 2 * margin + 2 * BLOCK_PIXELS) * channels;
  gfloat *memory = gcv_arena_array (arena, gfloat, stride * (height + 2 * margin));

  return (Features){ memory ? memory + margin * (stride + channels) : NULL, width, height, channels,
    stride };
}

gpointer
gcv_gaze_create_cpu (GcvStream *stream, GcvArena *arena, const GcvGazeWeights *weights,
    const GcvDownscaler *picture, GError **error)
{
  Network *self = g_new0 (Network, 1);
  gint width = picture->width, height = picture->height;

  for (gint i = 0; i < GCV_GAZE_LAYERS; i++) {
    const GcvGazeLayer *shape = &gcv_gaze_layers[i];
    const gsize bias_size = sizeof (gfloat) * shape->outputs;
    g_autofree gfloat *filters = gcv_gaze_weights_by_tap (weights, i);

    self->features[i] = features_new (arena, width, height, shape->inputs, shape->dilation);
    self->layers[i] = (Layer){ shape, &self->features[i], &self->features[i + 1],
      gcv_arena_upload (arena, filters, GCV_GAZE_TAPS * shape->inputs * bias_size),
      gcv_arena_upload (arena, weights->biases[i], bias_size) };
    width /= shape->stride;
    height /= shape->stride;
  }
  self->features[GCV_GAZE_LAYERS] = features_new (arena, width, height, GCV_GAZE_FEATURES, 0);
  return self;
}

/* The channels from @channel on, of the pixels from (@x, @y) on. */
GCV_INLINE void
convolve_block (const Layer *layer, gint x, gint y, gint channel)
{
  const GcvGazeLayer shape = *layer->shape;
  const gssize pixel_step = (gssize) shape.stride * shape.inputs;
  const Vector *filter = layer->filters + channel / VECTOR_SIZE;
  gfloat *out = layer->out->origin + y * layer->out->stride + x * shape.outputs + channel;
  Vector sums[BLOCK_PIXELS][BLOCK_VECTORS];

  GCV_UNROLL
  for (gint i = 0; i < BLOCK_PIXELS * BLOCK_VECTORS; i++)
    sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS] =
        layer->biases[channel / VECTOR_SIZE + i % BLOCK_VECTORS];

  for (gint tap = 0; tap < GCV_GAZE_TAPS; tap++) {
    const gfloat *in = layer->in->origin +
        (y * shape.stride + (tap / 3 - 1) * shape.dilation) * layer->in->stride +
        (x * shape.stride + (tap % 3 - 1) * shape.dilation) * shape.inputs;

    for (gint input = 0; input < shape.inputs; input++, filter += shape.outputs / VECTOR_SIZE) {
      GCV_UNROLL
      for (gint i = 0; i < BLOCK_PIXELS * BLOCK_VECTORS; i++) {
        sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS] +=
            filter[i % BLOCK_VECTORS] * in[i / BLOCK_VECTORS * pixel_step + input];
      }
    }
  }

  GCV_UNROLL
  for (gint i = 0; i < BLOCK_PIXELS * BLOCK_VECTORS; i++) {
    if (x + i / BLOCK_VECTORS < layer->out->width) {
      ((Vector *) (out + i / BLOCK_VECTORS * shape.outputs))[i % BLOCK_VECTORS] =
          sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS];
    }
  }
}

GCV_VECTORISED static void
convolve_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Layer *layer = data;
  const Features out = *layer->out;

  for (gint y = begin; y < end; y++) {
    gfloat *row = out.origin + y * out.stride;

    for (gint channel = 0; channel < out.channels; channel += BLOCK_CHANNELS) {
      for (gint x = 0; x < out.width; x += BLOCK_PIXELS)
        convolve_block (layer, x, y, channel);
    }
    for (gint i = 0; i < out.width * out.channels; i++)
      row[i] = row[i] > 0 ? row[i] : 0;
  }
}

static void
load_picture (const GcvDownscaler *picture, const Features *in)
{
  for (gint colour = 0; colour < GCV_GAZE_COLOURS; colour++) {
    const gfloat *next = gcv_downscaler_plane (picture, colour);

    for (gint y = 0; y < in->height; y++) {
      for (gint x = 0; x < in->width; x++)
        in->origin[y * in->stride + x * GCV_GAZE_COLOURS + colour] = gcv_gaze_input (*next++);
    }
  }
}

static void
run_head (const Features *features, const GcvGazeHead *head)
{
  const GcvPlane *map = &head->map;
  gfloat highest = -GCV_LARGEST_LOGIT;
  gdouble total = 0;

  for (gint i = 0; i < map->width * map->height; i++) {
    const gint x = i % map->width, y = i / map->width;
    const gfloat *in = features->origin + y / 2 * features->stride + x / 2 * GCV_GAZE_FEATURES;
    const gfloat *weights = head->weights + (y % 2 * 2 + x % 2) * GCV_GAZE_FEATURES;
    gfloat response = 0;

    for (gint channel = 0; channel < GCV_GAZE_FEATURES; channel++)
      response += weights[channel] * in[channel];
    map->values[i] = gcv_gaze_logit (head, response, x, y);
    highest = MAX (highest, map->values[i]);
  }
  for (gint i = 0; i < map->width * map->height; i++) {
    map->values[i] = expf (map->values[i] - highest);
    total += map->values[i];
  }
  for (gint i = 0; i < map->width * map->height; i++)
    map->values[i] /= (gfloat) total;
}

gboolean
gcv_gaze_run_cpu (
    gpointer network, const GcvDownscaler *picture, const GcvGazeHead *head, GError **error)
{
  Network *self = network;

  load_picture (picture, self->features);
  for (gint i = 0; i < GCV_GAZE_LAYERS; i++) {
    gcv_parallel_for (self->layers[i].out->height, 1, convolve_rows, &self->layers[i]);
  }
  run_head (&self->features[GCV_GAZE_LAYERS], head);
  return TRUE;
}

void
gcv_gaze_destroy_cpu (gpointer network)
{
  g_free (network);
}
