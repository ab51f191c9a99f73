/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/settings.h"

#define FOR_EACH_TYPE(X) \
  X (G_TYPE_BOOLEAN, gboolean, boolean) \
  X (G_TYPE_INT, gint, int) \
  X (G_TYPE_UINT, guint, uint) \
  X (G_TYPE_INT64, gint64, int64) \
  X (G_TYPE_UINT64, guint64, uint64) \
  X (G_TYPE_FLOAT, gfloat, float) \
  X (G_TYPE_DOUBLE, gdouble, double) \
  X (G_TYPE_ENUM, gint, enum) \
  X (G_TYPE_FLAGS, guint, flags)

static const GstCudaVisionSetting *
get_setting (const GArray *table, guint id)
{
  return &g_array_index (table, GstCudaVisionSetting, id - 1);
}

void
gst_cuda_vision_settings_install (
    GArray *table, GObjectClass *klass, gsize offset, GParamSpec *pspec)
{
  const GstCudaVisionSetting setting = { pspec, offset };
  const GType type = pspec->value_type;

  if (!(pspec->flags & G_PARAM_READWRITE)) {
    pspec->flags |= G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING;
    if ((type >= G_TYPE_INT && type <= G_TYPE_UINT64) || type == G_TYPE_FLOAT ||
        type == G_TYPE_DOUBLE)
      pspec->flags |= GST_PARAM_CONTROLLABLE;
  }
  g_array_append_val (table, setting);
  g_object_class_install_property (klass, table->len, pspec);
}

void
gst_cuda_vision_settings_set (const GArray *table, gpointer settings, guint id, const GValue *value)
{
  gpointer field = G_STRUCT_MEMBER_P (settings, get_setting (table, id)->offset);

  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
#define STORE(gtype, Type, name) \
  case gtype: \
    *(Type *) field = g_value_get_##name (value); \
    break;
    FOR_EACH_TYPE (STORE)
    case G_TYPE_STRING:
      g_free (*(gchar **) field);
      *(gchar **) field = g_value_dup_string (value);
      break;
    default:
      ((gint *) field)[0] = gst_value_get_fraction_numerator (value);
      ((gint *) field)[1] = gst_value_get_fraction_denominator (value);
  }
}

void
gst_cuda_vision_settings_get (const GArray *table, gconstpointer settings, guint id, GValue *value)
{
  gconstpointer field = G_STRUCT_MEMBER_P (settings, get_setting (table, id)->offset);

  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
#define LOAD(gtype, Type, name) \
  case gtype: \
    g_value_set_##name (value, *(const Type *) field); \
    break;
    FOR_EACH_TYPE (LOAD)
    case G_TYPE_STRING:
      g_value_set_string (value, *(gchar *const *) field);
      break;
    default:
      gst_value_set_fraction (value, ((const gint *) field)[0], ((const gint *) field)[1]);
  }
}

GSList *
gst_cuda_vision_settings_compare (const GArray *table, gconstpointer a, gconstpointer b)
{
  GSList *changed = NULL;

  for (guint id = table->len; id > 0; id--) {
    GParamSpec *pspec = get_setting (table, id)->pspec;
    g_auto (GValue) in_a = G_VALUE_INIT;
    g_auto (GValue) in_b = G_VALUE_INIT;

    gst_cuda_vision_settings_get (table, a, id, g_value_init (&in_a, pspec->value_type));
    gst_cuda_vision_settings_get (table, b, id, g_value_init (&in_b, pspec->value_type));
    if (g_param_values_cmp (pspec, &in_a, &in_b) != 0)
      changed = g_slist_prepend (changed, pspec);
  }
  return changed;
}

void
gst_cuda_vision_settings_init (const GArray *table, gpointer settings)
{
  for (guint id = 1; id <= table->len; id++) {
    gst_cuda_vision_settings_set (
        table, settings, id, g_param_spec_get_default_value (get_setting (table, id)->pspec));
  }
}

static gchar **
get_string_field (const GArray *table, gpointer settings, guint id)
{
  const GstCudaVisionSetting *setting = get_setting (table, id);

  return G_IS_PARAM_SPEC_STRING (setting->pspec) ? G_STRUCT_MEMBER_P (settings, setting->offset)
                                                 : NULL;
}

void
gst_cuda_vision_settings_copy (const GArray *table, gpointer to, gconstpointer from, gsize size)
{
  gst_cuda_vision_settings_clear (table, to);
  memcpy (to, from, size);
  for (guint id = 1; id <= table->len; id++) {
    gchar **string = get_string_field (table, to, id);

    if (string)
      *string = g_strdup (*string);
  }
}

void
gst_cuda_vision_settings_clear (const GArray *table, gpointer settings)
{
  for (guint id = 1; id <= table->len; id++) {
    gchar **string = get_string_field (table, settings, id);

    if (string)
      g_clear_pointer (string, g_free);
  }
}
