/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/crop/window.h"

/* A goal is found about this many seconds late, which looking ahead makes up for. */
#define LEAD 0.35
/* The path is critically damped, with three time constants of this share of the smoothing. */
#define POLE 0.35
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

GcvWindowGoal
gcv_cropper_aim (GcvCropper *self, const GcvProfile *profile, const GcvWindowParams *params)
{
  const gboolean reshaped = params->aspect != self->params.aspect ||
      params->size[0] != self->params.size[0] || params->size[1] != self->params.size[1];
  GcvWindowGoal goal = { *params, { profile->picture[0], profile->picture[1] },
    .interval = reshaped ? -1 : profile->interval };
  gdouble size[2];

  self->params = *params;
  fit_window (params, profile->picture, size);
  for (gint axis = 0; axis < 2; axis++) {
    const gint side = params->size[axis];
    const gboolean slid = self->slides[axis];
    gfloat middle = 0.5f;

    self->slides[axis] =
        size[axis] + 1 < (goal.picture[axis].end - goal.picture[axis].begin) * (gfloat) side;
    if (self->slides[axis]) {
      middle = gcv_subject_update (&self->subjects[axis], profile->attention[axis],
          slid ? goal.interval : -1, (gfloat) (size[axis] / side), params->dead_zone);
    }

    /* A window that rests on whole chroma samples is copied without any blur. */
    const gdouble origin = 2 * round (((gdouble) middle * side - size[axis] / 2) / 2);

    goal.middle[axis] =
        (gfloat) ((keep_inside (origin, size[axis], goal.picture[axis], side) + size[axis] / 2) /
            side);
  }
  return goal;
}

static gboolean
is_at (const GcvCropper *self, const GcvWindowGoal *goal)
{
  for (gint i = 0; i < 2 * GCV_PATH_ORDER; i++) {
    if (fabs (self->past[i / 2].v[i % 2] - goal->middle[i % 2]) * goal->params.size[i % 2] >
        ARRIVED)
      return FALSE;
  }
  return TRUE;
}

static void
stand_at (GcvCropper *self, const GcvWindowGoal *goal)
{
  for (gint i = 0; i < GCV_PATH_ORDER; i++)
    self->past[i] = (GcvPathValues){ { goal->middle[0], goal->middle[1] } };
}

/* One step towards @goals, with time constants of @pole frames. */
static void
move (GcvCropper *self, const GcvWindowGoal *goals, gint count, gdouble pole)
{
  const gint total = (gint) MIN (GCV_PATH_ORDER + count + ceil (TAIL * pole), MAX_POINTS);
  const gdouble square = pole * pole;
  GcvPathPoint points[MAX_POINTS];
  GcvPathCosts costs = { .barrier = 1e-9 };

  for (gint axis = 0; axis < 2; axis++) {
    costs.stiffness[0].v[axis] = 3 * square;
    costs.stiffness[1].v[axis] = 3 * square * square;
    costs.stiffness[2].v[axis] = square * square * square;
  }
  /* The goals lie within the picture, so the limits are left wide. */
  for (gint i = 0; i < total; i++) {
    const GcvWindowGoal *goal = &goals[gcv_clamp (i - GCV_PATH_ORDER, 0, count - 1)];
    const GcvPathValues past = self->past[MIN (i, GCV_PATH_ORDER - 1)];

    points[i] =
        (GcvPathPoint){ { { goal->middle[0], goal->middle[1] } }, past, { { 2, 2, 2, 2 } }, past };
  }
  gcv_path_plan (points, GCV_PATH_ORDER, total, &costs);
  for (gint i = 0; i < GCV_PATH_ORDER; i++)
    self->past[i] = points[i + 1].position;
}

/* Bars that appear within a shot, as after a fade from black, are eased out of view. */
static void
approach_picture (GcvCropper *self, const GcvWindowGoal *goal, gfloat share)
{
  for (gint axis = 0; axis < 2; axis++) {
    const GcvExtent to = goal->picture[axis];
    GcvExtent *range = &self->picture[axis];

    *range = (GcvExtent){ gcv_lerp (range->begin, to.begin, share),
      gcv_lerp (range->end, to.end, share) };
    if ((fabsf (range->begin - to.begin) + fabsf (range->end - to.end)) *
            (gfloat) goal->params.size[axis] <
        ARRIVED)
      *range = to;
  }
}

GcvWindow
gcv_cropper_place (GcvCropper *self, const GcvWindowGoal *goals, gint count)
{
  const GcvWindowParams *params = &goals->params;
  const gboolean jumps = goals->interval < 0 || params->smoothing <= 0;
  gint shot = 1, lead = 0;
  gdouble ahead = 0;
  GcvWindow window;

  while (shot < count && goals[shot].interval >= 0)
    shot++;
  while (lead + 1 < shot && ahead < LEAD)
    ahead += goals[++lead].interval;

  gboolean rests = TRUE;
  for (gint i = lead; i < shot && rests; i++)
    rests = is_at (self, &goals[i]);
  if (jumps || rests)
    stand_at (self, &goals[lead]);
  else
    move (self, goals + lead, shot - lead,
        MIN (POLE * params->smoothing / goals->interval, MAX_POINTS));
  approach_picture (
      self, &goals[lead], gcv_smoothing_share (goals->interval, POLE * params->smoothing));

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
