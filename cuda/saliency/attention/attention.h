/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is read off a finished map. Maps are small, so this runs on the host for both back ends. */
#pragma once

#include "cuda/image/plane.h"
#include "cuda/saliency/params.h"

G_BEGIN_DECLS

typedef struct
{
  /* By rows, without padding. */
  const gfloat *values;
  GcvMapAxis x, y;
  gfloat peak;
  /* Seconds since the last map, or negative if this one has nothing to do with it. */
  gdouble interval;
  /* The time constant with which it was smoothed. */
  gdouble smoothing;
  /* In cells: how far what is seen reaches beyond the places that are looked at. */
  gfloat region_margin;
} GcvAttentionMap;

/* These three are in pixels of the frame. The first two are rows of result arrays. */
typedef struct
{
  gfloat x, y, width, height;
  gfloat score;
} GcvRegion;

typedef struct
{
  gfloat x, y;
  gfloat score;
} GcvWinner;

typedef struct
{
  gint x, y, width, height;
} GcvCrop;

/* The first of the highest of @count values, none of which is negative. */
gint gcv_find_highest (const gfloat *values, gint count);

/* The share of the way that something with @time_constant moves in @interval. */
static inline gfloat
gcv_smoothing_share (gdouble interval, gdouble time_constant)
{
  return interval < 0 || time_constant <= 0 ? 1 : (gfloat) -expm1 (-interval / time_constant);
}

/* Winner-take-all with inhibition of return. */
typedef struct _GcvWinners GcvWinners;

GcvWinners *gcv_winners_new (gint columns, gint rows);
void gcv_winners_free (GcvWinners *winners);
/* Returns how many it found, which is at most @wanted. */
gint gcv_winners_update (
    GcvWinners *winners, const GcvAttentionMap *map, gint wanted, GcvWinner *out);

/* Boxes around the highest peaks, which keep their places and their order from frame to frame. */
typedef struct _GcvRegions GcvRegions;

GcvRegions *gcv_regions_new (gint columns, gint rows);
void gcv_regions_free (GcvRegions *regions);
/* Returns how many it found. @ids last for as long as their regions do. */
gint gcv_regions_update (GcvRegions *regions, const GcvAttentionMap *map,
    const GcvSaliencyParams *params, GcvRegion *out, gint *ids);

G_END_DECLS
