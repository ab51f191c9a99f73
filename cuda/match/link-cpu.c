/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/link.h"
#include "cuda/match/stages.h"

void
gcv_match_link_cpu (GcvStream *stream, const GcvLinking *linking)
{
  gint count = 0;

  for (gint index = 0; index < gcv_linking_get_count (linking); index++) {
    const gint other = gcv_links_follow (&linking->reference, index);

    if (other >= 0)
      gcv_linking_write_match (linking, count++, index, other);
    gcv_linking_write_track (linking, index);
  }
  *linking->match_count = linking->fit->count = count;
}

void
gcv_match_mark_cpu (GcvStream *stream, const GcvMarking *marking)
{
  for (gint row = 0; row < *marking->count; row++)
    gcv_marking_write (marking, row);
}
