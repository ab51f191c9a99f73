/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/path.h"

/* Distances are compared above this, which is about what rounding to 8 bits leaves. */
#define NOISE_FLOOR 0.02f
/* Costs are logarithms of ratios of distances. A drop or a repeat must gain this much. */
#define JUMP_COST 0.2f
/* For each frame jumped, so that the nearest of equal pictures is taken. */
#define COST_PER_FRAME 0.004f
/* Going back only mends a mistake, or follows inserted frames. */
#define BACKWARD_COST (2 * JUMP_COST)
/* Two clocks are in step within this share of a frame. */
#define IN_STEP 0.6f
/* The next frame is likely whatever the clocks say, as in a retimed film. */
#define NEXT_FRAME_COST (JUMP_COST / 2)
#define LAG_SHARE 0.4f
/* Less than a jump, or a still scene would be entered one frame late. */
#define MOST_LAG_COST (0.75f * JUMP_COST)

#define OUTLIER_RATIO 4
#define OUTLIER_MARGIN 1.0f
/* Matches within this ratio are as good as each other. */
#define EQUAL_RATIO 1.2f

gboolean
gcv_path_is_outlier (gfloat distance, gfloat usual)
{
  return distance > OUTLIER_RATIO * usual + OUTLIER_MARGIN;
}

static const GcvPathCandidate *
find_best (const GcvPathRow *row)
{
  const GcvPathCandidate *best = row->candidates;

  for (gint i = 1; i < row->candidate_count; i++) {
    if (row->candidates[i].distance < best->distance)
      best = &row->candidates[i];
  }
  return best;
}

/* The earliest that is as good as the best. */
static const GcvPathCandidate *
find_match (const GcvPathRow *row)
{
  const gfloat limit = EQUAL_RATIO * find_best (row)->distance + NOISE_FLOOR;
  const GcvPathCandidate *match = row->candidates;

  while (match->distance > limit)
    match++;
  return match;
}

static GcvPathState
take_step (const GcvPathState *from, const GcvPathCandidate *to, gdouble time, gboolean related)
{
  const gdouble offset = to->time - time;
  const gfloat slip = (gfloat) (fabs (offset - from->offset) / to->duration);
  const gint64 step = to->index - from->partner.index;
  GcvPathState state = { *to, from->cost, offset, 0 };

  if (slip < IN_STEP && step >= 0) {
    state.cost += COST_PER_FRAME * slip;
    state.offset = from->offset;
  } else if (step == 1 || (step == 0 && !related)) {
    /* So it is the strange frame that is taken as inserted, and not the one after it. */
    state.cost += NEXT_FRAME_COST;
  } else {
    /* Between two frame rates, either neighbour may have been taken. */
    state.cost += (step < 0 ? BACKWARD_COST : JUMP_COST * MIN (slip * slip, 1)) +
        COST_PER_FRAME * (gfloat) ABS (step - 1);
  }
  return state;
}

static void
add_state (GcvPathRow *row, const GcvPathState *state)
{
  gint place = MIN (row->state_count, GCV_PATH_BEAM - 1);

  row->state_count = place + 1;
  for (; place > 0 && row->states[place - 1].cost > state->cost; place--)
    row->states[place] = row->states[place - 1];
  row->states[place] = *state;
}

static gfloat
get_cost_limit (const GcvPathRow *row)
{
  return row->state_count < GCV_PATH_BEAM ? INFINITY : row->states[GCV_PATH_BEAM - 1].cost;
}

/* An encoder that is short of bits keeps parts of the frame before, so a frame tends to look older
 * than it is. This leans towards the later of two close matches. */
static gfloat
get_mismatch (const GcvPathRow *row, gint place, const GcvPathCandidate *best)
{
  const gfloat own = row->candidates[place].distance + NOISE_FLOOR;
  const gfloat earlier = row->candidates[MAX (place - 1, 0)].distance + NOISE_FLOOR;

  return logf (own / (best->distance + NOISE_FLOOR)) +
      gcv_clampf (LAG_SHARE * logf (earlier / own), -MOST_LAG_COST, MOST_LAG_COST);
}

void
gcv_path_extend (GcvPathRow *row, const GcvPathRow *before, gdouble start_time)
{
  const GcvPathState start = { .partner.index = row->candidates[0].index - 1,
    .offset = start_time - row->time };
  const GcvPathState *parents = before ? before->states : &start;
  const GcvPathCandidate *best = find_best (row);
  gfloat farthest = INFINITY;

  row->state_count = 0;
  for (gint i = 0; i < row->candidate_count; i++) {
    const GcvPathCandidate *candidate = &row->candidates[i];

    if (best->related && candidate->distance > farthest)
      continue;

    /* A frame that is like none, such as a black or broken one, says nothing of its place. */
    const gfloat mismatch = best->related ? get_mismatch (row, i, best) : 0;
    GcvPathState cheapest = { .cost = get_cost_limit (row), .parent = -1 };

    for (gint parent = 0; parent < (before ? before->state_count : 1) &&
         parents[parent].cost + mismatch < cheapest.cost;
         parent++) {
      GcvPathState state = take_step (&parents[parent], candidate, row->time, best->related);

      state.cost += mismatch;
      state.parent = parent;
      if (state.cost < cheapest.cost)
        cheapest = state;
    }
    if (cheapest.parent >= 0) {
      add_state (row, &cheapest);
      /* From this distance on, the mismatch alone keeps a candidate out of the beam. */
      farthest = (best->distance + NOISE_FLOOR) * expf (get_cost_limit (row) + MOST_LAG_COST);
    }
  }
  for (gint i = row->state_count - 1; i >= 0; i--)
    row->states[i].cost -= row->states[0].cost;
}

const GcvPathCandidate *
gcv_path_trace (GcvPathRow *const *rows, gint count)
{
  gint state = 0;

  for (gint i = count - 1; i > 0; i--)
    state = rows[i]->states[state].parent;
  return &rows[0]->states[state].partner;
}

gboolean
gcv_path_starts_early (GcvPathRow *const *rows, gint count, gfloat change)
{
  const GcvPathCandidate *own = find_best (rows[0]), *first = rows[0]->candidates;
  gfloat least = own->distance;
  gint advances = 0;

  for (gint i = 1; i < count; i++) {
    const gint64 step = find_best (rows[i])->index - find_best (rows[i - 1])->index;

    least = MIN (least, find_best (rows[i])->distance);
    advances += step > 0 && step <= GCV_PATH_BEAM;
  }

  /* A later frame is a far better match. This one is early if the reference has no place for it
   * before that match, and else only damaged. */
  for (gint i = 1; i < count && gcv_path_is_outlier (own->distance, least); i++) {
    if (!gcv_path_is_outlier (find_best (rows[i])->distance, least)) {
      return find_match (rows[i])->time - first->time + first->duration / 2 <
          rows[i]->time - rows[0]->time;
    }
  }
  /* The picture moves on, but its matches do not. */
  return !own->related ||
      (gcv_path_is_outlier (own->distance, OUTLIER_MARGIN) &&
          !gcv_path_is_outlier (own->distance, change) && 3 * advances < count - 1);
}
