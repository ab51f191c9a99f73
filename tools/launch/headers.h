/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Corrects what GStreamer's demuxers misread at the start of a file. */
#pragma once

#include "tools/launch/common.h"

/* Of the video, behind the priming of the sound's encoder. */
#define LAUNCH_MAX_CONTAINER_DELAY (GST_SECOND / 2)

/* Complete before the first frame. */
typedef struct
{
  /* Unless 0, it stands in for the answer to a query. */
  GstClockTime duration;
  gboolean is_upside_down;
} LaunchHeader;

/* @demuxer is a decodebin or uridecodebin that has not started. */
void launch_header_watch (LaunchHeader *header, GstElement *demuxer);
