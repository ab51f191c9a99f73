/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/window.h"

/* The smoothed map is about this many seconds late, which looking ahead makes up for. */
#define LEAD 0.2
/* The path has three time constants of this share of the smoothing. */
#define POLE 0.45
/* What its speed costs. 3 would damp an endless plan critically, but makes a short one creep. */
#define DAMPING 2.3
/* A window that starts early can move more gently: by this share for a look ahead of a second. */
#define EASE 0.35
/* A plan ends this many time constants after the last known goal, but has no more points than so.
 */
#define TAIL 2
#define MAX_POINTS 128
/* In pixels: nearer than this, the window has arrived. */
#define ARRIVED 0.2

static void
fit_window (const GcvWindowParams *params, const GcvExtent *picture, gdouble size[2])
{
  gdouble room[2];

  for (gint axis = 0; axis < 2; axis++)
    room[axis] =
        params->size[axis] * (params->keeps_size ? 1.0 : picture[axis].end - picture[axis].begin);
  size[0] = MIN (room[0], room[1] * params->aspect);
  size[1] = MIN (room[1], room[0] / params->aspect);
  for (gint axis = 0; params->keeps_size && axis < 2; axis++) {
    if (size[axis] < room[axis])
      size[axis] = MIN (gcv_even_length (size[axis]), room[axis]);
  }
}

/* The nearest origin that keeps a window of @length within @picture, or else centres it on that. */
static gdouble
keep_inside (gdouble origin, gdouble length, GcvExtent picture, gint size)
{
  const gdouble least = (gdouble) picture.begin * size,
                most = (gdouble) picture.end * size - length;

  return least <= most ? CLAMP (origin, least, most)
                       : CLAMP ((least + most) / 2, 0, MAX (size - length, 0));
}

GcvScoredFrame
gcv_cropper_score (GcvCropper *self, const GcvProfile *profile, const GcvWindowParams *params)
{
  GcvScoredFrame *frame = &self->scored;
  const gboolean reshaped = params->aspect != frame->params.aspect ||
      params->size[0] != frame->params.size[0] || params->size[1] != frame->params.size[1];

  frame->params = *params;
  frame->interval = reshaped ? -1 : profile->interval;
  fit_window (params, profile->picture, frame->size);
  for (gint axis = 0; axis < 2; axis++) {
    const gint side = params->size[axis];
    const GcvExtent picture = frame->picture[axis] = profile->picture[axis];
    const gboolean slid = frame->slides[axis];

    frame->slides[axis] = frame->size[axis] + 1 < (picture.end - picture.begin) * (gfloat) side;
    if (frame->slides[axis]) {
      gcv_trellis_advance (&frame->steps[axis], profile->attention[axis],
          slid ? frame->interval : -1, (gfloat) (frame->size[axis] / side));
    }
  }
  return *frame;
}

/* Gives the window's middle along @axis a goal for each of the @count frames of one shot, up to
 * MAX_POINTS. Only the first is final: later frames may yet change the best path. */
static void
find_goals (
    GcvCropper *self, const GcvScoredFrame *frames, gint count, gint axis, GcvPathValues *goals)
{
  GcvFollower follower = self->followers[axis];
  guint8 path[MAX_POINTS] = { 0 };

  if (frames->interval < 0 || !frames->slides[axis])
    self->ends[axis] = -1;
  for (gint i = count - 1, bin = -1; i >= 0; i--) {
    if (!frames[i].slides[axis])
      continue;
    if (bin < 0)
      bin = self->ends[axis] = gcv_trellis_choose_end (&frames[i].steps[axis], self->ends[axis]);
    if (i < MAX_POINTS)
      path[i] = (guint8) bin;
    bin = frames[i].steps[axis].origins[bin];
  }
  for (gint i = 0; i < MIN (count, MAX_POINTS); i++) {
    const GcvScoredFrame *frame = &frames[i];
    const gint side = frame->params.size[axis];
    const gdouble length = frame->size[axis];

    if (frame->slides[axis]) {
      gcv_follower_update (&follower, &frame->steps[axis], path[i], frame->interval,
          (gfloat) (frame->params.dead_zone * length / side));
    } else {
      follower = (GcvFollower){ .goal = 0.5f };
    }
    if (i == 0)
      self->followers[axis] = follower;

    /* A window that rests on whole chroma samples is copied without any blur. */
    const gdouble origin = 2 * round (((gdouble) follower.goal * side - length / 2) / 2);

    goals[i].v[axis] =
        (keep_inside (origin, length, frame->picture[axis], side) + length / 2) / side;
  }
}

static gboolean
is_at (const GcvCropper *self, const GcvPathValues *goal, const gint size[2])
{
  for (gint i = 0; i < 2 * GCV_PATH_ORDER; i++) {
    if (fabs (self->past[i / 2].v[i % 2] - goal->v[i % 2]) * size[i % 2] > ARRIVED)
      return FALSE;
  }
  return TRUE;
}

/* One step towards @goals, with time constants of @pole frames. */
static void
move (GcvCropper *self, const GcvPathValues *goals, gint count, gdouble pole)
{
  const gint total = (gint) MIN (GCV_PATH_ORDER + count + ceil (TAIL * pole), MAX_POINTS);
  const gdouble square = pole * pole;
  GcvPathPoint points[MAX_POINTS];
  GcvPathCosts costs = { .barrier = 1e-9 };

  for (gint axis = 0; axis < 2; axis++) {
    costs.stiffness[0].v[axis] = DAMPING * square;
    costs.stiffness[1].v[axis] = 3 * square * square;
    costs.stiffness[2].v[axis] = square * square * square;
  }
  /* The goals lie within the picture, so the limits are left wide. */
  for (gint i = 0; i < total; i++) {
    const GcvPathValues goal = goals[gcv_clamp (i - GCV_PATH_ORDER, 0, count - 1)];
    const GcvPathValues past = self->past[MIN (i, GCV_PATH_ORDER - 1)];

    points[i] = (GcvPathPoint){ goal, past, { { 2, 2, 2, 2 } }, past };
  }
  gcv_path_plan (points, GCV_PATH_ORDER, total, &costs);
  for (gint i = 0; i < GCV_PATH_ORDER; i++)
    self->past[i] = points[i + 1].position;
}

/* Bars that appear within a shot, as after a fade from black, are eased out of view. */
static void
approach_picture (GcvCropper *self, const GcvScoredFrame *frame, gfloat share)
{
  for (gint axis = 0; axis < 2; axis++) {
    const GcvExtent to = frame->picture[axis];
    GcvExtent *range = &self->picture[axis];

    *range = (GcvExtent){ gcv_lerp (range->begin, to.begin, share),
      gcv_lerp (range->end, to.end, share) };
    if ((fabsf (range->begin - to.begin) + fabsf (range->end - to.end)) *
            (gfloat) frame->params.size[axis] <
        ARRIVED)
      *range = to;
  }
}

GcvWindow
gcv_cropper_place (GcvCropper *self, const GcvScoredFrame *frames, gint count)
{
  const GcvWindowParams *params = &frames->params;
  const gboolean jumps = frames->interval < 0 || params->smoothing <= 0;
  GcvPathValues goals[MAX_POINTS] = { 0 };
  gint shot = 1, lead = 0;
  gdouble ahead = 0;
  GcvWindow window;

  for (; shot < count && frames[shot].interval >= 0; shot++) {
    lead += ahead < LEAD && shot < MAX_POINTS;
    ahead += frames[shot].interval;
  }
  for (gint axis = 0; axis < 2; axis++)
    find_goals (self, frames, shot, axis, goals);

  const gint known = MIN (shot, MAX_POINTS);
  const gdouble pole = POLE * params->smoothing * (1 + EASE * MIN (ahead, 1));
  gboolean rests = TRUE;
  for (gint i = lead; i < known && rests; i++)
    rests = is_at (self, &goals[i], params->size);
  for (gint i = 0; (jumps || rests) && i < GCV_PATH_ORDER; i++)
    self->past[i] = goals[lead];
  if (!jumps && !rests)
    move (self, goals + lead, known - lead, MIN (pole / frames->interval, MAX_POINTS));
  approach_picture (
      self, &frames[lead], gcv_smoothing_share (frames->interval, POLE * params->smoothing));

  fit_window (params, self->picture, window.size);
  for (gint axis = 0; axis < 2; axis++) {
    const gdouble middle = self->past[GCV_PATH_ORDER - 1].v[axis] * params->size[axis];
    /* Sheds the rounding errors of single precision, which a whole pixel would show as blur. */
    const gdouble origin = round (64 * (middle - window.size[axis] / 2)) / 64;

    window.origin[axis] =
        keep_inside (origin, window.size[axis], self->picture[axis], params->size[axis]);
  }
  return window;
}
