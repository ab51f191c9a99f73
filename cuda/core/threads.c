/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"

/* Past this, a frame's rows are too few to pay for waking another thread. */
#define MAX_WORKERS 16
/* More runs than threads, so that one thread that starts late holds nobody up. */
#define RUNS_PER_WORKER 4

typedef struct
{
  GMutex lock;
  GCond finished;
  /* The caller, and the pool's tasks, which may start after the last row is done. */
  gint references;
  gint workers;

  GcvRowFunc func;
  gpointer data;
  gint rows, run_length;
  gint next_row, rows_done;
} Loop;

gint
gcv_get_worker_count (void)
{
  static gsize count;

  if (g_once_init_enter (&count))
    g_once_init_leave (&count, MIN (g_get_num_processors (), MAX_WORKERS));
  return (gint) count;
}

/* Called with the lock held. */
static void
loop_work (Loop *loop)
{
  const gint worker = loop->workers++;

  while (loop->next_row < loop->rows) {
    const gint begin = loop->next_row;
    const gint end = MIN (begin + loop->run_length, loop->rows);

    loop->next_row = end;
    g_mutex_unlock (&loop->lock);
    loop->func (loop->data, begin, end, worker);
    g_mutex_lock (&loop->lock);
    loop->rows_done += end - begin;
    if (loop->rows_done == loop->rows)
      g_cond_signal (&loop->finished);
  }
}

static void
loop_unlock_and_unref (Loop *loop)
{
  const gboolean last = --loop->references == 0;

  g_mutex_unlock (&loop->lock);
  if (last) {
    g_cond_clear (&loop->finished);
    g_mutex_clear (&loop->lock);
    g_free (loop);
  }
}

static void
run_task (gpointer data, gpointer unused)
{
  Loop *loop = data;

  g_mutex_lock (&loop->lock);
  loop_work (loop);
  loop_unlock_and_unref (loop);
}

/* Exclusive, because GLib stops all but two of the shared threads whenever they are idle. */
static gpointer
create_pool (gpointer unused)
{
  return g_thread_pool_new (run_task, NULL, gcv_get_worker_count () - 1, TRUE, NULL);
}

void
gcv_parallel_for (gint rows, gint grain, GcvRowFunc func, gpointer data)
{
  static GOnce pool = G_ONCE_INIT;
  const gint workers = gcv_get_worker_count ();

  if (rows <= 0)
    return;
  if (rows <= grain || workers == 1) {
    func (data, 0, rows, 0);
    return;
  }

  Loop *loop = g_new0 (Loop, 1);
  g_mutex_init (&loop->lock);
  g_cond_init (&loop->finished);

  g_mutex_lock (&loop->lock);
  loop->func = func;
  loop->data = data;
  loop->rows = rows;
  loop->run_length = MAX (grain, gcv_div_up (rows, RUNS_PER_WORKER * workers));
  loop->references = MIN (workers, gcv_div_up (rows, loop->run_length));
  for (gint task = 1; task < loop->references; task++)
    g_thread_pool_push (g_once (&pool, create_pool, NULL), loop, NULL);

  loop_work (loop);
  while (loop->rows_done < rows)
    g_cond_wait (&loop->finished, &loop->lock);
  loop_unlock_and_unref (loop);
}
