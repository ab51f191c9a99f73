/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/link.h"
#include "cuda/core/threads.h"
#include "cuda/match/pose.h"
#include "cuda/match/stages.h"

#define SUPPORT_GRAIN 256

GCV_VECTORISED static void
find_support (gpointer linking, gint begin, gint end, gint worker)
{
  for (gint index = begin; index < end; index++)
    gcv_pose_find_support (linking, index, gcv_linking_get_count (linking));
}

void
gcv_match_pose_cpu (GcvStream *stream, const GcvLinking *linking)
{
  const gint count = gcv_linking_get_count (linking);

  for (gint index = 0; index < count; index++)
    gcv_pose_write (linking, index);
  if (linking->reference.supported)
    gcv_parallel_for (count, SUPPORT_GRAIN, find_support, (gpointer) linking);
}

void
gcv_match_link_cpu (GcvStream *stream, const GcvLinking *linking)
{
  gint count = 0;

  for (gint index = 0; index < gcv_linking_get_count (linking); index++) {
    const gint other = gcv_links_follow (&linking->reference, index);

    if (other >= 0)
      gcv_linking_write_match (linking, count++, index, other);
  }
  *linking->match_count = linking->fit->count = count;
}

void
gcv_match_mark_cpu (GcvStream *stream, const GcvMarking *marking)
{
  for (gint row = 0; row < *marking->count; row++)
    gcv_marking_write (marking, row);
}
