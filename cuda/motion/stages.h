/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages, which each back end fills in. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"
#include "cuda/motion/work.h"

G_BEGIN_DECLS

typedef void GcvMotionPyramidFunc (
    GcvStream *stream, const GcvFrame *frame, const GcvGreyPyramid *pyramid);
/* Tries every large shift of the top level, so that a fast pan is followed. Only @top comes with
 * its pictures, and this stage hands them on to the others. */
typedef void GcvMotionShiftFunc (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *top);
/* Matches @grid's patches, starting from those of the level @above, which has none at the top. */
typedef void GcvMotionSearchFunc (GcvStream *stream, const GcvMotionWork *work,
    const GcvPatchGrid *grid, const GcvPatchGrid *above);
typedef void GcvMotionCameraFunc (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid);
typedef void GcvMotionCutFunc (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid, gfloat last_activity);
typedef void GcvMotionDensifyFunc (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid, const GcvFlow *flow);

typedef struct
{
  GcvMotionPyramidFunc *build_pyramid;
  GcvMotionShiftFunc *find_shift;
  GcvMotionSearchFunc *search;
  GcvMotionCameraFunc *fit_camera;
  GcvMotionCutFunc *detect_cut;
  GcvMotionDensifyFunc *densify;
} GcvMotionStages;

extern const GcvMotionStages gcv_motion_stages_cpu, gcv_motion_stages_cuda;

GcvMotionPyramidFunc gcv_motion_build_pyramid_cpu, gcv_motion_build_pyramid_cuda;
GcvMotionShiftFunc gcv_motion_find_shift_cpu, gcv_motion_find_shift_cuda;
GcvMotionSearchFunc gcv_motion_search_cpu, gcv_motion_search_cuda;
GcvMotionCameraFunc gcv_motion_fit_camera_cpu, gcv_motion_fit_camera_cuda;
GcvMotionCutFunc gcv_motion_detect_cut_cpu, gcv_motion_detect_cut_cuda;
GcvMotionDensifyFunc gcv_motion_densify_cpu, gcv_motion_densify_cuda;

G_END_DECLS
