/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/error.h"
#include "cuda/saliency/gaze/weights.h"
#include "cuda/saliency/params.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>

/* Several times the built-in weights. A path may name a video, or a device. */
#define LARGEST_FILE (8 << 20)
#define FORMAT_VERSION 1
#define LARGEST_SETTING 60

#define LAYER(outputs, stride, dilation) \
  "{\"outputs\":" #outputs ",\"stride\":" #stride ",\"dilation\":" #dilation "}"

/* That of a file which describes none. */
/* clang-format off */
static const gchar default_network[] = "{\"version\":1,\"layers\":["
    LAYER (16, 2, 1) "," LAYER (32, 2, 1) "," LAYER (32, 1, 1) "," LAYER (64, 2, 1) ","
    LAYER (64, 1, 1) "," LAYER (64, 1, 2) "," LAYER (64, 1, 4) "," LAYER (64, 1, 8) ","
    LAYER (64, 1, 2) "," LAYER (64, 1, 1) "]}";
/* clang-format on */

static const guint8 built_in[] = {
#include "cuda/saliency/gaze/gaze.inc"
};

/* Leaves @value as it is if the key is missing. */
static gboolean
read_setting (const json_t *network, const gchar *key, gdouble *value, GError **error)
{
  const json_t *found = json_object_get (network, key);

  if (!found)
    return TRUE;
  *value = json_number_value (found);
  return (json_is_number (found) && *value >= 0 && *value <= LARGEST_SETTING) ||
      gcv_refuse (error, _ ("its \"%s\" is not a number from 0 to %d"), key, LARGEST_SETTING);
}

static gboolean
read_network (GcvGazeWeights *weights, const GcvSafetensors *file, GError **error)
{
  const gchar *text = gcv_safetensors_get_metadata (file, "network");
  json_auto_t *network = json_loads (text ? text : default_network, 0, NULL);
  const json_t *motion = json_object_get (network, "motion-layer");
  const json_int_t motion_layer = json_integer_value (motion);

  if (json_integer_value (json_object_get (network, "version")) != FORMAT_VERSION)
    return gcv_refuse (
        error, _ ("its \"network\" is not a JSON object of version %d"), FORMAT_VERSION);
  if (!gcv_nn_model_read (&weights->model, file, json_object_get (network, "layers"), error))
    return FALSE;
  if (gcv_nn_model_get_stride (&weights->model) != GCV_GAZE_STRIDE)
    return gcv_refuse (error, _ ("its layers' strides do not multiply to %d"), GCV_GAZE_STRIDE);
  if (motion && (motion_layer < 1 || motion_layer >= weights->model.count))
    return gcv_refuse (error, _ ("its \"motion-layer\" is not 1 to %d"), weights->model.count - 1);
  weights->motion_layer = (gint) motion_layer;
  weights->smoothing = GCV_SALIENCY_USUAL_SMOOTHING;
  return read_setting (network, "smoothing", &weights->smoothing, error) &&
      read_setting (network, "region-margin", &weights->region_margin, error);
}

GcvGazeWeights *
gcv_gaze_weights_parse (GBytes *bytes, GError **error)
{
  g_autoptr (GcvSafetensors) file = gcv_safetensors_new (bytes, error);
  g_autoptr (GcvGazeWeights) weights = g_new0 (GcvGazeWeights, 1);

  if (!file || !read_network (weights, file, error))
    return NULL;

  const gint features = weights->model.layers[weights->model.count - 1].outputs;
  weights->head = gcv_safetensors_read (
      file, "head.weight", (const gint[]){ GCV_GAZE_SUBCELLS, features, 1, 1, 0 }, error);
  if (!weights->head)
    return NULL;
  weights->centre_bias = gcv_safetensors_read (file, "centre_bias", (const gint[]){ 2, 0 }, error);
  if (!weights->centre_bias)
    return NULL;

  const gint tensors = 2 * weights->model.count + 2;
  if (gcv_safetensors_count (file) != (guint) tensors) {
    gcv_refuse (
        error, _ ("it has %u tensors, and the network %d"), gcv_safetensors_count (file), tensors);
    return NULL;
  }
  return g_steal_pointer (&weights);
}

static GcvGazeWeights *
load_file (const gchar *path, GError **error)
{
  g_autofree guint8 *data = g_malloc (LARGEST_FILE);
  FILE *stream = fopen (path, "rbe");
  const gsize size = stream ? fread (data, 1, LARGEST_FILE, stream) : 0;
  const gint failure = !stream || ferror (stream) ? errno : 0;

  if (stream)
    (void) fclose (stream);
  if (failure || size == LARGEST_FILE) {
    gcv_refuse (
        error, "%s", failure ? g_strerror (failure) : _ ("it is too large for this network"));
    return NULL;
  }

  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  return gcv_gaze_weights_parse (bytes, error);
}

GcvGazeWeights *
gcv_gaze_weights_load (const gchar *path, GError **error)
{
  if (!path) {
    g_autoptr (GBytes) bytes = g_bytes_new_static (built_in, sizeof built_in);

    return gcv_gaze_weights_parse (bytes, error);
  }

  GcvGazeWeights *weights = load_file (path, error);
  g_autofree gchar *name = g_filename_display_name (path);
  if (!weights)
    g_prefix_error (error, _ ("Cannot use the weights file \"%s\": "), name);
  return weights;
}

void
gcv_gaze_weights_free (GcvGazeWeights *weights)
{
  gcv_nn_model_clear (&weights->model);
  g_free (weights->head);
  g_free (weights->centre_bias);
  g_free (weights);
}
