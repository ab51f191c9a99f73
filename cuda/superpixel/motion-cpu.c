/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame and tracking the regions, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/superpixel/motion.h"
#include "cuda/superpixel/stages.h"

#include <stdlib.h>

#define REGION_GRAIN 32
#define SPAN 16

typedef struct
{
  const GcvSpWork *work;
  const GcvFrame *frame;
  const guint8 *before, *now;
  guint8 *coarse;
} Job;

GCV_VECTORISED static void
convert_row (const Job *job, gint y)
{
  const GcvSpWork *work = job->work;
  const gfloat *linear_light = work->linear_light;
  const gint width = work->width;
  guint32 *colours = work->colours + gcv_sp_index (work, 0, y);
  guint8 *luma = work->lumas + gcv_sp_index (work, 0, y);
  gfloat red[GCV_MAX_FRAME_SIDE], green[GCV_MAX_FRAME_SIDE], blue[GCV_MAX_FRAME_SIDE];

  gcv_frame_read_rgb_row (job->frame, y, red, green, blue);
#pragma omp simd
  for (gint x = 0; x < width; x++)
    colours[x] = gcv_sp_lab (linear_light, red[x], green[x], blue[x]);
#pragma omp simd
  for (gint x = 0; x < width; x++)
    luma[x] = (guint8) gcv_sp_luma (colours[x]);
}

static guint8
downscaled (const GcvSpWork *work, const guint8 *fine, gint column, gint row)
{
  const gint left = column << work->coarse_shift, top = row << work->coarse_shift;
  const gint width = MIN (1 << work->coarse_shift, work->width - left);
  const gint height = MIN (1 << work->coarse_shift, work->height - top);
  gint sum = 0;

  for (gint y = top; y < top + height; y++) {
    for (gint x = left; x < left + width; x++)
      sum += fine[gcv_sp_index (work, x, y)];
  }
  return (guint8) (sum / (width * height));
}

static void
convert_coarse_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSpWork *work = job->work;

  for (gint row = begin; row < end; row++) {
    guint8 *coarse = job->coarse + (gsize) row * work->coarse_width;

    for (gint y = row << work->coarse_shift;
         y < MIN ((row + 1) << work->coarse_shift, work->height); y++)
      convert_row (job, y);
    for (gint column = 0; column < work->coarse_width; column++)
      coarse[column] = downscaled (work, work->lumas, column, row);
  }
}

void
gcv_sp_convert_cpu (GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, guint8 *coarse)
{
  Job job = { .work = work, .frame = frame, .coarse = coarse };

  gcv_parallel_for (work->coarse_height, 4, convert_coarse_rows, &job);
}

GCV_INLINE void
read_around_cell (const GcvSpWork *work, const guint8 *coarse, gint cell, gint side, guint8 *square)
{
  const GcvSpPoint corner = gcv_sp_cell_corner (work, cell, side);

  for (gint y = 0; y < side; y++) {
    for (gint x = 0; x < side; x++)
      *square++ = gcv_sp_coarse_at (work, coarse, corner.x + x, corner.y + y);
  }
}

GCV_INLINE guint
window_difference (const guint8 *first, const guint8 *second)
{
  gint sum = 0;

  for (gint i = 0; i < GCV_SP_WINDOW * GCV_SP_WINDOW; i++)
    sum += abs (first[i] - second[i]);
  return (guint) sum;
}

GCV_VECTORISED static void
match_cell (const Job *job, gint cell)
{
  const GcvSpWork work = *job->work;
  guint8 window[GCV_SP_WINDOW * GCV_SP_WINDOW], area[GCV_SP_SEARCH_AREA * GCV_SP_SEARCH_AREA];
  /* As wide as the window, so that each vertical shift is one stretch of memory. */
  guint8 strip[GCV_SP_SEARCH_AREA * GCV_SP_WINDOW];
  guint best = G_MAXUINT;

  read_around_cell (&work, job->before, cell, GCV_SP_WINDOW, window);
  read_around_cell (&work, job->now, cell, GCV_SP_SEARCH_AREA, area);
  for (gsize x = 0; x <= 2 * GCV_SP_RANGE; x++) {
    for (gsize y = 0; y < GCV_SP_SEARCH_AREA; y++)
      memcpy (strip + y * GCV_SP_WINDOW, area + y * GCV_SP_SEARCH_AREA + x, GCV_SP_WINDOW);
    for (gsize y = 0; y <= 2 * GCV_SP_RANGE; y++) {
      const guint score = gcv_sp_cell_score ((gint) (y * (2 * GCV_SP_RANGE + 1) + x),
          window_difference (window, strip + y * GCV_SP_WINDOW));

      best = MIN (best, score);
    }
  }
  work.cell_shifts[cell] = gcv_sp_cell_shift ((gint) (best & 0xffff), work.coarse_shift);
}

static void
match_cells (gpointer job, gint begin, gint end, gint worker)
{
  for (gint cell = begin; cell < end; cell++)
    match_cell (job, cell);
}

typedef struct
{
  GcvSpEllipse ellipse;
  gint count;
  GcvSpSample samples[GCV_SP_SAMPLES];
} Lattice;

GCV_INLINE void
sample_region (const Job *job, gint region, Lattice *lattice)
{
  lattice->ellipse = job->work->lattices[region].ellipse;
  lattice->count = 0;
  for (guint64 bits = job->work->lattices[region].inside; bits; bits &= bits - 1) {
    lattice->samples[lattice->count++] =
        gcv_sp_sample (job->work, &lattice->ellipse, region, __builtin_ctzll (bits));
  }
}

/* Adds a sample's differences for a row of @SPAN shifts, from the pixel at @now on. */
GCV_INLINE void
add_span (guint16 *restrict sums, const guint8 *restrict now, guint8 luma)
{
#pragma omp simd
  for (gint i = 0; i < SPAN; i++) {
    const guint8 difference = MAX (now[i], luma) - MIN (now[i], luma);

    sums[i] += MIN (difference, GCV_SP_MAX_DIFFERENCE);
  }
}

/* Away from the frame's edges, a sample does a row of the square of candidates at once. */
GCV_INLINE void
try_shifts (const Job *job, const Lattice *lattice, const GcvSpShift candidates[GCV_SP_CANDIDATES],
    gint step, gint differences[GCV_SP_CANDIDATES])
{
  const GcvSpWork *work = job->work;
  const gint height = (GCV_SP_CANDIDATE_SIDE - 1) * step;
  guint16 spans[GCV_SP_CANDIDATE_SIDE][SPAN] = { 0 };

  for (gint s = 0; s < lattice->count; s += gcv_sp_sample_skip (step)) {
    const GcvSpSample sample = lattice->samples[s];
    const gint x = sample.x + candidates[0].x, y = sample.y + candidates[0].y;
    const gboolean by_spans = height < SPAN && gcv_sp_is_inside (work, x, y) &&
        gcv_sp_is_inside (work, x + SPAN - 1, y + height);

    for (gint row = 0; by_spans && row < GCV_SP_CANDIDATE_SIDE; row++)
      add_span (
          spans[row], work->lumas + gcv_sp_index (work, x, y + row * step), (guint8) sample.luma);
    for (gint i = by_spans ? GCV_SP_SQUARE_CANDIDATES : 0; i < GCV_SP_CANDIDATES; i++)
      differences[i] += gcv_sp_difference (work, sample, candidates[i]);
  }
  for (gint i = 0; height < SPAN && i < GCV_SP_SQUARE_CANDIDATES; i++)
    differences[i] += spans[i / GCV_SP_CANDIDATE_SIDE][i % GCV_SP_CANDIDATE_SIDE * step];
}

GCV_VECTORISED static void
search_region (const Job *job, gint region)
{
  const GcvSpWork *work = job->work;
  const GcvSpShift last = work->past[region].shift;
  guint best = 0, worst = 0;
  Lattice lattice;

  sample_region (job, region, &lattice);
  GcvSpShift shift = gcv_sp_first_guess (work, &lattice.ellipse);
  for (gint step = gcv_sp_first_step (work); step > 0; step /= 2) {
    GcvSpShift candidates[GCV_SP_CANDIDATES];
    gint differences[GCV_SP_CANDIDATES] = { 0 };

    for (gint i = 0; i < GCV_SP_CANDIDATES; i++)
      candidates[i] = gcv_sp_candidate (i, shift, step, last);
    try_shifts (job, &lattice, candidates, step, differences);
    best = G_MAXUINT;
    for (gint i = 0; i < GCV_SP_CANDIDATES; i++) {
      const guint score = gcv_sp_candidate_score (i, differences[i] * gcv_sp_sample_skip (step));

      best = MIN (best, score);
      worst = MAX (worst, score);
    }
    shift = candidates[best & 0xff];
  }
  work->found_shifts[region] = shift;

  const gint bin = gcv_sp_vote_bin (shift, best, worst);
  if (bin >= 0)
    g_atomic_int_inc (&work->votes[bin]);
}

static void
search_regions (gpointer job, gint begin, gint end, gint worker)
{
  for (gint region = begin; region < end; region++)
    search_region (job, region);
}

static void
count_votes (const GcvSpWork *work)
{
  for (gint bin = 0; bin < GCV_SP_VOTE_SIDE * GCV_SP_VOTE_SIDE; bin++) {
    if (work->votes[bin])
      *work->top_vote = MAX (*work->top_vote, gcv_sp_vote_rank (bin, work->votes[bin]));
  }
}

GCV_VECTORISED static void
choose_shift (const Job *job, gint region)
{
  const GcvSpWork *work = job->work;
  GcvSpHistory *history = &work->past[region];
  guint best = G_MAXUINT;
  GcvSpShift shifts[GCV_SP_CHOICES];
  Lattice lattice;

  sample_region (job, region, &lattice);
  const gint noise_margin = gcv_sp_noise_margin (work, region, lattice.count);
  for (gint i = 0; i < GCV_SP_CHOICES; i++) {
    gboolean repeats = FALSE;
    gint difference = 0;

    /* A shift that has been tried had no greater penalty. */
    shifts[i] = gcv_sp_choice (work, &lattice.ellipse, region, i);
    for (gint j = 0; j < i; j++)
      repeats |= shifts[j].x == shifts[i].x && shifts[j].y == shifts[i].y;
    if (repeats)
      continue;
    for (gint s = 0; s < lattice.count; s++)
      difference += gcv_sp_choice_difference (work, lattice.samples[s], shifts[i], i);
    best = MIN (best, gcv_sp_choice_score (i, difference, lattice.count, noise_margin));
  }
  gcv_sp_update_history (
      work, &lattice.ellipse, shifts[gcv_sp_chosen_index (best)], best, lattice.count, history);
}

static void
choose_shifts (gpointer job, gint begin, gint end, gint worker)
{
  for (gint region = begin; region < end; region++)
    choose_shift (job, region);
}

void
gcv_sp_track_cpu (GcvStream *stream, const GcvSpWork *work, const guint8 *before, const guint8 *now)
{
  Job job = { .work = work, .before = before, .now = now };

  gcv_parallel_for (work->cell_columns * work->cell_rows, 8, match_cells, &job);
  gcv_parallel_for (work->state->count, REGION_GRAIN, search_regions, &job);
  count_votes (work);
  gcv_parallel_for (work->state->count, REGION_GRAIN, choose_shifts, &job);
}
