/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What surrounds a round of RANSAC: the pool of matches that it draws from, and the list of
 * instances that were found. */
#pragma once

#include "cuda/match/coverage.h"
#include "cuda/match/scene.h"

GCV_INLINE void
gcv_pool_write (const GcvRansac *ransac, gint row, GcvPose pose)
{
  ransac->pairs[row] = pose.pair;
  if (ransac->poses)
    ransac->poses[row] = pose;
}

/* For a block. Starts the first round. */
GCV_INLINE void
gcv_instances_gather (const GcvInstanceSearch *search)
{
  const gint count = *search->match_count;
  gint kept = 0;

  for (gint first = 0; first < count; first += GCV_BLOCK) {
    const gint row = MIN (first + GCV_THREAD, count - 1);
    const GcvPose bare = { search->pairs[row], 0, 0, 0 };
    const GcvPose pose = search->poses ? search->poses[search->matches[row].index] : bare;
    const gboolean keep = first + GCV_THREAD < count &&
        !gcv_scene_is_fixed_to_screen (&search->scene, pose.pair, search->ransac.threshold);
    const gint place = gcv_block_scan (keep, &kept);

    if (keep)
      gcv_pool_write (&search->ransac, place, pose);
  }
  if (GCV_THREAD == 0) {
    *search->ransac.count = kept;
    search->found->count = search->found->inliers = 0;
  }
}

/* For a block. Takes out of the pool what @model explains, or misses narrowly. Returns the rest. */
GCV_INLINE gint
gcv_pool_remove (const GcvRansac *ransac, const GcvModel *model, gint count)
{
  gint kept = 0;

  for (gint first = 0; first < count; first += GCV_BLOCK) {
    const gint row = MIN (first + GCV_THREAD, count - 1);
    const GcvPose bare = { ransac->pairs[row], 0, 0, 0 };
    const GcvPose pose = ransac->poses ? ransac->poses[row] : bare;
    const gboolean keep = first + GCV_THREAD < count &&
        !gcv_residual_is_within (
            gcv_model_residual (model, ransac->kind, pose.pair), 2 * ransac->threshold);
    const gint place = gcv_block_scan (keep, &kept);

    if (keep)
      gcv_pool_write (ransac, place, pose);
  }
  return kept;
}

/* For a block. Flags the matches that fit instance @number and no earlier one, and counts them. */
GCV_INLINE gint
gcv_instances_flag (const GcvInstanceSearch *search, const GcvModel *model, gint number)
{
  const gint count = *search->match_count;
  gint inliers = 0;

  for (gint row = GCV_THREAD; row < count; row += GCV_BLOCK) {
    const GcvResidual residual =
        gcv_model_residual (model, search->ransac.kind, search->pairs[row]);

    if (gcv_residual_is_within (residual, search->ransac.threshold) &&
        !search->matches[row].inlier) {
      search->matches[row].inlier = number;
      inliers++;
    }
  }
  return gcv_block_sum (inliers);
}

/* For a block. Ends a round, and leaves the pool for the next: empty if there is to be none. */
GCV_INLINE void
gcv_instances_accept (const GcvInstanceSearch *search, gboolean last_round)
{
  const GcvRansac *ransac = &search->ransac;
  const GcvCandidate candidate = *ransac->candidate;
  const gint count = *ransac->count, earlier = search->found->count;

  if (gcv_ransac_has_too_few_matches (ransac, count))
    return;

  const gboolean found =
      candidate.fits && (!search->cells || gcv_instances_is_covered (search, candidate.evidence));
  const gint inliers = found ? gcv_instances_flag (search, &candidate.model, earlier + 1) : 0;
  const gboolean more = !last_round && candidate.fits && earlier + found < search->max_instances;
  const gint left = more ? gcv_pool_remove (ransac, &candidate.model, count) : 0;

  gcv_block_sync ();
  if (GCV_THREAD != 0)
    return;
  *ransac->count = left;
  if (found) {
    search->fit->found.models[earlier] = search->found->models[earlier] = candidate.model;
    search->fit->found.count = search->found->count = earlier + 1;
    search->fit->found.inliers = search->found->inliers += inliers;
  }
}
