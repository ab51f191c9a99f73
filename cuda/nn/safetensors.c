/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/error.h"
#include "cuda/nn/half.h"
#include "cuda/nn/safetensors.h"

#include <glib/gi18n-lib.h>
#include <json-glib/json-glib.h>

/* The header is an object of objects of lists. The parser recurses, and would run out of stack. */
#define DEEPEST_NESTING 8

#define FAIL(error, ...) (gcv_refuse (error, __VA_ARGS__), NULL)

struct _GcvSafetensors
{
  JsonObject *header;
  const guint8 *data;
  gsize data_size;
};

/* Outside strings, this also rules out json-glib's extensions, in which brackets could hide. */
static gboolean
is_shallow_json (const gchar *text, gsize length)
{
  gboolean quoted = FALSE;
  gint depth = 0;

  for (gsize i = 0; i < length; i++) {
    if (text[i] == '"')
      quoted = !quoted;
    else if (quoted)
      i += text[i] == '\\';
    else if (text[i] == '{' || text[i] == '[')
      depth++;
    else if (text[i] == '}' || text[i] == ']')
      depth--;
    else if (!strchr (" \t\r\n,:+-.0123456789Eeaflnrstu", text[i]))
      return FALSE;
    if (depth < 0 || depth > DEEPEST_NESTING)
      return FALSE;
  }
  return depth == 0 && !quoted;
}

static JsonObject *
parse_header (const gchar *text, gsize length)
{
  g_autoptr (JsonParser) parser = json_parser_new ();

  if (length == 0 || text[0] != '{' || !g_utf8_validate_len (text, length, NULL) ||
      !is_shallow_json (text, length) ||
      !json_parser_load_from_data (parser, text, (gssize) length, NULL))
    return NULL;

  JsonNode *root = json_parser_get_root (parser);
  return root && JSON_NODE_HOLDS_OBJECT (root) ? json_node_dup_object (root) : NULL;
}

GcvSafetensors *
gcv_safetensors_new (const guint8 *bytes, gsize size, GError **error)
{
  guint64 length;

  if (size < sizeof length)
    return FAIL (error, _ ("it is truncated before its header"));
  memcpy (&length, bytes, sizeof length);
  length = GUINT64_FROM_LE (length);
  bytes += sizeof length;
  size -= sizeof length;
  if (length > size)
    return FAIL (error, _ ("it is truncated within its header, or is not a safetensors file"));

  JsonObject *header = parse_header ((const gchar *) bytes, length);
  if (!header)
    return FAIL (error, _ ("its header is not the JSON object of a safetensors file"));

  GcvSafetensors *file = g_new (GcvSafetensors, 1);
  *file = (GcvSafetensors){ header, bytes + length, size - length };
  return file;
}

void
gcv_safetensors_free (GcvSafetensors *file)
{
  json_object_unref (file->header);
  g_free (file);
}

guint
gcv_safetensors_count (const GcvSafetensors *file)
{
  return json_object_get_size (file->header) -
      json_object_has_member (file->header, "__metadata__");
}

/* NULL unless the member is a list of integers that are not negative. */
static JsonArray *
get_sizes (JsonObject *entry, const gchar *name)
{
  JsonNode *node = json_object_get_member (entry, name);
  JsonArray *list = node && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  for (guint i = 0; list && i < json_array_get_length (list); i++) {
    JsonNode *element = json_array_get_element (list, i);

    if (json_node_get_value_type (element) != G_TYPE_INT64 || json_node_get_int (element) < 0)
      return NULL;
  }
  return list;
}

static gboolean
check_shape (const gchar *name, JsonArray *found, const gint *wanted, GError **error)
{
  g_autoptr (GString) found_text = g_string_new (NULL);
  g_autoptr (GString) wanted_text = g_string_new (NULL);

  for (guint i = 0; i < json_array_get_length (found); i++) {
    g_string_append_printf (
        found_text, "%s%" G_GINT64_FORMAT, i ? ", " : "", json_array_get_int_element (found, i));
  }
  for (guint i = 0; wanted[i]; i++)
    g_string_append_printf (wanted_text, "%s%d", i ? ", " : "", wanted[i]);
  if (g_string_equal (found_text, wanted_text))
    return TRUE;

  gcv_refuse (
      error, _ ("tensor %s has the shape [%s], not [%s]"), name, found_text->str, wanted_text->str);
  return FALSE;
}

static gfloat
read_value (const guint8 *at, gsize value_size)
{
  guint32 bits = 0;
  gfloat value;

  for (gsize i = 0; i < value_size; i++)
    bits |= (guint32) at[i] << 8 * i;
  memcpy (&value, &bits, sizeof value);
  return value_size == sizeof value ? value : gcv_half_to_float ((guint16) bits);
}

static gfloat *
read_values (const gchar *name, const guint8 *data, gsize count, gsize value_size, GError **error)
{
  g_autofree gfloat *values = g_new (gfloat, count);

  for (gsize i = 0; i < count; i++) {
    values[i] = read_value (data + i * value_size, value_size);
    if (isnan (values[i]))
      return FAIL (error, _ ("tensor %s holds NaN"), name);
    if (fabsf (values[i]) > GCV_HALF_MAX)
      return FAIL (error, _ ("tensor %s holds a value that is infinite in half precision"), name);
  }
  return g_steal_pointer (&values);
}

gfloat *
gcv_safetensors_read (
    const GcvSafetensors *file, const gchar *name, const gint *shape, GError **error)
{
  JsonNode *node = json_object_get_member (file->header, name);

  if (!node || !JSON_NODE_HOLDS_OBJECT (node))
    return FAIL (error, _ ("tensor %s is missing"), name);

  JsonObject *entry = json_node_get_object (node);
  JsonArray *found_shape = get_sizes (entry, "shape"), *offsets = get_sizes (entry, "data_offsets");
  JsonNode *type_node = json_object_get_member (entry, "dtype");
  if (!found_shape || !offsets || json_array_get_length (offsets) != 2 || !type_node ||
      json_node_get_value_type (type_node) != G_TYPE_STRING)
    return FAIL (error, _ ("tensor %s lacks a valid dtype, shape or data_offsets"), name);

  const gchar *type = json_node_get_string (type_node);
  const gsize value_size = g_str_equal (type, "F16") ? 2 : 4;
  if (!g_str_equal (type, "F16") && !g_str_equal (type, "F32"))
    return FAIL (error, _ ("tensor %s has the type %s, not F16 or F32"), name, type);
  if (!check_shape (name, found_shape, shape, error))
    return NULL;

  const guint64 begin = json_array_get_int_element (offsets, 0);
  const guint64 end = json_array_get_int_element (offsets, 1);
  gsize count = 1;
  while (*shape)
    count *= *shape++;
  if (end < begin || end - begin != count * value_size)
    return FAIL (error, _ ("the data_offsets of tensor %s do not fit its shape"), name);
  if (end > file->data_size)
    return FAIL (error, _ ("it is truncated before the end of tensor %s"), name);
  return read_values (name, file->data + begin, count, value_size, error);
}
