/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result: a dense array by rows that stays on its device until someone reads it.
 *
 * Its maker writes it once; after that it is shared between threads and never changes. It may
 * outlive the stream that made it. Its memory comes from the device's cache, so making one for
 * each frame allocates nothing. */
#pragma once

#include "cuda/core/stream.h"

G_BEGIN_DECLS

typedef enum
{
  GCV_TYPE_U8,
  GCV_TYPE_I32,
  GCV_TYPE_U32,
  GCV_TYPE_I64,
  GCV_TYPE_F32,
} GcvType;

typedef struct
{
  GcvDevice *device;
  /* In the device's memory. */
  gpointer data;
  GcvType type;
  gint rows;
  /* 0 for an array of one dimension. */
  gint columns;
  /* 1 or 2. It stays 2 when an array is shrunk to no columns. */
  gint dimensions;
} GcvArray;

gsize gcv_type_get_size (GcvType type);
/* As NumPy spells it: "uint8", "float32". */
const gchar *gcv_type_get_name (GcvType type);

/* With undefined contents. */
GcvArray *gcv_array_new (GcvStream *stream, GcvType type, gint rows, gint columns, GError **error);
GcvArray *gcv_array_new_from_host (
    GcvStream *stream, GcvType type, gint rows, gint columns, gconstpointer values, GError **error);
GcvArray *gcv_array_ref (GcvArray *array);
void gcv_array_unref (GcvArray *array);

/* For a maker that allocated for the worst case, once it knows the count. The values stay where
 * they are in memory. */
void gcv_array_shrink (GcvArray *array, gint rows, gint columns);
gsize gcv_array_get_size (const GcvArray *array);

/* The values in host memory, valid for as long as the array is. Downloads them at most once. */
gconstpointer gcv_array_read (GcvArray *array, GError **error);
/* A reference to @array if it is on @stream's device, or else to a copy that is. */
GcvArray *gcv_array_import (GcvArray *array, GcvStream *stream, GError **error);

static inline void
gcv_array_clear (GcvArray **array)
{
  if (*array)
    gcv_array_unref (*array);
  *array = NULL;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvArray, gcv_array_unref)

G_END_DECLS
