/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The choice of a video encoder, its settings, and the pixel format that it is given. */
#pragma once

#include "tools/launch/options.h"

#include <gst/video/video.h>

/* The first of the space-separated element @names that is installed, or NULL. With @deep, one that
 * takes more than 8 bits comes first. */
gchar *launch_encoder_pick (const gchar *names, gboolean deep);

/* @description is an encoder's name, and any properties that override those for @quality. */
GstElement *launch_encoder_new (const gchar *description, gint quality, GError **error);
/* The caps nearest to @picture that @encoder takes, or NULL. Warns if depth is lost. */
GstCaps *launch_encoder_choose_caps (GstElement *encoder, const GstCaps *picture, GError **error);

/* @picture in system memory and in another format, with colour tags that suit that. */
GstCaps *launch_caps_with_format (const GstCaps *picture, GstVideoFormat format);
gboolean launch_caps_are_deep (const GstCaps *picture);
