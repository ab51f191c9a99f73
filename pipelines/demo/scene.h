/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An endless scene of coloured, textured patches, for when there is no camera. */
#pragma once

#include <glib.h>

/* Fills @rgb, three bytes a pixel without padding, with the window whose corner is at (@left,
 * @top). */
void scene_render (guint8 *rgb, gint width, gint height, gint left, gint top, guint32 seed);
