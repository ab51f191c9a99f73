/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "tools/launch/input.h"

/* Links @reference to @sink, before the pipeline starts. If its first frame and that of @input lie
 * apart only by a container's delay, they are given the same running time. */
gboolean launch_reference_link (
    LaunchInput *reference, GstPad *sink, LaunchInput *input, GError **error);
