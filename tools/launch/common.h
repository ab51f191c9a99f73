/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exit statuses, errors, and the making of elements. */
#pragma once

#include <glib/gi18n.h>
#include <gst/gst.h>

/* Also the codes of LAUNCH_ERROR. */
typedef enum
{
  LAUNCH_SUCCESS,
  LAUNCH_GATE_FAILED,
  LAUNCH_BAD_ARGUMENT,
  LAUNCH_FAILED,
} LaunchStatus;

/* GstAutoplugSelectResult, which has no header. */
enum
{
  LAUNCH_AUTOPLUG_TRY,
  LAUNCH_AUTOPLUG_EXPOSE,
  LAUNCH_AUTOPLUG_SKIP,
};

#define LAUNCH_ERROR (launch_error_quark ())
GQuark launch_error_quark (void);

/* Returns FALSE. File names may be in any encoding: the message is made valid UTF-8. */
gboolean launch_fail (GError **error, LaunchStatus status, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);
/* Ends the job that @element is in, from any thread. */
void launch_post_error (gpointer element, const GError *error);
void launch_post_warning (gpointer element, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

gboolean launch_has_element (const gchar *factory);
gboolean launch_is_element (GstElement *element, const gchar *factory);

/* Adds the elements of @description, which holds no text from a file name, to @parent as one
 * element, and gives that its parent's state. */
GstElement *launch_add (gpointer parent, const gchar *description, GError **error);
/* Links across the walls of bins. */
gboolean launch_link (GstElement *from, GstElement *to, GError **error);

/* By the last segment that crossed @pad. */
GstClockTime launch_running_time (GstPad *pad, GstClockTime pts);

/* "sink" and "src", for frames in system or CUDA memory. The CPU can map both. */
void launch_add_raw_video_templates (GstElementClass *klass);
