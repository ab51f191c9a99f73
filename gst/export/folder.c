/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/export/folder.h"

#include "gst/common.h"
#include "gst/export/file.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

static const struct
{
  const gchar *list, *names;
  const gchar *subfolders[4];
} kinds[] = {
  [GST_CUDA_VISION_FOLDER_ARRAYS] = { ".cudavision-arrays", "^[0-9]{6,}-.+-.+[.](npy|png)$",
      { "" } },
  [GST_CUDA_VISION_FOLDER_COLMAP] = { ".cudavision-colmap",
      "^(images/[0-9]{6,}[.]png|features/[0-9]{6,}[.]png[.]txt|matches[.]txt)$",
      { "", "images", "features" } },
};

struct _GstCudaVisionFolder
{
  gchar *path, *list_path;
  /* The paths of the earlier run's files. */
  GPtrArray *earlier;
  GstCudaVisionFile *list;
};

/* Each name ends in a zero byte. */
static GHashTable *
read_list (const gchar *path)
{
  GHashTable *names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree gchar *text = NULL;
  gsize size = 0;

  g_file_get_contents (path, &text, &size, NULL);
  for (gsize at = 0; at < size; at += strlen (text + at) + 1)
    g_hash_table_add (names, g_strdup (text + at));
  return names;
}

static gboolean
find_earlier_files (GstCudaVisionFolder *self, const gchar *subfolder, const GRegex *names,
    GHashTable *listed, GError **error)
{
  g_autofree gchar *folder = g_build_filename (self->path, subfolder, NULL);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);

  for (const gchar *entry; entries && (entry = g_dir_read_name (entries));) {
    g_autofree gchar *name = g_build_filename (subfolder, entry, NULL);
    g_autofree gchar *path = g_build_filename (folder, entry, NULL);

    if (!g_regex_match (names, name, 0, NULL) || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
      continue;
    if (!g_hash_table_contains (listed, name)) {
      g_autofree gchar *shown = g_filename_display_name (path);

      return gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
          _ ("\"%s\" would be replaced by the results or mixed with them, and is not known to be "
             "from an earlier run. Choose another folder, or empty this one."),
          shown);
    }
    g_ptr_array_add (self->earlier, g_steal_pointer (&path));
  }
  return TRUE;
}

GstCudaVisionFolder *
gst_cuda_vision_folder_open (const gchar *path, GstCudaVisionFolderKind kind, GError **error)
{
  g_autoptr (GstCudaVisionFolder) self = g_new0 (GstCudaVisionFolder, 1);
  g_autoptr (GRegex) names = g_regex_new (kinds[kind].names, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);

  self->path = g_strdup (path);
  self->list_path = g_build_filename (path, kinds[kind].list, NULL);
  self->earlier = g_ptr_array_new_with_free_func (g_free);

  g_autoptr (GHashTable) listed = read_list (self->list_path);
  if (!gst_cuda_vision_make_folder (path, error))
    return NULL;
  for (const gchar *const *subfolder = kinds[kind].subfolders; *subfolder; subfolder++) {
    if (!find_earlier_files (self, *subfolder, names, listed, error))
      return NULL;
  }
  return g_steal_pointer (&self);
}

gboolean
gst_cuda_vision_folder_empty (GstCudaVisionFolder *self, GError **error)
{
  for (guint i = 0; i < self->earlier->len; i++) {
    if (g_unlink (self->earlier->pdata[i]) != 0 && errno != ENOENT) {
      const gchar *cause = g_strerror (errno);
      g_autofree gchar *shown = g_filename_display_name (self->earlier->pdata[i]);

      return gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
          _ ("Could not write to \"%s\": %s."), shown, cause);
    }
  }
  g_ptr_array_set_size (self->earlier, 0);
  self->list = gst_cuda_vision_file_create (self->list_path, error);
  return self->list != NULL;
}

gboolean
gst_cuda_vision_folder_claim (GstCudaVisionFolder *self, const gchar *name, GError **error)
{
  return gst_cuda_vision_file_append (self->list, name, strlen (name) + 1, error);
}

void
gst_cuda_vision_folder_free (GstCudaVisionFolder *self)
{
  if (self->list)
    gst_cuda_vision_file_close (self->list, NULL);
  g_ptr_array_unref (self->earlier);
  g_free (self->list_path);
  g_free (self->path);
  g_free (self);
}
