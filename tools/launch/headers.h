/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Corrects what GStreamer's demuxers misread at the start of a file. */
#pragma once

#include "tools/launch/common.h"

/* Of the video, behind the priming of the sound's encoder. */
#define LAUNCH_MAX_CONTAINER_DELAY (GST_SECOND / 2)

/* Complete before the first frame. */
typedef struct
{
  /* Of the longest track, as the file states it. 0 if it does not. */
  GstClockTime duration;
  gboolean is_upside_down;
  /* An MP4 file's, which a recorder writes last. */
  gboolean lacks_index;
} LaunchHeader;

/* @demuxer is a decodebin or uridecodebin that has not started. */
void launch_header_watch (LaunchHeader *header, GstElement *demuxer);
