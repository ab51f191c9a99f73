/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/stages.h"

const GcvDrawStages gcv_draw_stages_cpu = {
  .stroke = gcv_draw_stroke_cpu,
  .composite = gcv_draw_composite_cpu,
};

#ifdef HAVE_CUDA
const GcvDrawStages gcv_draw_stages_cuda = {
  .stroke = gcv_draw_stroke_cuda,
  .composite = gcv_draw_composite_cuda,
};
#endif
