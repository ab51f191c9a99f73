/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes over the fields of a file's header that GStreamer's demuxers get wrong. */
#pragma once

#include "tools/launch/common.h"

/* Complete before the first frame. */
typedef struct
{
  /* Unless 0, it stands in for the answer to a query. */
  GstClockTime duration;
  gboolean is_upside_down;
} LaunchHeader;

/* @demuxer is a decodebin or uridecodebin that has not started. */
void launch_header_watch (LaunchHeader *header, GstElement *demuxer);
