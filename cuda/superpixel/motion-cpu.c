/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame and tracking the regions, on the CPU. */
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
shrunk (const GcvSpWork *work, const guint8 *fine, gint column, gint row)
{
  const gint left = column << work->shrink, top = row << work->shrink;
  const gint width = MIN (1 << work->shrink, work->width - left);
  const gint height = MIN (1 << work->shrink, work->height - top);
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

    for (gint y = row << work->shrink; y < MIN ((row + 1) << work->shrink, work->height); y++)
      convert_row (job, y);
    for (gint column = 0; column < work->coarse_width; column++)
      coarse[column] = shrunk (work, work->lumas, column, row);
  }
}

void
gcv_sp_convert_cpu (
    GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, guint8 *coarse)
{
  Job job = { .work = work, .frame = frame, .coarse = coarse };

  gcv_context_for_rows (context, work->coarse_height, 4, convert_coarse_rows, &job);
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
  work.cell_shifts[cell] = gcv_sp_cell_shift ((gint) (best & 0xffff), work.shrink);
}

static void
match_cells (gpointer job, gint begin, gint end, gint worker)
{
  for (gint cell = begin; cell < end; cell++)
    match_cell (job, cell);
}

typedef struct
{
  GcvSpSpread spread;
  gint count;
  GcvSpSample samples[GCV_SP_SAMPLES];
} Lattice;

GCV_INLINE void
sample_region (const Job *job, gint region, Lattice *lattice)
{
  lattice->spread = job->work->lattices[region].spread;
  lattice->count = 0;
  for (guint64 bits = job->work->lattices[region].inside; bits; bits &= bits - 1) {
    lattice->samples[lattice->count++] =
        gcv_sp_sample (job->work, &lattice->spread, region, __builtin_ctzll (bits));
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

/* Away from the frame's edges, a sample does a row of the square of trials at once. */
GCV_INLINE void
try_shifts (const Job *job, const Lattice *lattice, const GcvSpShift trials[GCV_SP_TRIALS],
    gint step, gint differences[GCV_SP_TRIALS])
{
  const GcvSpWork *work = job->work;
  const gint height = (GCV_SP_TRIAL_SIDE - 1) * step;
  guint16 spans[GCV_SP_TRIAL_SIDE][SPAN] = { 0 };

  for (gint s = 0; s < lattice->count; s += gcv_sp_sample_skip (step)) {
    const GcvSpSample sample = lattice->samples[s];
    const gint x = sample.x + trials[0].x, y = sample.y + trials[0].y;
    const gboolean by_spans = height < SPAN && gcv_sp_is_inside (work, x, y) &&
        gcv_sp_is_inside (work, x + SPAN - 1, y + height);

    for (gint row = 0; by_spans && row < GCV_SP_TRIAL_SIDE; row++)
      add_span (
          spans[row], work->lumas + gcv_sp_index (work, x, y + row * step), (guint8) sample.luma);
    for (gint i = by_spans ? GCV_SP_SQUARE_TRIALS : 0; i < GCV_SP_TRIALS; i++)
      differences[i] += gcv_sp_difference (work, sample, trials[i]);
  }
  for (gint i = 0; height < SPAN && i < GCV_SP_SQUARE_TRIALS; i++)
    differences[i] += spans[i / GCV_SP_TRIAL_SIDE][i % GCV_SP_TRIAL_SIDE * step];
}

GCV_VECTORISED static void
search_region (const Job *job, gint region)
{
  const GcvSpWork *work = job->work;
  const GcvSpShift last = work->past[region].shift;
  guint best = 0, worst = 0;
  Lattice lattice;

  sample_region (job, region, &lattice);
  GcvSpShift shift = gcv_sp_first_guess (work, &lattice.spread);
  for (gint step = gcv_sp_first_step (work); step > 0; step /= 2) {
    GcvSpShift trials[GCV_SP_TRIALS];
    gint differences[GCV_SP_TRIALS] = { 0 };

    for (gint i = 0; i < GCV_SP_TRIALS; i++)
      trials[i] = gcv_sp_trial (i, shift, step, last);
    try_shifts (job, &lattice, trials, step, differences);
    best = G_MAXUINT;
    for (gint i = 0; i < GCV_SP_TRIALS; i++) {
      const guint score = gcv_sp_trial_score (i, differences[i] * gcv_sp_sample_skip (step));

      best = MIN (best, score);
      worst = MAX (worst, score);
    }
    shift = trials[best & 0xff];
  }
  work->found_shifts[region] = shift;

  const gint ballot = gcv_sp_ballot (shift, best, worst);
  if (ballot >= 0)
    g_atomic_int_inc (&work->votes[ballot]);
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
  for (gint ballot = 0; ballot < GCV_SP_VOTE_SIDE * GCV_SP_VOTE_SIDE; ballot++) {
    if (work->votes[ballot])
      *work->top_vote = MAX (*work->top_vote, gcv_sp_vote_rank (ballot, work->votes[ballot]));
  }
}

GCV_VECTORISED static void
settle_region (const Job *job, gint region)
{
  const GcvSpWork *work = job->work;
  const gint tolerance = gcv_sp_tolerance (work, region);
  GcvSpHistory *history = &work->past[region];
  guint best = G_MAXUINT;
  gint misfits = 0;
  GcvSpShift shifts[GCV_SP_CHOICES];
  Lattice lattice;

  sample_region (job, region, &lattice);
  const gint luck = gcv_sp_luck (work, region, lattice.count);
  for (gint i = 0; i < GCV_SP_CHOICES; i++) {
    gboolean repeats = FALSE;
    gint difference = 0;

    /* A shift that has been tried had no greater handicap. */
    shifts[i] = gcv_sp_choice (work, &lattice.spread, region, i);
    for (gint j = 0; j < i; j++)
      repeats |= shifts[j].x == shifts[i].x && shifts[j].y == shifts[i].y;
    if (repeats)
      continue;
    for (gint s = 0; s < lattice.count; s++)
      difference += gcv_sp_choice_difference (work, lattice.samples[s], shifts[i], i);
    best = MIN (best, gcv_sp_choice_score (i, difference, lattice.count, luck));
  }
  gcv_sp_settle (
      work, &lattice.spread, shifts[gcv_sp_chosen_index (best)], best, lattice.count, history);

  for (gint s = 0; s < lattice.count; s++)
    misfits +=
        gcv_sp_is_misfit (work, lattice.samples[s], history->shift, history->colour, tolerance);
  g_atomic_int_add (&work->state->samples, lattice.count);
  g_atomic_int_add (&work->state->misfits, misfits);
}

static void
settle_regions (gpointer job, gint begin, gint end, gint worker)
{
  for (gint region = begin; region < end; region++)
    settle_region (job, region);
}

void
gcv_sp_track_cpu (
    GcvContext *context, const GcvSpWork *work, const guint8 *before, const guint8 *now)
{
  Job job = { .work = work, .before = before, .now = now };

  work->state->samples = work->state->misfits = 0;
  gcv_context_for_rows (context, work->cell_columns * work->cell_rows, 8, match_cells, &job);
  gcv_context_for_rows (context, work->state->count, REGION_GRAIN, search_regions, &job);
  count_votes (work);
  gcv_context_for_rows (context, work->state->count, REGION_GRAIN, settle_regions, &job);
}
