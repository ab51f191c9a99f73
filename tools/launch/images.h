/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A source element for an image, an animation or a folder of images. It reads them as the plugin
 * reads its references, so a picture gives the same pixels either way. */
#pragma once

#include "tools/launch/files.h"

/* By its content. */
gboolean launch_is_image (const gchar *path);

/* Adds the element to @bin. A folder's images go by name, at @rate a second. */
GstElement *launch_images_add (
    GstBin *bin, const gchar *path, gdouble rate, LaunchFiles *files, GError **error);
