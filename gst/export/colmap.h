/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves frames, features and matches in the forms that COLMAP imports:
 *
 *     images/000000.png
 *     features/000000.png.txt    for feature_importer
 *     matches.txt                for matches_importer, of type raw
 */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

/* A field of cudamatch's result: GBytes of a guint64 that counts its frames. It tells which frames
 * the correspondence matrix means, when some have been dropped since. */
#define GST_CUDA_VISION_MATCH_STEP "step"

typedef struct _GstCudaVisionColmap GstCudaVisionColmap;

/* Removes an earlier export. See folder.h. */
GstCudaVisionColmap *gst_cuda_vision_colmap_open (const gchar *folder, GError **error);
/* The files are named by @number. They may be saved only with those of a later frame. */
gboolean gst_cuda_vision_colmap_add (GstCudaVisionColmap *colmap, guint64 number, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error);
/* Saves all that has been added. */
gboolean gst_cuda_vision_colmap_flush (GstCudaVisionColmap *colmap, GError **error);
/* Flushes, and frees @colmap. */
gboolean gst_cuda_vision_colmap_close (GstCudaVisionColmap *colmap, GError **error);

G_END_DECLS
