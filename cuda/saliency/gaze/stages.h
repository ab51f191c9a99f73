/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages around the gaze network, which each back end fills in. */
#pragma once

#include "cuda/saliency/gaze/work.h"

G_BEGIN_DECLS

typedef void GcvGazeCuesFunc (GcvStream *stream, const GcvCues *cues);
typedef void GcvGazeHeadFunc (GcvStream *stream, const GcvGazeHead *head);

typedef struct
{
  GcvGazeCuesFunc *cues;
  GcvGazeHeadFunc *head;
} GcvGazeStages;

extern const GcvGazeStages gcv_gaze_stages_cpu, gcv_gaze_stages_cuda;

GcvGazeCuesFunc gcv_gaze_cues_cpu, gcv_gaze_cues_cuda;
GcvGazeHeadFunc gcv_gaze_head_cpu, gcv_gaze_head_cuda;

G_END_DECLS
