/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of matching, which each back end fills in. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/match/work.h"

G_BEGIN_DECLS

/* Optional. Takes the scratch memory that search() is handed. */
typedef gpointer GcvMatchPrepareFunc (GcvStream *stream, GcvArena *arena);
typedef void GcvMatchWidenRangeFunc (
    GcvStream *stream, const gfloat *values, gsize count, GcvFloatRange *range);
typedef void GcvMatchPadFunc (GcvStream *stream, const GcvPadding *padding);
typedef void GcvMatchSearchFunc (GcvStream *stream, const GcvSearchBatch *batch, gpointer scratch);
typedef void GcvMatchLinkFunc (GcvStream *stream, const GcvLinking *linking);
/* Fills in the models and their scores. */
typedef void GcvMatchHypothesiseFunc (GcvStream *stream, const GcvRansac *ransac);
/* Refits the best model and, if it counts as found, reports it and flags its inliers. */
typedef void GcvMatchRefineFunc (GcvStream *stream, const GcvRansac *ransac);
typedef void GcvMatchMarkFunc (GcvStream *stream, const GcvMarking *marking);

typedef struct
{
  GcvMatchPrepareFunc *prepare;
  GcvMatchWidenRangeFunc *widen_range;
  GcvMatchPadFunc *pad;
  GcvMatchSearchFunc *search;
  GcvMatchLinkFunc *link;
  GcvMatchHypothesiseFunc *hypothesise;
  GcvMatchRefineFunc *refine;
  GcvMatchMarkFunc *mark;
} GcvMatchStages;

extern const GcvMatchStages gcv_match_stages_cpu, gcv_match_stages_cuda;

GcvMatchPrepareFunc gcv_match_prepare_cuda;
GcvMatchWidenRangeFunc gcv_match_widen_range_cpu, gcv_match_widen_range_cuda;
GcvMatchPadFunc gcv_match_pad_cpu, gcv_match_pad_cuda;
GcvMatchSearchFunc gcv_match_search_cpu, gcv_match_search_cuda;
GcvMatchLinkFunc gcv_match_link_cpu, gcv_match_link_cuda;
GcvMatchHypothesiseFunc gcv_match_hypothesise_cpu, gcv_match_hypothesise_cuda;
GcvMatchRefineFunc gcv_match_refine_cpu, gcv_match_refine_cuda;
GcvMatchMarkFunc gcv_match_mark_cpu, gcv_match_mark_cuda;

G_END_DECLS
