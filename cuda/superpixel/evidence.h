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
#define GCV_SP_CALM_URGENCY 0.02f
#define GCV_SP_MIN_HALF 4
#define GCV_SP_NEVER_SPLIT 0u
#define GCV_SP_NEVER_MERGE 0xffffffffu

GCV_INLINE GcvSpTotals
gcv_sp_add_totals (const GcvSpTotals *first, const GcvSpTotals *second)
{
  GcvSpTotals sum;

  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_TOTALS; i++)
    sum.of[i] = first->of[i] + second->of[i];
  return sum;
}

GCV_INLINE GcvSpTotals
gcv_sp_region_totals (const GcvSpWork *work, gint region)
{
  const GcvSpTotals *halves = work->halves + (gsize) 2 * region;

  return gcv_sp_add_totals (&halves[0], &halves[1]);
}

GCV_INLINE gfloat
gcv_sp_colour_scatter (const GcvSpTotals *totals, gint channel, gdouble per_pixel)
{
  const gint64 sum = totals->of[GCV_SP_L + channel];
  const gfloat scatter = gcv_sp_scatter (totals->of[GCV_SP_LL + channel], sum, sum, per_pixel);

  return MAX (scatter, 0);
}

/* The log marginal likelihood of a region's colours, less the terms that cancel. */
GCV_INLINE gfloat
gcv_sp_evidence (const GcvSpTotals *totals, gfloat colour_scale)
{
  const gdouble per_pixel = 1 / (gdouble) totals->of[GCV_SP_AREA];
  const gfloat area = (gfloat) totals->of[GCV_SP_AREA];
  gfloat sum = 0;

  GCV_UNROLL
  for (gint c = 0; c < 3; c++)
    sum += gcv_sp_log1p (colour_scale * gcv_sp_colour_scatter (totals, c, per_pixel));
  return -1.5f * gcv_sp_log (area) - (GCV_SP_COLOUR_PRIOR + area / 2) * sum;
}

/* How much better two parts are apart than together; above 0. The scatter of position that
 * parting removes keeps regions compact and even where colour does not care. */
GCV_INLINE gfloat
gcv_sp_gain (const GcvSpTotals *first, const GcvSpTotals *second, const GcvSpGoal *goal)
{
  const GcvSpTotals both = gcv_sp_add_totals (first, second);
  const gfloat m = (gfloat) first->of[GCV_SP_AREA], n = (gfloat) second->of[GCV_SP_AREA];
  const gfloat x = (gfloat) first->of[GCV_SP_X] / m - (gfloat) second->of[GCV_SP_X] / n;
  const gfloat y = (gfloat) first->of[GCV_SP_Y] / m - (gfloat) second->of[GCV_SP_Y] / n;
  const gfloat position = goal->position_weight * m * n / (m + n) * (x * x + y * y + 1);

  if (goal->colour_scale == 0)
    return position;

  const gfloat colour = gcv_sp_evidence (first, goal->colour_scale) +
      gcv_sp_evidence (second, goal->colour_scale) - gcv_sp_evidence (&both, goal->colour_scale) +
      GCV_SP_HASTINGS_SLACK;
  return MAX (colour, 0) + position;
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
  return (gcv_sp_float_bits (gain) & ~0xfffu) | gcv_sp_hash (first, second) >> 20;
}

/* Where the picture has not changed, there is little reason to split. */
GCV_INLINE gfloat
gcv_sp_urgency (const GcvSpWork *work, const GcvSpGoal *goal, gint region)
{
  return goal->moving ? 1 - work->present[region].calm * (1 - GCV_SP_CALM_URGENCY) : 1;
}

GCV_INLINE guint32
gcv_sp_split_key (const GcvSpWork *work, const GcvSpGoal *goal, gint region)
{
  const GcvSpTotals *halves = work->halves + (gsize) 2 * region;

  if (MIN (halves[0].of[GCV_SP_AREA], halves[1].of[GCV_SP_AREA]) < GCV_SP_MIN_HALF)
    return GCV_SP_NEVER_SPLIT;
  return gcv_sp_key (
      gcv_sp_gain (&halves[0], &halves[1], goal) * gcv_sp_urgency (work, goal, region), region,
      region);
}

/* The smaller region of @edge, in @from, offers to join the larger, so merges form no cycle and
 * the largest keeps its id. The best offer is the highest, and 0 is none. */
GCV_INLINE guint64
gcv_sp_offer (const GcvSpWork *work, const GcvSpGoal *goal, GcvSpEdge edge, gint *from)
{
  const GcvSpTotals low = gcv_sp_region_totals (work, edge.low);
  const GcvSpTotals high = gcv_sp_region_totals (work, edge.high);
  const gboolean low_joins = low.of[GCV_SP_AREA] < high.of[GCV_SP_AREA];

  *from = low_joins ? edge.low : edge.high;
  const gfloat loss = gcv_sp_gain (&low, &high, goal) * goal->reluctance;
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
gcv_sp_threshold_rank (gint count, const GcvSpGoal *goal)
{
  return MAX (2 * count - goal->count, 0);
}

GCV_INLINE GcvSpRoute
gcv_sp_route (const GcvSpWork *work, guint32 threshold, gint region)
{
  const GcvSpModel *model = &work->models[region];
  GcvSpRoute route = { { 0, 0, 0 }, region, gcv_sp_pack (model->l, model->a, model->b) };

  threshold = MIN (threshold, GCV_SP_NEVER_MERGE - 1);
  while (gcv_sp_merge_key (work, route.region) <= threshold)
    route.region = (gint) (guint32) work->offers[route.region];
  if (work->split_keys[route.region] > threshold)
    route.cut = work->cuts[route.region];
  return route;
}
