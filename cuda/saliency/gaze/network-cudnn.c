/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/nn/convolution-cudnn.h"
#include "cuda/nn/half.h"
#include "cuda/saliency/gaze/network.h"
#include "cuda/saliency/gaze/stages.h"

typedef struct
{
  GcvStream *stream;
  const gfloat *stem_filters, *stem_biases;
  gpointer first_features, last_features;
  GcvConvolutions *convolutions;
} Network;

/* Turns each of @count blocks of [@channels][@taps] into [@taps][@channels]. */
static gpointer
upload_halves (GcvArena *arena, const gfloat *values, gint count, gint channels, gint taps)
{
  const gint size = count * channels * taps;
  g_autofree guint16 *halves = g_new (guint16, size);

  for (gint i = 0; i < size; i++) {
    const gint tap = i % taps, channel = i / taps % channels, block = i / taps / channels;

    halves[(block * taps + tap) * channels + channel] = gcv_float_to_half (values[i]);
  }
  return gcv_arena_upload (arena, halves, sizeof (guint16) * size);
}

gpointer
gcv_gaze_create_cuda (GcvStream *stream, GcvArena *arena, const GcvGazeWeights *weights,
    const GcvDownscaler *picture, GError **error)
{
  g_autofree Network *self = g_new0 (Network, 1);
  g_autofree gfloat *stem_filters = gcv_gaze_weights_by_tap (weights, 0);
  const gsize stem_bias_size = sizeof (gfloat) * GCV_GAZE_STEM_CHANNELS;
  GcvConvolution layers[GCV_GAZE_LAYERS - 1];
  gint width = picture->width / 2, height = picture->height / 2;

  self->stream = stream;
  self->stem_filters =
      gcv_arena_upload (arena, stem_filters, GCV_GAZE_TAPS * GCV_GAZE_COLOURS * stem_bias_size);
  self->stem_biases = gcv_arena_upload (arena, weights->biases[0], stem_bias_size);
  self->first_features = gcv_arena_array (arena, guint16, width * height * GCV_GAZE_STEM_CHANNELS);
  self->last_features = self->first_features;

  for (gint i = 1; i < GCV_GAZE_LAYERS; i++) {
    const GcvGazeLayer *shape = &gcv_gaze_layers[i];
    GcvConvolution *layer = &layers[i - 1];

    *layer = (GcvConvolution){ shape, width, height, .in = self->last_features };
    width /= shape->stride;
    height /= shape->stride;
    layer->out = self->last_features =
        gcv_arena_array (arena, guint16, width * height * shape->outputs);
    layer->filters =
        upload_halves (arena, weights->filters[i], shape->outputs, shape->inputs, GCV_GAZE_TAPS);
    layer->biases = upload_halves (arena, weights->biases[i], shape->outputs, 1, 1);
  }

  self->convolutions = gcv_convolutions_new (stream, arena, layers, G_N_ELEMENTS (layers), error);
  return self->convolutions ? g_steal_pointer (&self) : NULL;
}

gboolean
gcv_gaze_run_cuda (
    gpointer network, const GcvDownscaler *picture, const GcvGazeHead *head, GError **error)
{
  const Network *self = network;

  gcv_gaze_stem_cuda (
      self->stream, picture, self->stem_filters, self->stem_biases, self->first_features);
  if (!gcv_convolutions_submit (self->convolutions, error))
    return FALSE;
  gcv_gaze_head_cuda (self->stream, self->last_features, head);
  return TRUE;
}

void
gcv_gaze_destroy_cuda (gpointer network)
{
  Network *self = network;

  gcv_convolutions_free (self->convolutions);
  g_free (self);
}
