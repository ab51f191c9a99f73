/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of matching, which each back end fills in. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/match/tracks-work.h"

G_BEGIN_DECLS

/* Optional. Takes the scratch memory that search() is handed. */
typedef gpointer GcvMatchPrepareFunc (GcvStream *stream, GcvArena *arena);
typedef void GcvMatchWidenRangeFunc (
    GcvStream *stream, const gfloat *values, gsize count, GcvFloatRange *range);
typedef void GcvMatchPadFunc (GcvStream *stream, const GcvPadding *padding);
typedef void GcvMatchSearchFunc (GcvStream *stream, const GcvSearchBatch *batch, gpointer scratch);
/* Fills in the poses and, if there is an array for it, which matches are supported. */
typedef void GcvMatchPoseFunc (GcvStream *stream, const GcvLinking *linking);
typedef void GcvMatchLinkFunc (GcvStream *stream, const GcvLinking *linking);
typedef void GcvMatchGatherFunc (GcvStream *stream, const GcvInstanceSearch *search);
/* Fills in the models and their scores. */
typedef void GcvMatchHypothesiseFunc (GcvStream *stream, const GcvRansac *ransac);
/* Refits the best model, which becomes the candidate. */
typedef void GcvMatchRefineFunc (GcvStream *stream, const GcvRansac *ransac);
/* Fills in the cells. */
typedef void GcvMatchVerifyFunc (GcvStream *stream, const GcvInstanceSearch *search);
/* If the candidate counts as found, reports it and flags its inliers. */
typedef void GcvMatchAcceptFunc (
    GcvStream *stream, const GcvInstanceSearch *search, gboolean last_round);
typedef void GcvMatchMarkFunc (GcvStream *stream, const GcvMarking *marking);
/* Fills in the sightings and the claims. */
typedef void GcvMatchFollowFunc (GcvStream *stream, const GcvTracking *work);
/* Makes the next list of tracks, and the result. */
typedef void GcvMatchRenewFunc (GcvStream *stream, const GcvTracking *work);

typedef struct
{
  GcvMatchPrepareFunc *prepare;
  GcvMatchWidenRangeFunc *widen_range;
  GcvMatchPadFunc *pad;
  GcvMatchSearchFunc *search;
  GcvMatchPoseFunc *pose;
  GcvMatchLinkFunc *link;
  GcvMatchGatherFunc *gather;
  GcvMatchHypothesiseFunc *hypothesise;
  GcvMatchRefineFunc *refine;
  GcvMatchVerifyFunc *verify;
  GcvMatchAcceptFunc *accept;
  GcvMatchMarkFunc *mark;
  GcvMatchFollowFunc *follow;
  GcvMatchRenewFunc *renew;
} GcvMatchStages;

extern const GcvMatchStages gcv_match_stages_cpu, gcv_match_stages_cuda;

GcvMatchPrepareFunc gcv_match_prepare_cuda;
GcvMatchWidenRangeFunc gcv_match_widen_range_cpu, gcv_match_widen_range_cuda;
GcvMatchPadFunc gcv_match_pad_cpu, gcv_match_pad_cuda;
GcvMatchSearchFunc gcv_match_search_cpu, gcv_match_search_cuda;
GcvMatchPoseFunc gcv_match_pose_cpu, gcv_match_pose_cuda;
GcvMatchLinkFunc gcv_match_link_cpu, gcv_match_link_cuda;
GcvMatchGatherFunc gcv_match_gather_cpu, gcv_match_gather_cuda;
GcvMatchHypothesiseFunc gcv_match_hypothesise_cpu, gcv_match_hypothesise_cuda;
GcvMatchRefineFunc gcv_match_refine_cpu, gcv_match_refine_cuda;
GcvMatchVerifyFunc gcv_match_verify_cpu, gcv_match_verify_cuda;
GcvMatchAcceptFunc gcv_match_accept_cpu, gcv_match_accept_cuda;
GcvMatchMarkFunc gcv_match_mark_cpu, gcv_match_mark_cuda;
GcvMatchFollowFunc gcv_match_follow_cpu, gcv_match_follow_cuda;
GcvMatchRenewFunc gcv_match_renew_cpu, gcv_match_renew_cuda;

G_END_DECLS
