/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A libFuzzer entry point for the weights reader.
 *
 * Build it with cuda/core/error.c, cuda/nn/{model,safetensors}.c and cuda/saliency/gaze/weights.c,
 * against GLib, Jansson and libm. It needs the source folder and a build folder on the include
 * path, for config.h (with -include) and cuda/saliency/gaze/gaze.inc.
 * cuda/saliency/gaze/gaze.safetensors is a seed. */
#include "cuda/saliency/gaze/weights.h"

int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GcvGazeWeights) weights = gcv_gaze_weights_parse (bytes, &error);

  g_assert_true (!weights != !error);
  g_assert_true (weights || g_utf8_validate (error->message, -1, NULL));
  for (gint i = 0; weights && i < weights->model.count; i++)
    g_free (gcv_nn_layer_pack (&weights->model.layers[i], GCV_NN_CHANNEL_BLOCK));
  return 0;
}
