/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes files so that a failure is one error that names the file, and leaves no half record. */
#pragma once

#include "cuda/core/array.h"

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct _GstCudaVisionFile GstCudaVisionFile;

/* Creates or empties it. */
GstCudaVisionFile *gst_cuda_vision_file_create (const gchar *path, GError **error);
/* The same in two steps, for a caller that may yet give up. */
GstCudaVisionFile *gst_cuda_vision_file_open (const gchar *path, GError **error);
gboolean gst_cuda_vision_file_empty (GstCudaVisionFile *file, GError **error);
/* Unbuffered. After a failure the file ends where it did before. */
gboolean gst_cuda_vision_file_append (
    GstCudaVisionFile *file, gconstpointer data, gsize size, GError **error);
/* Frees @file. Some file systems report a failed write only now. */
gboolean gst_cuda_vision_file_close (GstCudaVisionFile *file, GError **error);

/* Atomically: after a failure, an earlier file is as it was. */
gboolean gst_cuda_vision_file_save (
    const gchar *path, gconstpointer data, gsize size, GError **error);
/* In NumPy's format, version 1.0. */
gboolean gst_cuda_vision_file_save_npy (const gchar *path, GcvArray *array, GError **error);

/* With its parents, unless it is there. Fails if it cannot be written to. */
gboolean gst_cuda_vision_make_folder (const gchar *path, GError **error);

G_END_DECLS
