/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How far each region has moved since the last frame.
 *
 * Cells of the downscaled picture are matched first. Each region then searches around its cell's
 * shift with a lattice of its own pixels, and votes. Last it settles on the winner of the vote,
 * unless its own shift or a neighbour's is clearly better: so flat regions move with the scene. */
#pragma once

#include "cuda/superpixel/lattice.h"

/* In coarse pixels: a cell, the window around it that is matched, and how far it is searched. */
#define GCV_SP_CELL 8
#define GCV_SP_WINDOW 16
#define GCV_SP_RANGE 8
#define GCV_SP_CELL_SHIFTS ((2 * GCV_SP_RANGE + 1) * (2 * GCV_SP_RANGE + 1))
#define GCV_SP_SEARCH_AREA (GCV_SP_WINDOW + 2 * GCV_SP_RANGE)

/* A square of shifts, no shift, and the last frame's. */
#define GCV_SP_CANDIDATE_SIDE 5
#define GCV_SP_SQUARE_CANDIDATES (GCV_SP_CANDIDATE_SIDE * GCV_SP_CANDIDATE_SIDE)
#define GCV_SP_CANDIDATES (GCV_SP_SQUARE_CANDIDATES + 2)
#define GCV_SP_CHOICES 7
/* A hidden pixel must not outweigh the rest. */
#define GCV_SP_MAX_DIFFERENCE 40
#define GCV_SP_VOTE_SIDE 256
/* The winner of the vote needs one region in this many, and two at least. */
#define GCV_SP_MIN_VOTE_DIVISOR 64
/* In radii of its ellipse, where the neighbours are. */
#define GCV_SP_BEYOND 1.6f
/* The mean difference of luma that a camera's noise gives. */
#define GCV_SP_NOISE 3.0f
#define GCV_SP_STATIC_RECOVERY 0.125f

GCV_INLINE GcvSpShift
gcv_sp_shift (gint x, gint y)
{
  const GcvSpShift shift = { (gint16) x, (gint16) y };

  return shift;
}

/* Of the square of @side that is centred on a cell. */
GCV_INLINE GcvSpPoint
gcv_sp_cell_corner (const GcvSpWork *work, gint cell, gint side)
{
  const GcvSpPoint corner = { cell % work->cell_columns * GCV_SP_CELL - (side - GCV_SP_CELL) / 2,
    cell / work->cell_columns * GCV_SP_CELL - (side - GCV_SP_CELL) / 2 };

  return corner;
}

GCV_INLINE guint8
gcv_sp_coarse_at (const GcvSpWork *work, const guint8 *coarse, gint x, gint y)
{
  return coarse[gcv_clamp (y, 0, work->coarse_height - 1) * work->coarse_width +
      gcv_clamp (x, 0, work->coarse_width - 1)];
}

GCV_INLINE GcvSpShift
gcv_sp_cell_shift (gint index, gint coarse_shift)
{
  return gcv_sp_shift ((index % (2 * GCV_SP_RANGE + 1) - GCV_SP_RANGE) * (1 << coarse_shift),
      (index / (2 * GCV_SP_RANGE + 1) - GCV_SP_RANGE) * (1 << coarse_shift));
}

/* The lowest is the best, and its low bits are @index. */
GCV_INLINE guint
gcv_sp_cell_score (gint index, guint difference)
{
  const GcvSpShift shift = gcv_sp_cell_shift (index, 0);

  return (difference + 8 * (guint) (ABS (shift.x) + ABS (shift.y))) << 16 | (guint) index;
}

/* A pixel of the last frame. */
typedef struct __attribute__ ((aligned (8)))
{
  gint16 x, y;
  gint luma;
} GcvSpSample;

/* Its luma means something only if point @index is in the region. */
GCV_INLINE GcvSpSample
gcv_sp_sample (const GcvSpWork *work, const GcvSpEllipse *ellipse, gint region, gint index)
{
  const GcvSpPoint point = gcv_sp_lattice_point (ellipse, index);
  const GcvSpSample sample = { (gint16) point.x, (gint16) point.y,
    work->lattice_lumas[region * GCV_SP_SAMPLES + index] };

  return sample;
}

GCV_INLINE gint
gcv_sp_capped_difference (gint first, gint second)
{
  return MIN (ABS (first - second), GCV_SP_MAX_DIFFERENCE);
}

GCV_INLINE gint
gcv_sp_difference (const GcvSpWork *work, GcvSpSample sample, GcvSpShift shift)
{
  const gint x = gcv_clamp (sample.x + shift.x, 0, work->width - 1);
  const gint y = gcv_clamp (sample.y + shift.y, 0, work->height - 1);

  return gcv_sp_capped_difference (sample.luma, work->lumas[gcv_sp_index (work, x, y)]);
}

GCV_INLINE GcvSpShift
gcv_sp_first_guess (const GcvSpWork *work, const GcvSpEllipse *ellipse)
{
  const gint side = GCV_SP_CELL << work->coarse_shift;

  return work
      ->cell_shifts[(gint) ellipse->y / side * work->cell_columns + (gint) ellipse->x / side];
}

/* A search takes steps of this size, and then of half the last, down to 1. */
GCV_INLINE gint
gcv_sp_first_step (const GcvSpWork *work)
{
  return MAX (1 << work->coarse_shift >> 2, 2);
}

/* Long steps only need to come near, so one sample in this many stands for the rest. */
GCV_INLINE gint
gcv_sp_sample_skip (gint step)
{
  return step > 1 ? 2 : 1;
}

/* In steps from the centre of the square. */
GCV_INLINE GcvSpPoint
gcv_sp_candidate_place (gint index)
{
  const GcvSpPoint place = { index % GCV_SP_CANDIDATE_SIDE - GCV_SP_CANDIDATE_SIDE / 2,
    index / GCV_SP_CANDIDATE_SIDE - GCV_SP_CANDIDATE_SIDE / 2 };

  return place;
}

GCV_INLINE GcvSpShift
gcv_sp_candidate (gint index, GcvSpShift centre, gint step, GcvSpShift last)
{
  const GcvSpPoint place = gcv_sp_candidate_place (index);

  if (index >= GCV_SP_SQUARE_CANDIDATES)
    return index == GCV_SP_SQUARE_CANDIDATES ? gcv_sp_shift (0, 0) : last;
  return gcv_sp_shift (centre.x + place.x * step, centre.y + place.y * step);
}

/* The lowest is the best, and its low bits are @index. */
GCV_INLINE guint
gcv_sp_candidate_score (gint index, gint difference)
{
  const GcvSpPoint place = gcv_sp_candidate_place (index);
  const gint distance = index >= GCV_SP_SQUARE_CANDIDATES ? 1 : ABS (place.x) + ABS (place.y);

  return (guint) (difference + distance) << 8 | (guint) index;
}

/* Where in @votes a region's shift counts, or -1 if it has too little texture to tell. */
GCV_INLINE gint
gcv_sp_vote_bin (GcvSpShift shift, guint best_score, guint worst_score)
{
  const gint x = shift.x + GCV_SP_VOTE_SIDE / 2, y = shift.y + GCV_SP_VOTE_SIDE / 2;

  if (worst_score >> 8 < 2 * (best_score >> 8) + 16 || MIN (x, y) < 0 ||
      MAX (x, y) >= GCV_SP_VOTE_SIDE)
    return -1;
  return y * GCV_SP_VOTE_SIDE + x;
}

GCV_INLINE guint64
gcv_sp_vote_rank (gint bin, guint32 votes)
{
  return (guint64) votes << 32 | (guint32) bin;
}

/* The winner of the vote, no shift, the region's own, and those of four neighbours. */
GCV_INLINE GcvSpShift
gcv_sp_choice (const GcvSpWork *work, const GcvSpEllipse *ellipse, gint region, gint index)
{
  if (index < 2) {
    const gint bin = (gint) (guint32) *work->top_vote;

    if (index == 1 ||
        (gint) (*work->top_vote >> 32) <= work->state->count / GCV_SP_MIN_VOTE_DIVISOR + 1)
      return gcv_sp_shift (0, 0);
    return gcv_sp_shift (bin % GCV_SP_VOTE_SIDE - GCV_SP_VOTE_SIDE / 2,
        bin / GCV_SP_VOTE_SIDE - GCV_SP_VOTE_SIDE / 2);
  }

  const gfloat away = index == 2 ? 0 : index % 2 ? -GCV_SP_BEYOND : GCV_SP_BEYOND;
  const GcvSpPoint point =
      gcv_sp_ellipse_point (ellipse, index < 5 ? away : 0, index < 5 ? 0 : away);
  const gint label = index == 2 ? region : gcv_sp_label_at (work, point.x, point.y);

  return work->found_shifts[label == GCV_SP_OUTSIDE ? region : label];
}

/* Pixels that leave the frame with the scene do not count against it. */
GCV_INLINE gint
gcv_sp_choice_difference (const GcvSpWork *work, GcvSpSample sample, GcvSpShift shift, gint index)
{
  if (index == 0 && !gcv_sp_is_inside (work, sample.x + shift.x, sample.y + shift.y))
    return 0;
  return gcv_sp_difference (work, sample, shift);
}

/* What the best of many shifts gains on noise alone. In a small region, samples share pixels. */
GCV_INLINE gint
gcv_sp_noise_margin (const GcvSpWork *work, gint region, gint samples)
{
  const gfloat distinct = MIN ((gfloat) MAX (samples, 1), work->wholes[region].area);

  return 8 + (gint) (1.5f * GCV_SP_NOISE * (gfloat) samples / sqrtf (distinct));
}

/* The lowest is the best. Below the penalised difference come @index and the plain one. The
 * poorer a match, the likelier it is chance, so the more it must beat the scene's shift by. */
GCV_INLINE guint
gcv_sp_choice_score (gint index, gint difference, gint samples, gint noise_margin)
{
  const gint penalty = index == 0 ? 0
      : index == 1                ? noise_margin / 2
                   : noise_margin + difference * difference / (32 * MAX (samples, 1));

  return (guint) (difference + penalty) << 16 | (guint) index << 12 | (guint) difference;
}

GCV_INLINE gint
gcv_sp_chosen_index (guint score)
{
  return (gint) (score >> 12 & 0xf);
}

/* Whether the frame's edge lies just behind a moving region, which so takes in newly visible area.
 */
GCV_INLINE gboolean
gcv_sp_borders_new_area (const GcvSpWork *work, const GcvSpEllipse *ellipse, GcvSpShift shift)
{
  const gfloat reach_x = GCV_SP_BEYOND * ellipse->xu;
  const gfloat reach_y = GCV_SP_BEYOND * (ellipse->yv + fabsf (ellipse->yu));

  return (shift.x > 0 && ellipse->x < reach_x) || (shift.y > 0 && ellipse->y < reach_y) ||
      (shift.x < 0 && ellipse->x + reach_x > (gfloat) work->width) ||
      (shift.y < 0 && ellipse->y + reach_y > (gfloat) work->height);
}

/* A region is static if its shift leaves no more difference than noise does. Its score recovers
 * slowly, so that the region has time to fit what has changed. */
GCV_INLINE void
gcv_sp_update_history (const GcvSpWork *work, const GcvSpEllipse *ellipse, GcvSpShift shift,
    guint score, gint samples, GcvSpHistory *history)
{
  const gfloat difference = (gfloat) (score & 0xfff) / (gfloat) MAX (samples, 1);
  const gfloat most = gcv_sp_borders_new_area (work, ellipse, shift)
      ? 0
      : MIN (history->static_score + GCV_SP_STATIC_RECOVERY, 1);

  history->shift = shift;
  history->static_score = gcv_clampf (2 - difference / GCV_SP_NOISE, 0, most);
}
