/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Descriptors on the CPU. */
#include "cuda/sift/common-cpu.h"
#include "cuda/sift/stages.h"

#define CORNERS 8
#define SPANS (GCV_SIFT_CELLS + 1)

typedef struct
{
  const GcvSiftWork *work;
  const GcvSiftKeypoint *keypoints;
  guint8 *descriptors;
} Job;

/* A vote's eight shares are kept side by side, under its first bin, so that one vector adds them.
 * Bit 2 of a corner is its row, bit 1 its column and bit 0 its direction. */
typedef struct
{
  guint32 shares[SPANS * SPANS * GCV_SIFT_DIRECTIONS][CORNERS];
} Histogram;

/* A row of votes, laid out for vectors. */
typedef struct
{
  gint bins[GCV_SIFT_MAX_SPAN];
  gfloat weights[GCV_SIFT_MAX_SPAN];
  gfloat fractions[3][GCV_SIFT_MAX_SPAN];
} Votes;

GCV_INLINE gint
first_bin (gint row, gint column, gint direction)
{
  return (row * SPANS + column) * GCV_SIFT_DIRECTIONS + direction;
}

GCV_INLINE void
votes_set (Votes *votes, gint index, GcvSiftVote vote)
{
  votes->bins[index] = first_bin (vote.row, vote.column, vote.direction);
  votes->weights[index] = vote.weight;
  votes->fractions[0][index] = vote.row_fraction;
  votes->fractions[1][index] = vote.column_fraction;
  votes->fractions[2][index] = vote.direction_fraction;
}

GCV_INLINE void
histogram_add (Histogram *restrict histogram, const Votes *restrict votes, gint count)
{
  static const gfloat sides[3][CORNERS] = { { 0, 0, 0, 0, 1, 1, 1, 1 }, { 0, 0, 1, 1, 0, 0, 1, 1 },
    { 0, 1, 0, 1, 0, 1, 0, 1 } };

  for (gint i = 0; i < count; i++) {
    const GcvSiftVote vote = { .weight = votes->weights[i],
      .row_fraction = votes->fractions[0][i],
      .column_fraction = votes->fractions[1][i],
      .direction_fraction = votes->fractions[2][i] };
    guint32 *shares = histogram->shares[votes->bins[i]]; /* NOLINT: @count of them are set */

#pragma omp simd
    for (gint corner = 0; corner < CORNERS; corner++)
      shares[corner] +=
          gcv_sift_share (&vote, sides[0][corner], sides[1][corner], sides[2][corner]);
  }
}

GCV_INLINE guint32
histogram_count (const Histogram *histogram, gint row, gint column, gint direction)
{
  guint32 sum = 0;

  GCV_UNROLL
  for (gint corner = 0; corner < CORNERS; corner++) {
    sum += histogram->shares[first_bin (row + 1 - (corner >> 2), column + 1 - (corner >> 1 & 1),
        (direction - (corner & 1)) & (GCV_SIFT_DIRECTIONS - 1))][corner];
  }
  return sum;
}

GCV_VECTORISED static void
vote_in_window (const GcvSiftKeypointFrame frame, guint32 *bins)
{
  const GcvSiftWindow window = gcv_sift_descriptor_window (&frame);
  Histogram histogram = { 0 };
  Votes votes;

  gcv_sift_prefetch_window (&frame.plane, &window);
  for (gint y = window.top; y <= window.bottom; y++) {
    const gfloat *row = gcv_sift_plane_row (&frame.plane, y);
    gint first;
    const gint count = gcv_sift_window_span (&frame, &window, y, &first);

    for (gint i = 0; i < gcv_sift_whole_vectors (count); i++) {
      votes_set (&votes, i,
          gcv_sift_window_vote (&frame, &row[first + i], first + i - window.x, y - window.y));
    }
    histogram_add (&histogram, &votes, count);
  }
  for (gint cell = 0; cell < GCV_SIFT_CELLS * GCV_SIFT_CELLS; cell++) {
    GCV_UNROLL
    for (gint direction = 0; direction < GCV_SIFT_DIRECTIONS; direction++) {
      bins[cell * GCV_SIFT_DIRECTIONS + direction] =
          histogram_count (&histogram, cell / GCV_SIFT_CELLS, cell % GCV_SIFT_CELLS, direction);
    }
  }
}

GCV_VECTORISED static void
vote_in_patch (const GcvSiftKeypointFrame *frame, guint32 *bins)
{
  const gfloat step = GCV_SIFT_DESCRIPTOR_SPACING * frame->sigma;
  GcvSiftPatch patch;
  GcvSiftColumnSums sums;

  gcv_sift_sample_patch_cpu (frame, step * frame->cosine, step * frame->sine, &patch);
  for (gboolean opposites = FALSE; opposites <= TRUE; opposites++) {
    for (gint column = 0; column < GCV_SIFT_PATCH; column++)
      gcv_sift_sum_column (patch.samples, column, opposites, &sums);
  }
  for (gint index = 0; index < GCV_SIFT_CELLS * GCV_SIFT_DIRECTIONS; index++) {
    guint32 votes[GCV_SIFT_CELLS];

    gcv_sift_sum_row (&sums, index, votes);
    for (gint cell = 0; cell < GCV_SIFT_CELLS; cell++)
      bins[gcv_sift_patch_bin (index, cell)] = votes[cell];
  }
}

GCV_VECTORISED static void
write_descriptor (guint32 *restrict bins, GcvSiftDescriptorKind kind, guint8 *descriptor)
{
  guint64 squares = 0, total = 0;

  for (gint i = 0; i < GCV_SIFT_DESCRIPTOR_SIZE; i++)
    squares += (guint64) bins[i] * bins[i];

  const guint32 limit = gcv_sift_bin_limit (squares);
  for (gint i = 0; i < GCV_SIFT_DESCRIPTOR_SIZE; i++) {
    bins[i] = MIN (bins[i], limit);
    total += gcv_sift_bin_mass (kind, bins[i]);
  }
  for (gint i = 0; i < GCV_SIFT_DESCRIPTOR_SIZE; i++)
    descriptor[i] = (guint8) gcv_sift_descriptor_byte (kind, bins[i], total);
}

static void
describe_point (gpointer data, gint index)
{
  const Job *job = data;
  const GcvSiftPyramid *pyramid = &job->work->pyramid;
  const GcvSiftKeypointFrame frame =
      gcv_sift_locate (pyramid->profile, pyramid, &job->keypoints[index]);
  guint32 bins[GCV_SIFT_DESCRIPTOR_SIZE];

  if (pyramid->profile == GCV_SIFT_PROFILE_OPENCV)
    vote_in_window (frame, bins);
  else
    vote_in_patch (&frame, bins);
  write_descriptor (bins, job->work->search.params.descriptor_kind,
      &job->descriptors[(gsize) index * GCV_SIFT_DESCRIPTOR_SIZE]);
}

void
gcv_sift_describe_cpu (
    const GcvSiftWork *work, const GcvSiftKeypoint *keypoints, guint8 *descriptors, gint rows)
{
  Job job = { work, keypoints, descriptors };

  gcv_sift_for_points_cpu (work,
      (GcvSiftPoints){ keypoints, sizeof *keypoints, work->search.counters->rows }, describe_point,
      &job);
}
