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
  /* Those that the mask leaves in. */
  guint32 pixels;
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
  /* The same, and writes its own features over those. */
  GCV_FLIP_COMPARE_AND_KEEP,
} GcvFlipMode;

/* Bytes that are stretched over the picture. 0 leaves a pixel out. */
typedef struct
{
  const guint8 *data;
  gint stride, width, height;
} GcvFlipMask;

typedef struct
{
  GcvFlipMode mode;
  gint width, height;
  /* The pictures of LDR-FLIP. HDR-FLIP reads only their alpha. */
  GcvFrame frames[2];
  /* Only for a pair. Without data, nothing is left out. */
  GcvFlipMask mask;
  /* Only for a pair with an alpha channel: whether any pixel is less than opaque. */
  guint32 *translucent;

  /* If @exposures is set, the pictures are @linear, and the map is the highest of all exposures. */
  const GcvFlipExposures *exposures;
  const gfloat *linear[2];
  GcvFlipToneMapper tone_mapper;

  /* In the back end's own order. */
  gfloat *features;
  gfloat *map;
  /* May be NULL. Otherwise CUDA also gives the cells of GcvFlipWindows. */
  guint32 *cells;
  GcvFlipPooling pooling;
} GcvFlipTask;

#define GCV_FLIP_WINDOW_SHARES 128
/* The side of the cells that CUDA's filter can sum as it goes, which is that of the default view.
 * It does so only for LDR-FLIP.
 */
#define GCV_FLIP_FILTER_CELL 8

/* The search for the square window of the map with the highest mean. */
typedef struct
{
  const gfloat *map;
  gint width, height;
  /* Windows are made of square cells of this side, and lie one cell apart. */
  gint cell;
  /* Their sums by rows, if the filter has made them. */
  const guint32 *cells;
  /* Pinned: the best gcv_flip_window_key() in each of GCV_FLIP_WINDOW_SHARES shares of the map. */
  guint64 *worst;
} GcvFlipWindows;

/* A thumbnail has this many cells, whatever the frame's size and shape. */
#define GCV_THUMBNAIL_WIDTH 96
#define GCV_THUMBNAIL_HEIGHT 64
#define GCV_THUMBNAIL_CELLS (GCV_THUMBNAIL_WIDTH * GCV_THUMBNAIL_HEIGHT)
/* Of its values, to one of 255 levels of luma. */
#define GCV_THUMBNAIL_UNIT 256

typedef struct
{
  guint16 cells[GCV_THUMBNAIL_CELLS];
} GcvThumbnail;

/* Over the cells of a thumbnail: of its values, their squares, and their products with another's.
 */
typedef struct
{
  guint64 values, squares, products;
} GcvThumbnailSums;

/* What the filter stage keeps from frame to frame. */
typedef struct
{
  GcvFlipTaps taps;
  /* Of get_scratch_size() bytes. */
  gpointer scratch;
} GcvFlipFilterState;

G_END_DECLS
