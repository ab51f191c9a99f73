/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/files.h"

#include "tools/launch/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

/* Linux's own limit. */
#define MAX_LINKS 40
/* Leaves room for the suffix in a name of 255 bytes. */
#define MAX_STEM 200

struct _LaunchFiles
{
  /* From a file's identity to its name. */
  GHashTable *inputs, *outputs;
};

LaunchFiles *
launch_files_new (void)
{
  LaunchFiles *self = g_new (LaunchFiles, 1);

  self->inputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->outputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
launch_files_free (LaunchFiles *self)
{
  g_hash_table_unref (self->inputs);
  g_hash_table_unref (self->outputs);
  g_free (self);
}

/* Unlike realpath(), this also finds a file that is yet to be made. */
static gchar *
follow_links (const gchar *name)
{
  gchar *path = g_strdup (name);

  for (gint i = 0; i < MAX_LINKS; i++) {
    g_autofree gchar *target = g_file_read_link (path, NULL);
    g_autofree gchar *folder = g_path_get_dirname (path);

    if (!target)
      break;
    g_free (path);
    path = g_build_filename (g_path_is_absolute (target) ? "/" : folder, target, NULL);
  }
  return path;
}

/* The device and inode of the file, or those of its folder and then its name. NULL for a pipe or a
 * device, which has nothing to lose. */
static gchar *
identify (const gchar *name)
{
  g_autofree gchar *path = follow_links (name);
  g_autofree gchar *folder = g_path_get_dirname (path);
  g_autofree gchar *base = g_path_get_basename (path);
  GStatBuf status;
  const gboolean exists = g_stat (name, &status) == 0;

  if (exists ? !S_ISREG (status.st_mode) && !S_ISDIR (status.st_mode) : g_stat (folder, &status))
    return NULL;
  return g_strdup_printf ("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT "/%s", (guint64) status.st_dev,
      (guint64) status.st_ino, exists ? "" : base);
}

static gboolean
refuse_overwrite (const gchar *output, GError **error)
{
  return launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("%s is also an input"), output);
}

gboolean
launch_files_add_input (LaunchFiles *self, const gchar *path, GError **error)
{
  gchar *identity = identify (path);

  if (!identity)
    return TRUE;

  const gchar *output = g_hash_table_lookup (self->outputs, identity);
  g_hash_table_insert (self->inputs, identity, g_strdup (path));
  return !output || refuse_overwrite (output, error);
}

gboolean
launch_files_add_output (LaunchFiles *self, const gchar *path, GError **error)
{
  g_autofree gchar *identity = identify (path);

  if (!identity)
    return TRUE;
  if (g_hash_table_contains (self->inputs, identity))
    return refuse_overwrite (path, error);
  return g_hash_table_insert (self->outputs, g_steal_pointer (&identity), g_strdup (path)) ||
      launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("%s is named twice"), path);
}

gboolean
launch_fail_to_write (GError **error, LaunchStatus status, const gchar *name)
{
  const gchar *cause = g_strerror (errno);

  return launch_fail (error, status, _ ("cannot write %s: %s"), name, cause);
}

/* Such a name may lead to a file that the shell has opened. */
static gboolean
names_a_descriptor (const gchar *name)
{
  return g_regex_match_simple ("^/(dev/(fd/|std)|proc/)", name, G_REGEX_RAW, 0);
}

/* a.mp4 is written as a.partial-XXXXXX.mp4, which a player still opens. */
static gchar *
make_template (const gchar *path)
{
  g_autofree gchar *folder = g_path_get_dirname (path);
  g_autofree gchar *base = g_path_get_basename (path);
  const gchar *dot = strrchr (base, '.');
  const gchar *extension = dot && strlen (base) <= MAX_STEM ? dot : "";
  const gint stem = (gint) MIN (strlen (base) - strlen (extension), MAX_STEM);

  return g_strdup_printf ("%s/%.*s.partial-XXXXXX%s", folder, stem, base, extension);
}

gboolean
launch_is_staged_name (const gchar *name)
{
  return g_regex_match_simple ("\\.partial-\\w{6}(\\.|$)", name, G_REGEX_RAW, 0);
}

LaunchStagedFile *
launch_staged_file_new (const gchar *name, GError **error)
{
  g_autoptr (LaunchStagedFile) self = g_new0 (LaunchStagedFile, 1);
  GStatBuf earlier;
  const gboolean exists = g_stat (name, &earlier) == 0;

  self->name = g_strdup (name);
  if (exists && S_ISDIR (earlier.st_mode)) {
    errno = EISDIR;
  } else if (exists && (!S_ISREG (earlier.st_mode) || names_a_descriptor (name))) {
    self->path = g_strdup (name);
    return g_steal_pointer (&self);
  } else if (exists ? g_access (name, W_OK) == 0 : errno == ENOENT && *name) {
    g_autofree gchar *destination = follow_links (name);

    self->path = make_template (destination);
    const gint descriptor =
        g_mkstemp_full (self->path, O_WRONLY, exists ? (gint) earlier.st_mode & 0777 : 0666);
    if (descriptor >= 0) {
      g_close (descriptor, NULL);
      self->destination = g_steal_pointer (&destination);
      return g_steal_pointer (&self);
    }
  }
  launch_fail_to_write (error, LAUNCH_BAD_ARGUMENT, name);
  return NULL;
}

gboolean
launch_staged_file_commit (LaunchStagedFile *self, GError **error)
{
  if (!self->destination)
    return TRUE;

  /* Otherwise a power cut could leave neither the earlier file nor this one. */
  const gint descriptor = g_open (self->path, O_WRONLY | O_CLOEXEC, 0);
  const gboolean synced = descriptor >= 0 && g_fsync (descriptor) == 0;
  const gboolean ok = (synced && g_rename (self->path, self->destination) == 0) ||
      launch_fail_to_write (error, LAUNCH_FAILED, self->name);

  if (descriptor >= 0)
    g_close (descriptor, NULL);
  if (ok)
    g_clear_pointer (&self->destination, g_free);
  else
    launch_staged_file_keep (self);
  return ok;
}

void
launch_staged_file_keep (LaunchStagedFile *self)
{
  if (self->destination)
    launch_complain (_ ("what was written so far is in %s"), self->path);
  g_clear_pointer (&self->destination, g_free);
}

void
launch_staged_file_free (LaunchStagedFile *self)
{
  if (self->destination)
    g_remove (self->path);
  g_free (self->name);
  g_free (self->path);
  g_free (self->destination);
  g_free (self);
}
