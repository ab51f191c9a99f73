/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of a round, which each back end fills in. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"
#include "cuda/superpixel/work.h"

G_BEGIN_DECLS

/* Frame -> colours. */
typedef void GcvSpConvertFunc (GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame);
/* Lattices -> the motion and scores of past, and the votes on the light. */
typedef void GcvSpTrackFunc (GcvStream *stream, const GcvSpWork *work, const GcvSpMotion *motion);
/* Labels, moments -> wholes, lattices, splits. */
typedef void GcvSpProposeFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective);
/* Wholes, splits, edges -> assignments. */
typedef void GcvSpPlanFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective);
/* Labels, assignments and, if @moving, shifts -> claims. Also zeroes the accumulators. */
typedef void GcvSpClaimFunc (GcvStream *stream, const GcvSpWork *work, gboolean moving);
/* Mask -> claims. If @moving, also claims -> the scores of past. */
typedef void GcvSpExcludeFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds, gboolean moving);
/* Claims -> labels, moments, present and the count. */
typedef void GcvSpConnectFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds);
/* Moments -> models. */
typedef void GcvSpEstimateFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights);
/* Models -> labels, moments. */
typedef void GcvSpSweepFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights, const GcvSpPass *pass);
/* Labels -> edges. With a @frame, also the sums of its colours, and the result's @labels. */
typedef void GcvSpFindAdjacencyFunc (
    GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, gint *labels);
/* Moments, colour sums, edges, present -> @output, past, the report. */
typedef void GcvSpPublishFunc (GcvStream *stream, const GcvSpWork *work, const GcvSpOutput *output);

typedef struct
{
  GcvSpConvertFunc *convert;
  GcvSpTrackFunc *track;
  GcvSpProposeFunc *propose;
  GcvSpPlanFunc *plan;
  GcvSpClaimFunc *claim;
  GcvSpExcludeFunc *exclude;
  GcvSpConnectFunc *connect;
  GcvSpEstimateFunc *estimate;
  GcvSpSweepFunc *sweep;
  GcvSpFindAdjacencyFunc *find_adjacency;
  GcvSpPublishFunc *publish;
} GcvSpStages;

extern const GcvSpStages gcv_sp_stages_cpu, gcv_sp_stages_cuda;

GcvSpConvertFunc gcv_sp_convert_cpu, gcv_sp_convert_cuda;
GcvSpTrackFunc gcv_sp_track_cpu, gcv_sp_track_cuda;
GcvSpProposeFunc gcv_sp_propose_cpu, gcv_sp_propose_cuda;
GcvSpPlanFunc gcv_sp_plan_cpu, gcv_sp_plan_cuda;
GcvSpClaimFunc gcv_sp_claim_cpu, gcv_sp_claim_cuda;
GcvSpExcludeFunc gcv_sp_exclude_cpu, gcv_sp_exclude_cuda;
GcvSpConnectFunc gcv_sp_connect_cpu, gcv_sp_connect_cuda;
GcvSpEstimateFunc gcv_sp_estimate_cpu, gcv_sp_estimate_cuda;
GcvSpSweepFunc gcv_sp_sweep_cpu, gcv_sp_sweep_cuda;
GcvSpFindAdjacencyFunc gcv_sp_find_adjacency_cpu, gcv_sp_find_adjacency_cuda;
GcvSpPublishFunc gcv_sp_publish_cpu, gcv_sp_publish_cuda;

/* A part of the connect stage under a mask, between numbering the regions and labelling the pixels.
 */
void gcv_sp_number_islands_cpu (const GcvSpWork *work);
void gcv_sp_number_islands_cuda (GcvStream *stream, const GcvSpWork *work);

G_END_DECLS
