/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame and tracking the regions, on the CPU. */
#include "cuda/superpixel/motion.h"
#include "cuda/superpixel/stages.h"

#include <stdlib.h>

#define REGION_GRAIN 32

typedef struct
{
  const GcvSpWork *work;
  const GcvFrame *frame;
  GcvSpLuma before, now;
} Job;

GCV_VECTORISED static void
convert_row (const Job *job, gint y)
{
  const GcvSpWork *work = job->work;
  const gfloat *linear_light = work->linear_light;
  const gint width = work->width;
  guint32 *colours = work->colours + gcv_sp_index (work, 0, y);
  guint8 *luma = job->now.fine + gcv_sp_index (work, 0, y);
  gfloat red[GCV_MAX_FRAME_SIDE], green[GCV_MAX_FRAME_SIDE], blue[GCV_MAX_FRAME_SIDE];

  gcv_frame_read_rgb_row (job->frame, y, red, green, blue);
#pragma omp simd
  for (gint x = 0; x < width; x++)
    colours[x] = gcv_sp_lab (linear_light, red[x], green[x], blue[x]);
#pragma omp simd
  for (gint x = 0; x < width; x++)
    luma[x] = (guint8) gcv_sp_luma (colours[x]);
}

static void
convert_coarse_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSpWork *work = job->work;

  for (gint row = begin; row < end; row++) {
    guint8 *coarse = job->now.coarse + (gsize) row * work->coarse_width;

    for (gint y = row << work->shrink; y < MIN ((row + 1) << work->shrink, work->height); y++)
      convert_row (job, y);
    for (gint column = 0; column < work->coarse_width; column++)
      coarse[column] = gcv_sp_shrunk (work, job->now.fine, column, row);
  }
}

void
gcv_sp_convert_cpu (
    GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, GcvSpLuma luma)
{
  Job job = { .work = work, .frame = frame, .now = luma };

  gcv_context_for_rows (context, work->coarse_height, 4, convert_coarse_rows, &job);
}

static void
read_around_cell (const GcvSpWork *work, const guint8 *coarse, gint cell, gint side, guint8 *square)
{
  for (gint y = 0; y < side; y++) {
    for (gint x = 0; x < side; x++)
      *square++ = gcv_sp_around_cell (work, coarse, cell, side, x, y);
  }
}

GCV_VECTORISED static guint
window_difference (const guint8 *window, const guint8 *area)
{
  gint sum = 0;

  for (gint y = 0; y < GCV_SP_WINDOW; y++) {
#pragma omp simd reduction(+ : sum)
    for (gint x = 0; x < GCV_SP_WINDOW; x++)
      sum += abs (window[y * GCV_SP_WINDOW + x] - area[y * GCV_SP_SEARCH_AREA + x]);
  }
  return (guint) sum;
}

static void
match_cells (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  guint8 window[GCV_SP_WINDOW * GCV_SP_WINDOW], area[GCV_SP_SEARCH_AREA][GCV_SP_SEARCH_AREA];

  for (gint cell = begin; cell < end; cell++) {
    guint best = G_MAXUINT;

    read_around_cell (job->work, job->before.coarse, cell, GCV_SP_WINDOW, window);
    read_around_cell (job->work, job->now.coarse, cell, GCV_SP_SEARCH_AREA, (guint8 *) area);
    for (gint i = 0; i < GCV_SP_CELL_SHIFTS; i++) {
      const GcvSpShift shift = gcv_sp_cell_shift (i, 0);
      const guint score = gcv_sp_cell_score (
          i, window_difference (window, &area[GCV_SP_RANGE + shift.y][GCV_SP_RANGE + shift.x]));

      best = MIN (best, score);
    }
    job->work->cell_shifts[cell] = gcv_sp_cell_shift ((gint) (best & 0xffff), job->work->shrink);
  }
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
  lattice->spread = gcv_sp_spread (job->work, region);
  lattice->count = 0;
  for (gint i = 0; i < GCV_SP_SAMPLES; i++) {
    lattice->count += gcv_sp_sample (job->work, job->before.fine, &lattice->spread, region, i,
        &lattice->samples[lattice->count]);
  }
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
    best = G_MAXUINT;
    for (gint i = 0; i < GCV_SP_TRIALS; i++) {
      const GcvSpShift trial = gcv_sp_trial (i, shift, step, last);
      gint difference = 0;

      for (gint s = 0; s < lattice.count; s++)
        difference += gcv_sp_difference (work, job->now.fine, lattice.samples[s], trial);
      best = MIN (best, gcv_sp_trial_score (i, difference));
      worst = MAX (worst, gcv_sp_trial_score (i, difference));
    }
    shift = gcv_sp_trial ((gint) (best & 0xff), shift, step, last);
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
  Lattice lattice;

  sample_region (job, region, &lattice);
  for (gint i = 0; i < GCV_SP_CHOICES; i++) {
    const GcvSpShift shift = gcv_sp_choice (work, &lattice.spread, region, i);
    gint difference = 0;

    for (gint s = 0; s < lattice.count; s++)
      difference += gcv_sp_choice_difference (work, job->now.fine, lattice.samples[s], shift, i);
    best = MIN (best, gcv_sp_choice_score (i, difference, lattice.count));
  }
  history->shift = gcv_sp_choice (work, &lattice.spread, region, gcv_sp_chosen_index (best));
  history->calm = gcv_sp_calm (best, lattice.count);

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
gcv_sp_track_cpu (GcvContext *context, const GcvSpWork *work, GcvSpLuma before, GcvSpLuma now)
{
  Job job = { .work = work, .before = before, .now = now };

  work->state->samples = work->state->misfits = 0;
  gcv_context_for_rows (context, work->cell_columns * work->cell_rows, 8, match_cells, &job);
  gcv_context_for_rows (context, work->state->count, REGION_GRAIN, search_regions, &job);
  count_votes (work);
  gcv_context_for_rows (context, work->state->count, REGION_GRAIN, settle_regions, &job);
}
