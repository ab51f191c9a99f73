/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/stages.h"

const GcvSaliencyStages gcv_saliency_stages_cpu = {
  .detect_cut = gcv_saliency_detect_cut_cpu,
  .smooth = gcv_saliency_smooth_cpu,
  .foveate = gcv_saliency_foveate_cpu,
};

#ifdef HAVE_CUDA
const GcvSaliencyStages gcv_saliency_stages_cuda = {
  .detect_cut = gcv_saliency_detect_cut_cuda,
  .smooth = gcv_saliency_smooth_cuda,
  .foveate = gcv_saliency_foveate_cuda,
};
#endif
