/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "tools/launch/common.h"

/* Makes the first frames that come to @sink wait for any segment that corrects the file's start. */
void launch_hold_first_frames (GstPad *sink);
