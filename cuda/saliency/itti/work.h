/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/image/frame.h"
#include "cuda/image/plane.h"
#include "cuda/image/taps.h"
#include "cuda/saliency/params.h"

G_BEGIN_DECLS

/* No centre is finer than level 2, so levels 0 and 1 are never stored. */
#define GCV_FIRST_LEVEL 2
#define GCV_MAP_LEVEL 4
#define GCV_LEVELS 9
#define GCV_LONG_RANGE_HALVINGS 2
#define GCV_CENTRE_LEVELS 3
#define GCV_SURROUNDS 2
#define GCV_NEAREST_SURROUND 3
#define GCV_DIRECTIONS 4
#define GCV_MAPS_PER_PYRAMID (GCV_CENTRE_LEVELS * GCV_SURROUNDS)

/* In the order of GcvChannel. */
enum
{
  GCV_PYRAMID_RED_GREEN,
  GCV_PYRAMID_BLUE_YELLOW,
  /* 0, 45, 90 and 135 degrees. */
  GCV_PYRAMID_ORIENTATION,
  /* Right, up, left and down. */
  GCV_PYRAMID_MOTION = GCV_PYRAMID_ORIENTATION + GCV_DIRECTIONS,
  GCV_PYRAMID_INTENSITY = GCV_PYRAMID_MOTION + GCV_DIRECTIONS,
  GCV_PYRAMID_FLICKER,
  GCV_FEATURE_PYRAMIDS,
  /* Intensity again, halved with B9, for orientation. */
  GCV_PYRAMID_SMOOTH = GCV_FEATURE_PYRAMIDS,
  /* Two, used in turn. */
  GCV_PYRAMID_EARLIER_INTENSITY,
  GCV_PYRAMIDS = GCV_PYRAMID_EARLIER_INTENSITY + 2,
};

/* The pyramids that are halved down from the frame's pixels. All but the last use B5. */
enum
{
  GCV_SOURCE_RED_GREEN,
  GCV_SOURCE_BLUE_YELLOW,
  GCV_SOURCE_INTENSITY,
  GCV_SOURCE_FLICKER,
  GCV_SOURCE_SMOOTH,
  GCV_SOURCES,
};

typedef struct
{
  gint width, height;
  /* From the start of a pyramid. */
  gint offset;
  /* The level that this one is made from, with B5 and with B9. */
  gint parent;
  GcvResize from_parent[2];
} GcvLevel;

typedef struct
{
  gfloat *values;
  gint pyramid_size;
  GcvLevel levels[GCV_LEVELS];
  /* From each centre level to the maps' size, with the fade. */
  GcvResize to_map[GCV_CENTRE_LEVELS];
} GcvPyramids;

/* The intensity that flicker is measured against, at the frame's size. */
typedef struct
{
  /* NULL on a first frame. */
  const gfloat *before;
  gfloat *after;
  /* A multiple of 4. */
  gint stride;
  /* The share of the difference that is left for the next frame. */
  gfloat lag;
} GcvRunningMean;

typedef struct
{
  /* The pyramids to compare with and to leave this frame's intensity in. On a first frame the
   * former is GCV_PYRAMID_INTENSITY, which gives no motion. */
  gint before, after;
} GcvMotionHistory;

GCV_INLINE gfloat *
gcv_pyramid_level (const GcvPyramids *pyramids, gint pyramid, gint level)
{
  return pyramids->values + (gsize) pyramid * pyramids->pyramid_size +
      pyramids->levels[level].offset;
}

GCV_INLINE gfloat *
gcv_source_level (const GcvPyramids *pyramids, gint source, gint level)
{
  const gint skipped = source < GCV_SOURCE_INTENSITY ? 0 : 2 * GCV_DIRECTIONS;

  return gcv_pyramid_level (pyramids, source + skipped, level);
}

GCV_INLINE const GcvResize *
gcv_source_resize (const GcvPyramids *pyramids, gint source, gint level)
{
  return &pyramids->levels[level].from_parent[source == GCV_SOURCE_SMOOTH];
}

#define GCV_MAX_GROUPS 12
#define GCV_MAX_GROUP_SIZE 6

/* The bits of a map's greatest value, and the inverted bits of its least. Maps are never negative,
 * so from all zeros both grow by integer maxima. */
typedef struct
{
  guint32 high, inverted_low;
} GcvRange;

typedef struct
{
  gfloat *values;
  GcvRange *ranges;
  gint count;
  gint width, height;
  /* Rows and columns are padded to multiples of 4 with zeros, which stay there. */
  gint stride, map_size;
} GcvMaps;

/* A truncated Gaussian. */
typedef struct
{
  /* The half-width, rounded up to a multiple of 4. */
  gint reach;
  /* The tap for an offset of i is at reach + 4 + i, among 2 * reach + 8. */
  const gfloat *taps;
  /* For each column and row: the sum of all taps over the sum of those inside. 0 in the padding. */
  const gfloat *column_gains, *row_gains;
} GcvGaussian;

/* What each step of a normalisation has: it first stretches @in to 0..@top, unless that is 0. */
typedef struct
{
  GcvMaps in, out;
  gfloat top;
} GcvMapStep;

typedef struct
{
  GcvGaussian excitation, inhibition;
  /* Multiplies both convolutions. */
  gfloat gain;
} GcvCompetition;

typedef struct
{
  GcvResize downscale;
  /* Two planes of the downscaled size for each map. */
  gfloat *planes;
  GcvLongRangeKernel kernel;
} GcvLongRange;

typedef struct
{
  /* Sum i adds the maps from first[i] up to first[i + 1]. */
  gint first[GCV_MAX_GROUPS + 1];
  /* For the members of each group; the second set holds while *@ignore_change. */
  gfloat weights[2][GCV_MAX_GROUP_SIZE];
  const gboolean *ignore_change;
} GcvGroups;

GCV_INLINE gfloat *
gcv_map_at (const GcvMaps *maps, gint index)
{
  return maps->values + (gsize) index * maps->map_size;
}

G_END_DECLS
