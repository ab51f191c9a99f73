/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/export/json.h"

#include <math.h>

void
gst_cuda_vision_json_add_string (GString *json, const gchar *text)
{
  if (!text) {
    g_string_append (json, "null");
    return;
  }
  g_string_append_c (json, '"');
  for (; *text; text++) {
    if (*text == '"' || *text == '\\')
      g_string_append_c (json, '\\');
    if (g_ascii_iscntrl (*text))
      g_string_append_printf (json, "\\u%04x", *text);
    else
      g_string_append_c (json, *text);
  }
  g_string_append_c (json, '"');
}

void
gst_cuda_vision_json_add_name (GString *json, const gchar *name)
{
  if (json->str[json->len - 1] != '{')
    g_string_append_c (json, ',');
  gst_cuda_vision_json_add_string (json, name);
  g_string_append_c (json, ':');
}

void
gst_cuda_vision_json_add_time (GString *json, GstClockTime time)
{
  if (GST_CLOCK_TIME_IS_VALID (time))
    g_string_append_printf (json, "%" G_GUINT64_FORMAT, time);
  else
    g_string_append (json, "null");
}

/* Never as an integer, so that a reader gets the same type in every line. */
static void
add_real (GString *json, gdouble value)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value)) {
    g_string_append (json, "null");
    return;
  }
  g_string_append (json, g_ascii_dtostr (digits, sizeof digits, value));
  if (!strpbrk (digits, ".e"))
    g_string_append (json, ".0");
}

static void
add_plain_value (GString *json, const GValue *value)
{
  GValue integer = G_VALUE_INIT;

  if (G_VALUE_HOLDS_BOOLEAN (value)) {
    g_string_append (json, g_value_get_boolean (value) ? "true" : "false");
  } else if (G_VALUE_HOLDS_STRING (value)) {
    gst_cuda_vision_json_add_string (json, g_value_get_string (value));
  } else if (G_VALUE_HOLDS_ENUM (value) || G_VALUE_HOLDS_FLAGS (value)) {
    g_autofree gchar *nick = gst_value_serialize (value);

    gst_cuda_vision_json_add_string (json, nick);
  } else if (G_VALUE_HOLDS_UINT64 (value)) {
    gst_cuda_vision_json_add_time (json, g_value_get_uint64 (value));
  } else if (G_VALUE_HOLDS_FLOAT (value)) {
    add_real (json, g_value_get_float (value));
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    add_real (json, g_value_get_double (value));
  } else if (g_value_transform (value, g_value_init (&integer, G_TYPE_INT64))) {
    g_string_append_printf (json, "%" G_GINT64_FORMAT, g_value_get_int64 (&integer));
  } else {
    g_string_append (json, "null");
  }
}

void
gst_cuda_vision_json_add_scalar (GString *json, const GValue *value)
{
  if (!GST_VALUE_HOLDS_ARRAY (value)) {
    add_plain_value (json, value);
    return;
  }
  g_string_append_c (json, '[');
  for (guint i = 0; i < gst_value_array_get_size (value); i++) {
    if (i > 0)
      g_string_append_c (json, ',');
    add_plain_value (json, gst_value_array_get_value (value, i));
  }
  g_string_append_c (json, ']');
}
