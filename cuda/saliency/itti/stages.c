/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/itti/stages.h"

const GcvIttiStages gcv_itti_stages_cpu = {
  .read_frame = gcv_itti_read_frame_cpu,
  .halve = gcv_itti_halve_cpu,
  .derive = gcv_itti_derive_cpu,
  .centre_surround = gcv_itti_centre_surround_cpu,
  .get_pyramid_scratch = gcv_itti_get_pyramid_scratch_cpu,
  .add = gcv_itti_add_cpu,
  .compete = gcv_itti_compete_cpu,
  .excite = gcv_itti_excite_cpu,
  .rescale = gcv_itti_rescale_cpu,
  .get_map_scratch = gcv_itti_get_map_scratch_cpu,
};

#ifdef HAVE_CUDA
const GcvIttiStages gcv_itti_stages_cuda = {
  .read_frame = gcv_itti_read_frame_cuda,
  .halve = gcv_itti_halve_cuda,
  .derive = gcv_itti_derive_cuda,
  .centre_surround = gcv_itti_centre_surround_cuda,
  .get_pyramid_scratch = gcv_itti_get_pyramid_scratch_cuda,
  .add = gcv_itti_add_cuda,
  .compete = gcv_itti_compete_cuda,
  .compete_at_once = gcv_itti_compete_at_once_cuda,
  .excite = gcv_itti_excite_cuda,
  .rescale = gcv_itti_rescale_cuda,
  .get_map_scratch = gcv_itti_get_map_scratch_cuda,
};
#endif
