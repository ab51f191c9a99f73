/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The threads behind gcv_stream_for_rows(). */
#pragma once

#include "cuda/core/stream.h"

G_BEGIN_DECLS

typedef struct _GcvWorkers GcvWorkers;

/* @count includes the thread that calls gcv_workers_run(). */
GcvWorkers *gcv_workers_new (gint count);
void gcv_workers_free (GcvWorkers *workers);
void gcv_workers_run (GcvWorkers *workers, gint rows, gint grain, GcvRowFunc func, gpointer data);

G_END_DECLS
