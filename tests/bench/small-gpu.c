/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for a small card with a green context, which changes nothing for other processes. */
#include "tests/bench/bench.h"

#ifdef HAVE_CUDA
#include <cuda.h>
#endif

#if defined(HAVE_CUDA) && CUDA_VERSION >= 12040
#include <gmodule.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

static gpointer
look_up (GModule *driver, const gchar *name)
{
  gpointer function = NULL;

  if (!g_module_symbol (driver, name, &function))
    g_error ("The driver is too old for green contexts: %s", g_module_error ());
  return function;
}

#define CALL(function, ...) \
  (((__typeof__ (function) *) look_up (driver, #function)) (__VA_ARGS__) == CUDA_SUCCESS)

GcvDevice *
bench_small_gpu_new (gint multiprocessors, GstContext **context, GError **error)
{
  if (!gcv_cuda_probe (-1, error))
    return NULL;

  GModule *driver = g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY);
  CUdevResource whole = { 0 }, part = { 0 };
  CUdevResourceDesc description;
  CUgreenCtx green;
  CUcontext handle;
  CUdevice gpu;
  guint parts = 1;

  if (!gst_cuda_load_library () || !CALL (cuDeviceGet, &gpu, 0) ||
      !CALL (cuDeviceGetDevResource, gpu, &whole, CU_DEV_RESOURCE_TYPE_SM) ||
      !CALL (cuDevSmResourceSplitByCount, &part, &parts, &whole, NULL, 0, multiprocessors) ||
      !CALL (cuDevResourceGenerateDesc, &description, &part, 1) ||
      !CALL (cuGreenCtxCreate, &green, description, gpu, CU_GREEN_CTX_DEFAULT_STREAM) ||
      !CALL (cuCtxFromGreenCtx, &handle, green)) {
    gcv_refuse (error, "This GPU cannot set %d multiprocessors apart.", multiprocessors);
    return NULL;
  }

  GstCudaContext *wrapped = gst_cuda_context_new_wrapped (handle, gpu);
  *context = gst_context_new_cuda_context (wrapped);
  return gcv_device_new_borrowed (handle, wrapped, gst_object_unref, error);
}
#else
GcvDevice *
bench_small_gpu_new (gint multiprocessors, GstContext **context, GError **error)
{
  gcv_refuse (error, "--multiprocessors needs a build with CUDA 12.4 or later.");
  return NULL;
}
#endif
