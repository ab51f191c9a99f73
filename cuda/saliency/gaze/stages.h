/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the gaze network, on a picture whose sides are multiples of GCV_GAZE_STRIDE. The CUDA table
 * needs a build with cuDNN. */
#pragma once

#include "cuda/saliency/gaze/work.h"

G_BEGIN_DECLS

/* Takes its memory from @arena. */
typedef gpointer GcvGazeCreateFunc (GcvStream *stream, GcvArena *arena,
    const GcvGazeWeights *weights, const GcvDownscaler *picture, GError **error);
typedef gboolean GcvGazeRunFunc (
    gpointer network, const GcvDownscaler *picture, const GcvGazeHead *head, GError **error);
typedef void GcvGazeDestroyFunc (gpointer network);

typedef struct
{
  GcvGazeCreateFunc *create;
  GcvGazeRunFunc *run;
  GcvGazeDestroyFunc *destroy;
} GcvGazeStages;

extern const GcvGazeStages gcv_gaze_stages_cpu, gcv_gaze_stages_cuda;

GcvGazeCreateFunc gcv_gaze_create_cpu, gcv_gaze_create_cuda;
GcvGazeRunFunc gcv_gaze_run_cpu, gcv_gaze_run_cuda;
GcvGazeDestroyFunc gcv_gaze_destroy_cpu, gcv_gaze_destroy_cuda;

G_END_DECLS
