/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranking and angles on the CPU. */
#include "cuda/sift/common-cpu.h"
#include "cuda/sift/stages.h"

#define BINS GCV_SIFT_ORIENTATION_BINS

typedef struct
{
  const GcvSiftWork *work;
  GcvSiftKeypoint *keypoints;
} Job;

GCV_VECTORISED static void
vote_in_window (const GcvSiftKeypointFrame frame, guint32 votes[BINS + 1])
{
  const GcvSiftWindow window = gcv_sift_orientation_window (&frame);
  const gint width = window.right - window.left + 1;
  guint32 weights[GCV_SIFT_MAX_SPAN];
  gint bins[GCV_SIFT_MAX_SPAN];

  gcv_sift_prefetch_window (&frame.plane, &window);
  for (gint y = window.top; y <= window.bottom && width > 0; y++) {
    const gfloat *row = gcv_sift_plane_row (&frame.plane, y) + window.left;

    for (gint i = 0; i < gcv_sift_whole_vectors (width); i++) {
      weights[i] = gcv_sift_window_orientation (
          &frame, &row[i], window.left + i - window.x, y - window.y, &bins[i]);
    }
    for (gint i = 0; i < width; i++)
      votes[bins[i]] += weights[i]; /* NOLINT: the loop above goes at least as far */
  }
}

GCV_VECTORISED static void
vote_in_patch (const GcvSiftKeypointFrame *frame, guint32 votes[BINS + 1])
{
  gfloat falloffs[GCV_SIFT_PATCH];
  GcvSiftPatch patch;

  for (gint i = 0; i < GCV_SIFT_PATCH; i++)
    falloffs[i] = gcv_sift_orientation_falloff (i);
  gcv_sift_sample_patch_cpu (frame, GCV_SIFT_ORIENTATION_SPACING * frame->sigma, 0, &patch);
  for (gint row = 0; row < GCV_SIFT_PATCH_GRADIENTS; row++) {
    guint32 first[GCV_SIFT_PATCH], second[GCV_SIFT_PATCH];
    gint bins[GCV_SIFT_PATCH];

    for (gint i = 0; i < GCV_SIFT_PATCH; i++)
      first[i] = gcv_sift_patch_orientation (
          patch.samples, i, row, falloffs[i] * falloffs[row], &bins[i], &second[i]);
    for (gint i = 0; i < GCV_SIFT_PATCH_GRADIENTS; i++) {
      votes[bins[i]] += first[i];
      votes[bins[i] + 1] += second[i];
    }
  }
}

/* The angles of the peaks that reach @ratio of the highest: one at least. */
GCV_VECTORISED static gint
find_angles (const GcvSiftWork *work, const GcvSiftKeypoint *point, gfloat ratio, gfloat *angles)
{
  guint32 padded_votes[BINS + 4] = { 0 }, *votes = &padded_votes[2];
  gfloat padded_heights[BINS + 2], *heights = &padded_heights[1], highest = 0;
  gint count = 0;

  angles[0] = 0;
  if (work->search.params.upright)
    return 1;

  const GcvSiftKeypointFrame frame = gcv_sift_locate (work->pyramid.profile, &work->pyramid, point);
  if (work->pyramid.profile == GCV_SIFT_PROFILE_OPENCV)
    vote_in_window (frame, votes);
  else
    vote_in_patch (&frame, votes);
  votes[0] += votes[BINS];
  memcpy (&votes[-2], &votes[BINS - 2], 2 * sizeof *votes);
  memcpy (&votes[BINS], &votes[0], 2 * sizeof *votes);

  for (gint bin = 0; bin < BINS; bin++) {
    heights[bin] = gcv_sift_smooth_bin (&votes[bin]);
    highest = MAX (highest, heights[bin]);
  }
  heights[-1] = heights[BINS - 1];
  heights[BINS] = heights[0];
  for (gint bin = 0; bin < BINS; bin++) {
    if (gcv_sift_is_peak (&heights[bin], ratio * highest))
      angles[count++] = gcv_sift_peak_angle (&heights[bin], bin);
  }
  return MAX (count, 1);
}

static void
orient_ranked (gpointer data, gint index)
{
  const GcvSiftWork *work = ((const Job *) data)->work;
  const GcvSiftRanking *ranking = &work->ranking;

  ranking->angle_counts[index] = find_angles (
      work, &ranking->ranked[index].point, GCV_SIFT_PEAK_RATIO, ranking->angles[index]);
}

static gint
compare_candidates (gconstpointer a, gconstpointer b)
{
  const guint64 first = ((const GcvSiftCandidate *) a)->key;
  const guint64 second = ((const GcvSiftCandidate *) b)->key;

  return (first < second) - (first > second);
}

void
gcv_sift_sort_cpu (const GcvSiftWork *work)
{
  const GcvSiftSearch *search = &work->search;

  qsort (search->candidates, MIN (search->counters->found, search->capacity),
      sizeof (GcvSiftCandidate), compare_candidates);
}

void
gcv_sift_rank_cpu (const GcvSiftWork *work)
{
  const GcvSiftSearch *search = &work->search;
  const gint count = MIN (search->counters->found, work->ranking.limit);
  Job job = { work, NULL };

  memcpy (work->ranking.ranked, search->candidates, count * sizeof (GcvSiftCandidate));
  gcv_sift_for_points_cpu (work,
      (GcvSiftPoints){ &work->ranking.ranked->point, sizeof (GcvSiftCandidate), count },
      orient_ranked, &job);
}

void
gcv_sift_list_cpu (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint rows)
{
  const GcvSiftRanking *ranking = &work->ranking;
  GcvSiftCounters *counters = work->search.counters;
  const gint count = MIN (counters->found, ranking->limit);
  gint row = 0;

  for (gint i = 0; i < count; i++) {
    for (gint angle = 0; angle < ranking->angle_counts[i]; angle++, row++) {
      if (row < rows) {
        keypoints[row] = ranking->ranked[i].point;
        keypoints[row].angle = ranking->angles[i][angle];
      }
    }
  }
  const GcvSiftSummary summary = { counters->found, row,
    .weakest = count ? ranking->ranked[count - 1].key : 0 };
  gcv_sift_summarise (counters, ranking, summary, work->search.capacity, rows);
}

static void
orient_given (gpointer data, gint index)
{
  const Job *job = data;
  gfloat angles[GCV_SIFT_MAX_ANGLES];

  find_angles (job->work, &job->keypoints[index], 1, angles);
  job->keypoints[index].angle = angles[0];
}

void
gcv_sift_orient_cpu (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint count)
{
  Job job = { work, keypoints };

  gcv_sift_for_points_cpu (
      work, (GcvSiftPoints){ keypoints, sizeof *keypoints, count }, orient_given, &job);
}
