/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* Reads the one kind of OpenEXR file in the FLIP data set: B, G and R as half floats, in blocks of
 * 16 deflated lines. Returns the planes red, green and blue. Any other file ends the program. */
gfloat *exr_load (const gchar *path, gint width, gint height);
