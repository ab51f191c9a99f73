/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/arena.h"
#include "cuda/core/device-private.h"

#ifdef HAVE_CUDA
#include "cuda/core/stream-cuda.h"
#endif

typedef struct
{
  GcvMemoryKind kind;
  gpointer data;
} Allocation;

/* The memory of one or more arenas. */
typedef struct
{
  GcvDevice *device;
  /* NULL if it is not for sharing. */
  gchar *layout;
  /* Under the lock of the list of stores. */
  gint users;

  GMutex lock;
  GArray *allocations;
  const GcvArena *last_user;
} Store;

struct _GcvArena
{
  GcvStream *stream;
  Store *store;
  guint requests;
  GError *error;
};

static GMutex stores_lock;
static GSList *shared_stores;

static Store *
store_new (GcvDevice *device)
{
  Store *store = g_new0 (Store, 1);

  store->device = gcv_device_ref (device);
  store->allocations = g_array_new (FALSE, FALSE, sizeof (Allocation));
  g_mutex_init (&store->lock);
  return store;
}

static void
store_free (Store *store)
{
  for (guint i = 0; i < store->allocations->len; i++) {
    const Allocation *allocation = &g_array_index (store->allocations, Allocation, i);

    store->device->klass->release (store->device, allocation->kind, allocation->data);
  }
  g_array_unref (store->allocations);
  g_mutex_clear (&store->lock);
  gcv_device_unref (store->device);
  g_free (store->layout);
  g_free (store);
}

static GcvArena *
arena_new (GcvStream *stream, Store *store)
{
  GcvArena *arena = g_new (GcvArena, 1);

  *arena = (GcvArena){ .stream = stream, .store = store };
  store->users++;
  return arena;
}

GcvArena *
gcv_arena_new (GcvStream *stream)
{
  return arena_new (stream, store_new (gcv_stream_get_device (stream)));
}

/* The one with the fewest users, or NULL if there is room for another. */
static Store *
find_store (const GcvDevice *device, const gchar *layout)
{
  Store *best = NULL;
  gint count = 0;

  for (const GSList *item = shared_stores; item; item = item->next) {
    Store *store = item->data;

    if (store->device == device && g_str_equal (store->layout, layout)) {
      best = best && best->users <= store->users ? best : store;
      count++;
    }
  }
  return count < GCV_VIDEOS_AT_ONCE ? NULL : best;
}

GcvArena *
gcv_arena_new_shared (GcvStream *stream, const gchar *format, ...)
{
  GcvDevice *device = gcv_stream_get_device (stream);
  va_list arguments;

  /* The CPU works as it submits, so its users would take turns. */
  if (gcv_device_get_backend (device) == GCV_BACKEND_CPU)
    return gcv_arena_new (stream);

  va_start (arguments, format);
  g_autofree gchar *layout = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stores_lock);
  Store *store = find_store (device, layout);
  if (!store) {
    store = store_new (device);
    store->layout = g_steal_pointer (&layout);
    shared_stores = g_slist_prepend (shared_stores, store);
  }
  return arena_new (stream, store);
}

void
gcv_arena_free (GcvArena *arena)
{
  Store *store = arena->store;

  g_mutex_lock (&store->lock);
  if (store->last_user == arena)
    store->last_user = NULL;
  g_mutex_unlock (&store->lock);

  g_mutex_lock (&stores_lock);
  const gboolean last = --store->users == 0;
  if (last)
    shared_stores = g_slist_remove (shared_stores, store);
  g_mutex_unlock (&stores_lock);

  if (last)
    store_free (store);
  g_clear_error (&arena->error);
  g_free (arena);
}

gboolean
gcv_arena_submit (GcvArena *arena, GError **error)
{
  Store *store = arena->store;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&store->lock);

#ifdef HAVE_CUDA
  if (store->last_user && store->last_user != arena &&
      !gcv_stream_follow_handle (
          arena->stream, gcv_stream_get_handle (store->last_user->stream), error))
    return FALSE;
#endif
  store->last_user = arena;
  return gcv_stream_submit (arena->stream, error);
}

/* Each request is an allocation of its own, so that sanitizers see an overrun. */
static gboolean
add_allocation (Store *store, GcvMemoryKind kind, gsize size, GError **error)
{
  GcvDevice *device = store->device;
  const Allocation allocation = { kind, gcv_device_allocate (device, kind, size, error) };

  if (!allocation.data)
    return FALSE;
  if (kind == GCV_MEMORY_PINNED) {
    memset (allocation.data, 0, size);
  } else if (!device->klass->clear (device, allocation.data, size, error)) {
    device->klass->release (device, kind, allocation.data);
    return FALSE;
  }
  g_array_append_val (store->allocations, allocation);
  return TRUE;
}

gpointer
gcv_arena_alloc (GcvArena *arena, GcvMemoryKind kind, gsize size)
{
  Store *store = arena->store;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&store->lock);

  if (arena->error ||
      (arena->requests == store->allocations->len &&
          !add_allocation (store, kind, MAX (size, 1), &arena->error)))
    return NULL;
  return g_array_index (store->allocations, Allocation, arena->requests++).data;
}

gpointer
gcv_arena_upload (GcvArena *arena, gconstpointer data, gsize size)
{
  gpointer copy = gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, size);

  return copy && gcv_device_upload (arena->store->device, copy, data, size, &arena->error) ? copy
                                                                                           : NULL;
}

gboolean
gcv_arena_check (GcvArena *arena, GError **error)
{
  if (!arena->error)
    return TRUE;
  g_propagate_error (error, g_error_copy (arena->error));
  return FALSE;
}
