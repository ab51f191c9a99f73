/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/export/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "gst/common.h"

#define GST_CAT_DEFAULT gst_cuda_vision_export_debug

#define NPY_MAGIC "\x93NUMPY\x01\x00"
#define NPY_PREAMBLE_SIZE 10
#define NPY_ALIGNMENT 64

struct _GstCudaVisionFile
{
  gchar *path;
  gint descriptor;
};

static gboolean
fail (const gchar *path, GstResourceError code, GError **error)
{
  const gint cause = errno;
  const gboolean full = cause == ENOSPC || cause == EDQUOT;
  g_autofree gchar *shown = g_filename_display_name (path);

  gcv_set_error (error, GST_RESOURCE_ERROR, full ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : code,
      _ ("Could not write to \"%s\": %s."), shown, g_strerror (cause));
  return FALSE;
}

static GstCudaVisionFile *
open_with_flags (const gchar *path, gint flags, GError **error)
{
  const gint descriptor = g_open (path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0666);

  if (descriptor < 0) {
    fail (path, GST_RESOURCE_ERROR_OPEN_WRITE, error);
    return NULL;
  }

  GstCudaVisionFile *file = g_new (GstCudaVisionFile, 1);
  *file = (GstCudaVisionFile){ g_strdup (path), descriptor };
  return file;
}

GstCudaVisionFile *
gst_cuda_vision_file_create (const gchar *path, GError **error)
{
  return open_with_flags (path, O_TRUNC, error);
}

GstCudaVisionFile *
gst_cuda_vision_file_open (const gchar *path, GError **error)
{
  return open_with_flags (path, 0, error);
}

gboolean
gst_cuda_vision_file_empty (GstCudaVisionFile *file, GError **error)
{
  /* Whoever opened a descriptor for us has emptied it or meant to append. */
  if (g_regex_match_simple (
          "^/dev/std(out|err)$|^/(dev|proc/[^/]+)/fd/", file->path, G_REGEX_RAW, 0))
    return TRUE;
  /* A pipe or a device has nothing to empty. */
  return ftruncate (file->descriptor, 0) == 0 || errno == EINVAL ||
      fail (file->path, GST_RESOURCE_ERROR_OPEN_WRITE, error);
}

/* From where the file ends now, since log rotation may have shortened it. */
static void
take_back (GstCudaVisionFile *file, gsize size)
{
  const off_t end = lseek (file->descriptor, 0, SEEK_END);

  if (end < 0 || ftruncate (file->descriptor, end - (off_t) size) != 0)
    GST_INFO ("%s cannot be cut back: %s", file->path, g_strerror (errno));
}

gboolean
gst_cuda_vision_file_append (
    GstCudaVisionFile *file, gconstpointer data, gsize size, GError **error)
{
  for (gsize done = 0; done < size;) {
    const gssize written = write (file->descriptor, (const guint8 *) data + done, size - done);

    if (written < 0 && errno != EINTR) {
      fail (file->path, GST_RESOURCE_ERROR_WRITE, error);
      take_back (file, done);
      return FALSE;
    }
    done += MAX (written, 0);
  }
  return TRUE;
}

gboolean
gst_cuda_vision_file_close (GstCudaVisionFile *file, GError **error)
{
  const gboolean ok =
      close (file->descriptor) == 0 || fail (file->path, GST_RESOURCE_ERROR_CLOSE, error);

  g_free (file->path);
  g_free (file);
  return ok;
}

gboolean
gst_cuda_vision_file_save (const gchar *path, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (GError) cause = NULL;

  GST_LOG ("saving %s", path);
  if (g_file_set_contents_full (path, data, (gssize) size,
          G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, &cause))
    return TRUE;

  g_autofree gchar *shown = g_filename_display_name (path);
  return gcv_set_error (error, GST_RESOURCE_ERROR,
      cause->code == G_FILE_ERROR_NOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT
                                        : GST_RESOURCE_ERROR_WRITE,
      _ ("Could not write to \"%s\": %s."), shown, cause->message);
}

gboolean
gst_cuda_vision_file_save_npy (const gchar *path, GcvArray *array, GError **error)
{
  g_autoptr (GString) file = g_string_new_len (NPY_MAGIC "\0\0", NPY_PREAMBLE_SIZE);
  gconstpointer values = gcv_array_read (array, error);

  if (!values)
    return FALSE;

  /* The first letter of a type's name is also NumPy's code for its kind. */
  g_string_append_printf (file, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%d,",
      G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>', gcv_type_get_name (array->type)[0],
      (gint) gcv_type_get_size (array->type), array->rows);
  if (array->dimensions == 2)
    g_string_append_printf (file, " %d", array->columns);
  g_string_append (file, "), }");
  while ((file->len + 1) % NPY_ALIGNMENT != 0)
    g_string_append_c (file, ' ');
  g_string_append_c (file, '\n');
  GST_WRITE_UINT16_LE (file->str + NPY_PREAMBLE_SIZE - 2, file->len - NPY_PREAMBLE_SIZE);

  g_string_append_len (file, values, (gssize) gcv_array_get_size (array));
  return gst_cuda_vision_file_save (path, file->str, file->len, error);
}

gboolean
gst_cuda_vision_make_folder (const gchar *path, GError **error)
{
  return (g_mkdir_with_parents (path, 0777) == 0 && g_access (path, W_OK) == 0) ||
      fail (path, GST_RESOURCE_ERROR_OPEN_WRITE, error);
}
