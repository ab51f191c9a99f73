/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides from the cells whether the reference is there.
 *
 * Half of the cells agree both if half of a wordmark is hidden, and if another word shares half of
 * its letters. But a cover has tones of its own, or only adds ink, or only removes it. Another word
 * has the ink and paper of the cells that agree, with strokes in other places. */
#pragma once

#include "cuda/match/cells.h"

/* Whatever the minimum, a further copy needs this, so that none is found twice. */
#define GCV_MIN_OWN_COVERAGE 0.2f
/* With this many inliers, the parts of the reference that are outside the frame are not missed. */
#define GCV_CLOSE_UP_INLIERS 100

GCV_INLINE gint
gcv_cell_agreeing_weight (const GcvCell *cell)
{
  return cell->in_frame && !cell->taken && cell->agrees ? cell->weight : 0;
}

/* For a warp. The mean look of the cells that agree, above all those near @cell, because the light
 * changes across a sign. */
GCV_INLINE GcvCellLook
gcv_cell_expected_look (const GcvCell *cells, const GcvCell *cell)
{
  GcvCellLook look = { 0, 0, 0, 0, 0 };
  gint total = 0;

  for (gint i = GCV_LANE; i < GCV_MAX_CELLS; i += GCV_LANES) {
    const GcvCell other = cells[i];
    const gint x = other.column - cell->column, y = other.row - cell->row;
    const gint falloff = MIN (1 + x * x + y * y, 256);
    const gint weight = gcv_cell_agreeing_weight (&other) * (65536 / (falloff * falloff));

    total += weight;
    look.darkest += weight * other.look.darkest;
    look.lightest += weight * other.look.lightest;
    look.mean += weight * other.look.mean;
    look.purity += weight * other.look.purity;
    look.sharpness += weight * other.look.sharpness;
  }
  total = gcv_lanes_sum (total);
  total = MAX (total, 1);
  look.darkest = (gcv_lanes_sum (look.darkest) + total / 2) / total;
  look.lightest = (gcv_lanes_sum (look.lightest) + total / 2) / total;
  look.mean = gcv_lanes_sum (look.mean) / total;
  look.purity = gcv_lanes_sum (look.purity) / total;
  look.sharpness = gcv_lanes_sum (look.sharpness) / total;
  return look;
}

/* For a warp. The steps from @cell to the nearest that agrees. */
GCV_INLINE gint
gcv_cell_distance_to_agreeing (const GcvCell *cells, const GcvCell *cell)
{
  gint least = GCV_MAX_CELLS;

  for (gint i = GCV_LANE; i < GCV_MAX_CELLS; i += GCV_LANES) {
    const GcvCell other = cells[i];

    if (gcv_cell_agreeing_weight (&other) > 0)
      least = MIN (least, MAX (abs (other.column - cell->column), abs (other.row - cell->row)));
  }
  return (gint) gcv_lanes_min ((guint) least);
}

/* The weights of the cells that do not agree, by what they show. */
typedef struct
{
  gint other_strokes, bare_paper, cover;
  /* In halves, as one match is half a reason. */
  gint displaced;
} GcvDisagreement;

/* For a warp. */
GCV_INLINE void
gcv_disagreement_add (GcvDisagreement *sums, const GcvCell *cells, gint index)
{
  const GcvCell cell = cells[index];

  if (!cell.in_frame || cell.taken || cell.agrees || cell.weight == 0)
    return;

  const GcvCellLook look = cell.look, expected = gcv_cell_expected_look (cells, &cell);
  const gint range = look.lightest - look.darkest, full = expected.lightest - expected.darkest;
  /* There is more paper than ink. */
  const gint paper_error = 2 * expected.mean > expected.darkest + expected.lightest
      ? look.lightest - expected.lightest
      : look.darkest - expected.darkest;
  /* An eighth of the contrast next to a cell that agrees, and more as the light has room to change.
   */
  const gboolean same_paper =
      32 * abs (paper_error) <= (3 + gcv_cell_distance_to_agreeing (cells, &cell)) * full;
  const gboolean same_print =
      10 * look.purity > 9 * expected.purity && 10 * look.sharpness > 8 * expected.sharpness;
  const gboolean bare = same_paper && 10 * range < 3 * full;

  sums->displaced += MIN (cell.near_misses, 2) * cell.weight;
  if (bare)
    sums->bare_paper += cell.weight;
  else if (same_paper && same_print)
    sums->other_strokes += 10 * range > 8 * full && cell.other_strokes ? cell.weight : 0;
  else if (cell.near_misses == 0)
    sums->cover += cell.weight;
}

/* For a block. Returns the sum of the warps' values. */
GCV_INLINE gint
gcv_warps_sum (gint value)
{
  return gcv_block_sum (GCV_LANE == 0 ? value : 0);
}

/* For a block. */
GCV_INLINE gboolean
gcv_cells_show_other_words (const GcvCell *cells, gint agreeing)
{
  GcvDisagreement sums = { 0, 0, 0, 0 };

  for (gint i = GCV_THREAD / GCV_LANES; i < GCV_MAX_CELLS; i += GCV_BLOCK / GCV_LANES)
    gcv_disagreement_add (&sums, cells, i);

  const gint strokes = gcv_warps_sum (sums.other_strokes), bare = gcv_warps_sum (sums.bare_paper);
  /* Some cells pass for other strokes by chance, more so of a cover, and most where it is bent. */
  const gint allowed = agreeing + gcv_warps_sum (4 * sums.cover + 8 * sums.displaced);

  /* Bare paper alone may be a cover. After other strokes, it is the end of a shorter word. */
  return 16 * (strokes + MIN (bare, strokes)) > allowed;
}

/* For a block. */
GCV_INLINE gboolean
gcv_instances_is_covered (const GcvInstanceSearch *search, gint evidence)
{
  const gfloat share = MAX (search->min_coverage, search->found->count ? GCV_MIN_OWN_COVERAGE : 0);
  gint all = 0, agreeing = 0;

  for (gint i = GCV_LANE; i < GCV_MAX_CELLS; i += GCV_LANES) {
    const GcvCell *cell = &search->cells[i];

    all += cell->in_frame || evidence < GCV_CLOSE_UP_INLIERS ? cell->weight : 0;
    agreeing += gcv_cell_agreeing_weight (cell);
  }
  all = gcv_lanes_sum (all);
  agreeing = gcv_lanes_sum (agreeing);
  return (gfloat) agreeing >= share * (gfloat) all &&
      !gcv_cells_show_other_words (search->cells, agreeing);
}
