/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result's array, and its export as a DLPack tensor. The deleters are in C because a consumer
 * may call them in any thread, and while Python shuts down. */
#pragma once

#include <gst/gst.h>

/* Returns: (transfer full) (nullable): the structure of array @name of result @key */
GstStructure *cudavision_python_array_new (GstBuffer *buffer, const gchar *key, const gchar *name);
void cudavision_python_array_free (GstStructure *array);
/* -1 for host memory. */
gint cudavision_python_array_get_gpu (const GstStructure *array);

/* With @on_gpu, the memory is kept until the work on @stream, a CUstream, is done as well.
 *
 * Returns: (transfer full): a DLManagedTensor, which may outlive @array */
gpointer cudavision_python_array_export (
    const GstStructure *array, gboolean on_gpu, gpointer stream, GError **error);
/* The destructor for a PyCapsule with such a tensor. */
void cudavision_python_capsule_free (gpointer capsule);
