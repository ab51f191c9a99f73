/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which regions split and which merge.
 *
 * Every region has a key for its split and one for its best merge. Merges up to a threshold and
 * splits above it are made, so the threshold that gives a count is a rank among all the keys. */
#pragma once

#include "cuda/superpixel/model.h"

/* The shape a of the normal-inverse-gamma prior on colour. */
#define GCV_SP_COLOUR_PRIOR 10000.0f
/* BASS accepts a split whose log Hastings ratio is above minus this. */
#define GCV_SP_HASTINGS_SLACK 2
#define GCV_SP_STATIC_SPLIT_WEIGHT 0.001f
#define GCV_SP_FOREGROUND_HYSTERESIS 200
#define GCV_SP_NEVER_SPLIT 0u
#define GCV_SP_NEVER_MERGE 0xffffffffu

/* The log marginal likelihood of a part's colours, less the terms that cancel. */
GCV_INLINE gfloat
gcv_sp_evidence (const GcvSpPart *part, gfloat colour_scale)
{
  gfloat product_less_one = 0;

  GCV_UNROLL
  for (gint c = 0; c < 3; c++)
    product_less_one =
        fmaf (colour_scale * part->scatter[c], 1 + product_less_one, product_less_one);
  return -1.5f * gcv_sp_log (part->area) -
      (GCV_SP_COLOUR_PRIOR + part->area / 2) * gcv_sp_log1p (product_less_one);
}

/* How much better two parts are apart than together; above 0. The scatter of position that
 * parting removes keeps regions compact and even where colour does not care. */
GCV_INLINE gfloat
gcv_sp_gain (const GcvSpPart *first, const GcvSpPart *second, const GcvSpObjective *objective)
{
  const gfloat pairing = first->area * second->area / (first->area + second->area);
  const gfloat x = first->x - second->x, y = first->y - second->y;
  const gfloat position = objective->position_weight * pairing * (x * x + y * y + 1);
  GcvSpPart both = *first;

  if (objective->colour_scale == 0)
    return position;

  both.area += second->area;
  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    const gfloat difference = first->colour[c] - second->colour[c];

    both.scatter[c] += fmaf (pairing * difference, difference, second->scatter[c]);
  }

  const gfloat colour = gcv_sp_evidence (first, objective->colour_scale) +
      gcv_sp_evidence (second, objective->colour_scale) -
      gcv_sp_evidence (&both, objective->colour_scale) + GCV_SP_HASTINGS_SLACK;
  return MAX (colour, 0) + position;
}

GCV_INLINE guint32
gcv_sp_region_colour (const GcvSpWork *work, gint region)
{
  const gint64 *sums = work->moments[region].of;
  const gfloat per_pixel = 1 / (gfloat) sums[GCV_SP_AREA];

  return gcv_sp_pack ((gfloat) sums[GCV_SP_L] * per_pixel, (gfloat) sums[GCV_SP_A] * per_pixel,
      (gfloat) sums[GCV_SP_B] * per_pixel);
}

GCV_INLINE guint32
gcv_sp_hash (guint32 first, guint32 second)
{
  const guint32 hash = first * 0x9e3779b1u + second * 0x85ebca77u;

  return (hash ^ hash >> 15) * 0x7feb352du;
}

/* Ordered like @gain. The low bits scatter ties, of which a flat frame has little else. */
GCV_INLINE guint32
gcv_sp_key (gfloat gain, gint first, gint second)
{
  return (gcv_float_bits (gain) & ~0xfffu) | gcv_sp_hash (first, second) >> 20;
}

/* Where the picture has not changed, there is little reason to split. What moves against the
 * scene changes its shape and shading all the time, and splits that kept up with that would only
 * churn the ids that matter most. */
GCV_INLINE gfloat
gcv_sp_split_weight (const GcvSpWork *work, const GcvSpObjective *objective, gint region)
{
  const GcvSpHistory *history = &work->present[region];
  const gfloat foreground = history->foreground * history->foreground * history->foreground;

  return objective->moving ? (1 - history->static_score * (1 - GCV_SP_STATIC_SPLIT_WEIGHT)) /
          (1 + GCV_SP_FOREGROUND_HYSTERESIS * foreground)
                           : 1;
}

GCV_INLINE guint32
gcv_sp_split_key (const GcvSpWork *work, const GcvSpObjective *objective, gint region)
{
  const gfloat gain = work->splits[region].gain * gcv_sp_split_weight (work, objective, region);

  return gain == 0 ? GCV_SP_NEVER_SPLIT : gcv_sp_key (gain, region, region);
}

/* The smaller region of @edge, in @from, offers to join the larger, so merges form no cycle and
 * the largest keeps its id. The best offer is the highest, and 0 is none. */
GCV_INLINE guint64
gcv_sp_offer (const GcvSpWork *work, const GcvSpObjective *objective, GcvSpEdge edge, gint *from)
{
  const GcvSpPart low = work->wholes[edge.low], high = work->wholes[edge.high];
  const gboolean low_joins = low.area < high.area;

  *from = low_joins ? edge.low : edge.high;
  const gfloat loss =
      (gcv_sp_gain (&low, &high, objective) + objective->merge_penalty) * objective->hysteresis;
  return (guint64) ~gcv_sp_key (loss, edge.low, edge.high) << 32 |
      (guint32) (low_joins ? edge.high : edge.low);
}

/* Above the region's split key, so that no threshold makes it do both. */
GCV_INLINE guint32
gcv_sp_merge_key (const GcvSpWork *work, gint region)
{
  return MAX (~(guint32) (work->offers[region] >> 32), work->split_keys[region] + 1);
}

/* How many of the keys of @count regions should be at or below the threshold. */
GCV_INLINE gint
gcv_sp_threshold_rank (gint count, const GcvSpObjective *objective)
{
  return MAX (2 * count - objective->count, 0);
}

GCV_INLINE GcvSpAssignment
gcv_sp_assignment (const GcvSpWork *work, guint32 threshold, gint region)
{
  GcvSpAssignment assignment = { { 0, 0, 0 }, region, gcv_sp_region_colour (work, region) };

  threshold = MIN (threshold, GCV_SP_NEVER_MERGE - 1);
  while (gcv_sp_merge_key (work, assignment.region) <= threshold)
    assignment.region = (gint) (guint32) work->offers[assignment.region];
  if (work->split_keys[assignment.region] > threshold)
    assignment.cut = work->splits[assignment.region].cut;
  return assignment;
}
