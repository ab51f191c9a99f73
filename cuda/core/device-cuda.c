/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A CUDA context as a device. The driver is loaded on first use, so that the plugin loads on a
 * machine without one. */
#include "cuda/core/device-cuda.h"
#include "cuda/core/device-private.h"
#include "cuda/core/kernel-probe.h"

#include <cuda.h>
#include <glib/gi18n-lib.h>
#include <gmodule.h>

/* A smaller one is over before a thread has gone to sleep. */
#define SMALLEST_SLEEPING_COPY ((gsize) 512 * 1024)
/* The fastest PCIe links. */
#define COPY_BYTES_PER_US 50000
#define SHORTEST_SLEEP_US 50
#define LONGEST_SLEEP_US 2000
#define OLDEST_COMPUTE_CAPABILITY 75
#define OLDEST_SHARED_MEMORY_LIMIT ((gsize) 64 * 1024)

typedef struct
{
  gpointer object;
  GDestroyNotify release;
} Owner;

typedef struct
{
  GcvDevice device;
  Owner owner;
  /* One for each GcvDirection, since the two copy engines work at once. */
  cudaStream_t streams[2];
} CudaDevice;

static struct
{
  GModule *module;
  CUresult (*get_device) (CUdevice *device, int ordinal);
  CUresult (*retain_primary) (CUcontext *context, CUdevice device);
  CUresult (*release_primary) (CUdevice device);
  CUresult (*push) (CUcontext context);
  CUresult (*pop) (CUcontext *context);
  CUresult (*get_current_device) (CUdevice *device);
  CUresult (*update_node) (
      CUgraphExec graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters);
} driver;

static gpointer
load_driver (gpointer unused)
{
  GModule *module = driver.module =
      g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);

  if (module && g_module_symbol (module, "cuDeviceGet", (gpointer *) &driver.get_device) &&
      g_module_symbol (module, "cuDevicePrimaryCtxRetain", (gpointer *) &driver.retain_primary) &&
      g_module_symbol (
          module, "cuDevicePrimaryCtxRelease_v2", (gpointer *) &driver.release_primary) &&
      g_module_symbol (module, "cuCtxPushCurrent_v2", (gpointer *) &driver.push) &&
      g_module_symbol (module, "cuCtxPopCurrent_v2", (gpointer *) &driver.pop) &&
      g_module_symbol (module, "cuCtxGetDevice", (gpointer *) &driver.get_current_device) &&
      g_module_symbol (
          module, "cuGraphExecKernelNodeSetParams_v2", (gpointer *) &driver.update_node))
    return module;
  return NULL;
}

gboolean
gcv_cuda_check_at (
    cudaError_t status, const gchar *call, const GcvErrorOrigin *origin, GError **error)
{
  if (G_LIKELY (status == cudaSuccess))
    return TRUE;

  GcvErrorOrigin coded = *origin;
  coded.domain = GCV_ERROR;
  coded.code = status == cudaErrorMemoryAllocation ? GCV_ERROR_NO_MEMORY : GCV_ERROR_CUDA;
  return gcv_set_error_at (
      error, &coded, _ ("The GPU failed in %s: %s."), call, cudaGetErrorString (status));
}

static gint
get_attribute (gint device_id, enum cudaDeviceAttr attribute)
{
  gint value = 0;

  return cudaDeviceGetAttribute (&value, attribute, device_id) == cudaSuccess ? value : 0;
}

static gint
get_compute_capability (gint device_id)
{
  return 10 * get_attribute (device_id, cudaDevAttrComputeCapabilityMajor) +
      get_attribute (device_id, cudaDevAttrComputeCapabilityMinor);
}

gboolean
gcv_cuda_load (GError **error)
{
  static GOnce driver_loaded = G_ONCE_INIT;
  gint count = 0;

  if (!g_once (&driver_loaded, load_driver, NULL)) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
        _ ("No NVIDIA driver is installed (libcuda.so.1 was not found)."));
    return FALSE;
  }

  const cudaError_t status = cudaGetDeviceCount (&count);
  if (status != cudaSuccess) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE, _ ("No GPU can be used: %s."),
        cudaGetErrorString (status));
    return FALSE;
  }

  return TRUE;
}

gboolean
gcv_cuda_probe (gint device_id, GError **error)
{
  gint count = 0;

  if (!gcv_cuda_load (error) || !GCV_CUDA_CALL (error, cudaGetDeviceCount, &count))
    return FALSE;

  device_id = MAX (device_id, 0);
  if (device_id >= count) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
        _ ("There is no CUDA device %d: the highest id on this machine is %d."), device_id,
        count - 1);
    return FALSE;
  }

  const gint capability = get_compute_capability (device_id);
  if (capability < OLDEST_COMPUTE_CAPABILITY) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
        _ ("CUDA device %d has compute capability %d.%d, and 7.5 or later is needed."), device_id,
        capability / 10, capability % 10);
    return FALSE;
  }
  return TRUE;
}

void
gcv_device_push (GcvDevice *device)
{
  driver.push (device->handle);
}

void
gcv_device_pop (GcvDevice *device)
{
  driver.pop (NULL);
}

gboolean
gcv_cuda_update_node (cudaGraphExec_t graph, cudaGraphNode_t node, cudaFunction_t function,
    const struct cudaKernelNodeParams *parameters, GError **error)
{
  const dim3 grid = parameters->gridDim, block = parameters->blockDim;
  const CUDA_KERNEL_NODE_PARAMS launch = { function, grid.x, grid.y, grid.z, block.x, block.y,
    block.z, parameters->sharedMemBytes, .kernelParams = parameters->kernelParams };

  return gcv_cuda_check ((cudaError_t) driver.update_node (graph, node, &launch),
      "cuGraphExecKernelNodeSetParams", error);
}

/* Sleeps on a timer. A blocking event costs more CPU time, since its interrupt wakes a thread of
 * the driver's, which then wakes this one. */
gboolean
gcv_cuda_wait (cudaStream_t handle, gint64 *expected_us, GError **error)
{
  if (gcv_get_waits_sleep ()) {
    gint64 slept = MAX (*expected_us, SHORTEST_SLEEP_US);

    g_usleep (slept);
    /* Probes for a shorter time, until that costs a second sleep. */
    *expected_us = slept - slept / 32;
    while (cudaStreamQuery (handle) == cudaErrorNotReady) {
      const gint64 more = CLAMP (slept / 4, SHORTEST_SLEEP_US, LONGEST_SLEEP_US);

      g_usleep (more);
      slept += more;
      *expected_us = MIN (slept, LONGEST_SLEEP_US);
    }
  }
  return GCV_CUDA_CALL (error, cudaStreamSynchronize, handle);
}

static gpointer
cuda_allocate (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error)
{
  gpointer data = NULL;

  gcv_device_push (device);
  const cudaError_t status = kind == GCV_MEMORY_DEVICE
      ? cudaMalloc (&data, size)
      : cudaHostAlloc (&data, size, cudaHostAllocMapped | cudaHostAllocPortable);
  gcv_device_pop (device);

  if (status == cudaSuccess)
    return data;
  gcv_set_error (error, GCV_ERROR, GCV_ERROR_NO_MEMORY,
      kind == GCV_MEMORY_DEVICE ? _ ("Could not get %.1f MB of GPU memory: %s.")
                                : _ ("Could not get %.1f MB of pinned host memory: %s."),
      (gdouble) size / 1e6, cudaGetErrorString (status));
  return NULL;
}

static void
cuda_release (GcvDevice *device, GcvMemoryKind kind, gpointer data)
{
  gcv_device_push (device);
  if (kind == GCV_MEMORY_DEVICE)
    cudaFree (data);
  else
    cudaFreeHost (data);
  gcv_device_pop (device);
}

static gboolean
cuda_clear (GcvDevice *device, gpointer data, gsize size, GError **error)
{
  cudaStream_t stream = ((CudaDevice *) device)->streams[GCV_TO_DEVICE];

  gcv_device_push (device);
  const gboolean ok = GCV_CUDA_CALL (error, cudaMemsetAsync, data, 0, size, stream) &&
      GCV_CUDA_CALL (error, cudaStreamSynchronize, stream);
  gcv_device_pop (device);
  return ok;
}

static gboolean
cuda_copy (GcvDevice *device, GcvDirection direction, gpointer to, gconstpointer from, gsize size,
    GError **error)
{
  cudaStream_t stream = ((CudaDevice *) device)->streams[direction];
  const gboolean upload = direction == GCV_TO_DEVICE;
  gint64 expected_us = (gint64) (size / COPY_BYTES_PER_US);

  gcv_trace_begin (upload ? "upload" : "download");
  gcv_device_push (device);
  const gboolean ok = GCV_CUDA_CALL (error, cudaMemcpyAsync, to, from, size,
                          upload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost, stream) &&
      (size < SMALLEST_SLEEPING_COPY ? GCV_CUDA_CALL (error, cudaStreamSynchronize, stream)
                                     : gcv_cuda_wait (stream, &expected_us, error));
  gcv_device_pop (device);
  gcv_trace_end ();
  return ok;
}

static void
cuda_finalize (GcvDevice *device)
{
  CudaDevice *self = (CudaDevice *) device;

  gcv_device_push (device);
  for (guint i = 0; i < G_N_ELEMENTS (self->streams); i++) {
    if (self->streams[i])
      cudaStreamDestroy (self->streams[i]);
  }
  gcv_device_pop (device);
  if (self->owner.release)
    self->owner.release (self->owner.object);
  g_free (self);
}

/* A green context has only some of its GPU's. */
static gint
count_multiprocessors (CUcontext context, const struct cudaDeviceProp *properties)
{
#if CUDA_VERSION >= 12040
  __typeof__ (cuCtxGetDevResource) *get_resource = NULL;
  CUdevResource resource = { 0 };

  if (g_module_symbol (driver.module, "cuCtxGetDevResource", (gpointer *) &get_resource) &&
      get_resource (context, &resource, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS)
    return (gint) resource.sm.smCount;
#endif
  return properties->multiProcessorCount;
}

/* Runs with the context pushed. */
static gboolean
cuda_open (CudaDevice *self, GError **error)
{
  GcvDevice *device = &self->device;
  struct cudaDeviceProp properties;
  CUdevice id = 0;
  gint built_for = 0;

  driver.get_current_device (&id);
  if (!gcv_cuda_probe (id, error) ||
      !GCV_CUDA_CALL (error, cudaGetDeviceProperties, &properties, id))
    return FALSE;

  g_strlcpy (device->name, properties.name, sizeof device->name);
  device->multiprocessors = count_multiprocessors (device->handle, &properties);
  device->shared_memory_limit = get_attribute (id, cudaDevAttrMaxSharedMemoryPerBlockOptin);

  const cudaError_t status = gcv_probe_kernels (&built_for);
  if (status != cudaSuccess) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_UNAVAILABLE,
        _ ("This plugin's kernels do not load on the %s: %s."), device->name,
        cudaGetErrorString (status));
    return FALSE;
  }

  /* So that a build for the oldest cards takes their paths on any card, and can be tested there. */
  if (built_for == OLDEST_COMPUTE_CAPABILITY)
    device->shared_memory_limit = MIN (device->shared_memory_limit, OLDEST_SHARED_MEMORY_LIMIT);

  for (guint i = 0; i < G_N_ELEMENTS (self->streams); i++) {
    if (!GCV_CUDA_CALL (error, cudaStreamCreateWithFlags, &self->streams[i], cudaStreamNonBlocking))
      return FALSE;
  }
  return TRUE;
}

/* Steals *@data, an Owner, if it succeeds. */
static GcvDevice *
cuda_create (gpointer handle, gpointer data, GError **error)
{
  static const GcvDeviceClass cuda_class = { GCV_BACKEND_CUDA, cuda_allocate, cuda_release,
    cuda_clear, cuda_copy, cuda_finalize };
  CudaDevice *self = g_new0 (CudaDevice, 1);
  Owner *owner = data;

  self->device.klass = &cuda_class;
  self->device.handle = handle;

  gcv_device_push (&self->device);
  const gboolean ok = cuda_open (self, error);
  gcv_device_pop (&self->device);
  if (!ok) {
    cuda_finalize (&self->device);
    return NULL;
  }

  self->owner = *owner;
  owner->release = NULL;
  return &self->device;
}

GcvDevice *
gcv_device_new_borrowed (
    gpointer cu_context, gpointer owner_object, GDestroyNotify release_owner, GError **error)
{
  Owner owner = { owner_object, release_owner };
  GcvDevice *device = NULL;

  if (gcv_cuda_load (error))
    device = gcv_device_intern (cu_context, cuda_create, &owner, error);
  if (owner.release)
    owner.release (owner.object);
  return device;
}

static void
release_primary_context (gpointer device)
{
  driver.release_primary (GPOINTER_TO_INT (device));
}

GcvDevice *
gcv_device_new_cuda (gint device_id, GError **error)
{
  CUcontext context = NULL;
  CUdevice device = 0;

  if (!gcv_cuda_probe (device_id, error))
    return NULL;

  CUresult status = driver.get_device (&device, MAX (device_id, 0));
  if (status == CUDA_SUCCESS)
    status = driver.retain_primary (&context, device);
  /* The runtime's codes are a superset of the driver's. */
  if (!gcv_cuda_check ((cudaError_t) status, "cuDevicePrimaryCtxRetain", error))
    return NULL;

  return gcv_device_new_borrowed (
      context, GINT_TO_POINTER (device), release_primary_context, error);
}
