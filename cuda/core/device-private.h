/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a back end fills in to be a device. */
#pragma once

#include "cuda/core/device.h"

G_BEGIN_DECLS

typedef enum
{
  GCV_TO_DEVICE,
  GCV_TO_HOST,
} GcvDirection;

typedef struct
{
  GcvBackend backend;
  gpointer (*allocate) (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error);
  void (*release) (GcvDevice *device, GcvMemoryKind kind, gpointer data);
  gboolean (*clear) (GcvDevice *device, gpointer data, gsize size, GError **error);
  gboolean (*copy) (GcvDevice *device, GcvDirection direction, gpointer to, gconstpointer from,
      gsize size, GError **error);
  void (*finalize) (GcvDevice *device);
} GcvDeviceClass;

struct _GcvDevice
{
  const GcvDeviceClass *klass;
  /* The CUcontext, or NULL. There is one device for each. */
  gpointer handle;
  gchar name[256];
  gint multiprocessors;
  gsize shared_memory_limit;

  /* Under the lock of the list of devices. */
  gint references;

  GcvAdmission admission;

  GMutex cache_lock;
  GQueue idle_blocks;
  guint64 requests;
  gint64 last_freed;
};

/* If memory is short, frees the idle blocks and tries again. */
gpointer gcv_device_allocate (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error);

/* Returns a reference to the device for @handle. If there is none, @create makes it. */
GcvDevice *gcv_device_intern (gpointer handle,
    GcvDevice *(*create) (gpointer handle, gpointer data, GError **error), gpointer data,
    GError **error);

G_END_DECLS
