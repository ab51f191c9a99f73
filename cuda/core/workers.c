/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/workers.h"

/* More runs than threads, so that one thread that starts late holds nobody up. */
#define RUNS_PER_WORKER 4

struct _GcvWorkers
{
  GPtrArray *threads;

  GMutex lock;
  GCond work_ready;
  GCond work_done;
  gint started;
  gboolean stopping;

  GcvRowFunc func;
  gpointer data;
  gint rows;
  gint run_length;
  gint next_row;
  gint rows_done;
};

/* Called with the lock held. */
static void
do_pending_runs (GcvWorkers *self, gint worker)
{
  while (self->next_row < self->rows) {
    const gint begin = self->next_row;
    const gint end = MIN (begin + self->run_length, self->rows);

    self->next_row = end;
    g_mutex_unlock (&self->lock);
    self->func (self->data, begin, end, worker);
    g_mutex_lock (&self->lock);

    self->rows_done += end - begin;
    if (self->rows_done == self->rows)
      g_cond_signal (&self->work_done);
  }
}

static gpointer
worker_main (gpointer data)
{
  GcvWorkers *self = data;

  g_mutex_lock (&self->lock);
  const gint worker = ++self->started;
  while (!self->stopping) {
    do_pending_runs (self, worker);
    if (!self->stopping)
      g_cond_wait (&self->work_ready, &self->lock);
  }
  g_mutex_unlock (&self->lock);
  return NULL;
}

GcvWorkers *
gcv_workers_new (gint count)
{
  GcvWorkers *self = g_new0 (GcvWorkers, 1);

  g_mutex_init (&self->lock);
  g_cond_init (&self->work_ready);
  g_cond_init (&self->work_done);
  self->threads = g_ptr_array_new ();
  for (gint i = 1; i < count; i++) {
    /* Fewer threads only make the work slower. */
    GThread *thread = g_thread_try_new ("gcv-rows", worker_main, self, NULL);

    if (thread)
      g_ptr_array_add (self->threads, thread);
  }
  return self;
}

void
gcv_workers_free (GcvWorkers *self)
{
  g_mutex_lock (&self->lock);
  self->stopping = TRUE;
  g_cond_broadcast (&self->work_ready);
  g_mutex_unlock (&self->lock);

  for (guint i = 0; i < self->threads->len; i++)
    g_thread_join (self->threads->pdata[i]);
  g_ptr_array_unref (self->threads);
  g_cond_clear (&self->work_done);
  g_cond_clear (&self->work_ready);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
gcv_workers_run (GcvWorkers *self, gint rows, gint grain, GcvRowFunc func, gpointer data)
{
  g_mutex_lock (&self->lock);
  self->func = func;
  self->data = data;
  self->rows = rows;
  self->run_length =
      MAX (grain, gcv_div_up (rows, RUNS_PER_WORKER * ((gint) self->threads->len + 1)));
  self->next_row = self->rows_done = 0;
  g_cond_broadcast (&self->work_ready);

  do_pending_runs (self, 0);
  while (self->rows_done < self->rows)
    g_cond_wait (&self->work_done, &self->lock);
  g_mutex_unlock (&self->lock);
}
