/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end's threads: one pool, which all streams share. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

/* Does rows [@begin, @end). Within one loop, no two calls with the same @worker run at once, so it
 * can index scratch memory. A result must not depend on how the rows were shared out. */
typedef void (*GcvRowFunc) (gpointer data, gint begin, gint end, gint worker);

/* Calls @func over [0, @rows), in runs of at least @grain rows (bar the last), and returns when all
 * are done. The caller works too, so a loop gets on while the pool is busy with others. */
void gcv_parallel_for (gint rows, gint grain, GcvRowFunc func, gpointer data);
/* One more than the highest @worker. */
gint gcv_get_worker_count (void);

G_END_DECLS
