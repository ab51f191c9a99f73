/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavisionwriter: saves each frame's results as a line of JSON, and their arrays as .npy files.
 */
#include "gst/gstcudavisioncolmap.h"
#include "gst/gstcudavisionelements.h"
#include "gst/gstcudavisionfile.h"
#include "gst/gstcudavisionfilter.h"
#include "gst/gstcudavisionresults.h"
#include "gst/gstcudavisionsettings.h"

#include <glib/gi18n-lib.h>
#include <json-glib/json-glib.h>

#define FORMAT_VERSION 1

typedef struct
{
  gchar *location;
  gchar *arrays_location;
  gchar *colmap_location;
} Settings;

#define GST_TYPE_CUDA_VISION_WRITER (gst_cuda_vision_writer_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaVisionWriter, gst_cuda_vision_writer, GST, CUDA_VISION_WRITER, GstCudaVisionFilter)

struct _GstCudaVisionWriter
{
  GstCudaVisionFilter parent;

  /* Under the object lock. */
  Settings settings;

  /* As they were at the start. */
  Settings active;
  GstCudaVisionFile *lines;
  GstCudaVisionColmap *colmap;
  guint64 frame;
};

static GArray *settings_table;

G_DEFINE_TYPE (GstCudaVisionWriter, gst_cuda_vision_writer, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudavisionwriter, "cudavisionwriter", GST_RANK_NONE, GST_TYPE_CUDA_VISION_WRITER);

static void
add_time (JsonBuilder *json, GstClockTime time)
{
  if (GST_CLOCK_TIME_IS_VALID (time))
    json_builder_add_int_value (json, (gint64) time);
  else
    json_builder_add_null_value (json);
}

static void
add_plain_value (JsonBuilder *json, const GValue *value)
{
  GValue converted = G_VALUE_INIT;

  if (G_VALUE_HOLDS_BOOLEAN (value)) {
    json_builder_add_boolean_value (json, g_value_get_boolean (value));
  } else if (G_VALUE_HOLDS_STRING (value)) {
    json_builder_add_string_value (json, g_value_get_string (value));
  } else if (G_VALUE_HOLDS_ENUM (value) || G_VALUE_HOLDS_FLAGS (value)) {
    g_autofree gchar *nick = gst_value_serialize (value);

    json_builder_add_string_value (json, nick);
  } else if (G_VALUE_HOLDS_UINT64 (value)) {
    add_time (json, g_value_get_uint64 (value));
  } else if (G_VALUE_HOLDS_FLOAT (value) || G_VALUE_HOLDS_DOUBLE (value)) {
    g_value_transform (value, g_value_init (&converted, G_TYPE_DOUBLE));
    if (isfinite (g_value_get_double (&converted)))
      json_builder_add_double_value (json, g_value_get_double (&converted));
    else
      json_builder_add_null_value (json);
  } else {
    g_value_transform (value, g_value_init (&converted, G_TYPE_INT64));
    json_builder_add_int_value (json, g_value_get_int64 (&converted));
  }
}

static void
add_scalar (JsonBuilder *json, const GValue *value)
{
  if (!GST_VALUE_HOLDS_ARRAY (value)) {
    add_plain_value (json, value);
    return;
  }
  json_builder_begin_array (json);
  for (guint i = 0; i < gst_value_array_get_size (value); i++)
    add_plain_value (json, gst_value_array_get_value (value, i));
  json_builder_end_array (json);
}

/* Saves the arrays on the way, so that they are complete before a line names them. */
static gboolean
add_result (GstCudaVisionWriter *self, JsonBuilder *json, const gchar *key,
    const GstStructure *result, GError **error)
{
  json_builder_begin_object (json_builder_set_member_name (json, key));
  for (gint i = 0; i < gst_structure_n_fields (result); i++) {
    const gchar *name = gst_structure_nth_field_name (result, i);
    const GValue *value = gst_structure_get_value (result, name);
    GcvArray *array = gst_cuda_vision_result_get_array (result, name);

    if (gst_cuda_vision_value_is_scalar (value)) {
      add_scalar (json_builder_set_member_name (json, name), value);
    } else if (array && self->active.arrays_location) {
      g_autofree gchar *file =
          g_strdup_printf ("%06" G_GUINT64_FORMAT "-%s-%s.npy", self->frame, key, name);
      g_autofree gchar *path = g_build_filename (self->active.arrays_location, file, NULL);

      if (!gst_cuda_vision_file_save_npy (path, array, error))
        return FALSE;
      json_builder_add_string_value (json_builder_set_member_name (json, name), path);
    }
  }
  json_builder_end_object (json);
  return TRUE;
}

static gboolean
write_line (GstCudaVisionWriter *self, const GstCudaVisionPassage *passage, GError **error)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (passage->buffer);
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());

  json_builder_add_int_value (json_builder_set_member_name (json, "version"), FORMAT_VERSION);
  json_builder_add_int_value (json_builder_set_member_name (json, "frame"), (gint64) self->frame);
  add_time (json_builder_set_member_name (json, "pts"), GST_BUFFER_PTS (passage->buffer));
  json_builder_add_int_value (json_builder_set_member_name (json, "width"), passage->info->width);
  json_builder_add_int_value (json_builder_set_member_name (json, "height"), passage->info->height);
  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);
    const GValue *result = gst_structure_get_value (results, key);

    if (GST_VALUE_HOLDS_STRUCTURE (result) &&
        !add_result (self, json, key, gst_value_get_structure (result), error))
      return FALSE;
  }
  if (!self->lines)
    return TRUE;

  g_autoptr (JsonNode) root = json_builder_get_root (json_builder_end_object (json));
  g_autofree gchar *line = json_to_string (root, FALSE);
  const gsize length = strlen (line);
  line[length] = '\n';
  return gst_cuda_vision_file_append (self->lines, line, length + 1, error);
}

static GstFlowReturn
process (GstCudaVisionFilter *filter, GstCudaVisionPassage *passage, GError **error)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (filter);

  if (self->colmap &&
      !gst_cuda_vision_colmap_add (
          self->colmap, self->frame, passage->buffer, passage->info, error))
    return GST_FLOW_ERROR;
  if (!write_line (self, passage, error))
    return GST_FLOW_ERROR;
  self->frame++;
  return GST_FLOW_OK;
}

/* The file comes last, so that a start that fails has not emptied it. */
static gboolean
open_outputs (GstCudaVisionWriter *self, GError **error)
{
  const Settings *settings = &self->active;

  if (!settings->location && !settings->arrays_location && !settings->colmap_location) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        _ ("There is nowhere to save the results: set location."));
    return FALSE;
  }
  if (settings->arrays_location && !g_utf8_validate (settings->arrays_location, -1, NULL)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        _ ("arrays-location must be valid UTF-8, because it is named in JSON."));
    return FALSE;
  }
  if (settings->arrays_location && !gst_cuda_vision_make_folder (settings->arrays_location, error))
    return FALSE;
  if (settings->colmap_location &&
      !(self->colmap = gst_cuda_vision_colmap_open (settings->colmap_location, error)))
    return FALSE;
  return !settings->location ||
      (self->lines = gst_cuda_vision_file_open (settings->location, error));
}

static gboolean
start (GstBaseTransform *transform)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (transform);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  gst_cuda_vision_settings_copy (settings_table, &self->active, &self->settings, sizeof (Settings));
  GST_OBJECT_UNLOCK (self);

  self->frame = 0;
  if (open_outputs (self, &error))
    return TRUE;
  if (self->colmap)
    gst_cuda_vision_colmap_close (g_steal_pointer (&self->colmap), NULL);
  gst_cuda_vision_post_error (self, error);
  return FALSE;
}

static gboolean
stop (GstBaseTransform *transform)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (transform);
  g_autoptr (GError) error = NULL;

  if (self->lines && !gst_cuda_vision_file_close (g_steal_pointer (&self->lines), &error))
    gst_cuda_vision_post_error (self, error);
  g_clear_error (&error);
  if (self->colmap && !gst_cuda_vision_colmap_close (g_steal_pointer (&self->colmap), &error))
    gst_cuda_vision_post_error (self, error);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_writer_parent_class)->stop (transform);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_set (
      settings_table, &GST_CUDA_VISION_WRITER (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_get (
      settings_table, &GST_CUDA_VISION_WRITER (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

static void
finalize (GObject *object)
{
  gst_cuda_vision_settings_clear (settings_table, &GST_CUDA_VISION_WRITER (object)->settings);
  gst_cuda_vision_settings_clear (settings_table, &GST_CUDA_VISION_WRITER (object)->active);
  G_OBJECT_CLASS (gst_cuda_vision_writer_parent_class)->finalize (object);
}

static void
gst_cuda_vision_writer_class_init (GstCudaVisionWriterClass *klass)
{
  const GParamFlags until_started = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA vision writer",
      "Filter/Analyzer/Video", "Saves the results of cudavision elements, and passes the video on",
      GST_CUDA_VISION_AUTHOR);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->start = start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  GST_CUDA_VISION_FILTER_CLASS (klass)->process = process;

  settings_table = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionSetting));
  gst_cuda_vision_settings_install (settings_table, object_class, offsetof (Settings, location),
      g_param_spec_string ("location", "Location",
          "The JSON Lines file, with a line for each frame. An existing one is replaced", NULL,
          until_started));
  gst_cuda_vision_settings_install (settings_table, object_class,
      offsetof (Settings, arrays_location),
      g_param_spec_string ("arrays-location", "Arrays location",
          "A folder, created if missing, in which each array is saved as a .npy file", NULL,
          until_started));
  gst_cuda_vision_settings_install (settings_table, object_class,
      offsetof (Settings, colmap_location),
      g_param_spec_string ("colmap-location", "COLMAP location",
          "A folder, created if missing, for frames, features and matches that COLMAP imports",
          NULL, until_started));
}

static void
gst_cuda_vision_writer_init (GstCudaVisionWriter *self)
{
}
