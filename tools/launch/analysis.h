/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The user's elements, in a pipeline that the inputs and outputs are then added to. */
#pragma once

#include "tools/launch/files.h"
#include "tools/launch/options.h"

typedef struct
{
  GstElement *pipeline;
  /* Owned by the pipeline. The frames go into the first and come out of the last. */
  GstElement *first, *last;
  /* All of them, downstream first. */
  GPtrArray *elements;
  /* A LaunchStagedFile for each cudavisionwriter with a location. */
  GPtrArray *results;
} LaunchAnalysis;

/* @results may be NULL. */
LaunchAnalysis *launch_analysis_new (
    const LaunchOptions *options, const gchar *results, LaunchFiles *files, GError **error);
void launch_analysis_free (LaunchAnalysis *self);

/* By its name, or else the first of that kind. NULL if there is none. */
GstElement *launch_analysis_find (const LaunchAnalysis *self, const gchar *name);
/* A new pad for a second input. */
GstPad *launch_analysis_request_reference (LaunchAnalysis *self, GError **error);
gboolean launch_analysis_has_gate (const LaunchAnalysis *self);
/* Whether @object is an element whose errors about the stream are its verdict. */
gboolean launch_is_gate (gpointer object);

/* What the elements spent on the last frame. */
GstClockTime launch_analysis_get_processing_time (const LaunchAnalysis *self);
/* "cuda" or "cpu" while the pipeline runs, or NULL. */
gchar *launch_analysis_get_backend (const LaunchAnalysis *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LaunchAnalysis, launch_analysis_free)
