/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages that follow either model, which each back end fills in. */
#pragma once

#include "cuda/saliency/work.h"

G_BEGIN_DECLS

typedef void GcvSaliencyJudgeChangeFunc (
    GcvStream *stream, const GcvChange *change, GcvScene *scene);
typedef void GcvSaliencySmoothFunc (GcvStream *stream, const GcvSmoothing *smoothing);
/* For gcv_profile_update(). */
typedef void GcvSaliencyCountLitFunc (GcvStream *stream, const GcvFrame *frame, guint8 *lit);
/* Writes the picture, u8 [h, 4 w]. */
typedef void GcvSaliencyFoveateFunc (
    GcvStream *stream, const GcvFoveation *foveation, const GcvPlane *map, guint8 *rgba);

typedef struct
{
  GcvSaliencyJudgeChangeFunc *judge_change;
  GcvSaliencySmoothFunc *smooth;
  GcvSaliencyCountLitFunc *count_lit;
  GcvSaliencyFoveateFunc *foveate;
} GcvSaliencyStages;

extern const GcvSaliencyStages gcv_saliency_stages_cpu, gcv_saliency_stages_cuda;

GcvSaliencyJudgeChangeFunc gcv_saliency_judge_change_cpu, gcv_saliency_judge_change_cuda;
GcvSaliencySmoothFunc gcv_saliency_smooth_cpu, gcv_saliency_smooth_cuda;
GcvSaliencyCountLitFunc gcv_saliency_count_lit_cpu, gcv_saliency_count_lit_cuda;
GcvSaliencyFoveateFunc gcv_saliency_foveate_cpu, gcv_saliency_foveate_cuda;

G_END_DECLS
