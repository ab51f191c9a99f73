/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HTML page of --report. It has no scripts, and loads nothing. */
#pragma once

#include "tools/launch/comparison.h"
#include "tools/launch/files.h"

/* @comparisons are LaunchComparison. Commits @file. */
gboolean launch_write_report (
    LaunchStagedFile *file, const gchar *reference, const GPtrArray *comparisons, GError **error);
