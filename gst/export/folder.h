/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A folder that holds the files of one run. A hidden file in it lists those that we wrote, so that
 * the next run removes them, and no others. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_FOLDER_ARRAYS,
  GST_CUDA_VISION_FOLDER_COLMAP,
} GstCudaVisionFolderKind;

typedef struct _GstCudaVisionFolder GstCudaVisionFolder;

/* Creates it if need be, and changes nothing in it. Fails if it has a file that is not on the list,
 * but would be taken for one of this run's. */
GstCudaVisionFolder *gst_cuda_vision_folder_open (
    const gchar *path, GstCudaVisionFolderKind kind, GError **error);
/* Removes the earlier run's files. Call it once, before the first claim. */
gboolean gst_cuda_vision_folder_empty (GstCudaVisionFolder *folder, GError **error);
/* Lists a file that is about to be written. @name is relative to the folder. */
gboolean gst_cuda_vision_folder_claim (
    GstCudaVisionFolder *folder, const gchar *name, GError **error);
void gst_cuda_vision_folder_free (GstCudaVisionFolder *folder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionFolder, gst_cuda_vision_folder_free)

G_END_DECLS
