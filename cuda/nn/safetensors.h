/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the safetensors format: the length of a header, the header in JSON, then the data. */
#pragma once

#include "cuda/core/common.h"

#include <jansson.h>

G_BEGIN_DECLS

typedef struct _GcvSafetensors GcvSafetensors;

/* Borrows @source. Errors are GCV_ERROR_INVALID, and leave naming the file to the caller. */
GcvSafetensors *gcv_safetensors_new (GBytes *source, GError **error);
void gcv_safetensors_free (GcvSafetensors *file);

/* Returns: (transfer none) */
GBytes *gcv_safetensors_get_bytes (const GcvSafetensors *file);
/* NULL if there is no such text. */
const gchar *gcv_safetensors_get_metadata (const GcvSafetensors *file, const gchar *key);
guint gcv_safetensors_count (const GcvSafetensors *file);
/* The values of an F16 or F32 tensor, if it has @shape, which ends in 0, and all are finite in half
 * precision. Free with g_free(). */
gfloat *gcv_safetensors_read (
    const GcvSafetensors *file, const gchar *name, const gint *shape, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvSafetensors, gcv_safetensors_free)

G_END_DECLS
