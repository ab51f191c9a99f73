/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns decoded pixels into a video sample. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

/* Rows without padding. */
typedef struct
{
  gconstpointer samples;
  gint width, height;
  /* Grey or RGB, then perhaps alpha, then perhaps others. */
  gint bands;
  /* 1 or 2, or 4 for floats of linear light. */
  gint sample_size;
  /* The power that takes integer samples to light, or 0 for sRGB. */
  gdouble gamma;
} GstCudaVisionPixels;

/* Returns: (transfer full) (nullable): as in image-file.h, or NULL without the memory for it */
GstSample *gst_cuda_vision_pixels_to_sample (const GstCudaVisionPixels *pixels);

G_END_DECLS
