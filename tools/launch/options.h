/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line. */
#pragma once

#include "tools/launch/common.h"

typedef struct
{
  /* One job for each input. The other two are NULL, or as long. An empty output is a window. */
  GStrv inputs, outputs, results;
  gchar *reference;
  /* Where the frames also go, as they were before the elements. */
  gchar *plain;
  /* The HTML page on the comparisons with the reference. */
  gchar *report;

  /* In gst-launch's syntax. May be empty. */
  gchar *elements;
  /* ELEMENT.PROPERTY=VALUE */
  GStrv settings;

  gchar *encoder;
  gint quality;
  gboolean no_output, no_sound;

  gint max_frames;
  /* 0 if not given. */
  gdouble image_rate, sharpest_rate;

  gboolean json, quiet, stats, table, version;
} LaunchOptions;

/* Also initialises GStreamer. Prints the help and exits, if that is asked for. */
gboolean launch_options_parse (LaunchOptions *self, gint argc, gchar **argv, GError **error);
void launch_options_clear (LaunchOptions *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (LaunchOptions, launch_options_clear)
