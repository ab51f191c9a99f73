/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/superpixel/stages.h"

const GcvSpStages gcv_sp_stages_cpu = {
  .convert = gcv_sp_convert_cpu,
  .track = gcv_sp_track_cpu,
  .propose = gcv_sp_propose_cpu,
  .plan = gcv_sp_plan_cpu,
  .claim = gcv_sp_claim_cpu,
  .exclude = gcv_sp_exclude_cpu,
  .connect = gcv_sp_connect_cpu,
  .estimate = gcv_sp_estimate_cpu,
  .sweep = gcv_sp_sweep_cpu,
  .find_adjacency = gcv_sp_find_adjacency_cpu,
  .publish = gcv_sp_publish_cpu,
};

#ifdef HAVE_CUDA
const GcvSpStages gcv_sp_stages_cuda = {
  .convert = gcv_sp_convert_cuda,
  .track = gcv_sp_track_cuda,
  .propose = gcv_sp_propose_cuda,
  .plan = gcv_sp_plan_cuda,
  .claim = gcv_sp_claim_cuda,
  .exclude = gcv_sp_exclude_cuda,
  .connect = gcv_sp_connect_cuda,
  .estimate = gcv_sp_estimate_cuda,
  .sweep = gcv_sp_sweep_cuda,
  .find_adjacency = gcv_sp_find_adjacency_cuda,
  .publish = gcv_sp_publish_cuda,
};
#endif
