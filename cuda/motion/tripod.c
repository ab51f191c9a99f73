/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/tripod.h"

/* The key frame serves while its change is below this. */
#define MAX_CHANGE 0.6f
/* After so many frames without it, the frame in hand takes its place. */
#define MAX_MISSES 60

struct _GcvTripod
{
  GcvStream *stream;
  GcvMotionEstimator *estimator;
  const GcvMotion *since_key;
  /* From the key frame to the last one. */
  GcvMatrix pose;
  gint misses;
};

GcvTripod *
gcv_tripod_new (GcvStream *stream, gint width, gint height, GError **error)
{
  const GcvTripod tripod = { stream,
    .estimator = gcv_motion_estimator_new (stream, width, height, error) };

  return tripod.estimator ? g_memdup2 (&tripod, sizeof tripod) : NULL;
}

void
gcv_tripod_free (GcvTripod *self)
{
  gcv_motion_estimator_free (self->estimator);
  g_free (self);
}

gboolean
gcv_tripod_submit (GcvTripod *self, const GcvFrame *frame, const GcvMotion *motion, GError **error)
{
  self->since_key = gcv_motion_estimator_submit (self->estimator, frame, motion, error);
  return self->since_key && gcv_stream_follow (self->stream, self->since_key->stream, error);
}

void
gcv_tripod_collect (GcvTripod *self, gboolean starts_shot, GcvMatrix *step, gboolean *found)
{
  const GcvCamera *camera = &self->since_key->camera;

  gcv_motion_estimator_collect (self->estimator);
  if (starts_shot || !self->since_key->follows || self->misses >= MAX_MISSES) {
    self->pose = GCV_MATRIX_IDENTITY;
    self->misses = 0;
    return;
  }

  if (camera->found && camera->change < MAX_CHANGE) {
    *step = gcv_matrix_multiply (gcv_camera_get_matrix (camera), gcv_matrix_invert (self->pose));
    *found = TRUE;
    self->misses = 0;
  } else {
    self->misses++;
  }
  self->pose = gcv_matrix_multiply (*step, self->pose);
  gcv_motion_estimator_keep_reference (self->estimator);
}
