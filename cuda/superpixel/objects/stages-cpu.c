/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Following objects, on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/superpixel/objects/finish.h"
#include "cuda/superpixel/objects/stages.h"

#define ROW_GRAIN 8

typedef struct
{
  const GcvObjWork *work;
  const GcvFrame *frame;
  /* For merging totals. */
  GMutex lock;
  gint object;
  GcvObjWindow window;
  gint pass;
} Job;

static void
merge_totals (Job *job, GcvObjTotals *to, const GcvObjTotals *from)
{
  g_mutex_lock (&job->lock);
  for (gint i = 0; i < GCV_OBJ_TOTALS; i++)
    to->of[i] = i < GCV_OBJ_AREA ? MAX (to->of[i], from->of[i]) : to->of[i] + from->of[i];
  g_mutex_unlock (&job->lock);
}

static void
run_over_frame (const GcvObjWork *work, const GcvFrame *frame, gint rows, GcvRowFunc func)
{
  Job job = { .work = work, .frame = frame };

  g_mutex_init (&job.lock);
  gcv_parallel_for (rows, ROW_GRAIN, func, &job);
  g_mutex_clear (&job.lock);
}

GCV_VECTORISED static void
carry_rows (gpointer data, gint begin, gint end, gint worker)
{
  Job *job = data;
  const GcvObjWork work = *job->work;
  GcvObjTotals totals[GCV_MAX_OBJECTS] = { 0 };
  gint light_votes = 0;

  for (gint y = begin; y < end; y++) {
    for (gint x = 0; x < work.columns; x++) {
      const GcvObjSource source = gcv_obj_source (&work, x, y);

      light_votes += gcv_obj_describe (&work, job->frame, &source, x, y);
      for (gint object = 0; object < work.count; object++)
        gcv_obj_carry (&work, object, &source, x, y, &totals[object]);
    }
  }
  g_atomic_int_add (work.light_votes, light_votes);
  for (gint object = 0; object < work.count; object++)
    merge_totals (job, &work.counts[object].carried, &totals[object]);
}

static void
carry (GcvStream *stream, const GcvObjWork *work, const GcvFrame *frame)
{
  run_over_frame (work, frame, work->rows, carry_rows);
}

/* Pass -1 weighs the evidence. */
GCV_VECTORISED static void
infer_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvObjWork work = *job->work;
  const GcvObjWindow window = job->window;
  const GcvObjTaps taps = gcv_obj_taps (&work, &window, MAX (job->pass, 0));

  for (gint y = window.top + begin; y < window.top + end; y++) {
    for (gint x = window.left; x < window.right; x++) {
      if (job->pass < 0)
        gcv_obj_weigh (&work, job->object, &window, &taps, x, y);
      else
        gcv_obj_smooth (&work, job->object, &window, &taps, job->pass, x, y);
    }
  }
}

static void
infer (GcvStream *stream, const GcvObjWork *work)
{
  for (gint object = 0; object < work->count; object++) {
    const GcvObjWindow window = gcv_obj_window (work, object);
    Job job = { .work = work, .object = object, .window = window };

    for (gint y = window.top; y < window.bottom; y++) {
      for (gint x = window.left; x < window.right; x++)
        ++*gcv_obj_motion_count (work, object, &window, x, y);
    }
    for (job.pass = -1; window.bottom > window.top && job.pass < GCV_OBJ_PASSES; job.pass++)
      gcv_parallel_for (window.bottom - window.top, ROW_GRAIN, infer_rows, &job);
  }
}

static void
decide (GcvStream *stream, const GcvObjWork *work)
{
  GcvObjWindow windows[GCV_MAX_OBJECTS];

  for (gint object = 0; object < work->count; object++)
    windows[object] = gcv_obj_window (work, object);
  for (gint y = 0; y < work->rows; y++) {
    for (gint x = 0; x < work->columns; x++) {
      const gint owner = gcv_obj_decide (work, windows, x, y);

      for (gint object = 0; object < work->count; object++) {
        if (gcv_obj_in_window (&windows[object], x, y))
          ++*gcv_obj_colour_count (work, object, owner, x, y);
      }
      if (owner)
        work->counts[owner - 1].cells++;
    }
  }
}

static void
learn (GcvStream *stream, const GcvObjWork *work)
{
  for (gint object = 0; object < work->count; object++) {
    const GcvObjWindow window = gcv_obj_window (work, object);

    for (gint bin = 0; bin < GCV_OBJ_COLOUR_BINS; bin++)
      gcv_obj_learn (work, object, &window, bin);
  }
}

GCV_VECTORISED static void
label_rows (gpointer data, gint begin, gint end, gint worker)
{
  Job *job = data;
  const GcvObjWork work = *job->work;
  GcvObjTotals totals[GCV_MAX_OBJECTS] = { 0 };

  for (gint y = begin; y < end; y++) {
    for (gint x = 0; x < work.width; x++) {
      const gint label = gcv_obj_label_pixel (&work, job->frame, x, y);

      work.labels[y * work.width + x] = (guint8) label;
      if (label)
        gcv_obj_add_place (&totals[label - 1], x, y);
    }
  }
  for (gint object = 0; object < work.count; object++)
    merge_totals (job, &work.counts[object].pixels, &totals[object]);
}

static void
publish (GcvStream *stream, const GcvObjWork *work, const GcvFrame *frame)
{
  run_over_frame (work, frame, work->height, label_rows);
  for (gint object = 0; object < work->count; object++)
    gcv_obj_publish (work, object);
}

const GcvObjStages gcv_obj_stages_cpu = { carry, infer, decide, learn, publish };
