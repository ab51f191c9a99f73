/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An analyser whose paired frame is a reference: the `reference` pad if it is in use, else the file
 * `reference-location`, else the earlier frame that `against` names. A result gets `reference-pts`
 * if a reference was found. */
#pragma once

#include "gst/reference/second-input.h"

G_BEGIN_DECLS

#define GST_TYPE_CUDA_VISION_COMPARER (gst_cuda_vision_comparer_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstCudaVisionComparer, gst_cuda_vision_comparer, GST,
    CUDA_VISION_COMPARER, GstCudaVisionPairedAnalyser)

struct _GstCudaVisionComparerClass
{
  GstCudaVisionPairedAnalyserClass parent_class;

  /* Whether an earlier frame's pixels are copied and kept. If not, it has only its results. */
  gboolean keeps_pixels;
};

G_END_DECLS
