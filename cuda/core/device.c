/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of devices, and their block caches. */
#include "cuda/core/device-private.h"

/* A block that has been idle this long belongs to a frame size that is gone. If no other size is
 * missing, so many requests must have passed it over too, since frames may be far apart. */
#define STALE_AFTER_US G_USEC_PER_SEC
#define STALE_AFTER_REQUESTS 1000
/* One of a size that is still in use has served a peak, which may well come again. Freeing stalls
 * the whole GPU, so it is passed over so many times. */
#define SURPLUS_REPRIEVES 30
/* The thousands of blocks that a peak of many videos leaves would take a second to free at once. */
#define FREEING_INTERVAL_US (G_USEC_PER_SEC / 10)

typedef struct
{
  GcvBlock block;
  GcvMemoryKind kind;
  gint64 idle_since;
  guint64 idle_since_request;
  gint reprieves;
  GList link;
} CachedBlock;

static GMutex devices_lock;
static GSList *devices;
static _Thread_local gboolean waits_sleep;

gboolean
gcv_set_waits_sleep (gboolean sleep)
{
  const gboolean before = waits_sleep;

  waits_sleep = sleep;
  return before;
}

gboolean
gcv_get_waits_sleep (void)
{
  return waits_sleep;
}

GcvDevice *
gcv_device_intern (gpointer handle,
    GcvDevice *(*create) (gpointer handle, gpointer data, GError **error), gpointer data,
    GError **error)
{
  GcvDevice *device = NULL;

  g_mutex_lock (&devices_lock);
  for (GSList *item = devices; item && !device; item = item->next) {
    if (((GcvDevice *) item->data)->handle == handle)
      device = item->data;
  }
  if (!device && (device = create (handle, data, error))) {
    gcv_admission_init (&device->admission);
    g_mutex_init (&device->cache_lock);
    devices = g_slist_prepend (devices, device);
  }
  if (device)
    device->references++;
  g_mutex_unlock (&devices_lock);
  return device;
}

GcvDevice *
gcv_device_ref (GcvDevice *device)
{
  g_mutex_lock (&devices_lock);
  device->references++;
  g_mutex_unlock (&devices_lock);
  return device;
}

static void
free_blocks (GcvDevice *device, GQueue *blocks)
{
  GList *link;

  while ((link = g_queue_pop_head_link (blocks))) {
    CachedBlock *cached = link->data;

    device->klass->release (device, cached->kind, cached->block.data);
    g_free (cached);
  }
}

void
gcv_device_trim (GcvDevice *device)
{
  g_mutex_lock (&device->cache_lock);
  GQueue idle = device->idle_blocks;
  g_queue_init (&device->idle_blocks);
  g_mutex_unlock (&device->cache_lock);
  free_blocks (device, &idle);
}

void
gcv_device_trim_if_quiet (GcvDevice *device)
{
  if (gcv_admission_count (&device->admission) <= 1)
    gcv_device_trim (device);
}

void
gcv_device_unref (GcvDevice *device)
{
  g_mutex_lock (&devices_lock);
  const gboolean last = --device->references == 0;
  if (last)
    devices = g_slist_remove (devices, device);
  g_mutex_unlock (&devices_lock);

  if (last) {
    gcv_device_trim (device);
    gcv_admission_clear (&device->admission);
    g_mutex_clear (&device->cache_lock);
    device->klass->finalize (device);
  }
}

gpointer
gcv_device_get_handle (const GcvDevice *device)
{
  return device->handle;
}

GcvBackend
gcv_device_get_backend (const GcvDevice *device)
{
  return device->klass->backend;
}

const gchar *
gcv_device_get_name (const GcvDevice *device)
{
  return device->name;
}

gint
gcv_device_get_multiprocessors (const GcvDevice *device)
{
  return device->multiprocessors;
}

gsize
gcv_device_get_shared_memory_limit (const GcvDevice *device)
{
  return device->shared_memory_limit;
}

GcvAdmission *
gcv_device_get_admission (GcvDevice *device)
{
  return &device->admission;
}

/* Eight classes to a doubling, so that arrays whose length wobbles share blocks. */
static gsize
size_class (gsize size)
{
  const gsize granule = MAX (4096, ((gsize) 1 << g_bit_storage (size)) / 16);

  return (MAX (size, 1) + granule - 1) / granule * granule;
}

static void
make_idle (GcvDevice *device, CachedBlock *cached)
{
  cached->idle_since = g_get_monotonic_time ();
  cached->idle_since_request = device->requests;
  g_queue_push_head_link (&device->idle_blocks, &cached->link);
}

static gboolean
fits (const CachedBlock *cached, GcvMemoryKind kind, gsize size)
{
  return cached->kind == kind && cached->block.size == size;
}

/* Whether one like @old was just taken, or has come back much later. */
static gboolean
is_size_in_use (const GcvDevice *device, const CachedBlock *old, const CachedBlock *taken)
{
  gboolean used = taken && fits (taken, old->kind, old->block.size);

  for (const GList *link = device->idle_blocks.head; link && !used; link = link->next) {
    const CachedBlock *other = link->data;

    used = fits (other, old->kind, old->block.size) && other->reprieves == 0 &&
        other->idle_since - old->idle_since > STALE_AFTER_US / 2;
  }
  return used;
}

/* Takes the most recently used block that fits, and may move a stale one to @stale. */
static CachedBlock *
take_idle_block (GcvDevice *device, GcvMemoryKind kind, gsize size, GQueue *stale)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->cache_lock);
  GQueue *idle = &device->idle_blocks;
  CachedBlock *found = NULL;

  device->requests++;
  for (GList *link = idle->head; link && !found; link = link->next) {
    CachedBlock *cached = link->data;

    if (fits (cached, kind, size))
      found = cached;
  }
  if (found)
    g_queue_unlink (idle, &found->link);

  const gint64 now = g_get_monotonic_time ();
  while (idle->tail && now - device->last_freed >= FREEING_INTERVAL_US) {
    CachedBlock *oldest = idle->tail->data;

    if ((found && device->requests - oldest->idle_since_request < STALE_AFTER_REQUESTS) ||
        now - oldest->idle_since < STALE_AFTER_US)
      break;
    g_queue_unlink (idle, &oldest->link);
    if (oldest->reprieves++ < SURPLUS_REPRIEVES && is_size_in_use (device, oldest, found)) {
      make_idle (device, oldest);
    } else {
      g_queue_push_tail_link (stale, &oldest->link);
      device->last_freed = now;
    }
  }
  return found;
}

gpointer
gcv_device_allocate (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error)
{
  gpointer data = device->klass->allocate (device, kind, size, NULL);

  if (data)
    return data;
  gcv_device_trim (device);
  return device->klass->allocate (device, kind, size, error);
}

GcvBlock *
gcv_device_take_block (GcvDevice *device, GcvMemoryKind kind, gsize size, GError **error)
{
  GQueue stale = G_QUEUE_INIT;

  size = size_class (size);
  CachedBlock *cached = take_idle_block (device, kind, size, &stale);
  free_blocks (device, &stale);
  if (cached)
    return &cached->block;

  gpointer data = gcv_device_allocate (device, kind, size, error);
  if (!data)
    return NULL;

  cached = g_new (CachedBlock, 1);
  *cached = (CachedBlock){ .block = { data, size }, .kind = kind, .link.data = cached };
  return &cached->block;
}

void
gcv_device_return_block (GcvDevice *device, GcvBlock *block)
{
  CachedBlock *cached = (CachedBlock *) block;

  g_mutex_lock (&device->cache_lock);
  cached->reprieves = 0;
  make_idle (device, cached);
  g_mutex_unlock (&device->cache_lock);
}

gboolean
gcv_device_upload (
    GcvDevice *device, gpointer to, gconstpointer from_host, gsize size, GError **error)
{
  return size == 0 || device->klass->copy (device, GCV_TO_DEVICE, to, from_host, size, error);
}

gboolean
gcv_device_download (
    GcvDevice *device, gpointer to_host, gconstpointer from, gsize size, GError **error)
{
  return size == 0 || device->klass->copy (device, GCV_TO_HOST, to_host, from, size, error);
}
