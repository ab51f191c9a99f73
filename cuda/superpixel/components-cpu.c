/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the regions and making them connected, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/superpixel/components.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums-cpu.h"

#define ROW_GRAIN 32

typedef struct
{
  const GcvSpWork *work;
  const GcvSpSeedGrid *seeds;
  gboolean moving;
  /* The longest vertical shift. */
  gint reach;
} Job;

/* The claims of pixels @begin to @end of row @y, which are in one region. */
GCV_INLINE void
claim_run (const GcvSpWork *work, GcvSpAssignment assignment, GcvSpShift shift, gint begin,
    gint end, gint y)
{
  const gint offset = gcv_sp_index (work, shift.x, y + shift.y);
  const guint32 *colours = work->colours;
  guint32 *claims = work->claims;

  begin = MAX (begin, -shift.x);
  end = MIN (end, work->width - shift.x);
#pragma omp simd
  for (gint x = begin; x < end; x++) {
    const guint32 claim = gcv_sp_claim (&assignment, x, y, colours[offset + x]);

    claims[offset + x] = MAX (claims[offset + x], claim);
  }
}

/* Makes the claims on these rows, wherever they come from. */
GCV_VECTORISED static void
claim_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSpWork *work = job->work;

  for (gint y = MAX (begin - job->reach, 0); y < MIN (end + job->reach, work->height); y++) {
    const gint *labels = work->labels + gcv_sp_index (work, 0, y);

    for (gint x = 0, next; x < work->width; x = next) {
      next = gcv_sp_run_end (labels, x, work->width);
      if (labels[x] == GCV_SP_OUTSIDE)
        continue;

      const GcvSpShift shift = job->moving ? work->past[labels[x]].shift : (GcvSpShift){ 0, 0 };
      if (y + shift.y >= begin && y + shift.y < end)
        claim_run (work, work->assignments[labels[x]], shift, x, next, y);
    }
  }
}

void
gcv_sp_claim_cpu (GcvStream *stream, const GcvSpWork *work, gboolean moving)
{
  Job job = { .work = work, .moving = moving };

  memset (work->accumulators, 0, work->accumulator_size);
  for (gint region = 0; moving && region < work->state->count; region++)
    job.reach = MAX (job.reach, ABS (work->past[region].shift.y));
  gcv_parallel_for (work->height, ROW_GRAIN + 4 * job.reach, claim_rows, &job);
}

/* Leaves the tags in the labels, and makes each run of one tag a component. */
static void
tag_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSpWork work = *job->work;
  const gint count = work.state->count;

  for (gint y = begin; y < end; y++) {
    gint last = GCV_SP_OUTSIDE, start = 0;

    for (gint x = 0, pixel = gcv_sp_index (&work, 0, y); x < work.width; x++, pixel++) {
      const gint tag = work.claims[pixel] ? gcv_sp_claimed_tag (work.claims[pixel])
                                          : gcv_sp_gap_tag (&work, job->seeds, count, x, y);

      start = tag == last ? start : pixel;
      work.labels[pixel] = last = tag;
      work.parents[pixel] = start;
    }
  }
}

/* The claims of a root are its area from here on. */
static void
unite (const GcvSpWork *work, guint32 first, guint32 second)
{
  const guint32 a = gcv_sp_find (work->parents, first), b = gcv_sp_find (work->parents, second);
  const guint32 root = MIN (a, b);

  if (a != b)
    work->claims[root] += work->claims[MAX (a, b)];
  work->parents[a] = work->parents[b] = work->parents[first] = work->parents[second] = root;
}

static void
join_runs (const GcvSpWork *work, gint y)
{
  const gint row = gcv_sp_index (work, 0, y);
  const gint *tags = work->labels + row;

  for (gint x = 0, next; x < work->width; x = next) {
    gboolean touching = FALSE;

    next = gcv_sp_run_end (tags, x, work->width);
    work->claims[row + x] = next - x;
    for (gint i = x; y > 0 && i < next; i++) {
      if (tags[i - work->stride] == tags[x] && !touching)
        unite (work, row + x, row + i - work->stride);
      touching = tags[i - work->stride] == tags[x];
    }

    const guint32 root = gcv_sp_find (work->parents, row + x);
    work->largest[tags[x]] =
        MAX (work->largest[tags[x]], gcv_sp_component_rank (root, work->claims[root]));
  }
}

static void
number_regions (const GcvSpWork *work, const GcvSpSeedGrid *seeds)
{
  const gint count = work->state->count;
  gint kept = 0;

  for (gint tag = 0; tag < gcv_sp_tag_count (seeds, count) && kept < seeds->max_regions; tag++) {
    if (gcv_sp_is_kept (work, seeds, count, tag))
      gcv_sp_keep (work, count, tag, ~(guint32) work->largest[tag], kept++);
  }
  gcv_sp_finish_numbering (work, seeds, kept);
}

GCV_INLINE void
add_run (gint64 *sums, const guint32 *colours, gint begin, gint end, gint y)
{
  const gint64 area = end - begin, xs = area * (begin + end - 1) / 2;
  gint channels[3] = { 0 };

  for (gint x = begin; x < end; x++) {
    GCV_UNROLL
    for (gint c = 0; c < 3; c++)
      channels[c] += gcv_sp_channel (colours[x], c);
    sums[GCV_SP_XX] += (gint64) x * x;
  }
  for (gint c = 0; c < 3; c++)
    sums[GCV_SP_L + c] += channels[c];
  sums[GCV_SP_AREA] += area;
  sums[GCV_SP_X] += xs;
  sums[GCV_SP_Y] += area * y;
  sums[GCV_SP_XY] += xs * y;
  sums[GCV_SP_YY] += area * y * y;
}

static void
label_rows (gpointer data, gint begin, gint end, gint worker)
{
  const GcvSpWork *work = ((const Job *) data)->work;
  GcvSpSumCache cache;

  gcv_sp_sum_cache_init (&cache, work->moments, GCV_SP_MOMENTS);
  for (gint y = begin; y < end; y++) {
    const gint row = gcv_sp_index (work, 0, y);
    gint *labels = work->labels + row;

    for (gint x = 0, next; x < work->width; x = next) {
      const gint label = gcv_sp_final_label (work, row + x, work->mask.data != NULL);

      next = gcv_sp_run_end (labels, x, work->width);
      if (label != GCV_SP_OUTSIDE)
        add_run (gcv_sp_sum_cache_get (&cache, label), work->colours + row, x, next, y);
      for (gint i = x; i < next; i++)
        labels[i] = label;
    }
    memset (work->claims + row, 0, work->width * sizeof *work->claims);
  }
  gcv_sp_sum_cache_flush (&cache);
}

void
gcv_sp_connect_cpu (GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds)
{
  Job job = { .work = work, .seeds = seeds };

  gcv_parallel_for (work->height, ROW_GRAIN, tag_rows, &job);
  for (gint y = 0; y < work->height; y++)
    join_runs (work, y);
  number_regions (work, seeds);
  if (work->mask.data)
    gcv_sp_number_islands_cpu (work);
  gcv_parallel_for (work->height, ROW_GRAIN, label_rows, &job);
}
