/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaflip's own properties. */
#pragma once

#include "cuda/flip/flip.h"
#include "gst/base/analyser.h"

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_FLIP_OVERLAY_HEAT_MAP = 1 << 0,
  GST_CUDA_FLIP_OVERLAY_MAP = 1 << 1,
} GstCudaFlipOverlay;

typedef struct
{
  GcvFlipParams params;
  gdouble viewing_distance, display_width;
  gint display_resolution;
  gdouble threshold, local_threshold;
  /* Once set by the user, these no longer follow other settings. */
  gboolean threshold_written, local_threshold_written;
  gboolean fail_on_threshold, post_moments;
  gdouble opacity;
} GstCudaFlipSettings;

/* Call first in class_init. */
void gst_cuda_flip_install_settings (GstCudaVisionAnalyserClass *klass);

G_END_DECLS
