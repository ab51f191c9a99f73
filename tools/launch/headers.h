/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the fields of a file's header that GStreamer's demuxers get wrong or keep to themselves. */
#pragma once

#include "tools/launch/common.h"

/* Complete before the first frame. */
typedef struct
{
  /* Of the longest track, as the file states it. 0 if it does not. */
  GstClockTime duration;
  gboolean is_upside_down;
  /* See first-frames.c. */
  gboolean start_may_move;
  /* An MP4 file's, which a recorder writes last. */
  gboolean lacks_index;
} LaunchHeader;

/* @demuxer is a decodebin or uridecodebin that has not started. */
void launch_header_watch (LaunchHeader *header, GstElement *demuxer);
