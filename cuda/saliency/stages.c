/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/stages.h"

const GcvSaliencyStages gcv_saliency_stages_cpu = {
  .judge_change = gcv_saliency_judge_change_cpu,
  .smooth = gcv_saliency_smooth_cpu,
  .count_lit = gcv_saliency_count_lit_cpu,
  .foveate = gcv_saliency_foveate_cpu,
};

#ifdef HAVE_CUDA
const GcvSaliencyStages gcv_saliency_stages_cuda = {
  .judge_change = gcv_saliency_judge_change_cuda,
  .smooth = gcv_saliency_smooth_cuda,
  .count_lit = gcv_saliency_count_lit_cuda,
  .foveate = gcv_saliency_foveate_cuda,
};
#endif
