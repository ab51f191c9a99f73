/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/subject.h"

#include <stdlib.h>

#define BINS GCV_PROFILE_BINS
/* To cross the whole frame, a path must gain so many seconds of full attention. */
#define TRAVEL_COST 0.5f
/* The share of that cost by which a path must also beat the one last taken. Without it, two equal
 * subjects would take the window from each other on every frame. */
#define HYSTERESIS 0.5f
/* In seconds: what a shot's first frame counts for, and how long a subject rests before the window
 * does. */
#define FIRST_FRAME 0.2
#define REST 0.5
/* A window at rest does not move for less than this share of attention. */
#define LEAST_GAIN 0.02f
/* Attention counts from this share of its peak, or an empty scene would draw the window off a lone
 * subject. */
#define FLOOR 0.075f
/* What a peak of attention loses from the window's middle to its edge, so that it is centred. */
#define OFF_CENTRE_COST 0.5f
/* What more it costs on that edge, where a face would be cut in two, and how far to either side, in
 * half windows. */
#define EDGE_COST 0.7f
#define EDGE_REACH 0.4f

GCV_VECTORISED static void
score_windows (const gfloat attention[BINS], gfloat length, gfloat scores[BINS])
{
  const gfloat half = MAX (length * BINS / 2, 2);
  const gint reach = MIN ((gint) (half * (1 + EDGE_REACH)), BINS);
  const gfloat highest = attention[gcv_find_highest (attention, BINS)];
  /* Thin attention is no subject, so it may lie anywhere in the window or on its edge. */
  gfloat all[3 * BINS] = { 0 }, peaks[3 * BINS] = { 0 }, sums[BINS] = { 0 };
  gfloat inside[BINS + 1], costs[BINS + 1];

  for (gint i = 0; highest > 0 && i < BINS; i++) {
    all[BINS + i] = MAX (attention[i] - FLOOR * highest, 0);
    peaks[BINS + i] = attention[i] * (attention[i] / highest);
  }
  for (gint distance = 0; distance <= reach; distance++) {
    const gfloat x = (gfloat) distance / half;

    inside[distance] = gcv_clampf (0.5f + (1 - x) / EDGE_REACH, 0, 1);
    costs[distance] = OFF_CENTRE_COST * x * x * inside[distance] +
        EDGE_COST * MAX (1 - fabsf (x - 1) / EDGE_REACH, 0);
  }
  for (gint offset = -reach; offset <= reach; offset++) {
    const gfloat share = inside[abs (offset)], cost = costs[abs (offset)];

#pragma omp simd
    for (gint i = 0; i < BINS; i++)
      sums[i] += share * all[BINS + i + offset] - cost * peaks[BINS + i + offset];
  }
  memcpy (scores, sums, sizeof sums);
}

/* Lets each path come from any bin. With a cost in proportion to distance, two sweeps find it. */
static void
choose_origins (gfloat deficits[BINS], guint8 origins[BINS])
{
  for (gint i = 0; i < BINS; i++)
    origins[i] = (guint8) i;
  for (gint direction = 1; direction >= -1; direction -= 2) {
    for (gint i = direction > 0 ? 1 : BINS - 2; i >= 0 && i < BINS; i += direction) {
      const gfloat moved = deficits[i - direction] + TRAVEL_COST / BINS;

      if (moved < deficits[i]) {
        deficits[i] = moved;
        origins[i] = origins[i - direction];
      }
    }
  }
}

void
gcv_trellis_advance (
    GcvTrellisStep *step, const gfloat attention[BINS], gdouble interval, gfloat length)
{
  gfloat least = G_MAXFLOAT;

  if (interval < 0)
    memset (step->deficits, 0, sizeof step->deficits);
  score_windows (attention, length, step->scores);
  choose_origins (step->deficits, step->origins);
  for (gint i = 0; i < BINS; i++) {
    step->deficits[i] -= step->scores[i] * (gfloat) (interval < 0 ? FIRST_FRAME : interval);
    least = MIN (least, step->deficits[i]);
  }
  for (gint i = 0; i < BINS; i++)
    step->deficits[i] -= least;
}

gint
gcv_trellis_choose_end (const GcvTrellisStep *step, gint incumbent)
{
  const gfloat per_bin = incumbent < 0 ? 0 : HYSTERESIS * TRAVEL_COST / BINS;
  gfloat least = G_MAXFLOAT;
  gint best = 0;

  for (gint i = 0; i < BINS; i++) {
    const gfloat cost = step->deficits[i] + per_bin * (gfloat) ABS (i - incumbent);

    if (cost < least) {
      least = cost;
      best = i;
    }
  }
  return best;
}

static gint
climb (const gfloat scores[BINS], gint at)
{
  while (at > 0 && scores[at - 1] > scores[at])
    at--;
  while (at < BINS - 1 && scores[at + 1] > scores[at])
    at++;
  return at;
}

static gfloat
locate_peak (const gfloat scores[BINS], gint peak)
{
  const gfloat left = scores[MAX (peak - 1, 0)], right = scores[MIN (peak + 1, BINS - 1)];
  const gfloat bend = 2 * scores[peak] - left - right;

  return ((gfloat) peak + 0.5f + (bend > 0 ? (right - left) / (2 * bend) : 0)) / BINS;
}

gfloat
gcv_follower_update (
    GcvFollower *self, const GcvTrellisStep *step, gint bin, gdouble interval, gfloat dead_zone)
{
  const gint peak = climb (step->scores, bin);

  if (interval < 0)
    *self = (GcvFollower){ .goal = 0.5f };

  const gfloat place = step->scores[peak] > 0 ? locate_peak (step->scores, peak) : self->goal;
  if (interval < 0)
    return self->goal = place;

  const gfloat gain =
      step->scores[peak] - step->scores[gcv_clamp ((gint) (self->goal * BINS), 0, BINS - 1)];
  self->time_at_anchor += interval;
  if (self->following ? fabsf (place - self->anchor) > dead_zone / 4
                      : fabsf (place - self->goal) > dead_zone && gain > LEAST_GAIN) {
    self->following = TRUE;
    self->anchor = place;
    self->time_at_anchor = 0;
  }
  if (self->following)
    self->goal = place;
  self->following &= self->time_at_anchor < REST;
  return self->goal;
}
