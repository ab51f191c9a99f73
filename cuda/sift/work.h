/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/sift/pyramid.h"

G_BEGIN_DECLS

#define GCV_SIFT_ORIENTATION_BINS 36
/* Two peaks cannot be neighbours. */
#define GCV_SIFT_MAX_ANGLES (GCV_SIFT_ORIENTATION_BINS / 2)
#define GCV_SIFT_BUCKETS 4096
/* Up to this size, a bucket's candidates are quickest ranked by comparing each with all. */
#define GCV_SIFT_BUCKET_LIMIT 1024

/* A refined extremum, still without an angle. */
typedef struct
{
  /* The response's bits, then the site's number inverted: a total order, the greatest first. */
  guint64 key;
  GcvSiftKeypoint point;
} __attribute__ ((aligned (16))) GcvSiftCandidate;

/* 256 buckets for each halving of the response, from 1 down. */
GCV_INLINE gint
gcv_sift_bucket (guint64 key)
{
  return gcv_clamp ((127 << 8) - (gint) (key >> 47), 0, GCV_SIFT_BUCKETS - 1);
}

/* Zeroed before each search. */
typedef struct
{
  /* Candidates by response, the strongest bucket first, and how many of each have been sorted.
   * CUDA only. */
  gint buckets[GCV_SIFT_BUCKETS], sorted[GCV_SIFT_BUCKETS];
  /* These go on counting when their lists are full. */
  gint extrema[GCV_SIFT_MAX_OCTAVES], found;
  /* Candidates that were sorted, and keypoints that were listed. */
  gint grouped, rows;
  /* The size of the fullest bucket that starts within the limit, or 0 up to half the bucket limit.
   */
  gint fullest;
  /* A list or a bucket was too small, so the frame must be done again. */
  gboolean redo;
} GcvSiftCounters;

/* For the host. */
typedef struct
{
  gint found;
  /* Keypoints of the ranked candidates, before the limit. */
  gint oriented;
  /* The key of the last ranked candidate. */
  guint64 weakest;
  /* As in the counters. */
  gint fullest;
  gboolean redo;
} GcvSiftSummary;

/* A mask or a depth picture, whose corner pixels lie on the frame's. */
typedef struct
{
  /* A width of 0 if there is none. */
  GcvFrame picture;
  /* Its pixels for each of the frame's. */
  gfloat scale_x, scale_y;
} GcvSiftMask;

typedef struct
{
  GcvSiftParams params;
  GcvSiftMask mask, depth;
  /* Candidates with a smaller key are ignored. */
  guint64 least_key;
  /* A bit for each site, zeroed before each search. The opencv profile's refinement moves, so
   * several extrema can end on one site. */
  guint32 *claimed;
  /* The numbers of sites that wait for refinement, in a list for each octave. CUDA only. */
  guint32 *extrema;
  GcvSiftCounters *counters;
  /* The first @capacity that were found, in no order. */
  GcvSiftCandidate *candidates;
  gint capacity;
} GcvSiftSearch;

#define GCV_SIFT_SITES_PER_EXTREMUM 128

GCV_INLINE guint
gcv_sift_extrema_capacity (const GcvSiftPyramid *pyramid)
{
  return pyramid->profile == GCV_SIFT_PROFILE_OPENCV
      ? pyramid->site_count / GCV_SIFT_SITES_PER_EXTREMUM
      : 0;
}

GCV_INLINE guint
gcv_sift_claimed_words (const GcvSiftPyramid *pyramid)
{
  return pyramid->profile == GCV_SIFT_PROFILE_OPENCV ? pyramid->site_count / 32 + 1 : 0;
}

typedef struct
{
  /* The strongest @limit candidates at most, in order. */
  GcvSiftCandidate *ranked;
  guint8 *angle_counts;
  gfloat (*angles)[GCV_SIFT_MAX_ANGLES];
  gint limit;
  /* The candidates of the buckets that start within the limit, and where each of those
   * starts and ends. CUDA only. */
  GcvSiftCandidate *grouped;
  gint *bucket_starts;
  /* Each bucket is put in order by merging, as a regular pattern's equal responses need. */
  gboolean merges;
  GcvSiftSummary *summary;
} GcvSiftRanking;

/* If so, nothing is ranked, and the frame must be done again with merging. */
GCV_INLINE gboolean
gcv_sift_exceeds_bucket_limit (const GcvSiftRanking *ranking, gint fullest)
{
  return fullest > GCV_SIFT_BUCKET_LIMIT && !ranking->merges;
}

/* Ends the list stage, which had @rows for the keypoints and @capacity for the candidates. */
GCV_INLINE void
gcv_sift_summarise (GcvSiftCounters *counters, const GcvSiftRanking *ranking,
    GcvSiftSummary summary, gint capacity, gint rows)
{
  summary.redo = gcv_sift_exceeds_bucket_limit (ranking, summary.fullest) ||
      summary.found > capacity || MIN (summary.oriented, ranking->limit) > rows;
  counters->rows = MIN (summary.oriented, rows);
  counters->redo = summary.redo;
  *ranking->summary = summary;
}

typedef struct
{
  GcvStream *stream;
  GcvSiftPyramid pyramid;
  GcvSiftSearch search;
  GcvSiftRanking ranking;
  /* gcv_sift_scratch_size() floats for each worker. CPU only. */
  gfloat *scratch;
} GcvSiftWork;

G_END_DECLS
