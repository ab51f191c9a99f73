/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavisionwriter: saves each frame's results as a line of JSON, .npy files or COLMAP's input. */
#include "gst/base/filter.h"
#include "gst/base/settings.h"
#include "gst/elements/elements.h"
#include "gst/export/colmap.h"
#include "gst/export/file.h"
#include "gst/export/folder.h"
#include "gst/export/json.h"
#include "gst/export/png.h"
#include "gst/meta/geometry.h"
#include "gst/meta/overlay.h"
#include "gst/meta/results.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_export_debug

#define FORMAT_VERSION 1

typedef struct
{
  gchar *location;
  gchar *arrays_location;
  gchar *colmap_location;
  gboolean png;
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
  GstCudaVisionFolder *arrays;
  guint64 frame;
  /* When the next frame is due, in running time, if none is dropped. */
  GstClockTime next_time;
  gboolean keeps_frames;
  gboolean warned_of_drawing;
};

static GArray *settings_table;

G_DEFINE_TYPE (GstCudaVisionWriter, gst_cuda_vision_writer, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudavisionwriter, "cudavisionwriter", GST_RANK_NONE, GST_TYPE_CUDA_VISION_WRITER);

/* Only where the picture has moved since it was analysed. Null is unknown. */
static void
add_placement (json_t *object, const GstStructure *result)
{
  GcvMatrix placement;
  const gboolean known = gst_cuda_vision_result_get_placement (result, &placement);

  if (known && gcv_matrix_equal (placement, GCV_MATRIX_IDENTITY))
    return;

  json_t *numbers = known ? json_array () : json_null ();
  for (gint i = 0; known && i < 9; i++)
    json_array_append_new (numbers, json_real (placement.m[i]));
  json_object_set_new (object, "placement", numbers);
}

/* From the gap in time, which also shows what a camera, a queue or a decoder has dropped. */
static json_int_t
count_dropped (GstCudaVisionWriter *self, const GstCudaVisionFrameState *state, GstClockTime time)
{
  const GstVideoInfo *info = state->info;
  const GstClockTime due = self->next_time;
  const GstClockTime duration = info->fps_n > 0
      ? gst_util_uint64_scale (GST_SECOND, info->fps_d, info->fps_n)
      : GST_BUFFER_DURATION (state->buffer);
  const gboolean is_timed =
      GST_CLOCK_TIME_IS_VALID (time) && GST_CLOCK_TIME_IS_VALID (duration) && duration > 0;

  self->next_time = is_timed ? time + duration : GST_CLOCK_TIME_NONE;
  if (!is_timed || !GST_CLOCK_TIME_IS_VALID (due) || time <= due)
    return 0;
  return (json_int_t) ((time - due + duration / 2) / duration);
}

static void
add_times (GstCudaVisionWriter *self, json_t *line, const GstCudaVisionFrameState *state)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  const GstClockTime pts = GST_BUFFER_PTS (state->buffer);
  GstClockTime stream_time = GST_CLOCK_TIME_NONE, running_time = GST_CLOCK_TIME_NONE;

  if (segment->format == GST_FORMAT_TIME) {
    stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, pts);
    running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, pts);
  }
  if (GST_CLOCK_TIME_IS_VALID (stream_time))
    json_object_set_new (line, "stream-time", gst_cuda_vision_json_from_time (stream_time));
  if (!self->keeps_frames)
    json_object_set_new (line, "dropped", json_integer (count_dropped (self, state, running_time)));
}

static gboolean
is_labels (const gchar *name)
{
  return g_str_equal (name, "labels") || g_str_equal (name, "objects");
}

/* Saves the arrays on the way, so that they are complete before a line names them. */
static gboolean
add_result (GstCudaVisionWriter *self, json_t *line, const gchar *key, const GstStructure *result,
    GError **error)
{
  json_t *object = json_object ();

  json_object_set_new (line, key, object);
  for (gint i = 0; i < gst_structure_n_fields (result); i++) {
    const gchar *name = gst_structure_nth_field_name (result, i);
    const GValue *value = gst_structure_get_value (result, name);
    GcvArray *array = gst_cuda_vision_result_get_array (result, name);

    if (gst_cuda_vision_value_is_scalar (value)) {
      json_object_set_new (object, name, gst_cuda_vision_json_from_scalar (value));
    } else if (array && self->active.arrays_location) {
      const gboolean as_png = self->active.png && is_labels (name);
      g_autofree gchar *file = g_strdup_printf (
          "%06" G_GUINT64_FORMAT "-%s-%s.%s", self->frame, key, name, as_png ? "png" : "npy");
      g_autofree gchar *path = g_build_filename (self->active.arrays_location, file, NULL);

      if (!gst_cuda_vision_folder_claim (self->arrays, file, error) ||
          !(as_png ? gst_cuda_vision_png_save_labels : gst_cuda_vision_file_save_npy) (
              path, array, error))
        return FALSE;
      json_object_set_new (object, name, json_string (path));
    }
  }
  add_placement (object, result);
  return TRUE;
}

static gboolean
write_line (GstCudaVisionWriter *self, const GstCudaVisionFrameState *state, GError **error)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (state->buffer);
  g_autoptr (json_t) line =
      json_pack ("{si sI so si si}", "version", FORMAT_VERSION, "frame", (json_int_t) self->frame,
          "pts", gst_cuda_vision_json_from_time (GST_BUFFER_PTS (state->buffer)), "width",
          state->info->width, "height", state->info->height);

  add_times (self, line, state);
  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);
    const GValue *result = gst_structure_get_value (results, key);

    if (GST_VALUE_HOLDS_STRUCTURE (result) &&
        !add_result (self, line, key, gst_value_get_structure (result), error))
      return FALSE;
  }

  g_autofree gchar *json = json_dumps (line, JSON_COMPACT);
  g_autofree gchar *text = g_strconcat (json, "\n", NULL);
  GST_LOG_OBJECT (self, "%s", json);
  return !self->lines || gst_cuda_vision_file_append (self->lines, text, strlen (text), error);
}

static gboolean
export_to_colmap (GstCudaVisionWriter *self, const GstCudaVisionFrameState *state, GError **error)
{
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (state->buffer);

  if (overlay && overlay->drawn_as_last && !self->warned_of_drawing) {
    self->warned_of_drawing = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        (_ ("An overlay is already drawn on the frames, and is saved with them. On the elements "
            "upstream, set overlay=none, or set draw=later and add a cudavisionoverlay further "
            "on.")),
        (NULL));
  }
  return gst_cuda_vision_colmap_add (self->colmap, self->frame, state->buffer, state->info, error);
}

static GstFlowReturn
gst_cuda_vision_writer_submit (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (filter);
  const gboolean can_wait = !gst_cuda_vision_filter_is_live (filter);

  if (can_wait != self->keeps_frames)
    gst_cuda_vision_filter_keep_frames (filter, can_wait);
  self->keeps_frames = can_wait;
  /* COLMAP gets the clean pixels. */
  state->draws_late |= self->colmap != NULL;
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_writer_collect (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (filter);

  if ((self->colmap && !export_to_colmap (self, state, error)) || !write_line (self, state, error))
    return FALSE;
  self->frame++;
  return TRUE;
}

static gboolean
check_settings (const Settings *settings, GError **error)
{
  if (!settings->location && !settings->arrays_location && !settings->colmap_location) {
    gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        _ ("There is nowhere to save the results: set location."));
    return FALSE;
  }
  if (settings->arrays_location && !g_utf8_validate (settings->arrays_location, -1, NULL)) {
    gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        _ ("arrays-location must be valid UTF-8, because it is named in JSON."));
    return FALSE;
  }
  return TRUE;
}

/* The folders come first, as the file may be in one. Nothing is emptied until all else is open, so
 * a start that fails loses no earlier results. */
static gboolean
open_outputs (GstCudaVisionWriter *self, GError **error)
{
  const Settings *settings = &self->active;

  if (settings->arrays_location &&
      !(self->arrays = gst_cuda_vision_folder_open (
            settings->arrays_location, GST_CUDA_VISION_FOLDER_ARRAYS, error)))
    return FALSE;
  if (settings->colmap_location && !gst_cuda_vision_make_folder (settings->colmap_location, error))
    return FALSE;
  if (settings->location && !(self->lines = gst_cuda_vision_file_open (settings->location, error)))
    return FALSE;
  if (settings->colmap_location &&
      !(self->colmap = gst_cuda_vision_colmap_open (settings->colmap_location, error)))
    return FALSE;
  return (!self->arrays || gst_cuda_vision_folder_empty (self->arrays, error)) &&
      (!self->lines || gst_cuda_vision_file_empty (self->lines, error));
}

static gboolean
close_outputs (GstCudaVisionWriter *self, GError **error)
{
  gboolean ok = !self->lines || gst_cuda_vision_file_close (g_steal_pointer (&self->lines), error);

  g_clear_pointer (&self->arrays, gst_cuda_vision_folder_free);
  if (self->colmap)
    ok = gst_cuda_vision_colmap_close (g_steal_pointer (&self->colmap), ok ? error : NULL) && ok;
  return ok;
}

static gboolean
gst_cuda_vision_writer_start (GstBaseTransform *transform)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (transform);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  gst_cuda_vision_settings_copy (settings_table, &self->active, &self->settings, sizeof (Settings));
  GST_OBJECT_UNLOCK (self);

  self->frame = 0;
  self->next_time = GST_CLOCK_TIME_NONE;
  self->keeps_frames = self->warned_of_drawing = FALSE;
  if (check_settings (&self->active, &error) && open_outputs (self, &error))
    return TRUE;
  close_outputs (self, NULL);
  gst_cuda_vision_post_error (self, error);
  return FALSE;
}

static gboolean
gst_cuda_vision_writer_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (transform);
  g_autoptr (GError) error = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS && self->colmap &&
      !gst_cuda_vision_colmap_flush (self->colmap, &error))
    gst_cuda_vision_post_error (self, error);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_writer_parent_class)
      ->sink_event (transform, event);
}

static gboolean
gst_cuda_vision_writer_stop (GstBaseTransform *transform)
{
  GstCudaVisionWriter *self = GST_CUDA_VISION_WRITER (transform);
  g_autoptr (GError) error = NULL;

  if (!close_outputs (self, &error))
    gst_cuda_vision_post_error (self, error);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_writer_parent_class)->stop (transform);
}

static void
gst_cuda_vision_writer_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_set (
      settings_table, &GST_CUDA_VISION_WRITER (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_cuda_vision_writer_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_get (
      settings_table, &GST_CUDA_VISION_WRITER (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_cuda_vision_writer_finalize (GObject *object)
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
  object_class->set_property = gst_cuda_vision_writer_set_property;
  object_class->get_property = gst_cuda_vision_writer_get_property;
  object_class->finalize = gst_cuda_vision_writer_finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_cuda_vision_writer_start;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cuda_vision_writer_sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cuda_vision_writer_stop;
  GST_CUDA_VISION_FILTER_CLASS (klass)->submit = gst_cuda_vision_writer_submit;
  GST_CUDA_VISION_FILTER_CLASS (klass)->collect = gst_cuda_vision_writer_collect;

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
  gst_cuda_vision_settings_install (settings_table, object_class, offsetof (Settings, png),
      g_param_spec_boolean ("png", "PNG",
          "Save labels and masks in arrays-location as PNG files, in place of .npy", FALSE,
          until_started));
}

static void
gst_cuda_vision_writer_init (GstCudaVisionWriter *self)
{
}
