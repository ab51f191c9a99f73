/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which regions touch, and the result, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/superpixel/adjacency.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums-cpu.h"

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

  if (MIN (first, second) == GCV_SP_OUTSIDE)
    return;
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

    const gint own = labels[x], top = gcv_sp_label_at (work, x, y - 1);
    const gint left = gcv_sp_label_at (work, x - 1, y),
               corner = gcv_sp_label_at (work, x - 1, y - 1);
    const GcvSpEquality equal = { own == left, own == top, left == corner, top == corner,
      own == gcv_sp_label_at (work, x + 1, y) && own == gcv_sp_label_at (work, x + 1, y - 1) };

    if (x > 0 && gcv_sp_left_starts (&equal) & 1)
      add_edge (work, own, left);
    if (y > 0 && gcv_sp_top_starts (&equal) & 1)
      add_edge (work, own, top);
  }
}

GCV_INLINE void
add_colours (const Job *job, GcvSpSumCache *cache, gint y)
{
  const gint width = job->work->width;
  const gint *labels = job->work->labels + gcv_sp_index (job->work, 0, y);
  gfloat rgb[3][GCV_MAX_FRAME_SIDE];

  gcv_frame_read_rgb_row (job->frame, y, rgb[0], rgb[1], rgb[2]);
  for (gint x = 0; x < width;) {
    const gint label = labels[x];
    guint32 run[3] = { 0 };

    for (; x < width && labels[x] == label; x++) {
      for (gint c = 0; c < 3; c++)
        run[c] += gcv_sp_round (rgb[c][x]);
    }
    if (label == GCV_SP_OUTSIDE)
      continue;

    gint64 *sums = gcv_sp_sum_cache_get (cache, label);
    for (gint c = 0; c < 3; c++)
      sums[c] += run[c];
  }
  memcpy (job->labels + (gsize) y * width, labels, width * sizeof *labels);
}

GCV_VECTORISED static void
adjacency_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvSpWork work = *job->work;
  GcvSpSumCache cache;

  gcv_sp_sum_cache_init (&cache, work.rgb_sums, 3);
  for (gint y = begin; y < end; y++) {
    find_edges (&work, y);
    if (job->frame)
      add_colours (job, &cache, y);
  }
  gcv_sp_sum_cache_flush (&cache);
}

void
gcv_sp_find_adjacency_cpu (
    GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, gint *labels)
{
  Job job = { work, frame, labels };

  gcv_parallel_for (work->height, ROW_GRAIN, adjacency_rows, &job);
}

void
gcv_sp_publish_cpu (GcvStream *stream, const GcvSpWork *work, const GcvSpOutput *output)
{
  GcvSpReport *report = work->report;

  report->edge_count = 0;
  report->next_id = output->next_id;
  for (gint region = 0; region < work->state->count; region++) {
    gcv_sp_publish_id (work, output, region,
        gcv_sp_needs_id (work, output, region) ? report->next_id++ : GCV_SP_NO_ID);
    gcv_sp_publish_region (work, output, region);
    work->edge_starts[region] = report->edge_count;
    report->edge_count += work->degrees[region];
  }
  work->state->light_votes = 0;
  report->state = *work->state;
  for (gint i = 0; i < report->edge_count; i++)
    gcv_sp_publish_edge (work, output, i);
}
