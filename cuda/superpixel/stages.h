/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of a round, which each back end fills in. */
#pragma once

#include "cuda/superpixel/superpixel.h"
#include "cuda/superpixel/work.h"

G_BEGIN_DECLS

/* Frame -> colours, lumas, @coarse. */
typedef void GcvSpConvert (
    GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, guint8 *coarse);
/* Two coarse pictures, lumas, lattices -> the shift and static score of past, and the state's
 * outliers. */
typedef void GcvSpTrack (
    GcvStream *stream, const GcvSpWork *work, const guint8 *before, const guint8 *now);
/* Labels, moments -> wholes, lattices, splits. */
typedef void GcvSpPropose (
    GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective);
/* Wholes, splits, edges -> assignments. */
typedef void GcvSpPlan (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective);
/* Labels, assignments and, if @moving, shifts -> claims. Also zeroes the accumulators. */
typedef void GcvSpClaim (GcvStream *stream, const GcvSpWork *work, gboolean moving);
/* Claims -> labels, moments, present and the count. */
typedef void GcvSpConnect (GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds);
/* Moments -> models. */
typedef void GcvSpEstimate (GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights);
/* Models -> labels, moments. */
typedef void GcvSpSweep (
    GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights, const GcvSpPass *pass);
/* Labels -> edges. With a @frame, also the sums of its colours, and the result's @labels. */
typedef void GcvSpFindAdjacency (
    GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, gint *labels);
/* Moments, colour sums, edges, present -> @output, past, the report. */
typedef void GcvSpPublish (GcvStream *stream, const GcvSpWork *work, const GcvSpOutput *output);

typedef struct
{
  GcvSpConvert *convert;
  GcvSpTrack *track;
  GcvSpPropose *propose;
  GcvSpPlan *plan;
  GcvSpClaim *claim;
  GcvSpConnect *connect;
  GcvSpEstimate *estimate;
  GcvSpSweep *sweep;
  GcvSpFindAdjacency *find_adjacency;
  GcvSpPublish *publish;
} GcvSpStages;

GcvSpConvert gcv_sp_convert_cpu, gcv_sp_convert_cuda;
GcvSpTrack gcv_sp_track_cpu, gcv_sp_track_cuda;
GcvSpPropose gcv_sp_propose_cpu, gcv_sp_propose_cuda;
GcvSpPlan gcv_sp_plan_cpu, gcv_sp_plan_cuda;
GcvSpClaim gcv_sp_claim_cpu, gcv_sp_claim_cuda;
GcvSpConnect gcv_sp_connect_cpu, gcv_sp_connect_cuda;
GcvSpEstimate gcv_sp_estimate_cpu, gcv_sp_estimate_cuda;
GcvSpSweep gcv_sp_sweep_cpu, gcv_sp_sweep_cuda;
GcvSpFindAdjacency gcv_sp_find_adjacency_cpu, gcv_sp_find_adjacency_cuda;
GcvSpPublish gcv_sp_publish_cpu, gcv_sp_publish_cuda;

const GcvSpStages *gcv_sp_get_stages (const GcvStream *stream);
/* For tests that look at what each stage leaves. */
GcvSuperpixel *gcv_superpixel_new_with_stages (GcvStream *stream, const GcvSpStages *stages);

G_END_DECLS
