/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Appends JSON to a string, the same in every locale.
 *
 * json-glib's generator does not always give valid JSON: 1.6 writes 1e-08 as "1e-08.0", and leaves
 * U+001F unescaped. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Starts a member of the object that is open. */
void gst_cuda_vision_json_add_name (GString *json, const gchar *name);
/* @text is UTF-8, or NULL for null. */
void gst_cuda_vision_json_add_string (GString *json, const gchar *text);
/* Nanoseconds, or null. */
void gst_cuda_vision_json_add_time (GString *json, GstClockTime time);
/* See gst_cuda_vision_value_is_scalar(). A NaN or an infinity becomes null. */
void gst_cuda_vision_json_add_scalar (GString *json, const GValue *value);

G_END_DECLS
