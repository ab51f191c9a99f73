/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/export/json.h"

json_t *
gst_cuda_vision_json_from_time (GstClockTime time)
{
  return GST_CLOCK_TIME_IS_VALID (time) ? json_integer ((json_int_t) time) : json_null ();
}

/* NULL for what JSON cannot hold. */
static json_t *
convert_plain_value (const GValue *value)
{
  GValue integer = G_VALUE_INIT;

  if (G_VALUE_HOLDS_BOOLEAN (value))
    return json_boolean (g_value_get_boolean (value));
  if (G_VALUE_HOLDS_STRING (value))
    return json_string (g_value_get_string (value));
  if (G_VALUE_HOLDS_UINT64 (value))
    return gst_cuda_vision_json_from_time (g_value_get_uint64 (value));
  if (G_VALUE_HOLDS_FLOAT (value))
    return json_real (g_value_get_float (value));
  if (G_VALUE_HOLDS_DOUBLE (value))
    return json_real (g_value_get_double (value));
  if (G_VALUE_HOLDS_ENUM (value) || G_VALUE_HOLDS_FLAGS (value)) {
    g_autofree gchar *nick = gst_value_serialize (value);

    return json_string (nick);
  }
  return g_value_transform (value, g_value_init (&integer, G_TYPE_INT64))
      ? json_integer (g_value_get_int64 (&integer))
      : NULL;
}

static json_t *
or_null (json_t *json)
{
  return json ? json : json_null ();
}

json_t *
gst_cuda_vision_json_from_scalar (const GValue *value)
{
  if (!GST_VALUE_HOLDS_ARRAY (value))
    return or_null (convert_plain_value (value));

  json_t *list = json_array ();
  for (guint i = 0; i < gst_value_array_get_size (value); i++)
    json_array_append_new (
        list, or_null (convert_plain_value (gst_value_array_get_value (value, i))));
  return list;
}
