/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of gcv_pyramid_stages_cuda that have files of their own. */
#pragma once

#include "cuda/saliency/itti/pyramids.h"

G_BEGIN_DECLS

void gcv_cuda_read_sources (GcvStream *stream, const GcvPyramids *pyramids, const GcvFrame *frame,
    const GcvRunningMean *running_mean, gfloat *scratch);

G_END_DECLS
