/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What has moved since the last frame: a grey pyramid, dense flow, the camera's motion and cuts.
 *
 * Both back ends give the same bytes. The work runs on a stream of its own, beside its users'. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"
#include "cuda/motion/fields.h"

G_BEGIN_DECLS

/* It holds until its estimator releases it or takes the next frame. Pointers are to device memory.
 */
typedef struct
{
  /* Call gcv_stream_follow() on it before submitting work that reads what is below. */
  GcvStream *stream;
  /* FALSE for a first frame. Then @previous is @pyramid, nothing moves, and there is no cut. */
  gboolean follows;
  GcvGreyPyramid pyramid, previous;
  GcvFlow flow;
  /* The memory of those three. A reference keeps it for longer. */
  GcvArray *pyramid_memory, *previous_memory, *flow_memory;
  const GcvCamera *pending_camera;
  /* Once it is collected: the same, on the host. */
  GcvCamera camera;

  /*< private >*/
  const GcvCamera *report;
  gfloat last_activity;
  gfloat to_grey[4];
  gint origin_x, origin_y;
} GcvMotion;

/* A copy of a collected @motion that outlasts its estimator's frame. It has no stream or pending
 * camera, and serves only to be offered. */
GcvMotion *gcv_motion_copy (const GcvMotion *motion);
void gcv_motion_free (GcvMotion *copy);

typedef struct _GcvMotionEstimator GcvMotionEstimator;

/* @stream is its user's, on which the frames are ready. */
GcvMotionEstimator *gcv_motion_estimator_new (
    GcvStream *stream, gint width, gint height, GError **error);
void gcv_motion_estimator_free (GcvMotionEstimator *self);

/* The next frame does not follow on from the last. */
void gcv_motion_estimator_restart (GcvMotionEstimator *self);
/* The next frame is compared with the same frame as the last one was. */
void gcv_motion_estimator_keep_reference (GcvMotionEstimator *self);

/* @offered is NULL, or what another estimator has submitted for the same pixels, or a copy of that.
 * As much of it is used as gives the same bytes: all if both saw the same frames before, or else
 * the pyramid.
 *
 * Returns: (transfer none) */
const GcvMotion *gcv_motion_estimator_submit (
    GcvMotionEstimator *self, const GcvFrame *frame, const GcvMotion *offered, GError **error);
/* After a wait for a stream that has followed the motion's. */
void gcv_motion_estimator_collect (GcvMotionEstimator *self);
/* Gives back the memory of the collected motion that the next frame does not need. */
void gcv_motion_estimator_release (GcvMotionEstimator *self);

/* Waits for the user's stream and the motion, and collects. */
gboolean gcv_motion_estimator_wait (GcvMotionEstimator *self, GError **error);

static inline const GcvMotion *
gcv_motion_estimator_process (
    GcvMotionEstimator *self, const GcvFrame *frame, const GcvMotion *offered, GError **error)
{
  const GcvMotion *motion = gcv_motion_estimator_submit (self, frame, offered, error);

  return motion && gcv_motion_estimator_wait (self, error) ? motion : NULL;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvMotion, gcv_motion_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvMotionEstimator, gcv_motion_estimator_free)

G_END_DECLS
