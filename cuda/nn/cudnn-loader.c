/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/nn/cudnn-loader.h"

#include <glib/gi18n-lib.h>
#include <gmodule.h>

#include "cuda/core/error.h"

#define LIBRARY "libcudnn.so." G_STRINGIFY (CUDNN_MAJOR)

static GcvCudnn functions;

/* Returns why it failed, or NULL. */
static gpointer
load (gpointer unused)
{
  GModule *module = g_module_open (LIBRARY, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);

  if (!module)
    return g_strdup (g_module_error ());
  g_module_make_resident (module);

#define LOOK_UP(name) \
  if (!g_module_symbol (module, "cudnn" #name, (gpointer *) &functions.name)) \
    return g_strdup (g_module_error ());
  GCV_CUDNN_FUNCTIONS (LOOK_UP)
#undef LOOK_UP
  return NULL;
}

const GcvCudnn *
gcv_cudnn_load (GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const gchar *failure = g_once (&once, load, NULL);

  if (!failure)
    return &functions;
  gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
      _ ("The gaze model needs cuDNN %d to run on a GPU: %s"), CUDNN_MAJOR, failure);
  return NULL;
}

GcvError
gcv_cudnn_classify (cudnnStatus_t status)
{
  if (CUDNN_STATUS_CATEGORY (status) == CUDNN_STATUS_NOT_SUPPORTED ||
      status == CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH)
    return GCV_ERROR_UNAVAILABLE;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
      status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED)
    return GCV_ERROR_NO_MEMORY;
  return GCV_ERROR_CUDA;
}
