/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/error.h"
#include "cuda/nn/half.h"
#include "cuda/nn/safetensors.h"

#include <glib/gi18n-lib.h>

#define FAIL(error, ...) (gcv_refuse (error, __VA_ARGS__), NULL)

struct _GcvSafetensors
{
  GBytes *source;
  json_t *header;
  const guint8 *data;
  gsize data_size;
};

GcvSafetensors *
gcv_safetensors_new (GBytes *source, GError **error)
{
  gsize size;
  const guint8 *bytes = g_bytes_get_data (source, &size);
  guint64 length;

  if (size < sizeof length)
    return FAIL (error, _ ("it is truncated before its header"));
  memcpy (&length, bytes, sizeof length);
  length = GUINT64_FROM_LE (length);
  bytes += sizeof length;
  size -= sizeof length;
  if (length > size)
    return FAIL (error, _ ("it is truncated within its header, or is not a safetensors file"));

  json_t *header = json_loadb ((const gchar *) bytes, length, 0, NULL);
  if (!json_is_object (header)) {
    json_decref (header);
    return FAIL (error, _ ("its header is not the JSON object of a safetensors file"));
  }

  GcvSafetensors *file = g_new (GcvSafetensors, 1);
  *file = (GcvSafetensors){ source, header, bytes + length, size - length };
  return file;
}

void
gcv_safetensors_free (GcvSafetensors *file)
{
  json_decref (file->header);
  g_free (file);
}

GBytes *
gcv_safetensors_get_bytes (const GcvSafetensors *file)
{
  return file->source;
}

const gchar *
gcv_safetensors_get_metadata (const GcvSafetensors *file, const gchar *key)
{
  return json_string_value (json_object_get (json_object_get (file->header, "__metadata__"), key));
}

guint
gcv_safetensors_count (const GcvSafetensors *file)
{
  return json_object_size (file->header) - (json_object_get (file->header, "__metadata__") != NULL);
}

static gint64
get_integer (const json_t *list, gsize index)
{
  return json_integer_value (json_array_get (list, index));
}

/* NULL unless the member is a list of integers that are not negative. */
static const json_t *
get_sizes (const json_t *entry, const gchar *name)
{
  const json_t *list = json_object_get (entry, name);

  for (gsize i = 0; i < json_array_size (list); i++) {
    if (!json_is_integer (json_array_get (list, i)) || get_integer (list, i) < 0)
      return NULL;
  }
  return json_is_array (list) ? list : NULL;
}

static gboolean
check_shape (const gchar *name, const json_t *found, const gint *wanted, GError **error)
{
  g_autoptr (GString) found_text = g_string_new (NULL);
  g_autoptr (GString) wanted_text = g_string_new (NULL);

  for (guint i = 0; i < json_array_size (found); i++) {
    g_string_append_printf (
        found_text, "%s%" G_GINT64_FORMAT, i ? ", " : "", get_integer (found, i));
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
  const json_t *entry = json_object_get (file->header, name);

  if (!json_is_object (entry))
    return FAIL (error, _ ("tensor %s is missing"), name);

  const json_t *found_shape = get_sizes (entry, "shape"),
               *offsets = get_sizes (entry, "data_offsets");
  const gchar *type = json_string_value (json_object_get (entry, "dtype"));
  if (!found_shape || json_array_size (offsets) != 2 || !type)
    return FAIL (error, _ ("tensor %s lacks a valid dtype, shape or data_offsets"), name);

  const gsize value_size = g_str_equal (type, "F16") ? 2 : 4;
  if (!g_str_equal (type, "F16") && !g_str_equal (type, "F32"))
    return FAIL (error, _ ("tensor %s has the type %s, not F16 or F32"), name, type);
  if (!check_shape (name, found_shape, shape, error))
    return NULL;

  const guint64 begin = get_integer (offsets, 0);
  const guint64 end = get_integer (offsets, 1);
  gsize count = 1;
  while (*shape)
    count *= *shape++;
  if (end < begin || end - begin != count * value_size)
    return FAIL (error, _ ("the data_offsets of tensor %s do not fit its shape"), name);
  if (end > file->data_size)
    return FAIL (error, _ ("it is truncated before the end of tensor %s"), name);
  return read_values (name, file->data + begin, count, value_size, error);
}
