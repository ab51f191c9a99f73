/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scale space of both profiles: its constants, its layout in memory and its filters.
 *
 * The opencv profile has six Gaussian layers for each octave, each blurred from the one before. It
 * stores five: the last is needed only around a few extrema, and is made there.
 * The fast profile stores only the first. Its other four are blurred straight from that one while
 * extrema are sought, and never reach memory. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/image/frame.h"
#include "cuda/sift/params.h"

#include <stdlib.h>

G_BEGIN_DECLS

#define GCV_SIFT_MAX_OCTAVES 11
#define GCV_SIFT_MAX_RADIUS 13
/* The filter radii of the opencv profile's stored layers, for code that wants constants. */
#define GCV_SIFT_FOR_EACH_RADIUS(X) X (5) X (6) X (8) X (10)
/* No keypoint is nearer than this to its octave's edge. */
#define GCV_SIFT_BORDER 5

/* The difference layers that are searched. There is one more on either side. */
#define GCV_SIFT_OPENCV_LAYERS 3
#define GCV_SIFT_FAST_LAYERS 2
#define GCV_SIFT_STORED_LAYERS (GCV_SIFT_OPENCV_LAYERS + 2)
#define GCV_SIFT_FILTERS (GCV_SIFT_STORED_LAYERS + 1)
#define GCV_SIFT_FAST_RADIUS 8
#define GCV_SIFT_FAST_OCTAVES 5
/* Its planes have room for whole tiles, so that kernels write without checking. */
#define GCV_SIFT_FAST_TILE_WIDTH 128
#define GCV_SIFT_FAST_TILE_HEIGHT 32
/* The filter that makes the fast profile's second base straight from the frame. */
#define GCV_SIFT_FAST_FRAME_HALVING (GCV_SIFT_FAST_LAYERS + 3)

/* The fast profile's grey values and filters are integers under 2048. */
#define GCV_SIFT_LEVELS_PER_GREY 8
#define GCV_SIFT_WEIGHT_BITS 12

typedef struct
{
  gint radius;
  /* From the centre outwards: for the opencv profile, and for the fast one. */
  union
  {
    gfloat taps[GCV_SIFT_MAX_RADIUS + 1];
    guint16 weights[GCV_SIFT_MAX_RADIUS + 1];
  };
} GcvSiftFilter;

/* A fast filter as a row of a band matrix: the weights at each distance and at the next. */
#define GCV_SIFT_BAND_REACH (3 * GCV_SIFT_FAST_RADIUS)

typedef struct
{
  guint16 pairs[2 * GCV_SIFT_BAND_REACH][2];
} __attribute__ ((aligned (4))) GcvSiftBand;

/* Rows are aligned for vectors, and one more column and row than the size says may be read. */
typedef struct
{
  /* The opencv profile's grey values from 0 to 255, or the fast one's levels. */
  union
  {
    gfloat *data;
    guint16 *levels;
  };
  gint width, height;
  gint stride;
} GcvSiftPlane;

typedef struct
{
  GcvSiftPlane base;
  /* Floats from one stored layer to the next. */
  gint layer_step;
  /* Every searched pixel of the pyramid has a number. This is the octave's first. */
  guint32 first_site;
} GcvSiftOctave;

typedef struct
{
  GcvSiftProfile profile;
  gint frame_width, frame_height;
  gint octave_count;
  guint32 site_count;
  GcvSiftOctave octaves[GCV_SIFT_MAX_OCTAVES];
  /* Filter 0 makes the first base from the frame, and filter n makes layer n. */
  GcvSiftFilter filters[GCV_SIFT_FILTERS];
  /* The same in device memory, for the fast profile. */
  const GcvSiftBand *bands;
} GcvSiftPyramid;

/* The caller checks @arena. */
void gcv_sift_pyramid_init (
    GcvSiftPyramid *pyramid, GcvSiftProfile profile, gint width, gint height, GcvArena *arena);

GCV_INLINE gint
gcv_sift_layers (GcvSiftProfile profile)
{
  return profile == GCV_SIFT_PROFILE_OPENCV ? GCV_SIFT_OPENCV_LAYERS : GCV_SIFT_FAST_LAYERS;
}

/* The blur of an octave's base, in its own pixels. */
GCV_INLINE gfloat
gcv_sift_base_sigma (GcvSiftProfile profile)
{
  return profile == GCV_SIFT_PROFILE_OPENCV ? 1.6f : 1.0f;
}

/* Pixel i of @octave is at i * pixel_size + origin in the frame. */
GCV_INLINE gfloat
gcv_sift_pixel_size (GcvSiftProfile profile, gint octave)
{
  return (gfloat) (1 << octave) * (profile == GCV_SIFT_PROFILE_OPENCV ? 0.5f : 1.0f);
}

GCV_INLINE gfloat
gcv_sift_origin (GcvSiftProfile profile)
{
  return profile == GCV_SIFT_PROFILE_OPENCV ? -0.25f : 0.0f;
}

GCV_INLINE GcvSiftPlane
gcv_sift_octave_layer (const GcvSiftOctave *octave, gint layer)
{
  GcvSiftPlane plane = octave->base;

  plane.data += (gssize) layer * octave->layer_step;
  return plane;
}

GCV_INLINE gfloat *
gcv_sift_plane_row (const GcvSiftPlane *plane, gint y)
{
  return plane->data + (gssize) y * plane->stride;
}

GCV_INLINE guint16 *
gcv_sift_plane_levels (const GcvSiftPlane *plane, gint y)
{
  return plane->levels + (gssize) y * plane->stride;
}

/* Mirrors without repeating the edge, twice at most. Always inside [0, @size). */
GCV_INLINE gint
gcv_sift_mirror (gint i, gint size)
{
  const gint folded = abs (MIN (abs (i), 2 * size - 2 - abs (i)));

  return MIN (folded, size - 1);
}

/* Pixel @i of a doubled picture is 3/4 of source pixel @i / 2, and 1/4 of this one. */
GCV_INLINE gint
gcv_sift_far_source (gint i, gint source_size)
{
  return gcv_clamp (i / 2 + (i & 1 ? 1 : -1), 0, source_size - 1);
}

GCV_INLINE gfloat
gcv_sift_double (gfloat near, gfloat far)
{
  return fmaf (0.75f, near, 0.25f * far);
}

/* Filters the values around @centre. Columns are filtered first, then rows. */
GCV_INLINE gfloat
gcv_sift_convolve (const gfloat *centre, const gfloat *taps, gint radius)
{
  gfloat sum = taps[0] * centre[0];

  GCV_UNROLL
  for (gint i = 1; i <= radius; i++)
    sum = fmaf (taps[i], centre[-i] + centre[i], sum);
  return sum;
}

G_END_DECLS
