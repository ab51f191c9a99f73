/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a coded stream to the picture that a player shows: upright, with square pixels and the right
 * colour tags. */
#pragma once

#include "tools/launch/common.h"

/* Puts NVDEC first, unless the user has ranked the decoders. */
void launch_prefer_nvdec (void);

/* Adds a decoder to @bin, for the stream on @pad that starts with @first, which may be NULL. It
 * links itself to @next. Returns the element that takes the stream. */
GstElement *launch_decoder_add (GstBin *bin, GstPad *pad, GstBuffer *first, gboolean is_upside_down,
    GstElement *next, GError **error);

/* The best parser for @caps, or "identity". */
const gchar *launch_find_parser (const GstCaps *caps);
