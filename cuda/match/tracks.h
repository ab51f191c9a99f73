/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows points from frame to frame, whether or not they are detected in each. Every keypoint lies
 * on a track: an old one, or one that it starts. */
#pragma once

#include "cuda/match/params.h"

G_BEGIN_DECLS

/* Tracks are recorded in this branch, and use the next one too. */
#define GCV_TRACKS_BRANCH 1

typedef struct
{
  /* i64 [t] and f32 [t, 3] of GcvTrackPoint: the tracks that are seen, oldest first. */
  GcvArray *ids, *points;
  /* i64 [n]: each keypoint's track. */
  GcvArray *keypoint_ids;
  /* f32 [t GCV_TRAIL_LENGTH, 4] if asked for: each one's last steps, or NaN. */
  GcvArray *trails;
  /* Until it is collected: t, in device memory. */
  const gint *pending_count;
} GcvTracksResult;

typedef struct _GcvTracks GcvTracks;

/* @stream must outlive it. */
GcvTracks *gcv_tracks_new (GcvStream *stream, GError **error);
void gcv_tracks_free (GcvTracks *self);

/* Forgets all tracks. Ids start from 0 again. */
void gcv_tracks_reset (GcvTracks *self);

/* Takes @result's arrays, and records the work. A frame counts only once it is collected. */
gboolean gcv_tracks_record (GcvTracks *self, const GcvTrackerParams *params, const GcvView *frame,
    GcvTracksResult *result, GError **error);
/* After a wait. @keypoints is their true count. */
void gcv_tracks_collect (GcvTracks *self, gint keypoints, GcvTracksResult *result);

void gcv_tracks_result_clear (GcvTracksResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvTracks, gcv_tracks_free)

G_END_DECLS
