/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds scene cuts and still scenes, and smooths the map over time. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/plane.h"

G_BEGIN_DECLS

#define GCV_THUMBNAIL_WIDTH 32
#define GCV_THUMBNAIL_HEIGHT 24
#define GCV_THUMBNAIL_CELLS (GCV_THUMBNAIL_WIDTH * GCV_THUMBNAIL_HEIGHT)
/* Thumbnails are integers, so that sums do not depend on their order. This is one grey level. */
#define GCV_THUMBNAIL_UNIT 16
/* Thumbnails are compared at every shift of up to this many cells, so that a pan is no cut. */
#define GCV_CUT_SEARCH 2
#define GCV_CUT_SHIFTS ((2 * GCV_CUT_SEARCH + 1) * (2 * GCV_CUT_SEARCH + 1))

typedef struct
{
  gint thumbnail[GCV_THUMBNAIL_CELLS];
  /* The mean distance of its cells from their mean. */
  gint spread;
  gboolean cut;
  /* What changed since the last frame is a cut, or only noise. */
  gboolean ignore_change;
} GcvScene;

typedef struct
{
  GcvPlane picture;
  gboolean find_cuts;
  /* Without padding, or empty. The scene is still unless a cell reaches @flicker_threshold. */
  GcvPlane flicker;
  gfloat flicker_threshold;
} GcvCutDetection;

typedef struct
{
  GcvPlane map;
  const GcvScene *scene;
  /* How far the smoothed map moves towards @map, unless there was a cut. */
  gfloat share;
  /* Three copies without padding: kept for the next frame, the result, and one for the host. */
  gfloat *smoothed, *result, *pinned;
  gboolean *pinned_cut;
} GcvSmoothing;

typedef struct
{
  void (*detect_cut) (GcvStream *stream, const GcvCutDetection *detection, GcvScene *scene);
  void (*smooth) (GcvStream *stream, const GcvSmoothing *smoothing);
} GcvTemporalStages;

extern const GcvTemporalStages gcv_temporal_stages_cpu, gcv_temporal_stages_cuda;

GCV_INLINE gint
gcv_thumbnail_cell (const GcvPlane *picture, gint cell)
{
  const GcvSpan columns =
      gcv_span_of_part (cell % GCV_THUMBNAIL_WIDTH, GCV_THUMBNAIL_WIDTH, picture->width);
  const GcvSpan rows =
      gcv_span_of_part (cell / GCV_THUMBNAIL_WIDTH, GCV_THUMBNAIL_HEIGHT, picture->height);
  gfloat sum = 0;

  for (gint y = rows.begin; y < rows.end; y++) {
    for (gint x = columns.begin; x < columns.end; x++)
      sum += picture->values[y * picture->stride + x];
  }
  return (gint) (sum * GCV_THUMBNAIL_UNIT) /
      ((rows.end - rows.begin) * (columns.end - columns.begin));
}

/* Whether @cell, which now holds @value, differs from the earlier thumbnail at @shift. The cells
 * along the edge never do. */
GCV_INLINE gboolean
gcv_cell_changed (const gint *earlier, gint cell, gint value, gint shift, gint both_spreads)
{
  const gint x = cell % GCV_THUMBNAIL_WIDTH, y = cell / GCV_THUMBNAIL_WIDTH;
  const gint side = 2 * GCV_CUT_SEARCH + 1;
  const gint offset =
      (shift / side - GCV_CUT_SEARCH) * GCV_THUMBNAIL_WIDTH + shift % side - GCV_CUT_SEARCH;
  /* A third of the pictures' contrast, and more than noise. */
  const gint tolerance = MAX (both_spreads / 6, 3 * GCV_THUMBNAIL_UNIT);

  return MIN (x, GCV_THUMBNAIL_WIDTH - 1 - x) >= GCV_CUT_SEARCH &&
      MIN (y, GCV_THUMBNAIL_HEIGHT - 1 - y) >= GCV_CUT_SEARCH &&
      ABS (value - earlier[cell + offset]) > tolerance;
}

/* From the count of changed cells at the best shift. Unrelated photographs differ in over half of
 * their cells, and frames of one shot in under a fifth unless it pans fast. */
GCV_INLINE gboolean
gcv_is_cut (gint changed)
{
  const gint compared =
      (GCV_THUMBNAIL_WIDTH - 2 * GCV_CUT_SEARCH) * (GCV_THUMBNAIL_HEIGHT - 2 * GCV_CUT_SEARCH);

  return 100 * changed > 45 * compared;
}

GCV_INLINE void
gcv_smooth_cell (const GcvSmoothing *smoothing, gint x, gint y)
{
  /* Otherwise a map would never quite fade, and its last trace would still give regions. */
  const gfloat faintest = 1e-9f;
  const gint cell = y * smoothing->map.width + x;
  const gboolean cut = smoothing->scene->cut;
  const gfloat now = smoothing->map.values[y * smoothing->map.stride + x];
  const gfloat blend = gcv_lerp (smoothing->smoothed[cell], now, smoothing->share);
  const gfloat value = cut || smoothing->share >= 1 || blend < faintest ? now : blend;

  smoothing->smoothed[cell] = smoothing->result[cell] = smoothing->pinned[cell] = value;
  if (cell == 0)
    *smoothing->pinned_cut = cut;
}

G_END_DECLS
