/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "tools/launch/common.h"

/* Makes any qtdemux in @demuxer read a trimmed MP4 or QuickTime file to its end. It then cannot
 * tell the file's duration, which is stored in @duration before the first frame. */
void launch_mp4_read_to_end (GstElement *demuxer, GstClockTime *duration);
