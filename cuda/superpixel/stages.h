/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of a round, which each back end fills in. */
#pragma once

#include "cuda/superpixel/superpixel.h"
#include "cuda/superpixel/work.h"

G_BEGIN_DECLS

/* Frame -> colours, lumas, @coarse. */
typedef void GcvSpConvert (
    GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, guint8 *coarse);
/* Two coarse pictures, lumas, lattices -> the shift and calm of past, and the state's misfits. */
typedef void GcvSpTrack (
    GcvContext *context, const GcvSpWork *work, const guint8 *before, const guint8 *now);
/* Labels, moments -> wholes, lattices, splits. */
typedef void GcvSpPropose (GcvContext *context, const GcvSpWork *work, const GcvSpGoal *goal);
/* Wholes, splits, edges -> routes. */
typedef void GcvSpPlan (GcvContext *context, const GcvSpWork *work, const GcvSpGoal *goal);
/* Labels, routes and, if @moving, shifts -> claims. Also zeroes the tallies. */
typedef void GcvSpClaim (GcvContext *context, const GcvSpWork *work, gboolean moving);
/* Claims -> labels, moments, present and the count. */
typedef void GcvSpConnect (GcvContext *context, const GcvSpWork *work, const GcvSpGround *ground);
/* Moments -> models. */
typedef void GcvSpEstimate (
    GcvContext *context, const GcvSpWork *work, const GcvSpWeights *weights);
/* Models -> labels, moments. */
typedef void GcvSpSweep (
    GcvContext *context, const GcvSpWork *work, const GcvSpWeights *weights, const GcvSpPass *pass);
/* Labels -> edges. With a @frame, also the sums of its colours, and the result's @labels. */
typedef void GcvSpSurvey (
    GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, gint *labels);
/* Moments, colour sums, edges, present -> @output, past, the report. */
typedef void GcvSpPublish (GcvContext *context, const GcvSpWork *work, const GcvSpOutput *output);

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
  GcvSpSurvey *survey;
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
GcvSpSurvey gcv_sp_survey_cpu, gcv_sp_survey_cuda;
GcvSpPublish gcv_sp_publish_cpu, gcv_sp_publish_cuda;

const GcvSpStages *gcv_sp_get_stages (const GcvContext *context);
/* For tests that look at what each stage leaves. */
GcvSuperpixel *gcv_superpixel_new_with_stages (GcvContext *context, const GcvSpStages *stages);

G_END_DECLS
