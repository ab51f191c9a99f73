/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video's matching, frame by frame: against a reference, with a geometric model, and against the
 * frames before, for the window and for tracks. */
#pragma once

#include "cuda/match/tracks.h"

G_BEGIN_DECLS

typedef struct
{
  gint count;
  /* The copies that were found, and the inliers of them all. */
  gint instances, inliers;
  /* Each is by rows, in pixels, from reference to frame. A
   * transform ends in 1, or in -1 if the reference's origin is behind the camera. A fundamental
   * matrix has a norm of 1. */
  gdouble matrices[GCV_MAX_INSTANCES][GCV_MODEL_SIZE];

  /* i32 [count, 3] of GcvMatch, by index, and f32 [count, 4] of GcvPointPair. */
  GcvArray *matches, *points;
  /* i32 [window, n]: each point's match j + 1 frames back, or -1. NULL for a window of 0. */
  GcvArray *correspondence;
  /* Its arrays are NULL without tracking. */
  GcvTracksResult tracks;
  /* f32 [count, 4] if asked for, with NaN in the other kind's rows. Without a model, every match
   * is marked as an inlier. */
  GcvArray *inlier_marks, *outlier_marks;
  /* Until it is collected: the count, in device memory. */
  const gint *pending_count;
} GcvTrackerResult;

typedef struct _GcvTracker GcvTracker;

void gcv_tracker_params_init (GcvTrackerParams *params);

/* @stream must outlive it. */
GcvTracker *gcv_tracker_new (GcvStream *stream, GError **error);
void gcv_tracker_free (GcvTracker *tracker);

/* Forgets the earlier frames. Track ids start from 0 again. */
void gcv_tracker_reset (GcvTracker *tracker);

/* Takes @result's arrays. @frame's features may be pending. With a NULL @reference there are no
 * matches. A step counts only once it is collected, so after a wait another may be submitted in its
 * place. */
gboolean gcv_tracker_submit (GcvTracker *tracker, const GcvTrackerParams *params,
    const GcvView *frame, const GcvView *reference, GcvTrackerResult *result, GError **error);
/* With the same @params, and the same @frame, which has been collected. */
gboolean gcv_tracker_collect (GcvTracker *tracker, const GcvTrackerParams *params,
    const GcvView *frame, GcvTrackerResult *result, GError **error);

static inline gboolean
gcv_tracker_step (GcvTracker *tracker, const GcvTrackerParams *params, const GcvView *frame,
    const GcvView *reference, GcvTrackerResult *result, GError **error)
{
  return gcv_tracker_submit (tracker, params, frame, reference, result, error) &&
      gcv_tracker_collect (tracker, params, frame, result, error);
}

void gcv_tracker_result_clear (GcvTrackerResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvTracker, gcv_tracker_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvTrackerResult, gcv_tracker_result_clear)

G_END_DECLS
