/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/analysis.h"

#define FIRST "launch-first"
#define WRITER "launch-results"
#define LAST "launch-last"

static GParamSpec *
find_property (gpointer object, const gchar *name)
{
  return g_object_class_find_property (G_OBJECT_GET_CLASS (object), name);
}

static void
catch_warning (const gchar *domain, GLogLevelFlags level, const gchar *text, gpointer data)
{
  GError **error = data;

  if (!*error)
    launch_fail (error, LAUNCH_BAD_ARGUMENT, "%s", text);
}

static GstElement *
parse (const gchar *elements, gboolean with_writer, GError **error)
{
  g_autofree gchar *description =
      g_strconcat ("identity silent=true name=" FIRST " ! ", elements, *elements ? " ! " : "",
          with_writer ? "cudavisionwriter name=" WRITER " ! " : "", "identity name=" LAST, NULL);
  g_autoptr (GError) cause = NULL, warning = NULL;

  /* For a value out of range, GObject only logs a warning, and the default would apply. */
  const guint handler = g_log_set_handler (
      "GLib-GObject", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL, catch_warning, &warning);
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
  g_log_remove_handler ("GLib-GObject", handler);

  if (pipeline)
    g_object_ref_sink (pipeline);
  if (!cause && !warning)
    return g_steal_pointer (&pipeline);
  launch_fail (error, LAUNCH_BAD_ARGUMENT, "%s", (cause ? cause : warning)->message);
  return NULL;
}

static void
collect_element (const GValue *item, gpointer elements)
{
  g_ptr_array_add (elements, g_value_get_object (item));
}

GstElement *
launch_analysis_find (const LaunchAnalysis *self, const gchar *name)
{
  GstElement *found = NULL;

  for (guint i = 0; i < self->elements->len; i++) {
    GstElement *element = self->elements->pdata[i];

    if (g_str_equal (GST_OBJECT_NAME (element), name))
      return element;
    if (launch_is_element (element, name))
      found = element;
  }
  return found;
}

static gboolean
apply_setting (LaunchAnalysis *self, const gchar *setting, GError **error)
{
  g_auto (GStrv) sides = g_strsplit (setting, "=", 2);
  gchar *dot = sides[0] && sides[1] ? strrchr (sides[0], '.') : NULL;
  g_auto (GValue) value = G_VALUE_INIT;

  if (!dot)
    return launch_fail (
        error, LAUNCH_BAD_ARGUMENT, _ ("%s: --set takes ELEMENT.PROPERTY=VALUE"), setting);
  *dot = '\0';

  GstElement *element = launch_analysis_find (self, sides[0]);
  GParamSpec *property = element ? find_property (element, dot + 1) : NULL;
  if (!property || !(property->flags & G_PARAM_WRITABLE))
    return launch_fail (error, LAUNCH_BAD_ARGUMENT,
        _ ("there is no element %s with a property %s to set"), sides[0], dot + 1);

  g_value_init (&value, property->value_type);
  if (G_VALUE_HOLDS_STRING (&value))
    g_value_set_string (&value, sides[1]);
  else if (!gst_value_deserialize_with_pspec (&value, sides[1], property) ||
      g_param_value_validate (property, &value))
    return launch_fail (
        error, LAUNCH_BAD_ARGUMENT, _ ("%s is no value for %s"), sides[1], property->name);
  g_object_set_property (G_OBJECT (element), property->name, &value);
  return TRUE;
}

static gboolean
stage_results (LaunchAnalysis *self, GstElement *writer, const gchar *name, GError **error)
{
  LaunchStagedFile *file = launch_staged_file_new (name, error);

  if (!file)
    return FALSE;
  g_ptr_array_add (self->results, file);
  g_object_set (writer, "location", file->path, NULL);
  return TRUE;
}

/* The files that an element names, such as its reference-location. */
static gboolean
add_files (LaunchAnalysis *self, GstElement *element, LaunchFiles *files, GError **error)
{
  const gboolean is_writer = launch_is_element (element, "cudavisionwriter");
  const gboolean writes = is_writer || GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SINK);
  guint count;
  g_autofree GParamSpec **properties =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    const gchar *name = properties[i]->name;
    g_autofree gchar *path = NULL;

    if (G_IS_PARAM_SPEC_STRING (properties[i]) && g_str_has_suffix (name, "location"))
      g_object_get (element, name, &path, NULL);
    if (!path)
      continue;
    if (!(writes ? launch_files_add_output : launch_files_add_input) (files, path, error) ||
        (is_writer && g_str_equal (name, "location") &&
            !stage_results (self, element, path, error)))
      return FALSE;
  }
  return TRUE;
}

LaunchAnalysis *
launch_analysis_new (
    const LaunchOptions *options, const gchar *results, LaunchFiles *files, GError **error)
{
  g_autoptr (LaunchAnalysis) self = g_new0 (LaunchAnalysis, 1);

  self->elements = g_ptr_array_new ();
  self->results = g_ptr_array_new_with_free_func ((GDestroyNotify) launch_staged_file_free);
  if (!(self->pipeline = parse (options->elements, results != NULL, error)))
    return NULL;

  g_autoptr (GstIterator) iterator = gst_bin_iterate_sorted (GST_BIN (self->pipeline));
  gst_iterator_foreach (iterator, collect_element, self->elements);
  self->first = launch_analysis_find (self, FIRST);
  self->last = launch_analysis_find (self, LAST);
  if (results)
    g_object_set (launch_analysis_find (self, WRITER), "location", results, NULL);

  for (gchar **setting = options->settings; setting && *setting; setting++) {
    if (!apply_setting (self, *setting, error))
      return NULL;
  }
  for (guint i = 0; i < self->elements->len; i++) {
    if (!add_files (self, self->elements->pdata[i], files, error))
      return NULL;
  }
  return g_steal_pointer (&self);
}

void
launch_analysis_free (LaunchAnalysis *self)
{
  /* The GPU's contexts last until the process ends: see end_process(). */
  static GList *contexts;

  if (self->pipeline)
    contexts = g_list_concat (gst_element_get_contexts (self->pipeline), contexts);
  g_ptr_array_unref (self->elements);
  g_ptr_array_unref (self->results);
  gst_clear_object (&self->pipeline);
  g_free (self);
}

GstPad *
launch_analysis_request_reference (LaunchAnalysis *self, GError **error)
{
  for (guint i = self->elements->len; i-- > 0;) {
    if (gst_element_get_pad_template (self->elements->pdata[i], "reference"))
      return gst_element_request_pad_simple (self->elements->pdata[i], "reference");
  }
  launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("none of the elements takes a reference"));
  return NULL;
}

gboolean
launch_is_gate (gpointer object)
{
  gboolean is_gate = FALSE;

  if (find_property (object, "fail-on-threshold"))
    g_object_get (object, "fail-on-threshold", &is_gate, NULL);
  return is_gate;
}

gboolean
launch_analysis_has_gate (const LaunchAnalysis *self)
{
  for (guint i = 0; i < self->elements->len; i++) {
    if (launch_is_gate (self->elements->pdata[i]))
      return TRUE;
  }
  return FALSE;
}

GstClockTime
launch_analysis_get_processing_time (const LaunchAnalysis *self)
{
  GstClockTime sum = 0;

  for (guint i = 0; i < self->elements->len; i++) {
    guint64 time = 0;

    if (find_property (self->elements->pdata[i], "processing-time"))
      g_object_get (self->elements->pdata[i], "processing-time", &time, NULL);
    sum += time;
  }
  return sum;
}

gchar *
launch_analysis_get_backend (const LaunchAnalysis *self)
{
  for (guint i = 0; i < self->elements->len; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (find_property (self->elements->pdata[i], "active-backend")) {
      g_object_get_property (self->elements->pdata[i], "active-backend", &value);
      return gst_value_serialize (&value);
    }
  }
  return NULL;
}
