/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes and angles of a match's two keypoints say how the reference is scaled and turned there.
 * True matches of one object agree on that, and on each other's places. */
#pragma once

#include "cuda/match/thread-group.h"
#include "cuda/match/work.h"
#include "cuda/sift/maths.h"

/* Neighbours are nearer than this many keypoint sizes, or pixels. */
#define GCV_POSE_REACH_SIZES 16
#define GCV_POSE_REACH_PIXELS 48
#define GCV_POSE_MIN_NEIGHBOURS 2

/* Of the frame's point @index, by its one-way match. NaN if it has none. */
GCV_INLINE void
gcv_pose_write (const GcvLinking *linking, gint index)
{
  const gint other = linking->reference.forward[index];
  GcvPose pose = { gcv_point_pair_none (), NAN, NAN, 0 };

  if (other >= 0) {
    const GcvSiftKeypoint here = linking->keypoints[index];
    const GcvSiftKeypoint there = linking->reference.keypoints[other];
    const GcvPointPair pair = { here.x, here.y, there.x, there.y };

    gcv_sift_sincos (gcv_sift_wrap_degrees (here.angle - there.angle), &pose.sine, &pose.cosine);
    pose.pair = pair;
    pose.sine *= here.size / there.size;
    pose.cosine *= here.size / there.size;
    pose.reach = MAX (GCV_POSE_REACH_SIZES * here.size, GCV_POSE_REACH_PIXELS);
  }
  linking->poses[index] = pose;
}

/* Whether @b is at another place, within @reach, and where @a expects it. The margins, of about 30
 * degrees or 1.6 times, allow for a slanted view. */
GCV_INLINE gboolean
gcv_poses_agree (GcvPose a, GcvPose b, gfloat reach)
{
  const gfloat u = b.pair.reference_x - a.pair.reference_x;
  const gfloat v = b.pair.reference_y - a.pair.reference_y;
  const gfloat x = b.pair.x - a.pair.x, y = b.pair.y - a.pair.y;
  const gfloat dx = a.cosine * u - a.sine * v - x, dy = a.sine * u + a.cosine * v - y;
  const gfloat dc = a.cosine - b.cosine, ds = a.sine - b.sine;
  const gfloat distance = x * x + y * y;
  const gfloat scales =
      a.cosine * a.cosine + a.sine * a.sine + b.cosine * b.cosine + b.sine * b.sine;

  return (distance > 4) & (distance < reach * reach) & (dx * dx + dy * dy < 0.2f * distance + 2) &
      (dc * dc + ds * ds < 0.14f * scales);
}

/* For a warp. A match fails the cross-check if the frame shows its point twice, or too small to
 * stand out among all the frame's. Its neighbours can still vouch for it. */
GCV_INLINE void
gcv_pose_find_support (const GcvLinking *linking, gint index, gint count)
{
  const gint other = linking->reference.forward[index];
  gint neighbours = 0;

  if (other >= 0 && linking->reference.backward[other] != index) {
    const GcvPose pose = linking->poses[index];

    GCV_UNROLL_LOADS
    for (gint i = GCV_LANE; i < count; i += GCV_LANES)
      neighbours += gcv_poses_agree (pose, linking->poses[i], pose.reach);
  }
  neighbours = gcv_lanes_sum (neighbours);
  if (GCV_LANE == 0)
    linking->reference.supported[index] = neighbours >= GCV_POSE_MIN_NEIGHBOURS;
}
