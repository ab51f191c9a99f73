/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The likeliest way through the reference's frames, by a beam search with a fixed lag (Viterbi).
 *
 * A frame costs more the less it looks like its partner, relative to its best match, so that heavy
 * compression raises no cost. A step is free if it keeps the two clocks in step, so that still
 * scenes are passed at their own pace. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_PATH_BEAM 8

/* A reference frame, as one frame sees it. Times are in seconds. */
typedef struct
{
  gint64 index;
  gdouble time, duration;
  /* The mean squared difference of the thumbnails, in levels of 255. */
  gfloat distance;
  /* The two are pictures of the same thing. */
  gboolean related;
} GcvPathCandidate;

typedef struct
{
  GcvPathCandidate partner;
  gfloat cost;
  /* The reference's clock less the frame's, since the last step that was not free. */
  gdouble offset;
  /* In the row before. */
  gint parent;
} GcvPathState;

/* One frame of the main stream. */
typedef struct
{
  gdouble time;
  /* At least one, by index. */
  GcvPathCandidate *candidates;
  gint candidate_count;
  /* The cheapest first. */
  GcvPathState states[GCV_PATH_BEAM];
  gint state_count;
} GcvPathRow;

/* Fills in the states of @row. Without a row @before, its partner is expected at @start_time. */
void gcv_path_extend (GcvPathRow *row, const GcvPathRow *before, gdouble start_time);
/* The partner of the first of @count rows, on the cheapest path to the last. */
const GcvPathCandidate *gcv_path_trace (GcvPathRow *const *rows, gint count);
/* Whether the first of @count rows comes before the reference begins. @change is its distance from
 * the last. */
gboolean gcv_path_starts_early (GcvPathRow *const *rows, gint count, gfloat change);
/* Whether @distance is too much more than @usual to be put down to compression. */
gboolean gcv_path_is_outlier (gfloat distance, gfloat usual);

G_END_DECLS
