/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the user's files safe: no output is an input, and none appears before it is complete. */
#pragma once

#include "tools/launch/common.h"

/* Every file that the jobs read or write, however its name is spelt. */
typedef struct _LaunchFiles LaunchFiles;

LaunchFiles *launch_files_new (void);
void launch_files_free (LaunchFiles *self);
/* Each fails if a file would then be both read and written, or written twice. */
gboolean launch_files_add_input (LaunchFiles *self, const gchar *path, GError **error);
gboolean launch_files_add_output (LaunchFiles *self, const gchar *path, GError **error);

/* An output that is written under a temporary name beside its own. */
typedef struct
{
  /* As the user gave it. */
  gchar *name;
  /* Write here. For a pipe or a device, it is the name itself. */
  gchar *path;
  /* NULL if there is nothing to rename. */
  gchar *destination;
} LaunchStagedFile;

LaunchStagedFile *launch_staged_file_new (const gchar *name, GError **error);
gboolean launch_staged_file_commit (LaunchStagedFile *self, GError **error);
/* Leaves the file under its temporary name, and tells the user. */
void launch_staged_file_keep (LaunchStagedFile *self);
/* Removes what was neither committed nor kept. */
void launch_staged_file_free (LaunchStagedFile *self);

/* Whether a file has such a temporary name. */
gboolean launch_is_staged_name (const gchar *name);

/* With errno as the cause. */
gboolean launch_fail_to_write (GError **error, LaunchStatus status, const gchar *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LaunchFiles, launch_files_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (LaunchStagedFile, launch_staged_file_free)
