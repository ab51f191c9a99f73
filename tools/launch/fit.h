/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element that fits frames to an output. What follows it is chosen only when the first frame has
 * come, so an encoder's limits never reach back to the analysis. It applies a crop meta, converts,
 * scales later sizes to the first, and gives timestamps to frames that have none. */
#pragma once

#include "tools/launch/common.h"

/* Called in the streaming thread. Returns fixed caps for frames that have the caps @picture. */
typedef GstCaps *(*LaunchChooseFunc) (const GstCaps *picture, gpointer data, GError **error);

/* With @follows_changes, @choose is asked again whenever the frames change. */
GstElement *launch_fit_new (LaunchChooseFunc choose, gpointer data, gboolean follows_changes);
/* The running time at which the last frame ends, once the stream is over, and none before. */
GstClockTime launch_fit_get_end (GstElement *fit);
