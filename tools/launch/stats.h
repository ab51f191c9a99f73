/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame rate of a job, and what its elements take of it. */
#pragma once

#include "tools/launch/analysis.h"

typedef struct _LaunchStats LaunchStats;

/* Counts the frames that leave @analysis. Free it once the pipeline has stopped. */
LaunchStats *launch_stats_new (const LaunchAnalysis *analysis);
void launch_stats_free (LaunchStats *self);
void launch_stats_print (LaunchStats *self);
