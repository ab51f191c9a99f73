/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first half of the Itti-Koch model: from a frame to 72 centre-surround maps. */
#pragma once

#include "cuda/image/frame.h"
#include "cuda/saliency/itti/maps.h"
#include "cuda/image/taps.h"

G_BEGIN_DECLS

/* No centre is finer than level 2, so levels 0 and 1 are never stored. */
#define GCV_FIRST_LEVEL 2
#define GCV_MAP_LEVEL 4
#define GCV_LEVELS 9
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

typedef struct
{
  /* Level 2 of the sources. */
  void (*read_frame) (GcvStream *stream, const GcvPyramids *pyramids, const GcvFrame *frame,
      const GcvRunningMean *running_mean, gfloat *scratch);
  /* Levels @first to @last of the sources, which share a parent. */
  void (*halve) (
      GcvStream *stream, const GcvPyramids *pyramids, gint first, gint last, gfloat *scratch);
  /* All levels of orientation and motion. */
  void (*derive) (
      GcvStream *stream, const GcvPyramids *pyramids, GcvMotionHistory history, gfloat *scratch);
  void (*centre_surround) (
      GcvStream *stream, const GcvPyramids *pyramids, const GcvMaps *maps, gfloat *scratch);
  /* In floats. */
  gsize (*get_scratch_size) (GcvStream *stream, const GcvPyramids *pyramids);
} GcvPyramidStages;

extern const GcvPyramidStages gcv_pyramid_stages_cpu, gcv_pyramid_stages_cuda;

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

G_END_DECLS
