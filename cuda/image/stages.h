/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages on pictures, which each back end fills in. */
#pragma once

#include "cuda/image/work.h"

G_BEGIN_DECLS

typedef void GcvImageDownscaleFunc (
    GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame);

typedef struct
{
  GcvImageDownscaleFunc *downscale;
} GcvImageStages;

extern const GcvImageStages gcv_image_stages_cpu, gcv_image_stages_cuda;

GcvImageDownscaleFunc gcv_image_downscale_cpu, gcv_image_downscale_cuda;

G_END_DECLS
