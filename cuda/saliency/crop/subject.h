/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides where a crop window should be along one axis: on the path that holds the most attention
 * over time, less a cost for the distance that it travels. That is Viterbi's algorithm. Places are
 * as in a GcvProfile. */
#pragma once

#include "cuda/saliency/crop/profile.h"

G_BEGIN_DECLS

/* One frame, for a window with its middle on each bin. */
typedef struct
{
  /* About the share of attention that it holds. */
  gfloat scores[GCV_PROFILE_BINS];
  /* How far the best path to it is behind the best of all, in seconds of full attention. */
  gfloat deficits[GCV_PROFILE_BINS];
  /* Where that path was a frame before. */
  guint8 origins[GCV_PROFILE_BINS];
} GcvTrellisStep;

/* Turns the last frame's @step into this one's, for a window of @length. A negative @interval
 * starts afresh, as the first must. */
void gcv_trellis_advance (GcvTrellisStep *step, const gfloat attention[GCV_PROFILE_BINS],
    gdouble interval, gfloat length);
/* The bin at which the path to take ends. One far from the last choice, @incumbent, must be clearly
 * better. That is -1 if there was none. */
gint gcv_trellis_choose_end (const GcvTrellisStep *step, gint incumbent);

/* Holds a window still until its subject strays, and then keeps up with it until it rests. */
typedef struct
{
  /* For the window's middle. */
  gfloat goal;
  gboolean following;
  /* Where the subject has been for @time_at_anchor. */
  gfloat anchor;
  gdouble time_at_anchor;
} GcvFollower;

/* The subject is the peak of @step's scores that a path at @bin is on. A negative @interval starts
 * afresh. @dead_zone is a share of the frame. Returns the goal. */
gfloat gcv_follower_update (GcvFollower *follower, const GcvTrellisStep *step, gint bin,
    gdouble interval, gfloat dead_zone);

G_END_DECLS
