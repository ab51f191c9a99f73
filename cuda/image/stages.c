/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/stages.h"

const GcvImageStages gcv_image_stages_cpu = {
  .downscale = gcv_image_downscale_cpu,
  .convert = gcv_image_convert_cpu,
  .meter = gcv_image_meter_cpu,
  .warp = gcv_image_warp_cpu,
};

#ifdef HAVE_CUDA
const GcvImageStages gcv_image_stages_cuda = {
  .downscale = gcv_image_downscale_cuda,
  .convert = gcv_image_convert_cuda,
  .meter = gcv_image_meter_cuda,
  .warp = gcv_image_warp_cuda,
};
#endif
