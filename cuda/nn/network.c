/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/nn/network.h"
#include "cuda/nn/stages.h"

#include <glib/gi18n-lib.h>

/* One model on one device. */
typedef struct _GcvNnWeights
{
  gint users;
  GcvDevice *device;
  GBytes *source;
  GcvArena *arena;
  GcvNnLayer layers[GCV_NN_MAX_LAYERS];
} GcvNnWeights;

static GMutex weights_lock;
static GSList *weights_in_use;

static GcvNnWeights *
share_weights (
    GcvStream *stream, const GcvNnStages *stages, const GcvNnModel *model, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&weights_lock);
  GcvDevice *device = gcv_stream_get_device (stream);

  for (const GSList *link = weights_in_use; link; link = link->next) {
    GcvNnWeights *weights = link->data;

    if (weights->device == device && g_bytes_equal (weights->source, model->source)) {
      weights->users++;
      return weights;
    }
  }

  g_autofree GcvNnWeights *weights = g_new0 (GcvNnWeights, 1);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  for (gint i = 0; i < model->count; i++)
    weights->layers[i] = stages->upload (arena, &model->layers[i], i == 0);
  if (!gcv_arena_check (arena, error))
    return NULL;

  weights->users = 1;
  weights->device = device;
  weights->source = g_bytes_ref (model->source);
  weights->arena = g_steal_pointer (&arena);
  weights_in_use = g_slist_prepend (weights_in_use, weights);
  return g_steal_pointer (&weights);
}

static void
release_weights (GcvNnWeights *weights)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&weights_lock);

  if (--weights->users > 0)
    return;
  weights_in_use = g_slist_remove (weights_in_use, weights);
  gcv_arena_free (weights->arena);
  g_bytes_unref (weights->source);
  g_free (weights);
}

static const GcvNnStages *
find_stages (const GcvStream *stream, GError **error)
{
  if (gcv_stream_get_backend (stream) == GCV_BACKEND_CPU)
    return &gcv_nn_stages_cpu;
#ifdef HAVE_CUDNN
  return &gcv_nn_stages_cuda;
#else
  gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
      _ ("The gaze model needs cuDNN to run on a GPU, and this plugin was built without it"));
  return NULL;
#endif
}

GcvNetwork *
gcv_network_new (GcvStream *stream, GcvArena *arena, const GcvNnModel *model, const gfloat *picture,
    gint width, gint height, GError **error)
{
  g_autoptr (GcvNetwork) self = g_new0 (GcvNetwork, 1);

  if (!(self->stages = find_stages (stream, error)) ||
      !(self->weights = share_weights (stream, self->stages, model, error)))
    return NULL;

  self->stream = stream;
  self->layers = self->weights->layers;
  self->count = model->count;
  self->picture = picture;
  self->features[0] = (GcvFeatures){ .width = width, height, GCV_NN_COLOURS };
  for (gint i = 0; i < self->count; i++) {
    width /= self->layers[i].stride;
    height /= self->layers[i].stride;
    self->features[i + 1] = (GcvFeatures){ .width = width, height, self->layers[i].outputs };
  }
  return self->stages->prepare (self, arena, error) ? g_steal_pointer (&self) : NULL;
}

void
gcv_network_free (GcvNetwork *self)
{
  if (self->plans)
    self->free_plans (self->plans);
  g_clear_pointer (&self->weights, release_weights);
  g_free (self);
}

GcvFeatures
gcv_network_get_output (const GcvNetwork *self, gint layer)
{
  return self->features[layer + 1];
}

gboolean
gcv_network_run (GcvNetwork *self, gint begin, gint end, GError **error)
{
  return self->stages->run (self, begin, end, error);
}
