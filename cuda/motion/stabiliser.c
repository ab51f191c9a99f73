/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's poses and the view's are affine maps into the frame in hand, so no error builds up.
 * Past the known frames, the camera's motion is predicted.
 *
 * The view must stay inside the frame. Room is scarcest across the short side, where both a tilt
 * and a roll need it, so those two are planned as the heights of the view's left and right edge,
 * whose limits are independent. Upright frames are transposed for this. */
#include "cuda/motion/stabiliser.h"

/* The parts of a pose. Each is planned in the room that those before it leave. */
enum
{
  SHAPE,
  EDGES,
  SIDEWAYS,
};

/* The channels of a shape. A rolling shutter's wobble shears, and stretches the short side alone.
 */
enum
{
  ZOOM,
  ASPECT,
  SHEAR,
};

enum
{
  LEFT,
  RIGHT,
};

#define PREDICTED_FRAMES 15
/* Of aspect and of shear. Together they stretch the picture by at most 4%. */
#define MAX_DISTORTION 0.028
/* A tripod takes a new view once the first has moved by half of the frame. */
#define LOST_VIEW 1.0

typedef struct
{
  /* From the coordinates of poses, in which both sides run from -1 to 1. */
  GcvMatrix to_pixels;
  /* The long side over the short one. */
  gdouble aspect;
  /* The view's size, which leaves it 1 - size of room on each side. */
  gdouble size;
  /* Of that room, for zooming. A view that follows a walk stays at this limit, and loses area. */
  gdouble zoom_share;
} Geometry;

typedef struct
{
  GcvPathValues parts[GCV_POSE_PARTS];
} Pose;

static Geometry
geometry_of (const GcvShakyFrame *frame)
{
  const gdouble x = frame->width / 2.0, y = frame->height / 2.0;
  const gdouble size = 1 - 2 * frame->params.margin;
  const gdouble zoom_share = frame->params.tripod ? 0.1 : 0.03;

  if (x < y)
    return (Geometry){ { { 0, x, x - 0.5, y, 0, y - 0.5, 0, 0, 1 } }, y / x, size, zoom_share };
  return (Geometry){ { { x, 0, x - 0.5, 0, y, y - 0.5, 0, 0, 1 } }, x / y, size, zoom_share };
}

static Pose
split_pose (const Geometry *geometry, GcvMatrix map)
{
  const gdouble *m = map.m, roll = geometry->size * m[3];

  return (Pose){ {
      [SHAPE] = { { m[0] - 1, m[4] - m[0], m[1] * geometry->aspect + m[3] / geometry->aspect } },
      [EDGES] = { { m[5] - roll, m[5] + roll } },
      [SIDEWAYS] = { { m[2] } },
  } };
}

static GcvMatrix
join_pose (const Geometry *geometry, const Pose *pose)
{
  const gdouble *shape = pose->parts[SHAPE].v, *edges = pose->parts[EDGES].v;
  const gdouble slope = (edges[RIGHT] - edges[LEFT]) / (2 * geometry->size);

  return (GcvMatrix){ { 1 + shape[ZOOM],
      (shape[SHEAR] - slope / geometry->aspect) / geometry->aspect, pose->parts[SIDEWAYS].v[0],
      slope, 1 + shape[ZOOM] + shape[ASPECT], (edges[LEFT] + edges[RIGHT]) / 2, 0, 0, 1 } };
}

/* How far @part of a view may be from the frame's, when the parts before it are at @offset. */
static GcvPathValues
reach_of (const Geometry *geometry, const Pose *offset, gint part)
{
  const gdouble size = geometry->size, room = MIN ((1 - size) / size, 0.25);
  const GcvMatrix map = join_pose (geometry, offset);
  /* In a frame that is nearly square, a roll at the limit must still fit sideways. */
  const gdouble spare =
      1 - size * (map.m[0] + fabs (offset->parts[SHAPE].v[SHEAR]) / geometry->aspect);
  const gdouble up = MIN (1 - size * map.m[4], spare * geometry->aspect * geometry->aspect);

  if (part == SHAPE) {
    return (GcvPathValues){ { geometry->zoom_share * room, MIN (0.22 * room, MAX_DISTORTION),
        MIN (0.15 * room, MAX_DISTORTION) } };
  }
  if (part == EDGES)
    return (GcvPathValues){ { up, up } };
  return (GcvPathValues){ { MAX (1 - size * (map.m[0] + fabs (map.m[1])), 0) } };
}

/* Returns the map from @frame to the one before, and brings @trends up to date. Through a frame
 * without detail, the camera is taken to go on with its pan. */
static GcvMatrix
step_back (const Geometry *geometry, const GcvShakyFrame *frame, GcvCameraTrend *trends)
{
  Pose step;

  if (!frame->found) {
    for (gint part = 0; part < GCV_POSE_PARTS; part++) {
      for (gint c = 0; c < GCV_PATH_CHANNELS; c++)
        step.parts[part].v[c] = gcv_predictor_skip (&trends[part].camera[c]);
    }
    return join_pose (geometry, &step);
  }

  const GcvMatrix back = gcv_matrix_multiply (
      gcv_matrix_invert (gcv_matrix_multiply (frame->step, geometry->to_pixels)),
      geometry->to_pixels);
  step = split_pose (geometry, back);
  for (gint part = 0; part < GCV_POSE_PARTS; part++) {
    for (gint c = 0; c < GCV_PATH_CHANNELS; c++)
      gcv_predictor_add (&trends[part].camera[c], step.parts[part].v[c]);
  }
  return back;
}

/* A plan holds the last views, the known frames from @first on, and predicted ones. */
typedef struct
{
  gint first, known, length;
  gdouble smoothing;
} Horizon;

/* A view that cannot see far ahead follows the sooner, the more room it has needed lately, because
 * it would hit a limit with a jolt. It also shuns speed beyond most of the pan's and its own, which
 * it might not lose in time. */
static GcvPathCosts
choose_costs (const Horizon *horizon, const GcvCameraTrend *trend)
{
  const gint ahead = horizon->known - 1;
  GcvPathCosts costs = { .barrier = 0.3 };

  for (gint c = 0; c < GCV_PATH_CHANNELS; c++) {
    const gdouble safe = 1.6 / (0.05 + sqrt (trend->strain.v[c])) + 0.55 * ahead;
    const gdouble frames = MIN (horizon->smoothing, safe);

    costs.stiffness[0].v[c] = pow (7 * frames / (1 + 0.25 * ahead), 2);
    costs.stiffness[1].v[c] = pow (0.8 * frames, 4);
    costs.velocity.v[c] = 0.5 * trend->camera[c].pan + trend->velocity.v[c] / 3;
  }
  return costs;
}

/* @latest is the trend at the last known frame. Brings @trend up to date. */
static void
plan_part (GcvPathPoint *points, const Horizon *horizon, const GcvCameraTrend *latest,
    GcvCameraTrend *trend)
{
  const GcvPathCosts costs = choose_costs (horizon, latest);
  const GcvPathPoint *now = &points[horizon->first];
  GcvPathPoint *last = &points[horizon->first + horizon->known - 1];
  const gint predicted = horizon->length - horizon->first - horizon->known;

  for (gint c = 0; c < GCV_PATH_CHANNELS; c++) {
    gdouble velocities[PREDICTED_FRAMES];

    gcv_predictor_predict (&latest->camera[c], velocities, predicted);
    for (gint i = 1; i <= predicted; i++) {
      last[i].middle.v[c] = last[i - 1].middle.v[c] + velocities[i - 1];
      last[i].reach.v[c] = last->reach.v[c] * (1 + 0.02 * i);
    }
  }
  for (gint i = horizon->first; i < horizon->length; i++)
    points[i].target = points[i].middle;
  gcv_path_plan (points, horizon->first, horizon->length, &costs);

  for (gint c = 0; c < GCV_PATH_CHANNELS; c++) {
    const gdouble used = (now->position.v[c] - now->middle.v[c]) / MAX (now->reach.v[c], 1e-6);
    const gdouble velocity = horizon->first ? now->position.v[c] - now[-1].position.v[c] : 0;

    trend->strain.v[c] += (used * used - trend->strain.v[c]) / 16;
    trend->velocity.v[c] += (velocity - trend->velocity.v[c]) / 3;
  }
}

static GcvMatrix
plan_view (GcvStabiliser *self, const Geometry *geometry, const GcvShakyFrame *frames, gint count)
{
  const gint first = self->view_count;
  gint known = 1;

  while (known < count && !frames[known].starts_shot)
    known++;

  const Horizon horizon = { first, known, first + known + (known < count ? 0 : PREDICTED_FRAMES),
    frames->params.smoothing };
  g_autofree GcvPathPoint *points = g_new0 (GcvPathPoint, horizon.length);
  /* The camera's, and the view's from there. */
  g_autofree Pose *poses = g_new0 (Pose, known), *offsets = g_new0 (Pose, known);
  GcvCameraTrend trends[GCV_POSE_PARTS];
  GcvMatrix map = GCV_MATRIX_IDENTITY;

  memcpy (trends, self->trends, sizeof trends);
  for (gint i = 1; i < known; i++) {
    map = gcv_matrix_multiply (map, step_back (geometry, &frames[i], trends));
    poses[i] = split_pose (geometry, map);
  }
  for (gint part = 0; part < GCV_POSE_PARTS; part++) {
    GcvPathPoint *ahead = points + first;

    for (gint i = 0; i < first; i++)
      points[i].position = split_pose (geometry, self->views[i]).parts[part];
    for (gint i = 0; i < known; i++) {
      ahead[i].middle = poses[i].parts[part];
      ahead[i].reach = reach_of (geometry, &offsets[i], part);
    }
    plan_part (points, &horizon, &trends[part], &self->trends[part]);
    for (gint i = 0; i < known; i++) {
      for (gint c = 0; c < GCV_PATH_CHANNELS; c++)
        offsets[i].parts[part].v[c] = ahead[i].position.v[c] - ahead[i].middle.v[c];
    }
  }
  return join_pose (geometry, offsets);
}

/* A view near @view that lies inside the frame. */
static GcvMatrix
confine (const Geometry *geometry, GcvMatrix view)
{
  Pose pose = split_pose (geometry, view);

  for (gint part = 0; part < GCV_POSE_PARTS; part++) {
    const GcvPathValues reach = reach_of (geometry, &pose, part);

    for (gint c = 0; c < GCV_PATH_CHANNELS; c++)
      pose.parts[part].v[c] = CLAMP (pose.parts[part].v[c], -reach.v[c], reach.v[c]);
  }
  return join_pose (geometry, &pose);
}

GcvMatrix
gcv_stabiliser_next (GcvStabiliser *self, const GcvShakyFrame *frames, gint count)
{
  const Geometry geometry = geometry_of (frames);
  const gboolean tripod = frames->params.tripod;

  if (frames->starts_shot || self->view_count == 0) {
    *self = (GcvStabiliser){ .lock = GCV_MATRIX_IDENTITY };
  } else {
    const GcvMatrix step = gcv_matrix_invert (step_back (&geometry, frames, self->trends));

    for (gint i = 0; i < self->view_count; i++)
      self->views[i] = gcv_matrix_multiply (step, self->views[i]);
    if (frames->found)
      self->lock = gcv_matrix_multiply (step, self->lock);
  }

  const GcvMatrix view =
      tripod ? confine (&geometry, self->lock) : plan_view (self, &geometry, frames, count);
  if (!tripod || MAX (fabs (self->lock.m[2]), fabs (self->lock.m[5])) > LOST_VIEW)
    self->lock = view;
  if (self->view_count == GCV_PATH_ORDER)
    memmove (self->views, self->views + 1, --self->view_count * sizeof *self->views);
  self->views[self->view_count++] = view;

  const GcvMatrix crop = { { geometry.size, 0, 0, 0, geometry.size, 0, 0, 0, 1 } };
  return gcv_matrix_multiply (gcv_matrix_multiply (geometry.to_pixels, view),
      gcv_matrix_multiply (crop, gcv_matrix_invert (geometry.to_pixels)));
}
