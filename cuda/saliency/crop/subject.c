/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/subject.h"

#define BINS GCV_PROFILE_BINS
/* In seconds: the time constant of attention, and how long a subject rests before the window does.
 */
#define MEMORY 0.15
#define REST 0.5
/* Another subject must score this much more before the window leaves the present one. Scores go
 * with the square of attention. */
#define INCUMBENCY 2.5f
/* Attention at the frame's edges counts for exp(-this). A miss costs least near the middle. */
#define CENTRE_BIAS 0.2f
/* What attention costs on the window's edge, where a face would be cut in two, and how far to
 * either side, in half windows. */
#define EDGE_COST 0.3f
#define EDGE_REACH 0.3f

/* What a window is worth with its middle on each bin. Peaks count for more than the thin attention
 * around them, which would pull a lone subject off the middle. */
GCV_VECTORISED static void
score_windows (const gfloat attention[BINS], gfloat length, gfloat scores[BINS])
{
  const gfloat half = MAX (length * BINS / 2, 2);
  const gint reach = MIN ((gint) (half * (1 + EDGE_REACH)), BINS);
  gfloat padded[3 * BINS] = { 0 };

  for (gint i = 0; i < BINS; i++) {
    const gfloat x = (gfloat) (2 * i + 1) / BINS - 1;

    padded[BINS + i] = attention[i] * attention[i] * expf (-CENTRE_BIAS * x * x);
    scores[i] = 0;
  }
  for (gint offset = -reach; offset <= reach; offset++) {
    const gfloat x = fabsf ((gfloat) offset) / half;
    const gfloat weight =
        MAX (1 - x * x * x * x, 0) - EDGE_COST * MAX (1 - fabsf (x - 1) / EDGE_REACH, 0);

    for (gint i = 0; i < BINS; i++)
      scores[i] += weight * padded[BINS + i + offset];
  }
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

/* The best middle near @place, or the best of all if that is over @incumbency times as good. */
static gfloat
find_place (const gfloat scores[BINS], gfloat place, gfloat incumbency)
{
  gint best = climb (scores, gcv_clamp ((gint) (place * BINS), 0, BINS - 1));
  gfloat to_beat = incumbency * MAX (scores[best], 0);

  for (gint i = 0; i < BINS; i++) {
    if (scores[i] > to_beat) {
      best = i;
      to_beat = scores[i];
    }
  }
  if (scores[best] <= 0)
    return place;

  const gfloat left = scores[MAX (best - 1, 0)], right = scores[MIN (best + 1, BINS - 1)];
  const gfloat bend = 2 * scores[best] - left - right;
  return ((gfloat) best + 0.5f + (bend > 0 ? (right - left) / (2 * bend) : 0)) / BINS;
}

gfloat
gcv_subject_update (GcvSubject *self, const gfloat attention[BINS], gdouble interval, gfloat length,
    gdouble dead_zone)
{
  const gfloat slack = (gfloat) dead_zone * length;
  gfloat scores[BINS];

  if (interval < 0) {
    *self = (GcvSubject){ 0 };
    score_windows (attention, length, scores);
    self->place = find_place (scores, 0.5f, 1);
    return self->goal = self->place;
  }

  const gfloat share = gcv_smoothing_share (interval, MEMORY);
  self->history_weight = gcv_lerp (self->history_weight, 1, share);
  for (gint i = 0; share > 0 && i < BINS; i++)
    self->attention[i] = gcv_lerp (self->attention[i], attention[i], share / self->history_weight);
  score_windows (self->attention, length, scores);
  self->place = find_place (scores, self->place, INCUMBENCY);

  self->time_at_anchor += interval;
  if (fabsf (self->place - (self->following ? self->anchor : self->goal)) >
      (self->following ? slack / 4 : slack)) {
    self->following = TRUE;
    self->anchor = self->place;
    self->time_at_anchor = 0;
  }
  if (self->following)
    self->goal = self->place;
  self->following &= self->time_at_anchor < REST;
  return self->goal;
}
