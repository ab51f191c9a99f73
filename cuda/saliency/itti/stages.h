/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of the Itti-Koch model. The first half goes from a frame to 72 centre-surround maps,
 * and the second normalises and adds them. */
#pragma once

#include "cuda/saliency/itti/work.h"

G_BEGIN_DECLS

/* Level 2 of the sources. */
typedef void GcvIttiReadFrameFunc (GcvStream *stream, const GcvPyramids *pyramids,
    const GcvFrame *frame, const GcvRunningMean *running_mean, gfloat *scratch);
/* Levels @first to @last of the sources, which share a parent. */
typedef void GcvIttiHalveFunc (
    GcvStream *stream, const GcvPyramids *pyramids, gint first, gint last, gfloat *scratch);
/* All levels of orientation and motion. */
typedef void GcvIttiDeriveFunc (
    GcvStream *stream, const GcvPyramids *pyramids, GcvMotionHistory history, gfloat *scratch);
typedef void GcvIttiCentreSurroundFunc (
    GcvStream *stream, const GcvPyramids *pyramids, const GcvMaps *maps, gfloat *scratch);
/* In floats. */
typedef gsize GcvIttiGetPyramidScratchFunc (GcvStream *stream, const GcvPyramids *pyramids);
/* Writes the sums to both @sums and @copies. */
typedef void GcvIttiAddFunc (GcvStream *stream, const GcvMaps *maps, const GcvGroups *groups,
    const GcvMaps *sums, gfloat *copies);
/* One iteration of the fancy normalization. */
typedef void GcvIttiCompeteFunc (
    GcvStream *stream, const GcvMapStep *step, const GcvCompetition *competition, gfloat *scratch);
/* All iterations, and leaves no ranges. Returns FALSE, and does nothing, if the maps are not of a
 * size that it can do. */
typedef gboolean GcvIttiCompeteAtOnceFunc (
    GcvStream *stream, const GcvMapStep *step, const GcvCompetition *competition, gint iterations);
typedef void GcvIttiExciteFunc (
    GcvStream *stream, const GcvMapStep *step, const GcvLongRange *long_range);
/* The stretch alone, or with the maxnorm factor. Leaves no ranges. */
typedef void GcvIttiRescaleFunc (GcvStream *stream, const GcvMapStep *step, gboolean maxnorm);
/* In floats. */
typedef gsize GcvIttiGetMapScratchFunc (
    GcvStream *stream, const GcvMaps *maps, const GcvCompetition *competition);

typedef struct
{
  GcvIttiReadFrameFunc *read_frame;
  GcvIttiHalveFunc *halve;
  GcvIttiDeriveFunc *derive;
  GcvIttiCentreSurroundFunc *centre_surround;
  GcvIttiGetPyramidScratchFunc *get_pyramid_scratch;
  GcvIttiAddFunc *add;
  GcvIttiCompeteFunc *compete;
  /* May be NULL. */
  GcvIttiCompeteAtOnceFunc *compete_at_once;
  GcvIttiExciteFunc *excite;
  GcvIttiRescaleFunc *rescale;
  GcvIttiGetMapScratchFunc *get_map_scratch;
} GcvIttiStages;

extern const GcvIttiStages gcv_itti_stages_cpu, gcv_itti_stages_cuda;

GcvIttiReadFrameFunc gcv_itti_read_frame_cpu, gcv_itti_read_frame_cuda;
GcvIttiHalveFunc gcv_itti_halve_cpu, gcv_itti_halve_cuda;
GcvIttiDeriveFunc gcv_itti_derive_cpu, gcv_itti_derive_cuda;
GcvIttiCentreSurroundFunc gcv_itti_centre_surround_cpu, gcv_itti_centre_surround_cuda;
GcvIttiGetPyramidScratchFunc gcv_itti_get_pyramid_scratch_cpu, gcv_itti_get_pyramid_scratch_cuda;
GcvIttiAddFunc gcv_itti_add_cpu, gcv_itti_add_cuda;
GcvIttiCompeteFunc gcv_itti_compete_cpu, gcv_itti_compete_cuda;
GcvIttiCompeteAtOnceFunc gcv_itti_compete_at_once_cuda;
GcvIttiExciteFunc gcv_itti_excite_cpu, gcv_itti_excite_cuda;
GcvIttiRescaleFunc gcv_itti_rescale_cpu, gcv_itti_rescale_cuda;
GcvIttiGetMapScratchFunc gcv_itti_get_map_scratch_cpu, gcv_itti_get_map_scratch_cuda;

G_END_DECLS
