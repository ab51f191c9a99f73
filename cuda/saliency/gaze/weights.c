/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/error.h"
#include "cuda/nn/safetensors.h"
#include "cuda/saliency/gaze/weights.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>

/* Several times the weights in single precision. A path may name a video, or a device. */
#define LARGEST_FILE (8 << 20)
#define TENSORS (2 * GCV_GAZE_LAYERS + 2)

const GcvGazeLayer gcv_gaze_layers[GCV_GAZE_LAYERS] = {
  { GCV_GAZE_COLOURS, GCV_GAZE_STEM_CHANNELS, 2, 1 },
  { GCV_GAZE_STEM_CHANNELS, 32, 2, 1 },
  { 32, 32, 1, 1 },
  { 32, 64, 2, 1 },
  { 64, 64, 1, 1 },
  { 64, 64, 1, 2 },
  { 64, 64, 1, 4 },
  { 64, 64, 1, 8 },
  { 64, 64, 1, 2 },
  { 64, GCV_GAZE_FEATURES, 1, 1 },
};

static const guint8 built_in[] = {
#include "cuda/saliency/gaze/gaze.inc"
};

static gboolean
read_layer (GcvGazeWeights *weights, const GcvSafetensors *file, gint index, GError **error)
{
  const GcvGazeLayer *layer = &gcv_gaze_layers[index];
  g_autofree gchar *filter_name = g_strdup_printf ("conv%d.weight", index);
  g_autofree gchar *bias_name = g_strdup_printf ("conv%d.bias", index);

  weights->filters[index] = gcv_safetensors_read (
      file, filter_name, (const gint[]){ layer->outputs, layer->inputs, 3, 3, 0 }, error);
  if (!weights->filters[index])
    return FALSE;
  weights->biases[index] =
      gcv_safetensors_read (file, bias_name, (const gint[]){ layer->outputs, 0 }, error);
  return weights->biases[index] != NULL;
}

GcvGazeWeights *
gcv_gaze_weights_parse (const guint8 *bytes, gsize size, GError **error)
{
  g_autoptr (GcvSafetensors) file = gcv_safetensors_new (bytes, size, error);
  g_autoptr (GcvGazeWeights) weights = g_new0 (GcvGazeWeights, 1);

  if (!file)
    return NULL;
  for (gint i = 0; i < GCV_GAZE_LAYERS; i++) {
    if (!read_layer (weights, file, i, error))
      return NULL;
  }
  weights->head = gcv_safetensors_read (
      file, "head.weight", (const gint[]){ GCV_GAZE_SUBCELLS, GCV_GAZE_FEATURES, 1, 1, 0 }, error);
  if (!weights->head)
    return NULL;
  weights->centre_bias = gcv_safetensors_read (file, "centre_bias", (const gint[]){ 2, 0 }, error);
  if (!weights->centre_bias)
    return NULL;

  if (gcv_safetensors_count (file) != TENSORS) {
    gcv_refuse (
        error, _ ("it has %u tensors, and the network %d"), gcv_safetensors_count (file), TENSORS);
    return NULL;
  }
  return g_steal_pointer (&weights);
}

static GcvGazeWeights *
load_file (const gchar *path, GError **error)
{
  g_autofree guint8 *bytes = g_malloc (LARGEST_FILE);
  FILE *stream = fopen (path, "rbe");
  const gsize size = stream ? fread (bytes, 1, LARGEST_FILE, stream) : 0;
  const gint failure = !stream || ferror (stream) ? errno : 0;

  if (stream)
    (void) fclose (stream);
  if (failure || size == LARGEST_FILE) {
    gcv_refuse (
        error, "%s", failure ? g_strerror (failure) : _ ("it is too large for this network"));
    return NULL;
  }
  return gcv_gaze_weights_parse (bytes, size, error);
}

GcvGazeWeights *
gcv_gaze_weights_load (const gchar *path, GError **error)
{
  if (!path)
    return gcv_gaze_weights_parse (built_in, sizeof built_in, error);

  GcvGazeWeights *weights = load_file (path, error);
  g_autofree gchar *name = g_filename_display_name (path);
  if (!weights)
    g_prefix_error (error, _ ("Cannot use the weights file \"%s\": "), name);
  return weights;
}

void
gcv_gaze_weights_free (GcvGazeWeights *weights)
{
  for (gint i = 0; i < GCV_GAZE_LAYERS; i++) {
    g_free (weights->filters[i]);
    g_free (weights->biases[i]);
  }
  g_free (weights->head);
  g_free (weights->centre_bias);
  g_free (weights);
}

gfloat *
gcv_gaze_weights_by_tap (const GcvGazeWeights *weights, gint index)
{
  const GcvGazeLayer *layer = &gcv_gaze_layers[index];
  gfloat *reordered = g_new (gfloat, GCV_GAZE_TAPS * layer->inputs * layer->outputs);
  const gfloat *next = weights->filters[index];

  for (gint output = 0; output < layer->outputs; output++) {
    for (gint input = 0; input < layer->inputs; input++) {
      for (gint tap = 0; tap < GCV_GAZE_TAPS; tap++)
        reordered[(tap * layer->inputs + input) * layer->outputs + output] = *next++;
    }
  }
  return reordered;
}
