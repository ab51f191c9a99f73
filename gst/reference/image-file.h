/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a still picture from a raster file, whatever its name. A program that links only
 * gst/libimagefile.la can use it. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

typedef enum
{
  /* The picture as a viewer shows it: its profile or gamma is applied. */
  GST_CUDA_VISION_IMAGE_COLOURS,
  /* The samples as they are stored, for masks and labels. */
  GST_CUDA_VISION_IMAGE_VALUES,
} GstCudaVisionImageUse;

/* The name of the info of a sample that was read from a JPEG file. */
#define GST_CUDA_VISION_IMAGE_LOSSY "lossy"

/* Whether the file is of a kind that is read here. Only its header is looked at. */
gboolean gst_cuda_vision_image_file_probe (const gchar *location);

/* Returns: (transfer full): the picture, upright, in GRAY8, GRAY16_LE, RGB, RGBA or RGBA64_LE, with
 * a frame rate of 0/1 and no timestamps. Linear light, as in EXR, is coded in PQ, with a
 * GstCudaVisionLightMeta if it is too bright for that. An error names the file.
 *
 * It fails within a few milliseconds once @pad, which may be NULL, is flushing. */
GstSample *gst_cuda_vision_image_file_read (
    const gchar *location, GstCudaVisionImageUse use, GstPad *pad, GError **error);

/* Returns: (transfer full) (element-type GstSample): each frame of a GIF or WebP animation, with
 * its duration, or the one picture of another file. An animated PNG is an error. */
GPtrArray *gst_cuda_vision_image_file_read_frames (const gchar *location, GError **error);

G_END_DECLS
