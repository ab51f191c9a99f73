/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of FLIP, which each back end fills in. Pointers are to device memory unless noted. */
#pragma once

#include "cuda/flip/hdr.h"
#include "cuda/flip/pool.h"
#include "cuda/flip/taps.h"

G_BEGIN_DECLS

typedef enum
{
  /* Filters both pictures, and writes and pools the map. */
  GCV_FLIP_COMPARE_PAIR,
  /* Filters the first picture, and writes its features. */
  GCV_FLIP_KEEP_FEATURES,
  /* Filters the first picture, and goes on as for a pair with the features as the second. */
  GCV_FLIP_COMPARE_WITH_FEATURES,
} GcvFlipMode;

typedef struct
{
  GcvFlipMode mode;
  gint width, height;
  /* The pictures of LDR-FLIP. */
  GcvFrame frames[2];

  /* If @exposures is set, the pictures are @linear, and the map is the highest of all exposures. */
  const GcvFlipExposures *exposures;
  const gfloat *linear[2];
  GcvFlipToneMapper tone_mapper;

  /* In the back end's own order. */
  gfloat *features;
  gfloat *map;
  GcvFlipPooling pooling;
} GcvFlipTask;

/* What the filter stage keeps from frame to frame. */
typedef struct
{
  GcvFlipTaps taps;
  /* Of get_scratch_size() bytes. */
  gpointer scratch;
} GcvFlipFilterState;

typedef void GcvFlipLineariseFunc (
    GcvStream *stream, const GcvFlipCurves *curves, const GcvFrame *frame, gfloat *linear);
/* @luminance is all zero before. */
typedef void GcvFlipMeasureFunc (
    GcvStream *stream, const gfloat *linear, gint pixels, GcvFlipLuminance *luminance);
/* @params is in host memory. */
typedef void GcvFlipChooseFunc (GcvStream *stream, const GcvFlipParams *params,
    const GcvFlipLuminance *luminance, GcvFlipExposures *exposures);
/* Both arguments are in host memory. */
typedef void GcvFlipFilterFunc (
    GcvStream *stream, const GcvFlipFilterState *state, const GcvFlipTask *task);
typedef gsize GcvFlipScratchFunc (const GcvStream *stream);
/* The number of floats that a picture's features take. */
typedef gsize GcvFlipFeaturesFunc (
    GcvStream *stream, const GcvFlipTaps *taps, gint width, gint height);
/* After the taps have changed. */
typedef void GcvFlipPrepareFunc (GcvStream *stream, const GcvFlipFilterState *state);

typedef struct
{
  GcvFlipLineariseFunc *linearise;
  GcvFlipMeasureFunc *measure_luminance;
  GcvFlipChooseFunc *choose_exposures;
  GcvFlipFilterFunc *filter;
  GcvFlipScratchFunc *get_scratch_size;
  GcvFlipFeaturesFunc *count_features;
  /* May be NULL. */
  GcvFlipPrepareFunc *prepare;
} GcvFlipStages;

const GcvFlipStages *gcv_flip_get_stages (const GcvStream *stream);

GcvFlipLineariseFunc gcv_flip_cpu_linearise, gcv_flip_cuda_linearise;
GcvFlipMeasureFunc gcv_flip_cpu_measure_luminance, gcv_flip_cuda_measure_luminance;
GcvFlipChooseFunc gcv_flip_cpu_choose_exposures, gcv_flip_cuda_choose_exposures;
GcvFlipFilterFunc gcv_flip_cpu_filter, gcv_flip_cuda_filter;
GcvFlipScratchFunc gcv_flip_cpu_get_scratch_size, gcv_flip_cuda_get_scratch_size;
GcvFlipFeaturesFunc gcv_flip_cpu_count_features, gcv_flip_cuda_count_features;
GcvFlipPrepareFunc gcv_flip_cuda_prepare;

/* The end of gcv_flip_cpu_filter(). */
void gcv_flip_cpu_pool (
    GcvStream *stream, const gfloat *map, gint pixels, const GcvFlipPooling *into);

G_END_DECLS
