/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the next list of tracks: those that have a keypoint, the best of the others, and a new one
 * for each keypoint that is left. */
#pragma once

#include "cuda/match/carry.h"

/* A lost track is looked for in this many frames. */
#define GCV_TRACK_MEMORY 60
/* From one sample of a new patch to the next: by its keypoint's size, from a pixel up to a share
 * of the frame's longer side. A larger patch would span things that move differently. */
#define GCV_STEP_PER_SIZE 0.2f
#define GCV_MAX_STEP_SHARE 0.003f

/* A track that has lasted and is often detected is worth most. */
GCV_INLINE gint
gcv_track_get_priority (const GcvTrack *track, gboolean seen)
{
  const gint worth = 20 + MIN (track->age - track->unseen, 40) + 2 * MIN (track->detections, 30);

  if (!seen && track->unseen >= GCV_TRACK_MEMORY)
    return GCV_PRIORITY_DROPPED;
  return MAX (worth - (seen ? 0 : 4 + track->unseen), 1);
}

/* Settles an earlier track's claim, and gives its verdict. */
GCV_INLINE void
gcv_track_judge (const GcvTracking *work, gint index)
{
  if (gcv_tracking_has_new_scene (work)) {
    work->verdicts[index] = GCV_PRIORITY_DROPPED;
    return;
  }

  const GcvTrack *track = &work->before.tracks[index];
  GcvSighting *sighting = &work->sightings[index];
  const gint winner =
      sighting->keypoint < 0 ? -1 : (gint) (guint32) work->claims[sighting->keypoint];
  gboolean duplicate = FALSE;

  if (winner >= 0 && winner != index) {
    const gint other_age = work->before.tracks[winner].age;

    /* If the two were ever seen together, this one has jumped to a lookalike. */
    if (sighting->jumped && other_age >= track->unseen)
      sighting->seen = FALSE;
    duplicate = sighting->seen && other_age > track->age &&
        gcv_is_near (work->sightings[winner].warp.centre, sighting->warp.centre.x,
            sighting->warp.centre.y, 1);
    sighting->keypoint = -1;
  }

  const gint priority = winner == index ? GCV_PRIORITY_DETECTED
      : duplicate                       ? GCV_PRIORITY_DROPPED
                                        : gcv_track_get_priority (track, sighting->seen);
  work->verdicts[index] = (guint8) (priority + (sighting->seen ? GCV_VERDICT_SEEN : 0));
  if (priority != GCV_PRIORITY_DETECTED && priority != GCV_PRIORITY_DROPPED)
    gcv_atomic_increment (&work->histogram[priority]);
}

/* For a warp. Tracks above the returned priority are kept, and the first @ties that have it. */
GCV_INLINE gint
gcv_tracks_find_cutoff (const GcvTracking *work, gint *ties)
{
  gint counts[GCV_PRIORITIES / GCV_LANES], cutoff = 0;

  GCV_UNROLL_LANE
  for (gint k = 0; k < GCV_PRIORITIES / GCV_LANES; k++)
    counts[k] = work->histogram[k * GCV_LANES + GCV_LANE];

  /* By bisection: the highest priority from which on there are too many. */
  for (gint step = GCV_PRIORITIES / 2;; step /= 2) {
    gint above = 0;

    GCV_UNROLL_LANE
    for (gint k = 0; k < GCV_PRIORITIES / GCV_LANES; k++)
      above += k * GCV_LANES + GCV_LANE >= cutoff + MAX (step, 1) ? counts[k] : 0;
    above = gcv_lanes_sum (above);
    if (step == 0) {
      *ties = cutoff == GCV_PRIORITY_DROPPED ? 0 : work->max_carried - above;
      return cutoff;
    }
    cutoff += above > work->max_carried ? step : 0;
  }
}

/* For a block, whose threads each take a run of the tracks and one of the keypoints. */
GCV_INLINE void
gcv_tracks_select (const GcvTracking *work)
{
  const gint keypoints = gcv_tracking_count_keypoints (work);
  const gint run = gcv_div_up (work->count_before, GCV_BLOCK),
             points_run = gcv_div_up (keypoints, GCV_BLOCK);
  const gint begin = GCV_THREAD * run, end = MIN (begin + run, work->count_before);
  const gint first_point = GCV_THREAD * points_run,
             end_point = MIN (first_point + points_run, keypoints);
  gint ties, own_ties = 0, all_ties = 0, kept = 0, seen = 0, born = 0, all_born = 0;
  const gint cutoff = gcv_tracks_find_cutoff (work, &ties);
  GcvTrackCounts counts = { 0, 0 };

  for (gint i = first_point; i < end_point; i++)
    born += work->claims[i] == GCV_NO_CLAIM;
  for (gint i = begin; i < end; i++)
    own_ties += work->verdicts[i] % GCV_PRIORITIES == cutoff;
  ties -= gcv_block_scan (own_ties, &all_ties);
  for (gint i = GCV_THREAD; i < GCV_PRIORITIES; i += GCV_BLOCK)
    work->histogram[i] = 0;

  /* The first pass counts, and the second writes. */
  for (gint pass = 0; pass < 2; pass++) {
    for (gint i = begin, left = ties; i < end; i++) {
      const gint priority = work->verdicts[i] % GCV_PRIORITIES;

      if (priority > cutoff || (priority == cutoff && left-- > 0)) {
        const GcvTrackOrigin origin = { i, work->verdicts[i] >= GCV_VERDICT_SEEN ? seen++ : -1 };

        if (pass == 1)
          work->origins[kept] = origin;
        kept++;
      }
    }
    if (pass == 0) {
      kept = gcv_block_scan (kept, &counts.tracks);
      seen = gcv_block_scan (seen, &counts.seen);
    }
  }

  born = gcv_block_scan (born, &all_born);
  for (gint i = first_point; i < end_point; i++) {
    const GcvTrackOrigin origin = { ~i, counts.seen + born };

    if (work->claims[i] == GCV_NO_CLAIM)
      work->origins[counts.tracks + born++] = origin;
  }
  counts.tracks += all_born;
  counts.seen += all_born;
  if (GCV_THREAD == 0)
    *work->counts = *work->report = counts;
}

/* For a warp. Both are aligned to 4 bytes, and so is @size. */
GCV_INLINE void
gcv_lanes_copy (gpointer to, gconstpointer from, gint size)
{
#ifdef __CUDA_ARCH__
  GCV_UNROLL
  for (gint first = 0; first < size / 4; first += GCV_LANES) {
    if (first + GCV_LANE < size / 4)
      ((guint32 *) to)[first + GCV_LANE] = __ldg ((const guint32 *) from + first + GCV_LANE);
  }
#else
  memcpy (to, from, size);
#endif
}

/* For a warp. @before is NULL for a new track. */
GCV_INLINE void
gcv_track_write_trail (
    const GcvTracking *work, gint index, gint row, const GcvTrail *before, GcvVector place)
{
  const GcvVector none = { NAN, NAN };

  for (gint age = GCV_LANE; age <= GCV_TRAIL_LENGTH; age += GCV_LANES) {
    const GcvVector to = row < 0 ? none : age == 0 ? place : before ? before->at[age - 1] : none;
    const GcvVector from = before ? before->at[age] : none;
    const GcvPointPair step = { to.x, to.y, from.x, from.y };

    work->after.trails[index].at[age] = to;
    if (work->steps && row >= 0 && age < GCV_TRAIL_LENGTH)
      work->steps[row * GCV_TRAIL_LENGTH + age] = isnan (from.x) ? gcv_point_pair_none () : step;
  }
}

/* The track as it is in this frame. Sets @renewed if it needs a new first patch. */
GCV_INLINE GcvTrack
gcv_track_advance (const GcvTracking *work, gint source, gint *keypoint, gboolean *renewed)
{
  GcvTrack track;

  if (source < 0) {
    memset (&track, 0, sizeof track);
    *keypoint = ~source;
    *renewed = TRUE;
    track.id = work->first_new_id + *keypoint;
    track.warp.centre.x = work->keypoints[*keypoint].x;
    track.warp.centre.y = work->keypoints[*keypoint].y;
  } else {
    const GcvSighting sighting = work->sightings[source];

    track = work->before.tracks[source];
    *keypoint = sighting.keypoint;
    *renewed = sighting.seen && sighting.stale;
    track.warp = sighting.seen ? sighting.warp : sighting.coasted;
    track.age++;
    track.unseen = sighting.seen ? 0 : track.unseen + 1;
  }
  track.detected = *keypoint >= 0;
  if (track.detected) {
    track.size = work->keypoints[*keypoint].size;
    track.angle = work->keypoints[*keypoint].angle;
    track.detections++;
  }
  if (*renewed) {
    const gfloat max_step =
        GCV_MAX_STEP_SHARE * (gfloat) MAX (MAX (work->width, work->height), 640);

    track.warp.across.x = track.warp.down.y =
        gcv_clampf (GCV_STEP_PER_SIZE * track.size, 1, max_step);
    track.warp.across.y = track.warp.down.x = 0;
  }
  if (*renewed || *keypoint >= 0) {
    track.detected_across = track.warp.across;
    track.detected_down = track.warp.down;
  }
  return track;
}

/* For a warp. Writes entry @index of the next list, and its part of the result. */
GCV_INLINE void
gcv_track_write (const GcvTracking *work, gint index)
{
  const GcvTrackOrigin origin = work->origins[index];
  GcvTemplates *templates = &work->after.templates[index];
  gboolean renewed;
  gint keypoint;
  const GcvTrack track = gcv_track_advance (work, origin.source, &keypoint, &renewed);
  const GcvTrackPoint point = { track.warp.centre.x, track.warp.centre.y, (gfloat) track.age };

  if (track.unseen)
    gcv_lanes_copy (&templates->latest, &work->before.templates[origin.source].latest,
        sizeof (GcvTrackTemplate));
  else
    gcv_template_take (&templates->latest, work, &track.warp);
  if (renewed)
    gcv_template_take (&templates->first, work, &track.warp);
  else
    gcv_lanes_copy (
        &templates->first, &work->before.templates[origin.source].first, sizeof (GcvTrackTemplate));
  gcv_lanes_copy (work->after.descriptors + (gsize) index * GCV_SIFT_DESCRIPTOR_SIZE,
      keypoint >= 0 ? work->descriptors + (gsize) keypoint * GCV_SIFT_DESCRIPTOR_SIZE
                    : work->before.descriptors + (gsize) origin.source * GCV_SIFT_DESCRIPTOR_SIZE,
      GCV_SIFT_DESCRIPTOR_SIZE);
  gcv_track_write_trail (work, index, origin.row,
      origin.source < 0 ? NULL : &work->before.trails[origin.source], track.warp.centre);
  if (GCV_LANE != 0)
    return;

  work->after.tracks[index] = track;
  if (keypoint >= 0)
    work->keypoint_ids[keypoint] = track.id;
  if (origin.row >= 0) {
    work->ids[origin.row] = track.id;
    work->points[origin.row] = point;
  }
}
