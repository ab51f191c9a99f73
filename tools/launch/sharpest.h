/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element that thins a video to its sharpest frame near each sampling time. */
#pragma once

#include "tools/launch/common.h"

/* @rate is in frames a second. @input is for a warning, and must outlive the element's work. */
GstElement *launch_sharpest_new (gdouble rate, const gchar *input);
