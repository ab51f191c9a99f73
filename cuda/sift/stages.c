/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/sift/stages.h"

const GcvSiftStages gcv_sift_stages_cpu = {
  .fast_make_bases = gcv_sift_fast_make_bases_cpu,
  .fast_halve = gcv_sift_fast_halve_cpu,
  .fast_detect = gcv_sift_fast_detect_cpu,
  .opencv_make_base = gcv_sift_opencv_make_base_cpu,
  .opencv_blur = gcv_sift_opencv_blur_cpu,
  .opencv_detect = gcv_sift_opencv_detect_cpu,
  .sort = gcv_sift_sort_cpu,
  .rank = gcv_sift_rank_cpu,
  .list = gcv_sift_list_cpu,
  .orient = gcv_sift_orient_cpu,
  .describe = gcv_sift_describe_cpu,
};

#ifdef HAVE_CUDA
const GcvSiftStages gcv_sift_stages_cuda = {
  .fast_make_bases = gcv_sift_fast_make_bases_cuda,
  .fast_halve = gcv_sift_fast_halve_cuda,
  .fast_detect = gcv_sift_fast_detect_cuda,
  .opencv_make_base = gcv_sift_opencv_make_base_cuda,
  .opencv_blur = gcv_sift_opencv_blur_cuda,
  .opencv_detect = gcv_sift_opencv_detect_cuda,
  .sort = gcv_sift_sort_cuda,
  .rank = gcv_sift_rank_cuda,
  .list = gcv_sift_list_cuda,
  .orient = gcv_sift_orient_cuda,
  .describe = gcv_sift_describe_cuda,
};
#endif
