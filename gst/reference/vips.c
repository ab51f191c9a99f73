/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/vips.h"

#include <glib/gi18n-lib.h>
#include <gmodule.h>
#include <gst/gst.h>

#define LIBRARY "libvips.so.42"

static GstCudaVisionVips vips;

/* Returns NULL, or the reason for failing. */
static gpointer
load (gpointer unused)
{
  GModule *module = g_module_open (LIBRARY, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);

#define FIND(name) g_module_symbol (module, "vips_" #name, (gpointer *) &vips.name)
  if (!module || !FIND (init) || !FIND (error_buffer_copy) || !FIND (foreign_find_load) ||
      !FIND (operation_new) || !FIND (object_set_from_string) || !FIND (object_build) ||
      !FIND (object_unref_outputs) || !FIND (image_get_typeof) || !FIND (image_write_to_memory) ||
      !FIND (image_get_page_height) || !FIND (image_get_array_int) ||
      !FIND (image_invalidate_all) || !FIND (image_set_int) || !FIND (image_copy_memory))
    return g_strdup (g_module_error ());

  g_module_make_resident (module);
  return vips.init (PACKAGE) == 0 ? NULL : vips.error_buffer_copy ();
}

const GstCudaVisionVips *
gst_cuda_vision_vips_get (GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const gchar *failure = g_once (&once, load, NULL);

  if (!failure)
    return &vips;
  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
      _ ("Image files are read with libvips, which could not be loaded: %s"), failure);
  return NULL;
}

GObject *
gst_cuda_vision_vips_run (
    const gchar *name, const gchar *input, gconstpointer value, const gchar *options)
{
  g_autoptr (GObject) operation = vips.operation_new (name);
  GObject *output = NULL;

  if (!operation)
    return NULL;
  g_object_set (operation, input, value, NULL);
  if ((!options || vips.object_set_from_string (operation, options) == 0) &&
      vips.object_build (operation) == 0)
    g_object_get (operation, "out", &output, NULL);
  vips.object_unref_outputs (operation);
  return output;
}

/* On one thread: with several, libvips 8.14 and 8.15 may miss an error in the last rows. */
GObject *
gst_cuda_vision_vips_decode (GObject *loaded)
{
  vips.image_set_int (loaded, "concurrency", 1);
  return vips.image_copy_memory (loaded);
}

const gchar *
gst_cuda_vision_vips_get_nick (GObject *image, const gchar *property)
{
  const GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (image), property);
  gint number;

  g_object_get (image, property, &number, NULL);

  const GEnumValue *value = g_enum_get_value (G_PARAM_SPEC_ENUM (spec)->enum_class, number);
  return value ? value->value_nick : "";
}
