/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. Pointers are to device memory. */
#pragma once

#include "cuda/flip/params.h"
#include "cuda/flip/taps.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* The median is found digit by digit, from the top of the luminance's bits. */
#define GCV_FLIP_DIGIT_BITS 11
#define GCV_FLIP_DIGITS 3
#define GCV_FLIP_DIGIT_VALUES (1 << GCV_FLIP_DIGIT_BITS)

/* Each GcvTransfer's curve. */
typedef struct
{
  GcvCurve light[GCV_TRANSFER_COUNT];
} GcvFlipCurves;

/* A picture's luminance, as the bits of floats. */
typedef struct
{
  guint32 highest, median;
  /* During the search: the median's rank among the pixels that share its digits so far, and how
   * many of those have each value of the next digit. */
  guint32 rank;
  guint32 counts[GCV_FLIP_DIGIT_VALUES];
} GcvFlipLuminance;

#define GCV_FLIP_FINE_BINS 4000
#define GCV_FLIP_FINE_PER_BIN (GCV_FLIP_FINE_BINS / GCV_FLIP_HISTOGRAM_BINS)
/* A level is its fine bin, followed by this many bits of offset in it. */
#define GCV_FLIP_OFFSET_BITS 11
#define GCV_FLIP_OFFSET_MASK ((1 << GCV_FLIP_OFFSET_BITS) - 1)
#define GCV_FLIP_LEVELS (GCV_FLIP_FINE_BINS << GCV_FLIP_OFFSET_BITS)
/* A bin is one word: the count, followed by the sum of the offsets of up to 2^26 pixels. */
#define GCV_FLIP_COUNT_SHIFT (26 + GCV_FLIP_OFFSET_BITS)

/* All zero between frames. */
typedef struct
{
  guint64 bins[GCV_FLIP_FINE_BINS];
  /* The bits of the extremes. Those of the lowest are inverted, so that both only grow. */
  guint32 lowest_inverted, highest;
  guint32 blocks_done;
} GcvFlipHistogram;

typedef struct
{
  /* In levels. The quartiles are undefined if the sum is 0. */
  guint64 sum;
  gfloat quartiles[3];
  gfloat min, max;
} GcvFlipPooled;

/* Where a frame's errors are pooled. */
typedef struct
{
  GcvFlipHistogram *fine_histogram;
  guint32 *histogram;
  GcvFlipPooled *pooled;
} GcvFlipPooling;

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

G_END_DECLS
