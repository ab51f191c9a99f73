/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/gaze/stages.h"

const GcvGazeStages gcv_gaze_stages_cpu = {
  .cues = gcv_gaze_cues_cpu,
  .head = gcv_gaze_head_cpu,
};

#ifdef HAVE_CUDA
const GcvGazeStages gcv_gaze_stages_cuda = {
  .cues = gcv_gaze_cues_cuda,
  .head = gcv_gaze_head_cuda,
};
#endif
