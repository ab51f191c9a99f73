/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the name of an input stands for: a file, pipe, camera, port, URI, image or folder. */
#pragma once

#include "tools/launch/files.h"
#include "tools/launch/headers.h"

typedef struct
{
  /* Set this first: the frame rate of a folder. */
  gdouble image_rate;

  /* Announces each stream with "pad-added", as decodebin does, and decodes none. */
  GstElement *demuxer;
  /* What it delivers cannot be had a second time. */
  gboolean is_transient;
  gboolean is_camera, is_folder;
  LaunchHeader header;
} LaunchSource;

/* Adds the elements to @bin. */
gboolean launch_source_open (
    LaunchSource *self, const gchar *name, GstBin *bin, LaunchFiles *files, GError **error);

/* Sets the host and port of a TCP element from HOST:PORT. */
gboolean launch_set_tcp_address (GstElement *element, const gchar *address, GError **error);
