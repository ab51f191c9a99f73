/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of SIFT, and the data that passes between them. */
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
  /* Goes on counting when the list is full. */
  gint found;
  /* Candidates that were sorted, and keypoints that were listed. */
  gint grouped, rows;
  /* The size of the fullest bucket that starts within the limit, or 0 up to half the bucket limit.
   */
  gint fullest;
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
  GcvSiftCounters *counters;
  /* The first @capacity that were found, in no order. */
  GcvSiftCandidate *candidates;
  gint capacity;
} GcvSiftSearch;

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

typedef struct
{
  GcvStream *stream;
  GcvSiftPyramid pyramid;
  GcvSiftSearch search;
  GcvSiftRanking ranking;
  /* gcv_sift_scratch_size() floats for each worker. CPU only. */
  gfloat *scratch;
} GcvSiftWork;

typedef struct
{
  /* Makes the first two bases, and clears the search. */
  void (*fast_make_bases) (const GcvSiftWork *work, const GcvFrame *frame);
  /* Makes the base of @octave from the one before. */
  void (*fast_halve) (const GcvSiftWork *work, gint octave);
  /* Adds the candidates of all octaves to the search's list. */
  void (*fast_detect) (const GcvSiftWork *work);

  /* Makes the first base, and clears the search. */
  void (*opencv_make_base) (const GcvSiftWork *work, const GcvFrame *frame);
  /* Writes the blurred @from to @to, and its even pixels to @half, which may be without data. */
  void (*opencv_blur) (const GcvSiftWork *work, const GcvSiftFilter *filter, GcvSiftPlane from,
      GcvSiftPlane to, GcvSiftPlane half);
  /* Adds the candidates of @octave to the search's list. */
  void (*opencv_detect) (const GcvSiftWork *work, gint octave);

  /* Puts the strongest first: exactly, or on CUDA by bucket unless the ranking merges. */
  void (*sort) (const GcvSiftWork *work);
  /* Fills the ranking, with one angle or more for each candidate. */
  void (*rank) (const GcvSiftWork *work);
  /* Writes a keypoint for each angle, @rows at most. Fills the summary and the counters' rows. */
  void (*list) (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint rows);
  /* Gives each keypoint its dominant angle. */
  void (*orient) (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint count);
  /* Describes the counters' number of rows, which is @rows at most. */
  void (*describe) (
      const GcvSiftWork *work, const GcvSiftKeypoint *keypoints, guint8 *descriptors, gint rows);
} GcvSiftStages;

#define GCV_SIFT_DECLARE_STAGES(backend) \
  void gcv_sift_##backend##_fast_make_bases (const GcvSiftWork *work, const GcvFrame *frame); \
  void gcv_sift_##backend##_fast_halve (const GcvSiftWork *work, gint octave); \
  void gcv_sift_##backend##_fast_detect (const GcvSiftWork *work); \
  void gcv_sift_##backend##_opencv_make_base (const GcvSiftWork *work, const GcvFrame *frame); \
  void gcv_sift_##backend##_opencv_blur (const GcvSiftWork *work, const GcvSiftFilter *filter, \
      GcvSiftPlane from, GcvSiftPlane to, GcvSiftPlane half); \
  void gcv_sift_##backend##_opencv_detect (const GcvSiftWork *work, gint octave); \
  void gcv_sift_##backend##_sort (const GcvSiftWork *work); \
  void gcv_sift_##backend##_rank (const GcvSiftWork *work); \
  void gcv_sift_##backend##_list (const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint rows); \
  void gcv_sift_##backend##_orient ( \
      const GcvSiftWork *work, GcvSiftKeypoint *keypoints, gint count); \
  void gcv_sift_##backend##_describe ( \
      const GcvSiftWork *work, const GcvSiftKeypoint *keypoints, guint8 *descriptors, gint rows)

GCV_SIFT_DECLARE_STAGES (cpu);
GCV_SIFT_DECLARE_STAGES (cuda);

/* For tests, which look at what each stage left and make room scarce. */
GcvSiftWork *gcv_sift_get_work (GcvSift *sift);

G_END_DECLS
