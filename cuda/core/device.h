/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where memory lives and work runs: the CPU, or one CUDA context. Every call is thread-safe. */
#pragma once

#include "cuda/core/admission.h"
#include "cuda/core/error.h"

G_BEGIN_DECLS

#define GCV_MEMORY_ALIGNMENT 256

typedef enum
{
  GCV_BACKEND_CPU,
  GCV_BACKEND_CUDA,
} GcvBackend;

typedef enum
{
  /* For the back end alone. */
  GCV_MEMORY_DEVICE,
  /* Host memory that kernels reach at the same address, over the bus. */
  GCV_MEMORY_PINNED,
} GcvMemoryKind;

typedef struct _GcvDevice GcvDevice;

/* Memory on loan from a device's cache, with undefined contents, aligned to 256 bytes. */
typedef struct
{
  gpointer data;
  gsize size;
} GcvBlock;

/* Fails with GCV_ERROR_UNAVAILABLE and the reason, unless there is a driver and a GPU. */
gboolean gcv_cuda_load (GError **error);
/* The same, unless GPU @device_id (-1: the first) can be
 * used. Creates no context. */
gboolean gcv_cuda_probe (gint device_id, GError **error);

GcvDevice *gcv_device_new_cpu (void);
/* On the primary context of GPU @device_id. */
GcvDevice *gcv_device_new_cuda (gint device_id, GError **error);
/* On someone else's CUcontext. Takes @owner, also on failure, and keeps it until the device and
 * all its memory are gone. Callers that borrow the same context get the same device. */
GcvDevice *gcv_device_new_borrowed (
    gpointer cu_context, gpointer owner, GDestroyNotify release_owner, GError **error);
GcvDevice *gcv_device_ref (GcvDevice *device);
void gcv_device_unref (GcvDevice *device);

/* The CUcontext, or NULL on the CPU. */
gpointer gcv_device_get_handle (const GcvDevice *device);
GcvBackend gcv_device_get_backend (const GcvDevice *device);
const gchar *gcv_device_get_name (const GcvDevice *device);
/* 0 on the CPU. */
gint gcv_device_get_multiprocessors (const GcvDevice *device);
/* The most shared memory that one block may ask for, in bytes. */
gsize gcv_device_get_shared_memory_limit (const GcvDevice *device);

/* For its live videos. */
GcvAdmission *gcv_device_get_admission (GcvDevice *device);

/* Whether this thread sleeps while it waits for a GPU. That frees its core, but it wakes some 0.1
 * ms later than one that spins, as threads do at first. Returns what held before. */
gboolean gcv_set_waits_sleep (gboolean sleep);
gboolean gcv_get_waits_sleep (void);

/* Once a video runs steadily these two allocate and free nothing. */
GcvBlock *gcv_device_take_block (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error);
void gcv_device_return_block (GcvDevice *device, GcvBlock *block);
/* Frees the blocks that are not on loan. */
void gcv_device_trim (GcvDevice *device);
/* The same, unless that would stall other live videos. Their requests then free the blocks slowly.
 */
void gcv_device_trim_if_quiet (GcvDevice *device);

/* Both return when the copy is complete. They do not wait for any stream's work. */
gboolean gcv_device_upload (
    GcvDevice *device, gpointer to, gconstpointer from_host, gsize size, GError **error);
gboolean gcv_device_download (
    GcvDevice *device, gpointer to_host, gconstpointer from, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvDevice, gcv_device_unref)

G_END_DECLS
