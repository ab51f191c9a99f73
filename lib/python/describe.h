/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's results in the form of cudavisionwriter's lines, so that Python parses one form. */
#pragma once

#include <gst/gst.h>

/* @frame is a GstBuffer or a GstSample. Returns: (transfer none) */
GstBuffer *cudavision_python_get_buffer (GstMiniObject *frame);
/* Returns: (transfer full): JSON for free(). An array is an object with its type and shape. */
char *cudavision_python_describe (GstMiniObject *frame);
