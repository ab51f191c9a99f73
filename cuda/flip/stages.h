/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of FLIP, which each back end fills in. Pointers are to device memory unless noted. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/flip/work.h"

G_BEGIN_DECLS

typedef void GcvFlipLineariseFunc (
    GcvStream *stream, const GcvFlipCurves *curves, const GcvFrame *frame, gfloat *linear);
/* @luminance is all zero before. */
typedef void GcvFlipMeasureLuminanceFunc (
    GcvStream *stream, const gfloat *linear, gint pixels, GcvFlipLuminance *luminance);
/* @params is in host memory. */
typedef void GcvFlipChooseExposuresFunc (GcvStream *stream, const GcvFlipParams *params,
    const GcvFlipLuminance *luminance, GcvFlipExposures *exposures);
/* Both arguments are in host memory. */
typedef void GcvFlipFilterFunc (
    GcvStream *stream, const GcvFlipFilterState *state, const GcvFlipTask *task);
typedef gsize GcvFlipGetScratchSizeFunc (const GcvStream *stream);
/* The number of floats that a picture's features take. */
typedef gsize GcvFlipCountFeaturesFunc (
    GcvStream *stream, const GcvFlipTaps *taps, gint width, gint height);
/* After the taps have changed. May be NULL. */
typedef void GcvFlipPrepareFunc (GcvStream *stream, const GcvFlipFilterState *state);
/* Sets the task's flag, which is 0 before. */
typedef void GcvFlipFindTranslucencyFunc (GcvStream *stream, const GcvFlipTask *task);
typedef void GcvFlipFindWorstWindowFunc (GcvStream *stream, const GcvFlipWindows *windows);
typedef void GcvFlipMakeThumbnailFunc (
    GcvStream *stream, const GcvFrame *frame, GcvThumbnail *thumbnail);
/* Gives each of @count @thumbnails its @sums, with number @other as the second. */
typedef void GcvFlipCorrelateFunc (GcvStream *stream, const GcvThumbnail *thumbnails, gint count,
    gint other, GcvThumbnailSums *sums);

typedef struct
{
  GcvFlipLineariseFunc *linearise;
  GcvFlipMeasureLuminanceFunc *measure_luminance;
  GcvFlipChooseExposuresFunc *choose_exposures;
  GcvFlipFilterFunc *filter;
  GcvFlipGetScratchSizeFunc *get_scratch_size;
  GcvFlipCountFeaturesFunc *count_features;
  GcvFlipPrepareFunc *prepare;
  GcvFlipFindTranslucencyFunc *find_translucency;
  GcvFlipFindWorstWindowFunc *find_worst_window;
  GcvFlipMakeThumbnailFunc *make_thumbnail;
  GcvFlipCorrelateFunc *correlate;
} GcvFlipStages;

extern const GcvFlipStages gcv_flip_stages_cpu, gcv_flip_stages_cuda;

GcvFlipLineariseFunc gcv_flip_linearise_cpu, gcv_flip_linearise_cuda;
GcvFlipMeasureLuminanceFunc gcv_flip_measure_luminance_cpu, gcv_flip_measure_luminance_cuda;
GcvFlipChooseExposuresFunc gcv_flip_choose_exposures_cpu, gcv_flip_choose_exposures_cuda;
GcvFlipFilterFunc gcv_flip_filter_cpu, gcv_flip_filter_cuda;
GcvFlipGetScratchSizeFunc gcv_flip_get_scratch_size_cpu, gcv_flip_get_scratch_size_cuda;
GcvFlipCountFeaturesFunc gcv_flip_count_features_cpu, gcv_flip_count_features_cuda;
GcvFlipPrepareFunc gcv_flip_prepare_cuda;
GcvFlipFindTranslucencyFunc gcv_flip_find_translucency_cpu, gcv_flip_find_translucency_cuda;
GcvFlipFindWorstWindowFunc gcv_flip_find_worst_window_cpu, gcv_flip_find_worst_window_cuda;
GcvFlipMakeThumbnailFunc gcv_flip_make_thumbnail_cpu, gcv_flip_make_thumbnail_cuda;
GcvFlipCorrelateFunc gcv_flip_correlate_cpu, gcv_flip_correlate_cuda;

G_END_DECLS
