/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One input's way through the elements to its outputs, as a pipeline of its own:
 *
 *   input -> [sharpest] -> [tee] -> elements -> [writer] -> output
 *                            |         ^
 *                          plain   reference
 *
 * Its functions are for the main thread. */
#pragma once

#include "tools/launch/comparison.h"
#include "tools/launch/files.h"
#include "tools/launch/options.h"
#include "tools/launch/terminal.h"

typedef struct _LaunchJob LaunchJob;

/* Called once, when the job's files have their names or it has said why not. */
typedef void (*LaunchDoneFunc) (LaunchStatus status, gpointer data);

/* For the input with this @index. */
LaunchJob *launch_job_new (
    const LaunchOptions *options, guint index, LaunchFiles *files, GError **error);
/* Removes the files of a job that is not done. */
void launch_job_free (LaunchJob *self);

void launch_job_start (LaunchJob *self, LaunchDoneFunc done, gpointer data);
/* Ends the input here, and finishes the files. */
void launch_job_stop (LaunchJob *self);

/* Adds its frames, position and duration. Returns whether its duration is known. */
gboolean launch_job_add_progress (LaunchJob *self, LaunchProgress *progress);
/* With --table or --report. */
LaunchComparison *launch_job_get_comparison (LaunchJob *self);
gboolean launch_job_is_gate (const LaunchJob *self);
void launch_job_print_stats (LaunchJob *self);
