/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU as a device. */
#include "cuda/core/device-private.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

static gpointer
cpu_allocate (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error)
{
  gpointer data = NULL;

  if (posix_memalign (&data, GCV_MEMORY_ALIGNMENT, size) != 0) {
    gcv_set_error (error, GCV_ERROR, GCV_ERROR_NO_MEMORY, _ ("Out of memory: %.1f MB were needed."),
        (gdouble) size / 1e6);
    return NULL;
  }
  return data;
}

static void
cpu_release (GcvDevice *device, GcvMemoryKind kind, gpointer data)
{
  free (data);
}

static gboolean
cpu_clear (GcvDevice *device, gpointer data, gsize size, GError **error)
{
  memset (data, 0, size);
  return TRUE;
}

static gboolean
cpu_copy (GcvDevice *device, GcvDirection direction, gpointer to, gconstpointer from, gsize size,
    GError **error)
{
  memcpy (to, from, size);
  return TRUE;
}

static void
cpu_finalize (GcvDevice *device)
{
  g_free (device);
}

static GcvDevice *
cpu_create (gpointer handle, gpointer data, GError **error)
{
  static const GcvDeviceClass cpu_class = { GCV_BACKEND_CPU, cpu_allocate, cpu_release, cpu_clear,
    cpu_copy, cpu_finalize };
  GcvDevice *device = g_new (GcvDevice, 1);

  *device = (GcvDevice){ .klass = &cpu_class, .name = "CPU" };
  return device;
}

GcvDevice *
gcv_device_new_cpu (void)
{
  return gcv_device_intern (NULL, cpu_create, NULL, NULL);
}

#ifndef HAVE_CUDA
gboolean
gcv_cuda_load (GError **error)
{
  gcv_set_error (
      error, GCV_ERROR, GCV_ERROR_UNAVAILABLE, _ ("This plugin was built without CUDA."));
  return FALSE;
}

gboolean
gcv_cuda_probe (gint device_id, GError **error)
{
  return gcv_cuda_load (error);
}

GcvDevice *
gcv_device_new_cuda (gint device_id, GError **error)
{
  gcv_cuda_probe (device_id, error);
  return NULL;
}
#endif
