/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/match/follow.h"
#include "cuda/match/stages.h"

#define TRACK_GRAIN 32

GCV_VECTORISED static void
follow_tracks (gpointer work, gint begin, gint end, gint worker)
{
  for (gint index = begin; index < end; index++)
    gcv_track_follow (work, index);
}

void
gcv_match_follow_cpu (GcvStream *stream, const GcvTracking *work)
{
  gcv_parallel_for (work->count_before, TRACK_GRAIN, follow_tracks, (gpointer) work);
}

GCV_VECTORISED static void
write_tracks (gpointer work, gint begin, gint end, gint worker)
{
  for (gint index = begin; index < end; index++)
    gcv_track_write (work, index);
}

void
gcv_match_renew_cpu (GcvStream *stream, const GcvTracking *work)
{
  for (gint index = 0; index < work->count_before; index++)
    gcv_track_judge (work, index);
  gcv_tracks_select (work);
  gcv_parallel_for (work->counts->tracks, TRACK_GRAIN, write_tracks, (gpointer) work);
}
