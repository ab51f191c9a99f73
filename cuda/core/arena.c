/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/arena.h"
#include "cuda/core/device-private.h"

typedef struct
{
  GcvMemoryKind kind;
  gpointer data;
} Allocation;

struct _GcvArena
{
  GcvDevice *device;
  GArray *allocations;
  GError *error;
};

GcvArena *
gcv_arena_new (GcvStream *stream)
{
  GcvArena *arena = g_new0 (GcvArena, 1);

  arena->device = gcv_device_ref (gcv_stream_get_device (stream));
  arena->allocations = g_array_new (FALSE, FALSE, sizeof (Allocation));
  return arena;
}

void
gcv_arena_free (GcvArena *arena)
{
  for (guint i = 0; i < arena->allocations->len; i++) {
    const Allocation *allocation = &g_array_index (arena->allocations, Allocation, i);

    arena->device->klass->release (arena->device, allocation->kind, allocation->data);
  }
  g_array_unref (arena->allocations);
  g_clear_error (&arena->error);
  gcv_device_unref (arena->device);
  g_free (arena);
}

/* Each request is an allocation of its own, so that sanitizers see an overrun. */
gpointer
gcv_arena_alloc (GcvArena *arena, GcvMemoryKind kind, gsize size)
{
  GcvDevice *device = arena->device;

  if (arena->error)
    return NULL;

  size = MAX (size, 1);
  const Allocation allocation = { kind, gcv_device_allocate (device, kind, size, &arena->error) };
  if (!allocation.data)
    return NULL;
  g_array_append_val (arena->allocations, allocation);

  if (kind == GCV_MEMORY_PINNED)
    return memset (allocation.data, 0, size);
  return device->klass->clear (device, allocation.data, size, &arena->error) ? allocation.data
                                                                             : NULL;
}

gpointer
gcv_arena_upload (GcvArena *arena, gconstpointer data, gsize size)
{
  gpointer copy = gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, size);

  return copy && gcv_device_upload (arena->device, copy, data, size, &arena->error) ? copy : NULL;
}

gboolean
gcv_arena_check (GcvArena *arena, GError **error)
{
  if (!arena->error)
    return TRUE;
  g_propagate_error (error, g_error_copy (arena->error));
  return FALSE;
}
