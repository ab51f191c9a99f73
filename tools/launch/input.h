/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One input of a job. Its streams are held until all are known and the video's first buffer has
 * come, and are linked then. So an input is opened only once, which a pipe or a sender needs. */
#pragma once

#include "tools/launch/source.h"

/* Called in the main thread for each sound track, before any frame flows. Returns the element that
 * takes it, or NULL. */
typedef GstElement *(*LaunchSoundFunc) (GstCaps *caps, gpointer data, GError **error);

typedef struct
{
  /* Whether the video comes out as it is stored. */
  gboolean stays_coded;
  /* 0 for all. */
  guint max_frames;
  /* Of a folder. 0 for the default. */
  gdouble image_rate;
  /* May be NULL. */
  LaunchSoundFunc take_sound;
  gpointer data;
} LaunchInputParams;

typedef struct
{
  guint64 frames;
  /* Where the last frame ends. The duration is 0 if it is not known. */
  GstClockTime position, duration;
  /* Of the coded video so far, in bits a second. 0 if it is not known. */
  gdouble bit_rate;
} LaunchInputProgress;

typedef struct _LaunchInput LaunchInput;

LaunchInput *launch_input_new (const gchar *name, const LaunchInputParams *params, GstBin *pipeline,
    LaunchFiles *files, GError **error);
/* Once the pipeline has stopped. */
void launch_input_free (LaunchInput *self);

/* The element whose "src" pad gives the video. */
GstElement *launch_input_get_element (LaunchInput *self);
const LaunchSource *launch_input_get_source (const LaunchInput *self);
LaunchInputProgress launch_input_get_progress (LaunchInput *self);

/* Call it when the input has ended by itself. */
void launch_input_warn_if_incomplete (LaunchInput *self);

/* Ends the streams as if the input were over. */
void launch_input_stop (LaunchInput *self);
/* Whether @origin is within this input, which has been stopped. A pipe may then end in mid-frame.
 */
gboolean launch_input_is_over_for (LaunchInput *self, GstObject *origin);
/* If @cause comes from within this input, words it for the user and returns TRUE. */
gboolean launch_input_explain (
    LaunchInput *self, GstObject *origin, const GError *cause, GError **error);
