/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the program prints, from the main thread. A progress bar makes way for other lines. */
#pragma once

#include "tools/launch/common.h"

typedef struct
{
  /* Of the jobs together. The duration is 0 if it is not known. */
  guint64 frames;
  GstClockTime position, duration;
  gdouble elapsed_seconds;
} LaunchProgress;

/* A line on standard output. */
void launch_say (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
/* A line on standard error, after the program's name. */
void launch_complain (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
/* The same, unless it has been said before. */
void launch_warn (const gchar *text);

/* On standard error: a bar if that is a terminal, and else a line now and then. */
void launch_show_progress (const LaunchProgress *progress, gboolean last);
