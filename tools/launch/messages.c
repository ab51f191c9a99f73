/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/messages.h"

#include "gst/export/json.h"
#include "tools/launch/comparison.h"
#include "tools/launch/terminal.h"

#include <stdio.h>

typedef struct
{
  GstElement *element;
  const GstStructure *fields;
  const gchar *prefix;
} Message;

gboolean
launch_is_our_element (GstObject *object)
{
  GstElementFactory *factory =
      GST_IS_ELEMENT (object) ? gst_element_get_factory (GST_ELEMENT (object)) : NULL;

  return factory &&
      g_strcmp0 (gst_plugin_feature_get_plugin_name (GST_PLUGIN_FEATURE (factory)), "cudavision") ==
      0;
}

static guint64
get_integer (const Message *message, const gchar *name, guint64 otherwise)
{
  gst_structure_get_uint64 (message->fields, name, &otherwise);
  return otherwise;
}

/* A job never seeks, so running time is what a player shows. */
static GstClockTime
get_time (const Message *message, const gchar *pts_field)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (message->element, "sink");

  if (g_str_equal (pts_field, "pts") && gst_structure_has_field (message->fields, "running-time"))
    return get_integer (message, "running-time", GST_CLOCK_TIME_NONE);
  return launch_running_time (pad, get_integer (message, pts_field, GST_CLOCK_TIME_NONE));
}

static gdouble
get_seconds (const Message *message, const gchar *pts_field)
{
  const GstClockTime time = get_time (message, pts_field);

  return GST_CLOCK_TIME_IS_VALID (time) ? (gdouble) time / GST_SECOND : 0;
}

G_GNUC_PRINTF (2, 3)
static void
say (const Message *message, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  launch_say ("%s%s", message->prefix, text);
}

static void
say_flip_summary (const Message *message)
{
  const gulong frames = get_integer (message, "frames", 0);

  say (message, _ ("Frames compared: %lu. Unpaired: %lu."), frames,
      (gulong) get_integer (message, "unpaired", 0));
  if (frames == 0)
    return;

  g_auto (GStrv) sentences = launch_describe_pairing (message->fields);
  for (gchar **sentence = sentences; *sentence; sentence++)
    say (message, "%s", *sentence);
  say (message, _ ("Mean error: %.6f"), launch_get_real (message->fields, "mean"));
  say (message, _ ("Worst: %.6f in frame %lu, at %.3f s"),
      launch_get_real (message->fields, "worst-mean"),
      (gulong) get_integer (message, "worst-frame", 0), get_seconds (message, "worst-pts"));
}

static json_t *
convert_fields (const GstStructure *fields)
{
  json_t *object = json_object ();

  for (gint i = 0; i < gst_structure_n_fields (fields); i++) {
    const gchar *name = gst_structure_nth_field_name (fields, i);

    json_object_set_new (
        object, name, gst_cuda_vision_json_from_scalar (gst_structure_get_value (fields, name)));
  }
  return object;
}

/* For a message with no wording of its own. */
static void
say_fields (const Message *message)
{
  g_autoptr (GString) line = g_string_new (gst_structure_get_name (message->fields));
  g_autoptr (json_t) fields = convert_fields (message->fields);
  const gchar *name;
  json_t *value;

  if (gst_structure_has_field (message->fields, "pts"))
    g_string_append_printf (line, _ (" at %.3f s"), get_seconds (message, "pts"));
  g_string_append_c (line, ':');
  json_object_del (fields, "pts");
  json_object_del (fields, "running-time");
  json_object_del (fields, "result-name");
  json_object_foreach (fields, name, value)
  {
    g_autofree gchar *text =
        json_dumps (value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION (6));

    g_string_append_printf (line, " %s=%s", name, text);
  }
  say (message, "%s", line->str);
}

void
launch_print_message (GstMessage *bus_message, const gchar *input, gboolean names_input)
{
  if (!launch_is_our_element (bus_message->src))
    return;

  g_autofree gchar *prefix = names_input ? g_strconcat (input, ": ", NULL) : g_strdup ("");
  const Message message = { GST_ELEMENT (bus_message->src), gst_message_get_structure (bus_message),
    prefix };
  const gchar *name = gst_structure_get_name (message.fields);

  if (g_str_equal (name, "cudaflip-summary"))
    say_flip_summary (&message);
  else if (g_str_equal (name, "cudaflip-threshold"))
    say (&message, _ ("Above the threshold: %.6f in frame %lu, at %.3f s"),
        launch_get_real (message.fields,
            launch_get_real (message.fields, "mean") > launch_get_real (message.fields, "threshold")
                ? "mean"
                : "local-mean"),
        (gulong) get_integer (&message, "frame", 0), get_seconds (&message, "pts"));
  else if (g_str_equal (name, "cudamatch-found"))
    say (&message, _ ("found at %.3f s"), get_seconds (&message, "pts"));
  else if (g_str_equal (name, "cudamatch-lost"))
    say (&message, _ ("lost at %.3f s"), get_seconds (&message, "pts"));
  else if (g_str_equal (name, "cudasuperpixel-object-lost"))
    say (&message, _ ("object %d lost at %.3f s"),
        g_value_get_int (gst_structure_get_value (message.fields, "object")),
        get_seconds (&message, "pts"));
  else if (g_str_has_suffix (name, "-scene-cut"))
    say (&message, _ ("scene cut at %.3f s"), get_seconds (&message, "pts"));
  else
    say_fields (&message);
}

void
launch_print_message_as_json (GstMessage *bus_message, const gchar *input)
{
  if (!launch_is_our_element (bus_message->src))
    return;

  const Message message = { GST_ELEMENT (bus_message->src), gst_message_get_structure (bus_message),
    "" };
  g_autofree gchar *valid_input = g_utf8_make_valid (input, -1);
  g_autoptr (json_t) line = json_pack (
      "{ss ss}", "message", gst_structure_get_name (message.fields), "input", valid_input);
  g_autoptr (json_t) fields = convert_fields (message.fields);

  json_object_update (line, fields);
  if (gst_structure_has_field (message.fields, "pts"))
    json_object_set_new (line, "time", gst_cuda_vision_json_from_time (get_time (&message, "pts")));
  if (gst_structure_has_field (message.fields, "worst-pts"))
    json_object_set_new (
        line, "worst-time", gst_cuda_vision_json_from_time (get_time (&message, "worst-pts")));

  /* ASCII, so that no locale changes it. */
  g_autofree gchar *text = json_dumps (line, JSON_COMPACT | JSON_ENSURE_ASCII);
  launch_say ("%s", text);
}
