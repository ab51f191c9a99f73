/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stages.h"

const GcvMotionStages gcv_motion_stages_cpu = {
  .build_pyramid = gcv_motion_build_pyramid_cpu,
  .find_shift = gcv_motion_find_shift_cpu,
  .search = gcv_motion_search_cpu,
  .fit_camera = gcv_motion_fit_camera_cpu,
  .detect_cut = gcv_motion_detect_cut_cpu,
  .densify = gcv_motion_densify_cpu,
};

#ifdef HAVE_CUDA
const GcvMotionStages gcv_motion_stages_cuda = {
  .build_pyramid = gcv_motion_build_pyramid_cuda,
  .find_shift = gcv_motion_find_shift_cuda,
  .search = gcv_motion_search_cuda,
  .fit_camera = gcv_motion_fit_camera_cuda,
  .detect_cut = gcv_motion_detect_cut_cuda,
  .densify = gcv_motion_densify_cuda,
};
#endif
