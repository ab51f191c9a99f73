/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/python/describe.h"

#include "cudavision/result.h"
#include "gst/export/json.h"

GstBuffer *
cudavision_python_get_buffer (GstMiniObject *frame)
{
  return GST_IS_SAMPLE (frame) ? gst_sample_get_buffer (GST_SAMPLE (frame)) : GST_BUFFER (frame);
}

static json_t *
describe_array (const GstStructure *array)
{
  json_t *shape = json_array ();
  gint side;

  if (gst_structure_get_int (array, "rows", &side))
    json_array_append_new (shape, json_integer (side));
  if (gst_structure_get_int (array, "columns", &side))
    json_array_append_new (shape, json_integer (side));
  return json_pack ("{ssso}", "type", gst_structure_get_string (array, "type"), "shape", shape);
}

static json_t *
describe_placement (const CudaVisionResult *result)
{
  gdouble matrix[9];

  if (!cudavision_result_get_placement (result, matrix))
    return json_null ();

  json_t *numbers = json_array ();
  for (gsize i = 0; i < G_N_ELEMENTS (matrix); i++)
    json_array_append_new (numbers, json_real (matrix[i]));
  return numbers;
}

static json_t *
describe_result (const CudaVisionResult *result)
{
  const GstStructure *fields = cudavision_result_get_fields (result);
  json_t *object = json_object ();

  for (gint i = 0; i < gst_structure_n_fields (fields); i++) {
    const gchar *name = gst_structure_nth_field_name (fields, i);
    const GValue *value = gst_structure_get_value (fields, name);

    if (GST_VALUE_HOLDS_STRUCTURE (value) &&
        gst_structure_has_name (gst_value_get_structure (value), "array"))
      json_object_set_new (object, name, describe_array (gst_value_get_structure (value)));
    else if (!G_VALUE_HOLDS_BOXED (value) && !G_VALUE_HOLDS_POINTER (value))
      json_object_set_new (object, name, gst_cuda_vision_json_from_scalar (value));
  }
  json_object_set_new (object, "placement", describe_placement (result));
  return object;
}

static void
describe_sample (json_t *line, GstSample *sample)
{
  const GstCaps *caps = gst_sample_get_caps (sample);
  const GstSegment *segment = gst_sample_get_segment (sample);
  const gchar *const sides[] = { "width", "height" };
  gint side;

  for (gsize i = 0; caps && i < G_N_ELEMENTS (sides); i++) {
    if (gst_structure_get_int (gst_caps_get_structure (caps, 0), sides[i], &side))
      json_object_set_new (line, sides[i], json_integer (side));
  }
  if (segment->format == GST_FORMAT_TIME) {
    json_object_set_new (line, "stream-time",
        gst_cuda_vision_json_from_time (gst_segment_to_stream_time (
            segment, GST_FORMAT_TIME, GST_BUFFER_PTS (gst_sample_get_buffer (sample)))));
  }
}

char *
cudavision_python_describe (GstMiniObject *frame)
{
  GstBuffer *buffer = cudavision_python_get_buffer (frame);
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, "GstCudaVisionMeta");
  const GstStructure *results = meta ? gst_custom_meta_get_structure (meta) : NULL;
  g_autoptr (json_t) line =
      json_pack ("{so}", "pts", gst_cuda_vision_json_from_time (GST_BUFFER_PTS (buffer)));

  if (GST_IS_SAMPLE (frame))
    describe_sample (line, GST_SAMPLE (frame));
  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);
    g_autoptr (CudaVisionResult) result = cudavision_result_new_from_buffer (buffer, key);

    if (result)
      json_object_set_new (line, key, describe_result (result));
  }
  return json_dumps (line, JSON_COMPACT);
}
