/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/stages.h"

const GcvMatchStages gcv_match_stages_cpu = {
  .widen_range = gcv_match_widen_range_cpu,
  .pad = gcv_match_pad_cpu,
  .search = gcv_match_search_cpu,
  .pose = gcv_match_pose_cpu,
  .link = gcv_match_link_cpu,
  .gather = gcv_match_gather_cpu,
  .hypothesise = gcv_match_hypothesise_cpu,
  .refine = gcv_match_refine_cpu,
  .verify = gcv_match_verify_cpu,
  .accept = gcv_match_accept_cpu,
  .mark = gcv_match_mark_cpu,
  .follow = gcv_match_follow_cpu,
  .renew = gcv_match_renew_cpu,
};

#ifdef HAVE_CUDA
const GcvMatchStages gcv_match_stages_cuda = {
  .prepare = gcv_match_prepare_cuda,
  .widen_range = gcv_match_widen_range_cuda,
  .pad = gcv_match_pad_cuda,
  .search = gcv_match_search_cuda,
  .pose = gcv_match_pose_cuda,
  .link = gcv_match_link_cuda,
  .gather = gcv_match_gather_cuda,
  .hypothesise = gcv_match_hypothesise_cuda,
  .refine = gcv_match_refine_cuda,
  .verify = gcv_match_verify_cuda,
  .accept = gcv_match_accept_cuda,
  .mark = gcv_match_mark_cuda,
  .follow = gcv_match_follow_cuda,
  .renew = gcv_match_renew_cuda,
};
#endif
