/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One image, or numbered images. They gather in a temporary folder until the job is done. */
#include "tools/launch/encoder.h"
#include "tools/launch/fit.h"
#include "tools/launch/output.h"
#include "tools/launch/png.h"
#include "tools/launch/terminal.h"

#include <errno.h>
#include <glib/gstdio.h>

typedef struct
{
  LaunchOutput parent;

  /* A name is the prefix, a number of so many digits or more, and the suffix. With no suffix, the
   * prefix is the name of the only image. */
  gchar *folder, *prefix, *suffix;
  gint digits;
  gchar *staging;
  guint count;

  /* NULL for PNG. */
  GstElement *jpeg_encoder;
  gboolean has_alpha;
} ImageFiles;

static gchar *
make_path (const ImageFiles *self, const gchar *folder, guint number)
{
  return self->suffix
      ? g_strdup_printf ("%s/%s%0*u%s", folder, self->prefix, self->digits, number, self->suffix)
      : g_build_filename (folder, self->prefix, NULL);
}

static void
parse_name (ImageFiles *self)
{
  g_autofree gchar *base = g_path_get_basename (self->parent.name);
  g_auto (GStrv) parts = g_regex_split_simple ("%(0[1-9]|)d(?!.*%\\d*d)", base, G_REGEX_RAW, 0);

  self->folder = g_path_get_dirname (self->parent.name);
  self->prefix = g_strdup (parts[0]);
  if (g_strv_length (parts) == 3) {
    self->digits = (gint) g_ascii_strtoll (parts[1], NULL, 10);
    self->suffix = g_strdup (parts[2]);
  }
}

/* Any file that has a name of the series may be replaced. */
static gboolean
add_names (const ImageFiles *self, LaunchFiles *files, GError **error)
{
  g_autoptr (GDir) folder = self->suffix ? g_dir_open (self->folder, 0, NULL) : NULL;
  const gchar *name;

  while (folder && (name = g_dir_read_name (folder))) {
    if (!g_str_has_prefix (name, self->prefix))
      continue;

    g_autofree gchar *path = g_build_filename (self->folder, name, NULL);
    g_autofree gchar *ours = make_path (
        self, self->folder, (guint) g_ascii_strtoull (name + strlen (self->prefix), NULL, 10));
    if (g_str_equal (path, ours) && !launch_files_add_output (files, path, error))
      return FALSE;
  }
  return launch_files_add_output (files, self->parent.name, error);
}

static GstCaps *
choose_caps (const GstCaps *picture, gpointer data, GError **error)
{
  ImageFiles *self = data;
  GstVideoInfo info;

  if (self->jpeg_encoder)
    return launch_encoder_choose_caps (self->jpeg_encoder, picture, error);
  gst_video_info_from_caps (&info, picture);
  self->has_alpha = GST_VIDEO_INFO_HAS_ALPHA (&info);
  return launch_caps_with_format (picture, launch_png_choose_format (&info));
}

static gboolean
save_png (const ImageFiles *self, const gchar *path, GstBuffer *buffer, GstPad *pad, GError **error)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstVideoFrame frame;
  GstVideoInfo info;

  errno = EINVAL;
  if (!gst_video_info_from_caps (&info, caps) ||
      !gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ))
    return launch_fail_to_write (error, LAUNCH_FAILED, self->parent.name);

  const gboolean ok = launch_png_save (path, &frame, self->has_alpha) ||
      launch_fail_to_write (error, LAUNCH_FAILED, self->parent.name);
  gst_video_frame_unmap (&frame);
  return ok;
}

static gboolean
save (ImageFiles *self, GstBuffer *buffer, GstPad *pad, GError **error)
{
  g_autofree gchar *path = make_path (self, self->staging, self->count);
  g_autofree gpointer bytes = NULL;
  gsize size;

  if (self->count > 0 && !self->suffix)
    return launch_fail (error, LAUNCH_BAD_ARGUMENT,
        _ ("%s holds only one frame: for more, put a number such as %%04d in the name"),
        self->parent.name);
  self->count++;
  if (!self->jpeg_encoder)
    return save_png (self, path, buffer, pad, error);
  gst_buffer_extract_dup (buffer, 0, gst_buffer_get_size (buffer), &bytes, &size);
  return g_file_set_contents_full (
      path, bytes, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static void
on_handoff (GstElement *sink, GstBuffer *buffer, GstPad *pad, ImageFiles *self)
{
  g_autoptr (GError) error = NULL;

  if (!save (self, buffer, pad, &error))
    launch_post_error (sink, error);
}

static gboolean
open_files (ImageFiles *self, LaunchFiles *files, GError **error)
{
  LaunchOutput *output = &self->parent;
  GstElement *sink = launch_add (output->bin, "fakesink async=false signal-handoffs=true", error);

  if (!sink || !add_names (self, files, error))
    return FALSE;

  g_autofree gchar *staging = g_build_filename (self->folder, "partial-XXXXXX", NULL);
  if ((self->suffix && g_mkdir_with_parents (self->folder, 0777) != 0) ||
      !g_mkdtemp_full (staging, 0777))
    return launch_fail_to_write (error, LAUNCH_BAD_ARGUMENT, output->name);
  self->staging = g_steal_pointer (&staging);

  g_signal_connect (sink, "handoff", G_CALLBACK (on_handoff), self);
  output->first = launch_fit_new (choose_caps, self, TRUE);
  gst_bin_add (GST_BIN (output->bin), output->first);
  if (launch_has_extension (output->name, ".png"))
    return launch_link (output->first, sink, error);

  return (self->jpeg_encoder = launch_encoder_new ("jpegenc", output->options->quality, error)) &&
      gst_bin_add (GST_BIN (output->bin), self->jpeg_encoder) &&
      launch_link (output->first, self->jpeg_encoder, error) &&
      launch_link (self->jpeg_encoder, sink, error);
}

static void
image_files_keep (LaunchOutput *output)
{
  ImageFiles *self = (ImageFiles *) output;

  launch_complain (_ ("what was written so far is in %s"), self->staging);
  g_clear_pointer (&self->staging, g_free);
}

static gboolean
image_files_commit (LaunchOutput *output, GError **error)
{
  ImageFiles *self = (ImageFiles *) output;
  g_autofree gchar *next = make_path (self, self->folder, self->count);

  for (guint i = 0; i < self->count; i++) {
    g_autofree gchar *from = make_path (self, self->staging, i);
    g_autofree gchar *to = make_path (self, self->folder, i);

    if (g_rename (from, to) != 0) {
      launch_fail_to_write (error, LAUNCH_FAILED, to);
      image_files_keep (output);
      return FALSE;
    }
  }
  if (self->suffix && g_file_test (next, G_FILE_TEST_EXISTS))
    launch_complain (_ ("%s and any images after it are not from this job"), next);
  return TRUE;
}

static void
image_files_clear (LaunchOutput *output)
{
  ImageFiles *self = (ImageFiles *) output;

  for (guint i = 0; self->staging && i < self->count; i++) {
    g_autofree gchar *path = make_path (self, self->staging, i);

    g_remove (path);
  }
  if (self->staging)
    g_rmdir (self->staging);
  g_free (self->staging);
  g_free (self->folder);
  g_free (self->prefix);
  g_free (self->suffix);
}

LaunchOutput *
launch_image_files_new (const LaunchOutput *base, LaunchFiles *files, GError **error)
{
  static const LaunchOutputClass klass = { NULL, image_files_commit, image_files_keep,
    image_files_clear };
  ImageFiles *self = g_new0 (ImageFiles, 1);

  self->parent = *base;
  self->parent.klass = &klass;
  parse_name (self);
  open_files (self, files, error);
  return &self->parent;
}
