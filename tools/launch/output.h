/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a job's frames go. Each kind of output has a file of its own. */
#pragma once

#include "tools/launch/files.h"
#include "tools/launch/options.h"

typedef struct _LaunchOutput LaunchOutput;

/* Any of these may be NULL. */
typedef struct
{
  /* Before the first frame. Returns the element that takes a track with these caps. */
  GstElement *(*add_sound) (LaunchOutput *self, GstCaps *caps, GError **error);
  /* Once the pipeline has stopped: gives the files their names. */
  gboolean (*commit) (LaunchOutput *self, GError **error);
  /* Or leaves them under their temporary names. */
  void (*keep) (LaunchOutput *self);
  /* Removes what was neither committed nor kept. */
  void (*clear) (LaunchOutput *self);
} LaunchOutputClass;

struct _LaunchOutput
{
  const LaunchOutputClass *klass;
  /* Both outlive the output. */
  const LaunchOptions *options;
  const gchar *name;

  /* Owned by the pipeline. The frames go into the first. */
  GstElement *bin, *first;
  gboolean is_window, takes_coded_video;
  /* Atomic. Whether the job was stopped before the end of its input. */
  gint is_cut_short;
};

/* An empty @name is a window, and NULL is no output. */
LaunchOutput *launch_output_new (const gchar *name, const LaunchOptions *options, GstBin *pipeline,
    LaunchFiles *files, GError **error);
void launch_output_free (LaunchOutput *self);

/* For the kinds of output. */

/* Each starts as a copy of @base. It is returned also if it has set @error. */
LaunchOutput *launch_video_file_new (const LaunchOutput *base, LaunchFiles *files, GError **error);
LaunchOutput *launch_image_files_new (const LaunchOutput *base, LaunchFiles *files, GError **error);
LaunchOutput *launch_window_new (const LaunchOutput *base, GError **error);

/* In any letter case. @extension has its dot, and is in lower case. */
gboolean launch_has_extension (const gchar *name, const gchar *extension);
/* Adds a decoder for a sound track to @bin, which links itself to @next. */
GstElement *launch_add_sound_decoder (GstElement *bin, GstElement *next, GError **error);
/* Sound is read ahead of the analysis, so a job that is cut short has more of it than of video.
 * This drops the rest at @pad, which is where it leaves its queue. */
void launch_output_trim_sound (LaunchOutput *self, GstPad *pad);
