/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a job's cudaflip has found, kept for the table and the report. */
#pragma once

#include "tools/launch/common.h"

typedef struct
{
  /* In seconds, as a player shows them. */
  gdouble time;
  gdouble mean;
  /* Reference frames that are missing just before it. */
  gint64 missing;
  gboolean repeated;
} LaunchScore;

typedef struct
{
  const gchar *name;
  /* Of LaunchScore, and of cudaflip-moment messages. */
  GArray *scores;
  GPtrArray *moments;
  /* NULL until the element has posted it. */
  GstStructure *summary;
  /* In kbit/s, or 0 if it is not known. */
  gdouble bit_rate;
  /* Why the job failed, or NULL. */
  gchar *failure;
} LaunchComparison;

/* Has @flip post what is needed. */
LaunchComparison *launch_comparison_new (const gchar *name, GstElement *flip, gboolean for_report);
void launch_comparison_free (LaunchComparison *self);
/* Returns whether @message was posted only for this, and is not to be printed. */
gboolean launch_comparison_take (LaunchComparison *self, const GstStructure *message);
/* Fails if nothing was compared, or the input ends before its reference. */
gboolean launch_comparison_check (
    const LaunchComparison *self, const gchar *reference, GError **error);

/* Both give 0 for a field that is not there. */
guint64 launch_get_count (const GstStructure *fields, const gchar *name);
gdouble launch_get_real (const GstStructure *fields, const gchar *name);

/* The table's cells. The last is the name. A NULL @self gives the headings. */
GStrv launch_comparison_get_row (const LaunchComparison *self);
void launch_print_table (const GPtrArray *comparisons);
/* Sentences on a summary's missing and repeated frames, frame rates and colour tags. */
GStrv launch_describe_pairing (const GstStructure *summary);
