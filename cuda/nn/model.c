/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/error.h"
#include "cuda/nn/model.h"

#include <glib/gi18n-lib.h>

#define MAX_CHANNELS 256
#define MAX_DILATION 32

static gboolean
read_shape (GcvNnLayer *layer, const json_t *entry, gint index, GError **error)
{
  const json_int_t outputs = json_integer_value (json_object_get (entry, "outputs"));
  const json_int_t stride = json_integer_value (json_object_get (entry, "stride"));
  const json_int_t dilation = json_integer_value (json_object_get (entry, "dilation"));

  if (json_object_size (entry) != 3 || outputs < 1 || outputs > MAX_CHANNELS ||
      outputs % GCV_NN_CHANNEL_BLOCK != 0 || stride < 1 || stride > 2 || dilation < 1 ||
      dilation > MAX_DILATION) {
    gcv_refuse (error,
        _ ("layer %d must have \"outputs\" (a multiple of %d up to %d), \"stride\" (1 or 2), "
           "\"dilation\" (1 to %d) and nothing else"),
        index, GCV_NN_CHANNEL_BLOCK, MAX_CHANNELS, MAX_DILATION);
    return FALSE;
  }
  layer->outputs = (gint) outputs;
  layer->stride = (gint) stride;
  layer->dilation = (gint) dilation;
  return TRUE;
}

static gboolean
read_weights (GcvNnLayer *layer, const GcvSafetensors *file, gint index, GError **error)
{
  g_autofree gchar *filter_name = g_strdup_printf ("conv%d.weight", index);
  g_autofree gchar *bias_name = g_strdup_printf ("conv%d.bias", index);

  layer->filters = gcv_safetensors_read (
      file, filter_name, (const gint[]){ layer->outputs, layer->inputs, 3, 3, 0 }, error);
  if (layer->filters)
    layer->biases =
        gcv_safetensors_read (file, bias_name, (const gint[]){ layer->outputs, 0 }, error);
  return layer->biases != NULL;
}

gboolean
gcv_nn_model_read (
    GcvNnModel *model, const GcvSafetensors *file, const json_t *table, GError **error)
{
  const gsize count = json_array_size (table);

  *model = (GcvNnModel){ .source = g_bytes_ref (gcv_safetensors_get_bytes (file)) };
  if (count < 1 || count > GCV_NN_MAX_LAYERS) {
    gcv_refuse (error, _ ("its network must have a list of 1 to %d layers"), GCV_NN_MAX_LAYERS);
    return FALSE;
  }

  model->count = (gint) count;
  for (gint i = 0; i < model->count; i++) {
    GcvNnLayer *layer = &model->layers[i];

    layer->inputs = i > 0 ? layer[-1].outputs : GCV_NN_COLOURS;
    if (!read_shape (layer, json_array_get (table, i), i, error) ||
        !read_weights (layer, file, i, error))
      return FALSE;
  }
  return TRUE;
}

void
gcv_nn_model_clear (GcvNnModel *model)
{
  for (gint i = 0; i < model->count; i++) {
    g_free (model->layers[i].filters);
    g_free (model->layers[i].biases);
  }
  g_bytes_unref (model->source);
  *model = (GcvNnModel){ 0 };
}

gint64
gcv_nn_model_get_stride (const GcvNnModel *model)
{
  gint64 stride = 1;

  for (gint i = 0; i < model->count; i++)
    stride *= model->layers[i].stride;
  return stride;
}

gfloat *
gcv_nn_layer_pack (const GcvNnLayer *layer, gint block)
{
  gfloat *packed = g_new (gfloat, GCV_NN_TAPS * layer->inputs * layer->outputs);
  const gfloat *next = layer->filters;

  for (gint output = 0; output < layer->outputs; output++) {
    for (gint input = 0; input < layer->inputs; input++) {
      for (gint tap = 0; tap < GCV_NN_TAPS; tap++) {
        packed[((output / block * GCV_NN_TAPS + tap) * layer->inputs + input) * block +
            output % block] = *next++;
      }
    }
  }
  return packed;
}
