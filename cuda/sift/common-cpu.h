/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the CPU back end's stages share. */
#pragma once

#include "cuda/sift/extremum.h"
#include "cuda/sift/patch.h"

/* Floats on either side of a scratch row, for mirrored values. */
#define GCV_SIFT_SCRATCH_MARGIN 16
#define GCV_SIFT_SCRATCH_ROWS 84

static inline gsize
gcv_sift_scratch_stride (const GcvSiftPyramid *pyramid)
{
  return (gsize) pyramid->octaves[0].base.stride + 2 * (gsize) GCV_SIFT_SCRATCH_MARGIN;
}

static inline gsize
gcv_sift_scratch_size (const GcvSiftPyramid *pyramid)
{
  return GCV_SIFT_SCRATCH_ROWS * gcv_sift_scratch_stride (pyramid);
}

static inline gfloat *
gcv_sift_scratch_row (const GcvSiftWork *work, gint worker, gint row)
{
  return work->scratch + worker * gcv_sift_scratch_size (&work->pyramid) +
      row * gcv_sift_scratch_stride (&work->pyramid) + GCV_SIFT_SCRATCH_MARGIN;
}

void gcv_sift_clear_search_cpu (const GcvSiftWork *work);
void gcv_sift_add_candidate_cpu (const GcvSiftSearch *search, const GcvSiftCandidate *candidate);

/* Rows of gradients are worked out in whole vectors, and the surplus is ignored. */
static inline gint
gcv_sift_whole_vectors (gint count)
{
  return (count + 7) & ~7;
}

/* Unless this is inlined at once, GCC finds that it has no effect and drops it. */
GCV_INLINE void
gcv_sift_prefetch_window (const GcvSiftPlane *plane, const GcvSiftWindow *window)
{
  const gint cache_line = 64 / sizeof (gfloat);

  for (gint y = window->top; y <= window->bottom && window->left <= window->right; y++) {
    for (gint x = window->left; x < window->right + cache_line; x += cache_line)
      __builtin_prefetch (gcv_sift_plane_row (plane, y) + MIN (x, window->right), 0, 2);
  }
}

/* Keypoints that lie @step bytes apart. */
typedef struct
{
  const GcvSiftKeypoint *first;
  gsize step;
  gint count;
} GcvSiftPoints;

typedef void (*GcvSiftPointFunc) (gpointer data, gint index);

/* Calls @func for each point, band by band of the frame, so that neighbours share the cache. @func
 * must not move the point. */
void gcv_sift_for_points_cpu (
    const GcvSiftWork *work, GcvSiftPoints points, GcvSiftPointFunc func, gpointer data);

/* With one sample more, for the last row's surplus. */
typedef struct
{
  gfloat samples[GCV_SIFT_PATCH * GCV_SIFT_PATCH + 1];
} GcvSiftPatch;

void gcv_sift_sample_patch_cpu (
    const GcvSiftKeypointFrame *frame, gfloat step_x, gfloat step_y, GcvSiftPatch *patch);
