/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The little that we use of libvips. It brings in a hundred megabytes of codecs, so it is loaded on
 * first use. Its images are GObjects. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

typedef struct
{
  gint (*init) (const gchar *program);
  gchar *(*error_buffer_copy) (void);
  const gchar *(*foreign_find_load) (const gchar *path);
  GObject *(*operation_new) (const gchar *name);
  gint (*object_set_from_string) (GObject *object, const gchar *options);
  gint (*object_build) (GObject *object);
  void (*object_unref_outputs) (GObject *object);
  GType (*image_get_typeof) (GObject *image, const gchar *field);
  void (*image_set_int) (GObject *image, const gchar *field, gint value);
  GObject *(*image_copy_memory) (GObject *image);
  gpointer (*image_write_to_memory) (GObject *image, gsize *size);
  gint (*image_get_page_height) (GObject *image);
  gint (*image_get_array_int) (GObject *image, const gchar *field, gint **values, gint *count);
  void (*image_invalidate_all) (GObject *image);
} GstCudaVisionVips;

/* Fails with GST_CORE_ERROR_MISSING_PLUGIN. */
const GstCudaVisionVips *gst_cuda_vision_vips_get (GError **error);

/* These need that to have succeeded. Returns: (transfer full) (nullable): the output of the
 * operation @name, with @value for its argument @input. It bypasses libvips's cache, which would
 * not notice that a file has changed. */
GObject *gst_cuda_vision_vips_run (
    const gchar *name, const gchar *input, gconstpointer value, const gchar *options);
/* Returns: (transfer full) (nullable): @loaded, which has sequential access, in memory. */
GObject *gst_cuda_vision_vips_decode (GObject *loaded);
/* The nick of an enum property of @image. */
const gchar *gst_cuda_vision_vips_get_nick (GObject *image, const gchar *property);

G_END_DECLS
