/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Colour tags from an H.264 or H.265 bitstream. Demuxers and parsers lose some, such as full range
 * in MP4, and then one stream would look different in two containers. */
#pragma once

#include "tools/launch/common.h"

/* Corrects the caps that the source pad @pad sends, by the parameter set in them or in @first,
 * which may be NULL. */
void launch_recover_colour_tags (GstPad *pad, GstBuffer *first);
