/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the searches to matches, tracks and marks, for one point or match. */
#pragma once

#include "cuda/match/work.h"

/* @other, unless the cross-check rejects it as point @index's match. */
GCV_INLINE gint
gcv_links_confirm (const GcvLinks *links, gint index, gint other)
{
  const gint back = other >= 0 && links->backward ? links->backward[other] : index;

  return back == index || (links->supported && links->supported[index]) ? other : -1;
}

GCV_INLINE gint
gcv_linking_get_count (const GcvLinking *linking)
{
  return linking->pending_count ? *linking->pending_count : linking->count;
}

/* Point @index's match in the other picture, or -1. */
GCV_INLINE gint
gcv_links_follow (const GcvLinks *links, gint index)
{
  return gcv_links_confirm (links, index, links->forward ? links->forward[index] : -1);
}

GCV_INLINE GcvPointPair
gcv_linking_get_pair (const GcvLinking *linking, const GcvLinks *links, gint index, gint other)
{
  const GcvPointPair pair = { linking->keypoints[index].x, linking->keypoints[index].y,
    links->keypoints[other].x, links->keypoints[other].y };

  return pair;
}

GCV_INLINE void
gcv_linking_write_match (const GcvLinking *linking, gint row, gint index, gint other)
{
  const GcvMatch match = { index, other, 0 };

  linking->pairs[row] = gcv_linking_get_pair (linking, &linking->reference, index, other);
  linking->matches[row] = match;
}

GCV_INLINE void
gcv_marking_write (const GcvMarking *marking, gint row)
{
  const GcvMatch match = marking->matches[row];
  const gboolean inlier = match.inlier || marking->all_inliers;
  GcvPointPair mark = marking->pairs[row];

  if (marking->style == GCV_MARKS_KEYPOINTS) {
    mark.reference_x = marking->keypoints[match.index].size;
    mark.reference_y = marking->keypoints[match.index].angle;
  }
  marking->inliers[row] = inlier ? mark : gcv_point_pair_none ();
  marking->outliers[row] = inlier ? gcv_point_pair_none () : mark;
}
