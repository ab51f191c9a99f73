/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages on pictures, which each back end fills in. */
#pragma once

#include "cuda/image/work.h"

G_BEGIN_DECLS

typedef void GcvImageDownscaleFunc (
    GcvStream *stream, const GcvDownscaler *downscaler, const GcvFrame *frame);
typedef void GcvImageConvertFunc (GcvStream *stream, const GcvConversion *conversion);
typedef void GcvImageMeterFunc (GcvStream *stream, const GcvMetering *metering);
typedef void GcvImageWarpFunc (GcvStream *stream, const GcvWarp *warp);

typedef struct
{
  GcvImageDownscaleFunc *downscale;
  GcvImageConvertFunc *convert;
  GcvImageMeterFunc *meter;
  GcvImageWarpFunc *warp;
} GcvImageStages;

extern const GcvImageStages gcv_image_stages_cpu, gcv_image_stages_cuda;

GcvImageDownscaleFunc gcv_image_downscale_cpu, gcv_image_downscale_cuda;
GcvImageConvertFunc gcv_image_convert_cpu, gcv_image_convert_cuda;
GcvImageMeterFunc gcv_image_meter_cpu, gcv_image_meter_cuda;
GcvImageWarpFunc gcv_image_warp_cpu, gcv_image_warp_cuda;

G_END_DECLS
