/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/stages.h"

const GcvFlipStages gcv_flip_stages_cpu = {
  .linearise = gcv_flip_linearise_cpu,
  .measure_luminance = gcv_flip_measure_luminance_cpu,
  .choose_exposures = gcv_flip_choose_exposures_cpu,
  .filter = gcv_flip_filter_cpu,
  .get_scratch_size = gcv_flip_get_scratch_size_cpu,
  .count_features = gcv_flip_count_features_cpu,
  .find_translucency = gcv_flip_find_translucency_cpu,
  .find_worst_window = gcv_flip_find_worst_window_cpu,
  .make_thumbnail = gcv_flip_make_thumbnail_cpu,
  .correlate = gcv_flip_correlate_cpu,
};

#ifdef HAVE_CUDA
const GcvFlipStages gcv_flip_stages_cuda = {
  .linearise = gcv_flip_linearise_cuda,
  .measure_luminance = gcv_flip_measure_luminance_cuda,
  .choose_exposures = gcv_flip_choose_exposures_cuda,
  .filter = gcv_flip_filter_cuda,
  .get_scratch_size = gcv_flip_get_scratch_size_cuda,
  .count_features = gcv_flip_count_features_cuda,
  .prepare = gcv_flip_prepare_cuda,
  .find_translucency = gcv_flip_find_translucency_cuda,
  .find_worst_window = gcv_flip_find_worst_window_cuda,
  .make_thumbnail = gcv_flip_make_thumbnail_cuda,
  .correlate = gcv_flip_correlate_cuda,
};
#endif
