/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/gaze/stages.h"

const GcvGazeStages gcv_gaze_stages_cpu = {
  .create = gcv_gaze_create_cpu,
  .run = gcv_gaze_run_cpu,
  .destroy = gcv_gaze_destroy_cpu,
};

#ifdef HAVE_CUDNN
const GcvGazeStages gcv_gaze_stages_cuda = {
  .create = gcv_gaze_create_cuda,
  .run = gcv_gaze_run_cuda,
  .destroy = gcv_gaze_destroy_cuda,
};
#endif
