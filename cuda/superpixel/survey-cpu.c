/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measuring the regions, planning their splits and merges, and the result, on the CPU. */
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums-cpu.h"
#include "cuda/superpixel/survey.h"

#define ROW_GRAIN 32

typedef struct
{
  const GcvSpWork *work;
  const GcvFrame *frame;
  gint *labels;
} Job;

static void
add_edge (const GcvSpWork *work, gint first, gint second)
{
  const guint64 key = gcv_sp_edge_key (first, second);

  for (guint place = gcv_sp_edge_place (work, key);; place = (place + 1) & work->edge_mask) {
    guint64 found = __atomic_load_n (&work->edge_set[place], __ATOMIC_RELAXED);

    if (found == 0 &&
        __atomic_compare_exchange_n (
            &work->edge_set[place], &found, key, FALSE, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      break;
    if (found == key)
      return;
  }

  const gint low = MIN (first, second), index = g_atomic_int_add (work->edge_count, 1);
  work->edges[index] = (GcvSpEdge){ low, MAX (first, second),
    __atomic_exchange_n (&work->edge_heads[low], index + 1, __ATOMIC_RELAXED) };
  g_atomic_int_inc (&work->degrees[low]);
}

/* A border can only start where a run of this row or of the one above does. */
GCV_INLINE void
find_edges (const GcvSpWork *work, gint y)
{
  const gint *labels = work->labels + gcv_sp_index (work, 0, y);
  const gint *above = y > 0 ? labels - work->stride : labels;

  for (gint x = 0; x < work->width; x++) {
    if (x > 0 && labels[x] == labels[x - 1] && above[x] == above[x - 1])
      continue;

    const GcvSpCorner corner = { gcv_sp_label_at (work, x - 1, y - 1),
      gcv_sp_label_at (work, x, y - 1), gcv_sp_label_at (work, x + 1, y - 1),
      gcv_sp_label_at (work, x - 1, y), labels[x] };
    if (gcv_sp_starts_border (&corner, corner.left))
      add_edge (work, corner.own, corner.left);
    if (gcv_sp_starts_border (&corner, corner.above))
      add_edge (work, corner.own, corner.above);
  }
}

/* Adds pixels @begin to @end of row @y. @rgb is NULL, or the row's three channels. */
GCV_INLINE void
add_run (gint64 *sums, const guint32 *colours, gfloat (*rgb)[GCV_MAX_FRAME_SIDE], gint begin,
    gint end, gint y)
{
  gint64 run[GCV_SP_TOTALS] = { end - begin, (end - begin) * (begin + end - 1) / 2,
    (gint64) (end - begin) * y };

  for (gint x = begin; x < end; x++) {
    GCV_UNROLL
    for (gint c = 0; c < 3; c++) {
      const gint64 value = gcv_sp_channel (colours[x], c);

      run[GCV_SP_L + c] += value;
      run[GCV_SP_LL + c] += value * value;
      if (rgb)
        run[GCV_SP_RED + c] += gcv_sp_round (rgb[c][x]);
    }
  }
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_TOTALS; i++)
    sums[i] += run[i];
}

GCV_INLINE void
add_row (const GcvSpWork *work, GcvSpSumCache *cache, gfloat (*rgb)[GCV_MAX_FRAME_SIDE], gint y)
{
  const gint *labels = work->labels + gcv_sp_index (work, 0, y);
  gint halves[GCV_MAX_FRAME_SIDE];

  for (gint x = 0; x < work->width; x++)
    halves[x] = 2 * labels[x] + gcv_sp_side (work->cuts[labels[x]], x, y);
  for (gint x = 0, next; x < work->width; x = next) {
    next = gcv_sp_run_end (halves, x, work->width);
    add_run (gcv_sp_sum_cache_get (cache, halves[x]), work->colours + gcv_sp_index (work, 0, y),
        rgb, x, next, y);
  }
}

GCV_VECTORISED static void
survey_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSpWork work = *job->work;
  gfloat rgb[3][GCV_MAX_FRAME_SIDE];
  GcvSpSumCache cache;

  gcv_sp_sum_cache_init (&cache, work.halves, GCV_SP_TOTALS);
  for (gint y = begin; y < end; y++) {
    find_edges (&work, y);
    if (!job->frame) {
      add_row (&work, &cache, NULL, y);
      continue;
    }
    gcv_frame_read_rgb_row (job->frame, y, rgb[0], rgb[1], rgb[2]);
    add_row (&work, &cache, rgb, y);
    memcpy (job->labels + (gsize) y * work.width, work.labels + gcv_sp_index (&work, 0, y),
        work.width * sizeof (gint));
  }
  gcv_sp_sum_cache_flush (&cache);
}

void
gcv_sp_survey_cpu (GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, gint *labels)
{
  Job job = { work, frame, labels };

  gcv_context_for_rows (context, work->height, ROW_GRAIN, survey_rows, &job);
}

/* The lowest threshold with @rank keys at or below it. */
static guint32
find_threshold (const GcvSpWork *work, gint rank)
{
  guint32 threshold = 0;

  for (guint32 bit = 1u << 31; bit; bit >>= 1) {
    gint below = 0;

    for (gint region = 0; region < work->state->count; region++) {
      below += (work->split_keys[region] < (threshold | bit)) +
          (gcv_sp_merge_key (work, region) < (threshold | bit));
    }
    threshold |= below < rank ? bit : 0;
  }
  return threshold;
}

GCV_VECTORISED static void
rate_moves (const GcvSpWork *work, const GcvSpGoal *goal)
{
  for (gint region = 0; region < work->state->count; region++)
    work->split_keys[region] = gcv_sp_split_key (work, goal, region);
  for (gint i = 0; i < *work->edge_count; i++) {
    gint from;
    const guint64 offer = gcv_sp_offer (work, goal, work->edges[i], &from);

    work->offers[from] = MAX (work->offers[from], offer);
  }
}

void
gcv_sp_plan_cpu (GcvContext *context, const GcvSpWork *work, const GcvSpGoal *goal)
{
  const gint count = work->state->count;

  rate_moves (work, goal);
  const guint32 threshold = find_threshold (work, gcv_sp_threshold_rank (count, goal));
  for (gint region = 0; region < count; region++)
    work->routes[region] = gcv_sp_route (work, threshold, region);
}

void
gcv_sp_publish_cpu (GcvContext *context, const GcvSpWork *work, const GcvSpOutput *output)
{
  GcvSpReport *report = work->report;

  report->state = *work->state;
  report->edge_count = 0;
  report->next_id = output->next_id;
  for (gint region = 0; region < work->state->count; region++) {
    gcv_sp_publish_id (work, output, region,
        gcv_sp_needs_id (work, output, region) ? report->next_id++ : GCV_SP_NO_ID);
    gcv_sp_publish_region (work, output, region);
    work->edge_starts[region] = report->edge_count;
    report->edge_count += work->degrees[region];
  }
  for (gint i = 0; i < report->edge_count; i++)
    gcv_sp_publish_edge (work, output, i);
}
