/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result's values as JSON. Jansson's, because json-glib 1.6 writes 1e-08 as "1e-08.0". */
#pragma once

#include <gst/gst.h>
#include <jansson.h>

G_BEGIN_DECLS

/* Nanoseconds, or null. */
json_t *gst_cuda_vision_json_from_time (GstClockTime time);
/* See gst_cuda_vision_value_is_scalar(). A NaN or an infinity becomes null. */
json_t *gst_cuda_vision_json_from_scalar (const GValue *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

G_END_DECLS
