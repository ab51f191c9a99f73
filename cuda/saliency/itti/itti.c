/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/itti/itti.h"

#include "cuda/core/transfer.h"
#include "cuda/saliency/itti/stages.h"

#define RUNNING_MEAN_SECONDS 0.03
#define CONTRAST_FADE_DIVISOR 20
/* Coarse enough to average noise, and fine enough for a thin moving line. */
#define FLICKER_LEVEL 3
#define FEATURE_TOP 10.0f
#define SALIENCY_TOP 2.0f
/* Sigmas are shares of the map's longer side. */
#define EXCITATION_SIGMA 0.02
#define EXCITATION_GAIN 0.5
#define INHIBITION_SIGMA 0.25
#define INHIBITION_GAIN 1.5
/* Where a Gaussian falls to 1%. */
#define SIGMAS_TO_CUT_OFF 3.0349
#define CONTRAST_MAPS (GCV_FEATURE_PYRAMIDS * GCV_MAPS_PER_PYRAMID)
#define ALL_MAPS (CONTRAST_MAPS + GCV_FEATURE_PYRAMIDS + GCV_CHANNELS + 1)
/* The sums, and two steps for each iteration. */
#define RANGES_PER_MAP (1 + 2 * GCV_SALIENCY_MAX_ITERATIONS)

static const struct
{
  gint count;
  /* The maps outside this span pass unchanged. */
  gint first_normalised, normalised;
  /* For the fancy normalization, and none. Maxnorm always stretches. */
  gfloat top;
  /* Of the tier before. */
  gint groups[GCV_MAX_GROUPS + 1];
} tiers[GCV_TIERS] = {
  [GCV_TIER_CONTRASTS] = { CONTRAST_MAPS, 0, CONTRAST_MAPS, FEATURE_TOP, { 0 } },
  [GCV_TIER_PYRAMIDS] = { GCV_FEATURE_PYRAMIDS, GCV_PYRAMID_ORIENTATION,
      GCV_FEATURE_PYRAMIDS - GCV_PYRAMID_ORIENTATION, 0,
      { 0, 6, 12, 18, 24, 30, 36, 42, 48, 54, 60, 66, 72 } },
  [GCV_TIER_CHANNELS] = { GCV_CHANNELS, 0, GCV_CHANNEL_INTENSITY, 0,
      { GCV_PYRAMID_RED_GREEN, GCV_PYRAMID_ORIENTATION, GCV_PYRAMID_MOTION, GCV_PYRAMID_INTENSITY,
          GCV_PYRAMID_FLICKER, GCV_FEATURE_PYRAMIDS } },
  [GCV_TIER_SALIENCY] = { 1, 0, 1, SALIENCY_TOP, { 0, GCV_CHANNELS } },
};

/* Reaching several levels from one parent shortens the chain of kernels. */
static const gint parents[GCV_LEVELS] = { [2] = 0, 2, 2, 4, 4, 4, 4 };

struct _GcvItti
{
  GcvStream *stream;
  const GcvIttiStages *stages;

  GcvPyramids pyramids;
  gfloat *running_means[2];
  /* Which running mean and which earlier intensity the last frame wrote. */
  gint turn;
  GcvMotionHistory history;

  GcvMaps sums[GCV_TIERS], normalised[GCV_TIERS];
  /* A normalisation's steps write to these in turn. */
  gfloat *spare_maps[2];
  /* [RANGES_PER_MAP][ALL_MAPS] */
  GcvRange *ranges;
  GcvCompetition competition;
  GcvLongRange long_range;
  gfloat *scratch;
};

static gint
round_up_4 (gint value)
{
  return 4 * gcv_div_up (value, 4);
}

static GcvResize
halving_new (GcvArena *arena, const GcvLevel *from, GcvBinomial filter, gint halvings, gint fade)
{
  return (GcvResize){ gcv_taps_new_halving (arena, from->width, filter, halvings, fade),
    gcv_taps_new_halving (arena, from->height, filter, halvings, fade) };
}

static void
pyramids_init (GcvPyramids *pyramids, GcvArena *arena, gint width, gint height)
{
  for (gint i = 0; i < GCV_LEVELS; i++) {
    GcvLevel *level = &pyramids->levels[i];
    const GcvLevel *parent = &pyramids->levels[parents[i]];

    level->width = gcv_halve (width, i);
    level->height = gcv_halve (height, i);
    if (i < GCV_FIRST_LEVEL)
      continue;
    level->offset = pyramids->pyramid_size;
    level->parent = parents[i];
    level->from_parent[0] = halving_new (arena, parent, GCV_BINOMIAL_5, i - parents[i], 0);
    level->from_parent[1] = halving_new (arena, parent, GCV_BINOMIAL_9, i - parents[i], 0);
    pyramids->pyramid_size += round_up_4 (level->width * level->height);
  }
  pyramids->values = gcv_arena_array (arena, gfloat, GCV_PYRAMIDS * pyramids->pyramid_size);

  for (gint i = 0; i < GCV_CENTRE_LEVELS; i++) {
    const GcvLevel *level = &pyramids->levels[GCV_FIRST_LEVEL + i];
    const gint fade = MIN (MAX (level->width, level->height) / CONTRAST_FADE_DIVISOR,
        MIN (level->width, level->height) / 2);

    pyramids->to_map[i] =
        halving_new (arena, level, GCV_BINOMIAL_9, GCV_MAP_LEVEL - GCV_FIRST_LEVEL - i, fade);
  }
}

static const gfloat *
border_gains_new (GcvArena *arena, const gfloat *centre_tap, gint radius, gint size)
{
  g_autofree gfloat *gains = g_new0 (gfloat, round_up_4 (size));

  for (gint position = 0; position < size; position++) {
    gdouble all = 0, inside = 0;

    for (gint i = -radius; i <= radius; i++) {
      all += centre_tap[i];
      inside += position + i >= 0 && position + i < size ? centre_tap[i] : 0;
    }
    gains[position] = (gfloat) (all / inside);
  }
  return gcv_arena_upload (arena, gains, sizeof (gfloat) * round_up_4 (size));
}

static GcvGaussian
gaussian_new (GcvArena *arena, const GcvLevel *level, gdouble sigma_share, gdouble gain)
{
  const gdouble sigma = sigma_share * MAX (level->width, level->height);
  const gint widest = MIN (level->width, level->height) / 2 - 1;
  const gint radius = MIN ((gint) (SIGMAS_TO_CUT_OFF * sigma), widest > 0 ? widest : G_MAXINT);
  const gint reach = round_up_4 (radius);
  g_autofree gfloat *taps = g_new0 (gfloat, 2 * reach + 8);
  gfloat *centre_tap = taps + reach + 4;

  for (gint i = -radius; i <= radius; i++)
    centre_tap[i] =
        (gfloat) (gain / (sigma * sqrt (2 * G_PI)) * exp (-i * i / (2 * sigma * sigma)));

  return (GcvGaussian){ reach, gcv_arena_upload (arena, taps, sizeof (gfloat) * (2 * reach + 8)),
    border_gains_new (arena, centre_tap, radius, level->width),
    border_gains_new (arena, centre_tap, radius, level->height) };
}

static void
maps_init (GcvItti *self, GcvArena *arena, const GcvLevel *level)
{
  const gint stride = round_up_4 (level->width);
  const gint map_size = stride * round_up_4 (level->height);
  GcvMaps maps = { NULL, NULL, 0, level->width, level->height, stride, map_size };
  GcvResize *downscale = &self->long_range.downscale;
  gint earlier_maps = 0;

  self->ranges = gcv_arena_array (arena, GcvRange, RANGES_PER_MAP * ALL_MAPS);
  for (gint tier = 0; tier < GCV_TIERS; tier++) {
    maps.count = tiers[tier].count;
    maps.ranges = self->ranges ? self->ranges + earlier_maps : NULL;
    self->sums[tier] = self->normalised[tier] = maps;
    self->sums[tier].values = gcv_arena_array (arena, gfloat, maps.count * map_size);
    self->normalised[tier].values = gcv_arena_array (arena, gfloat, maps.count * map_size);
    earlier_maps += maps.count;
  }
  for (gint i = 0; i < 2; i++)
    self->spare_maps[i] = gcv_arena_array (arena, gfloat, CONTRAST_MAPS * map_size);

  self->competition.excitation = gaussian_new (arena, level, EXCITATION_SIGMA, EXCITATION_GAIN);
  self->competition.inhibition = gaussian_new (arena, level, INHIBITION_SIGMA, INHIBITION_GAIN);
  *downscale = halving_new (arena, level, GCV_BINOMIAL_9, GCV_LONG_RANGE_HALVINGS, 0);
  self->long_range.planes =
      gcv_arena_array (arena, gfloat, 2 * CONTRAST_MAPS * downscale->x.size * downscale->y.size);
}

GcvItti *
gcv_itti_new (GcvStream *stream, GcvArena *arena, gint width, gint height)
{
  GcvItti *self = g_new0 (GcvItti, 1);

  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_itti_stages);
  pyramids_init (&self->pyramids, arena, width, height);
  for (gint i = 0; i < 2; i++)
    self->running_means[i] = gcv_arena_array (arena, gfloat, round_up_4 (width) * height);
  maps_init (self, arena, &self->pyramids.levels[GCV_MAP_LEVEL]);

  const gsize for_pyramids = self->stages->get_pyramid_scratch (stream, &self->pyramids);
  const gsize for_maps = self->stages->get_map_scratch (stream, self->sums, &self->competition);
  self->scratch = gcv_arena_array (arena, gfloat, MAX (for_pyramids, for_maps));
  return self;
}

void
gcv_itti_preprocess (GcvItti *self, const GcvFrame *frame, gdouble interval)
{
  const GcvPyramids *pyramids = &self->pyramids;
  const gboolean first_frame = interval < 0;
  const GcvRunningMean running_mean = { first_frame ? NULL : self->running_means[self->turn],
    self->running_means[!self->turn], round_up_4 (frame->width),
    (gfloat) CLAMP (1 - interval / RUNNING_MEAN_SECONDS, 0, 1) };

  self->history.before =
      first_frame ? GCV_PYRAMID_INTENSITY : GCV_PYRAMID_EARLIER_INTENSITY + self->turn;
  self->turn = !self->turn;
  self->history.after = GCV_PYRAMID_EARLIER_INTENSITY + self->turn;

  self->stages->read_frame (self->stream, pyramids, frame, &running_mean, self->scratch);
  for (gint first = GCV_FIRST_LEVEL + 1, last = first; last < GCV_LEVELS; last++) {
    if (last + 1 == GCV_LEVELS || parents[last + 1] != parents[first]) {
      self->stages->halve (self->stream, pyramids, first, last, self->scratch);
      first = last + 1;
    }
  }
}

static GcvMaps
normalised_span (const GcvMaps *maps, GcvTier tier)
{
  GcvMaps span = *maps;

  span.values = gcv_map_at (maps, tiers[tier].first_normalised);
  span.ranges += tiers[tier].first_normalised;
  span.count = tiers[tier].normalised;
  return span;
}

static gint
count_fancy_steps (const GcvIttiParams *params)
{
  if (params->normalization != GCV_NORMALIZATION_FANCY)
    return 0;
  return params->iterations * (params->long_range.width > 0 ? 2 : 1);
}

static void
normalise (GcvItti *self, GcvTier tier, const GcvIttiParams *params)
{
  const gboolean maxnorm = params->normalization == GCV_NORMALIZATION_MAXNORM;
  const gint steps = count_fancy_steps (params);
  const GcvMaps result = normalised_span (&self->normalised[tier], tier);
  GcvMapStep step = { normalised_span (&self->sums[tier], tier), result, tiers[tier].top };

  if (maxnorm && step.top == 0)
    step.top = FEATURE_TOP;
  if (steps == 0 && step.top > 0)
    self->stages->rescale (self->stream, &step, maxnorm);
  if (steps > 0 && params->long_range.width == 0 && self->stages->compete_at_once &&
      self->stages->compete_at_once (self->stream, &step, &self->competition, steps))
    return;

  for (gint i = 0; i < steps; i++) {
    step.out.values = i + 1 == steps ? result.values : self->spare_maps[i % 2];
    step.out.ranges = step.in.ranges + ALL_MAPS;
    if (params->long_range.width > 0 && i % 2 == 0)
      self->stages->excite (self->stream, &step, &self->long_range);
    else
      self->stages->compete (self->stream, &step, &self->competition, self->scratch);
    step.in = step.out;
    step.top = 0;
  }
}

static void
add_up (GcvItti *self, GcvTier tier, const GcvIttiParams *params, const gboolean *ignore_change)
{
  GcvGroups groups = { .weights = { { 1, 1, 1, 1, 1, 1 } } };

  memcpy (groups.first, tiers[tier].groups, sizeof groups.first);
  if (tier == GCV_TIER_SALIENCY) {
    for (gint i = 0; i < 2; i++)
      memcpy (groups.weights[i], params->weights, sizeof params->weights);
    groups.weights[1][GCV_CHANNEL_MOTION] = groups.weights[1][GCV_CHANNEL_FLICKER] = 0;
    groups.ignore_change = ignore_change;
  }
  self->stages->add (self->stream, &self->normalised[tier - 1], &groups, &self->sums[tier],
      self->normalised[tier].values);
}

void
gcv_itti_predict (
    GcvItti *self, const GcvIttiParams *params, const gboolean *ignore_change, gint flag_branch)
{
  self->competition.gain = params->weakness * params->weakness;
  self->long_range.kernel = params->long_range;

  gcv_stream_fill (self->stream, self->ranges, 0,
      (1 + count_fancy_steps (params)) * ALL_MAPS * sizeof (GcvRange) / sizeof (guint32));
  self->stages->derive (self->stream, &self->pyramids, self->history, self->scratch);
  self->stages->centre_surround (self->stream, &self->pyramids, self->sums, self->scratch);
  normalise (self, GCV_TIER_CONTRASTS, params);
  for (gint tier = GCV_TIER_PYRAMIDS; tier < GCV_TIERS; tier++) {
    if (tier == GCV_TIER_SALIENCY)
      gcv_stream_join (self->stream, flag_branch);
    add_up (self, tier, params, ignore_change);
    normalise (self, tier, params);
  }
}

GcvPlane
gcv_itti_get_map (const GcvItti *self)
{
  const GcvMaps *saliency = &self->normalised[GCV_TIER_SALIENCY];

  return (GcvPlane){ saliency->values, saliency->width, saliency->height, saliency->stride };
}

GcvPlane
gcv_itti_get_flicker (const GcvItti *self)
{
  const GcvLevel *level = &self->pyramids.levels[FLICKER_LEVEL];

  return (GcvPlane){ gcv_pyramid_level (&self->pyramids, GCV_PYRAMID_FLICKER, FLICKER_LEVEL),
    level->width, level->height, level->width };
}

const GcvPyramids *
gcv_itti_get_pyramids (const GcvItti *self)
{
  return &self->pyramids;
}

const GcvMaps *
gcv_itti_get_maps (const GcvItti *self, GcvTier tier, gboolean normalised)
{
  return normalised ? &self->normalised[tier] : &self->sums[tier];
}
