/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks for a track's point in the frame, and for the keypoint that lies on it. */
#pragma once

#include "cuda/match/align.h"
#include "cuda/match/scene.h"
#include "cuda/sift/maths.h"

/* The correlations that a point needs: with its first patch; or with its latest, while it is still
 * somewhat like the first; or with the first, where the flow does not lead to it. */
#define GCV_FOLLOW_FIRST 0.93f
#define GCV_FOLLOW_LATEST 0.8f
#define GCV_FOLLOW_STILL_ALIKE 0.5f
#define GCV_FOLLOW_FOUND_AGAIN 0.9f
/* How far an alignment may lead from its start, in samples. */
#define GCV_FOLLOW_REACH 2.5f
/* How far from where it is expected a descriptor may find a point, in widths of the frame: at once,
 * for each frame that it has been lost, and at most. Further off, it is more likely a lookalike. */
#define GCV_FOLLOW_FIRST_JUMP 0.06f
#define GCV_FOLLOW_MAX_SPEED 0.02f
#define GCV_FOLLOW_MAX_JUMP 0.15f
/* All tracks end at a cut that changes more of the frame's detail. */
#define GCV_FOLLOW_MAX_CHANGE 0.7f
/* A change from the latest patch is mostly noise, and would add up. */
#define GCV_FOLLOW_FIRST_DAMPING 1.0f
#define GCV_FOLLOW_LATEST_DAMPING 3.0f
#define GCV_FOLLOW_BATCH 8

/* A claim has its kind in the top byte, then the squared distance between the descriptors if it is
 * of the first kind, and the track's place in the list in the lower half. */
#define GCV_CLAIM_KIND_SHIFT 56
enum
{
  GCV_CLAIM_BY_LAST_KEYPOINT,
  GCV_CLAIM_BY_DESCRIPTOR,
  GCV_CLAIM_BY_PLACE,
  GCV_CLAIM_BY_JUMP,
};

/* In the order in which they are tried. */
typedef enum
{
  GCV_ATTEMPT_FLOW,
  GCV_ATTEMPT_LATEST,
  GCV_ATTEMPT_CAMERA,
  GCV_ATTEMPT_DESCRIPTOR,
  GCV_ATTEMPTS,
} GcvAttempt;

GCV_INLINE gboolean
gcv_is_near (GcvVector a, gfloat x, gfloat y, gfloat distance)
{
  return (a.x - x) * (a.x - x) + (a.y - y) * (a.y - y) < distance * distance;
}

GCV_INLINE gboolean
gcv_tracking_contains (const GcvTracking *work, GcvVector point)
{
  return point.x >= 0 && point.y >= 0 && point.x <= (gfloat) (work->width - 1) &&
      point.y <= (gfloat) (work->height - 1);
}

/* A cut that leaves much of the picture in place is, to a point, like something that covers it. */
GCV_INLINE gboolean
gcv_tracking_has_new_scene (const GcvTracking *work)
{
  const GcvCamera *camera = work->view.camera;

  return camera->cut && (!camera->found || camera->change > GCV_FOLLOW_MAX_CHANGE);
}

GCV_INLINE GcvTrackWarp
gcv_follow_camera (const GcvTracking *work, const GcvTrackWarp *warp)
{
  const GcvAffine map = gcv_camera_view_get_map (&work->view);
  const GcvTrackWarp moved = { gcv_affine_map (&map, warp->centre, 1),
    gcv_affine_map (&map, warp->across, 0), gcv_affine_map (&map, warp->down, 0) };

  return moved;
}

/* Inverts the flow by iteration, from @guess. */
GCV_INLINE GcvVector
gcv_follow_flow (const GcvTracking *work, GcvVector from, GcvVector guess)
{
  const GcvVector scale = work->view.scale;

  for (gint i = 0; i < 3; i++) {
    const GcvVector flow = gcv_flow_at (
        &work->flow, (guess.x + 0.5f) * scale.x - 0.5f, (guess.y + 0.5f) * scale.y - 0.5f);

    guess.x = from.x + flow.x / scale.x;
    guess.y = from.y + flow.y / scale.y;
  }
  return guess;
}

/* The track's warp, scaled and turned as @point is from its last keypoint. */
GCV_INLINE GcvTrackWarp
gcv_follow_keypoint (const GcvTrack *track, const GcvSiftKeypoint *point)
{
  const gfloat scale = point->size / track->size;
  gfloat sine, cosine;

  gcv_sift_sincos (gcv_sift_wrap_degrees (point->angle - track->angle), &sine, &cosine);

  const GcvAffine turn = { { { scale * cosine, -scale * sine, 0 },
      { scale * sine, scale * cosine, 0 } } };
  const GcvTrackWarp warp = { { point->x, point->y },
    gcv_affine_map (&turn, track->detected_across, 0),
    gcv_affine_map (&turn, track->detected_down, 0) };
  return warp;
}

/* Whether its samples are squeezed together, or so far apart that they miss the point's detail. */
GCV_INLINE gboolean
gcv_warp_is_distorted (const GcvTrackWarp *warp)
{
  const gfloat area = gcv_warp_get_area (warp);
  const gfloat squares = warp->across.x * warp->across.x + warp->across.y * warp->across.y +
      warp->down.x * warp->down.x + warp->down.y * warp->down.y;

  return !(area > 0.3f && area < 1024 && squares < 2.5f * area);
}

/* For a warp of threads. Fills in all but the keypoint. @match may be NULL. */
GCV_INLINE GcvSighting
gcv_follow_patch (
    const GcvTracking *work, gint index, const GcvTrack *track, const GcvSiftKeypoint *match)
{
  const GcvTemplates *templates = &work->before.templates[index];
  const GcvTrackWarp coasted = gcv_follow_camera (work, &track->warp);
  const GcvVector expected =
      track->unseen ? coasted.centre : gcv_follow_flow (work, track->warp.centre, coasted.centre);
  const gfloat reach = GCV_FOLLOW_REACH * sqrtf (gcv_warp_get_area (&coasted));
  const gfloat max_jump =
      MIN (GCV_FOLLOW_FIRST_JUMP + GCV_FOLLOW_MAX_SPEED * (gfloat) track->unseen,
          GCV_FOLLOW_MAX_JUMP) *
      (gfloat) MAX (work->width, work->height);
  GcvSighting sighting = { coasted, coasted, -1, FALSE, FALSE, FALSE };
  gfloat likeness = 0;

  for (gint attempt = track->unseen ? GCV_ATTEMPT_CAMERA : 0; attempt < GCV_ATTEMPTS; attempt++) {
    const gboolean latest = attempt == GCV_ATTEMPT_LATEST;
    GcvTrackWarp warp = coasted;

    if (attempt < GCV_ATTEMPT_CAMERA)
      warp.centre = expected;
    /* That would repeat the first attempt. */
    if (attempt == GCV_ATTEMPT_CAMERA && !track->unseen && likeness < GCV_FOLLOW_FOUND_AGAIN &&
        gcv_is_near (expected, warp.centre.x, warp.centre.y, 0.25f * reach))
      continue;
    if (attempt == GCV_ATTEMPT_DESCRIPTOR) {
      if (!match ||
          !gcv_is_near (expected, match->x, match->y,
              gcv_tracking_contains (work, expected) ? max_jump : 2 * reach))
        break;
      warp = gcv_follow_keypoint (track, match);
    }

    const GcvVector start = warp.centre;
    if (!gcv_tracking_contains (work, start))
      continue;

    const gfloat correlation = gcv_align (work, latest ? &templates->latest : &templates->first,
        latest ? GCV_FOLLOW_LATEST_DAMPING : GCV_FOLLOW_FIRST_DAMPING, &warp);
    const gboolean confirmed = match && gcv_is_near (warp.centre, match->x, match->y, reach);
    const gboolean alike = attempt == GCV_ATTEMPT_FLOW ? correlation >= GCV_FOLLOW_FIRST
        : latest
        ? correlation >= GCV_FOLLOW_LATEST && (likeness >= GCV_FOLLOW_STILL_ALIKE || confirmed)
        : correlation >= GCV_FOLLOW_FOUND_AGAIN;

    likeness = attempt == GCV_ATTEMPT_FLOW ? correlation : likeness;
    if (alike && gcv_is_near (warp.centre, start.x, start.y, reach) &&
        gcv_tracking_contains (work, warp.centre)) {
      sighting.warp = warp;
      sighting.seen = TRUE;
      sighting.jumped = !gcv_is_near (expected, warp.centre.x, warp.centre.y, 2 * reach) &&
          attempt == GCV_ATTEMPT_DESCRIPTOR;
      sighting.stale = (latest && confirmed) || gcv_warp_is_distorted (&warp);
      return sighting;
    }
  }

  /* Its looks have changed too much for the patches, but the descriptor and the flow agree. */
  if (match && !track->unseen && gcv_is_near (expected, match->x, match->y, reach)) {
    sighting.warp.centre.x = match->x;
    sighting.warp.centre.y = match->y;
    sighting.seen = sighting.stale = TRUE;
  }
  return sighting;
}

/* For a warp of threads. The first keypoint at @place that is like the track's last, or -1. */
GCV_INLINE gint
gcv_follow_find_keypoint (const GcvTracking *work, const GcvTrack *track, GcvVector place)
{
  const gint count = gcv_tracking_count_keypoints (work);
  const gfloat distance = MAX (0.25f * track->size, 1.5f);
  const GcvSiftKeypoint *points =
      (const GcvSiftKeypoint *) __builtin_assume_aligned (work->keypoints, 8);
  guint first = G_MAXUINT;

  /* In batches, whose loads no branch holds up. */
  for (gint begin = 0; begin < count; begin += GCV_FOLLOW_BATCH * GCV_LANES) {
    gboolean near = FALSE;

    GCV_UNROLL_LANE
    for (gint k = 0; k < GCV_FOLLOW_BATCH; k++) {
      const gint i = MIN (begin + k * GCV_LANES + GCV_LANE, count - 1);

      near |= gcv_is_near (place, points[i].x, points[i].y, distance);
    }
    for (gint i = begin + GCV_LANE; near && i < MIN (begin + GCV_FOLLOW_BATCH * GCV_LANES, count);
         i += GCV_LANES) {
      if (gcv_is_near (place, points[i].x, points[i].y, distance) &&
          fabsf (fabsf (points[i].angle - track->angle) - 180) > 150 &&
          MAX (points[i].size, track->size) < 1.6f * MIN (points[i].size, track->size))
        first = MIN (first, (guint) i);
    }
  }
  return (gint) gcv_lanes_min (first);
}

GCV_INLINE GcvSighting
gcv_follow_descriptor (const GcvTrack *track, const GcvSiftKeypoint *match)
{
  const GcvTrackWarp warp = match ? gcv_follow_keypoint (track, match) : track->warp;
  const GcvSighting sighting = { warp, warp, -1, match != NULL, FALSE, TRUE };

  return sighting;
}

/* For a warp of threads. Squared. */
GCV_INLINE gint
gcv_follow_get_descriptor_distance (const GcvTracking *work, gint index, gint keypoint)
{
  const guint8 *a = work->before.descriptors + (gsize) index * GCV_SIFT_DESCRIPTOR_SIZE + GCV_LANE;
  const guint8 *b = work->descriptors + (gsize) keypoint * GCV_SIFT_DESCRIPTOR_SIZE + GCV_LANE;
  gint sum = 0;

  GCV_UNROLL_LANE
  for (gint i = 0; i < GCV_SIFT_DESCRIPTOR_SIZE; i += GCV_LANES)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return gcv_lanes_sum (sum);
}

/* For a warp of threads. */
GCV_INLINE void
gcv_track_follow (const GcvTracking *work, gint index)
{
  if (gcv_tracking_has_new_scene (work))
    return;

  const GcvTrack track = work->before.tracks[index];
  const gint matched = work->matches[index];
  const GcvSiftKeypoint *match = matched >= 0 ? &work->keypoints[matched] : NULL;
  const gint distance = match ? gcv_follow_get_descriptor_distance (work, index, matched) : 0;
  GcvSighting sighting = work->displaced ? gcv_follow_descriptor (&track, match)
                                         : gcv_follow_patch (work, index, &track, match);
  const gboolean on_match = match &&
      gcv_is_near (sighting.warp.centre, match->x, match->y, MAX (0.6f * match->size, 2.5f));

  if (sighting.seen)
    sighting.keypoint = on_match || sighting.jumped
        ? matched
        : gcv_follow_find_keypoint (work, &track, sighting.warp.centre);
  if (GCV_LANE != 0)
    return;

  const guint64 kind = sighting.jumped ? GCV_CLAIM_BY_JUMP
      : !on_match                      ? GCV_CLAIM_BY_PLACE
      : track.detected                 ? GCV_CLAIM_BY_LAST_KEYPOINT
                                       : GCV_CLAIM_BY_DESCRIPTOR;
  const guint64 rank = kind == GCV_CLAIM_BY_LAST_KEYPOINT ? distance : 0;
  work->sightings[index] = sighting;
  if (sighting.keypoint >= 0)
    gcv_atomic_min (&work->claims[sighting.keypoint],
        kind << GCV_CLAIM_KIND_SHIFT | rank << 32 | (guint) index);
}
