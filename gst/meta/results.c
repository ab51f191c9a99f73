/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/array-memory.h"
#include "gst/meta/results.h"

#include <gst/video/video.h>

static void
take_structure (GstStructure *parent, const gchar *name, GstStructure *child)
{
  GValue value = G_VALUE_INIT;

  g_value_take_boxed (g_value_init (&value, GST_TYPE_STRUCTURE), child);
  gst_structure_take_value (parent, name, &value);
}

static const GstStructure *
peek_structure (const GstStructure *parent, const gchar *name)
{
  const GValue *value = gst_structure_get_value (parent, name);

  return value && GST_VALUE_HOLDS_STRUCTURE (value) ? gst_value_get_structure (value) : NULL;
}

void
gst_cuda_vision_buffer_edit_results (
    GstBuffer *buffer, void (*edit) (GstStructure *result, gconstpointer data), gconstpointer data)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_META_NAME);
  GstStructure *results = meta ? gst_custom_meta_get_structure (meta) : NULL;

  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);
    const GstStructure *result = peek_structure (results, key);

    if (result) {
      GstStructure *copy = gst_structure_copy (result);

      edit (copy, data);
      take_structure (results, key, copy);
    }
  }
}

/* Video filters take their output from a pool, and a copy is as large as its source. */
gboolean
gst_cuda_vision_buffer_is_encoding_of (GstBuffer *to, GstBuffer *from)
{
  const gsize size = gst_buffer_get_size (to);

  return !to->pool && !gst_buffer_get_video_meta (to) && size > 0 &&
      size != gst_buffer_get_size (from);
}

static void
keep_scalars (GstStructure *result, gconstpointer unused)
{
  for (gint i = gst_structure_n_fields (result) - 1; i >= 0; i--) {
    const gchar *name = gst_structure_nth_field_name (result, i);

    if (!gst_cuda_vision_value_is_scalar (gst_structure_get_value (result, name)))
      gst_structure_remove_field (result, name);
  }
}

static GstCustomMeta *
copy_results (GstBuffer *to, GstCustomMeta *meta, gboolean with_arrays)
{
  const GstStructure *results = gst_custom_meta_get_structure (meta);
  /* jpegenc copies metas twice, the first time to a buffer that is still empty. */
  GstCustomMeta *copy = gst_buffer_get_custom_meta (to, GST_CUDA_VISION_META_NAME);

  if (!copy)
    copy = gst_buffer_add_custom_meta (to, GST_CUDA_VISION_META_NAME);
  for (gint i = 0; i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);

    gst_structure_set_value (
        gst_custom_meta_get_structure (copy), key, gst_structure_get_value (results, key));
  }
  if (!with_arrays)
    gst_cuda_vision_buffer_edit_results (to, keep_scalars, NULL);
  return copy;
}

static gboolean
transform_meta (GstBuffer *to, GstCustomMeta *meta, GstBuffer *from, GQuark type, gpointer data,
    gpointer user_data)
{
  if (!GST_META_TRANSFORM_IS_COPY (type))
    return FALSE;
  copy_results (to, meta, !gst_cuda_vision_buffer_is_encoding_of (to, from));
  return TRUE;
}

#if GST_CHECK_VERSION(1, 24, 0)
static GstMetaSerializeFunction serialise_custom_meta;

/* GStreamer would download each array, and spell it in hexadecimal. */
static gboolean
serialise_scalars (const GstMeta *meta, GstByteArrayInterface *data, guint8 *version)
{
  g_autoptr (GstBuffer) holder = gst_buffer_new ();

  return serialise_custom_meta (
      &copy_results (holder, (GstCustomMeta *) meta, FALSE)->meta, data, version);
}
#endif

void
gst_cuda_vision_results_register (void)
{
  /* Untagged, because nvcodec's filters drop any meta that has tags. */
  static const gchar *tags[] = { NULL };
  G_GNUC_UNUSED GstMetaInfo *info = (GstMetaInfo *) gst_meta_register_custom (
      GST_CUDA_VISION_META_NAME, tags, transform_meta, NULL, NULL);

#if GST_CHECK_VERSION(1, 24, 0)
  /* A custom meta cannot be registered with a serialiser of its own. */
  serialise_custom_meta = info->serialize_func;
  info->serialize_func = serialise_scalars;
#endif
}

gboolean
gst_cuda_vision_buffer_set_result (GstBuffer *buffer, const gchar *name, GstStructure *result)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_META_NAME);

  if (!meta)
    meta = gst_buffer_add_custom_meta (buffer, GST_CUDA_VISION_META_NAME);

  GstStructure *results = gst_custom_meta_get_structure (meta);
  const gboolean is_new = !gst_structure_has_field (results, name);
  /* So that the order of the fields stays that of the elements. */
  gst_structure_remove_field (results, name);
  take_structure (results, name, result);
  return is_new;
}

const GstStructure *
gst_cuda_vision_buffer_get_results (GstBuffer *buffer)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_META_NAME);

  return meta ? gst_custom_meta_get_structure (meta) : NULL;
}

const GstStructure *
gst_cuda_vision_results_find (
    const GstStructure *results, const gchar *algorithm, const gchar *name)
{
  for (gint i = results ? gst_structure_n_fields (results) - 1 : -1; i >= 0; i--) {
    const gchar *key = gst_structure_nth_field_name (results, i);
    const GstStructure *result = peek_structure (results, key);

    if (result && gst_structure_has_name (result, algorithm) && (!name || g_str_equal (key, name)))
      return result;
  }
  return NULL;
}

void
gst_cuda_vision_result_set_array (GstStructure *result, const gchar *name, GcvArray *array)
{
  if (!array)
    return;

  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, gst_cuda_vision_array_memory_new (array));

  GstStructure *field = gst_structure_new ("array", "buffer", GST_TYPE_BUFFER, buffer, "type",
      G_TYPE_STRING, gcv_type_get_name (array->type), "rows", G_TYPE_INT, array->rows, NULL);
  if (array->dimensions == 2)
    gst_structure_set (field, "columns", G_TYPE_INT, array->columns, NULL);
  take_structure (result, name, field);
}

GcvArray *
gst_cuda_vision_result_get_array (const GstStructure *result, const gchar *name)
{
  const GstStructure *field = peek_structure (result, name);
  const GValue *value = field ? gst_structure_get_value (field, "buffer") : NULL;
  GstBuffer *buffer = value && GST_VALUE_HOLDS_BUFFER (value) ? gst_value_get_buffer (value) : NULL;

  if (!buffer || gst_buffer_n_memory (buffer) != 1)
    return NULL;
  return gst_cuda_vision_array_memory_get_array (gst_buffer_peek_memory (buffer, 0));
}

void
gst_cuda_vision_result_set_numbers (
    GstStructure *result, const gchar *name, const gdouble *numbers, gint count)
{
  GValue list = G_VALUE_INIT;

  gst_value_array_init (&list, count);
  for (gint i = 0; i < count; i++) {
    GValue number = G_VALUE_INIT;

    g_value_set_double (g_value_init (&number, G_TYPE_DOUBLE), numbers[i]);
    gst_value_array_append_and_take_value (&list, &number);
  }
  gst_structure_take_value (result, name, &list);
}

gboolean
gst_cuda_vision_value_is_scalar (const GValue *value)
{
  const GType type = G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value));

  return (type >= G_TYPE_BOOLEAN && type <= G_TYPE_STRING) || GST_VALUE_HOLDS_ARRAY (value);
}
