/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PNG of 8 or 16 bits. GStreamer's pngenc has no 16-bit colour, and writes no HDR tags. */
#pragma once

#include <gst/video/video.h>

/* The format in which PNG holds all of a frame like @info. */
GstVideoFormat launch_png_choose_format (const GstVideoInfo *info);
/* On failure, errno has the cause. */
gboolean launch_png_save (const gchar *path, const GstVideoFrame *frame, gboolean with_alpha);
