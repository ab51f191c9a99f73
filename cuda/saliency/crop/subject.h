/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides, from this frame and those before, where a crop window should be along one axis. */
#pragma once

#include "cuda/saliency/crop/profile.h"

G_BEGIN_DECLS

/* Places are as in a GcvProfile. */
typedef struct
{
  /* Averaged over time, and the share of that time which has passed. */
  gfloat attention[GCV_PROFILE_BINS];
  gfloat history_weight;
  /* The best middle for the window, and the one that it is sent to. */
  gfloat place, goal;
  /* Out of the dead zone, the goal keeps up with the place until that has stayed near @anchor. */
  gboolean following;
  gfloat anchor;
  gdouble time_at_anchor;
} GcvSubject;

/* Returns the goal for the middle of a window of @length. A negative @interval starts afresh, as
 * the first must. @dead_zone is a share of @length. */
gfloat gcv_subject_update (GcvSubject *subject, const gfloat attention[GCV_PROFILE_BINS],
    gdouble interval, gfloat length, gdouble dead_zone);

G_END_DECLS
