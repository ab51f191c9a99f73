/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/array.h"

typedef struct
{
  GcvArray array;
  GcvBlock *block;
  /* The size it was made with. Host copies ask for that too, so they always hit the cache. */
  gsize capacity;
  GMutex lock;
  GcvBlock *host_copy;
} Storage;

static const struct
{
  const gchar *name;
  gsize size;
} types[] = {
  [GCV_TYPE_U8] = { "uint8", 1 },
  [GCV_TYPE_I32] = { "int32", 4 },
  [GCV_TYPE_U32] = { "uint32", 4 },
  [GCV_TYPE_I64] = { "int64", 8 },
  [GCV_TYPE_F32] = { "float32", 4 },
};

gsize
gcv_type_get_size (GcvType type)
{
  return types[type].size;
}

const gchar *
gcv_type_get_name (GcvType type)
{
  return types[type].name;
}

gsize
gcv_array_get_size (const GcvArray *array)
{
  return gcv_type_get_size (array->type) * array->rows *
      (array->dimensions == 1 ? 1 : array->columns);
}

GcvArray *
gcv_array_new (GcvStream *stream, GcvType type, gint rows, gint columns, GError **error)
{
  GcvArray array = { gcv_stream_get_device (stream), NULL, type, rows, columns,
    columns > 0 ? 2 : 1 };
  const gsize size = gcv_array_get_size (&array);
  GcvBlock *block = gcv_device_take_block (array.device, GCV_MEMORY_DEVICE, size, error);

  if (!block)
    return NULL;

  Storage *storage = g_atomic_rc_box_new0 (Storage);
  array.data = block->data;
  storage->array = array;
  storage->block = block;
  storage->capacity = size;
  g_mutex_init (&storage->lock);
  gcv_device_ref (array.device);
  return &storage->array;
}

GcvArray *
gcv_array_new_from_host (
    GcvStream *stream, GcvType type, gint rows, gint columns, gconstpointer values, GError **error)
{
  g_autoptr (GcvArray) array = gcv_array_new (stream, type, rows, columns, error);

  if (!array ||
      !gcv_device_upload (array->device, array->data, values, gcv_array_get_size (array), error))
    return NULL;
  return g_steal_pointer (&array);
}

GcvArray *
gcv_array_ref (GcvArray *array)
{
  return g_atomic_rc_box_acquire (array);
}

static void
storage_clear (gpointer data)
{
  Storage *storage = data;
  GcvDevice *device = storage->array.device;

  if (storage->host_copy)
    gcv_device_return_block (device, storage->host_copy);
  gcv_device_return_block (device, storage->block);
  g_mutex_clear (&storage->lock);
  gcv_device_unref (device);
}

void
gcv_array_unref (GcvArray *array)
{
  g_atomic_rc_box_release_full (array, storage_clear);
}

void
gcv_array_shrink (GcvArray *array, gint rows, gint columns)
{
  g_return_if_fail (rows >= 0 && rows <= array->rows && columns >= 0 && columns <= array->columns);
  array->rows = rows;
  array->columns = columns;
}

gconstpointer
gcv_array_read (GcvArray *array, GError **error)
{
  Storage *storage = (Storage *) array;

  if (gcv_device_get_backend (array->device) == GCV_BACKEND_CPU)
    return array->data;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&storage->lock);
  if (!storage->host_copy) {
    GcvBlock *copy =
        gcv_device_take_block (array->device, GCV_MEMORY_PINNED, storage->capacity, error);

    if (!copy)
      return NULL;
    if (!gcv_device_download (
            array->device, copy->data, array->data, gcv_array_get_size (array), error)) {
      gcv_device_return_block (array->device, copy);
      return NULL;
    }
    storage->host_copy = copy;
  }
  return storage->host_copy->data;
}

GcvArray *
gcv_array_import (GcvArray *array, GcvStream *stream, GError **error)
{
  if (array->device == gcv_stream_get_device (stream))
    return gcv_array_ref (array);

  gconstpointer values = gcv_array_read (array, error);
  if (!values)
    return NULL;
  return gcv_array_new_from_host (stream, array->type, array->rows, array->columns, values, error);
}
