/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of SIFT, which each back end fills in. */
#pragma once

#include "cuda/sift/work.h"

G_BEGIN_DECLS

/* Makes the first two bases, and clears the search. */
typedef void GcvSiftFastMakeBasesFunc (const GcvSiftWork *work, const GcvFrame *frame);
/* Makes the base of @octave from the one before. */
typedef void GcvSiftFastHalveFunc (const GcvSiftWork *work, gint octave);
/* Adds the candidates of all octaves to the search's list. */
typedef void GcvSiftFastDetectFunc (const GcvSiftWork *work);
/* Makes the first base, and clears the search. */
typedef void GcvSiftOpencvMakeBaseFunc (const GcvSiftWork *work, const GcvFrame *frame);
/* Writes the blurred @from to @to, and its even pixels to @half, which may be without data. */
typedef void GcvSiftOpencvBlurFunc (const GcvSiftWork *work, const GcvSiftFilter *filter,
    GcvSiftPlane from, GcvSiftPlane to, GcvSiftPlane half);
/* Adds the candidates of @octave to the search's list. */
typedef void GcvSiftOpencvDetectFunc (const GcvSiftWork *work, gint octave);
/* Puts the strongest first: exactly, or on CUDA by bucket unless the ranking merges. */
typedef void GcvSiftSortFunc (const GcvSiftWork *work);
/* Fills the ranking, with one angle or more for each candidate. */
typedef void GcvSiftRankFunc (const GcvSiftWork *work);
/* Writes a keypoint for each angle, @rows at most. Fills the summary and the counters' rows. */
typedef void GcvSiftListFunc (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint rows);
/* Gives each keypoint its dominant angle. */
typedef void GcvSiftOrientFunc (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint count);
/* Describes the counters' number of rows, which is @rows at most. */
typedef void GcvSiftDescribeFunc (
    const GcvSiftWork *work, const GcvSiftKeypoint *keypoints, guint8 *descriptors, gint rows);

typedef struct
{
  GcvSiftFastMakeBasesFunc *fast_make_bases;
  GcvSiftFastHalveFunc *fast_halve;
  GcvSiftFastDetectFunc *fast_detect;
  GcvSiftOpencvMakeBaseFunc *opencv_make_base;
  GcvSiftOpencvBlurFunc *opencv_blur;
  GcvSiftOpencvDetectFunc *opencv_detect;
  GcvSiftSortFunc *sort;
  GcvSiftRankFunc *rank;
  GcvSiftListFunc *list;
  GcvSiftOrientFunc *orient;
  GcvSiftDescribeFunc *describe;
} GcvSiftStages;

extern const GcvSiftStages gcv_sift_stages_cpu, gcv_sift_stages_cuda;

GcvSiftFastMakeBasesFunc gcv_sift_fast_make_bases_cpu, gcv_sift_fast_make_bases_cuda;
GcvSiftFastHalveFunc gcv_sift_fast_halve_cpu, gcv_sift_fast_halve_cuda;
GcvSiftFastDetectFunc gcv_sift_fast_detect_cpu, gcv_sift_fast_detect_cuda;
GcvSiftOpencvMakeBaseFunc gcv_sift_opencv_make_base_cpu, gcv_sift_opencv_make_base_cuda;
GcvSiftOpencvBlurFunc gcv_sift_opencv_blur_cpu, gcv_sift_opencv_blur_cuda;
GcvSiftOpencvDetectFunc gcv_sift_opencv_detect_cpu, gcv_sift_opencv_detect_cuda;
GcvSiftSortFunc gcv_sift_sort_cpu, gcv_sift_sort_cuda;
GcvSiftRankFunc gcv_sift_rank_cpu, gcv_sift_rank_cuda;
GcvSiftListFunc gcv_sift_list_cpu, gcv_sift_list_cuda;
GcvSiftOrientFunc gcv_sift_orient_cpu, gcv_sift_orient_cuda;
GcvSiftDescribeFunc gcv_sift_describe_cpu, gcv_sift_describe_cuda;

G_END_DECLS
