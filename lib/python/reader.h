/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input, opened as cudavision-launch opens it, through elements into an appsink. */
#pragma once

#include <gst/gst.h>

typedef struct _CudaVisionReader CudaVisionReader;

/* @reference may be NULL. @settings are as for cudavision-launch's --set. */
CudaVisionReader *cudavision_python_reader_new (const gchar *source, const gchar *elements,
    const gchar *reference, gchar **settings, GError **error);
/* Waits only briefly, so that Python can handle signals. *@sample (transfer full) is NULL if none
 * has come yet. At most one @warning is given each time.
 *
 * Returns: FALSE after the last sample, with @error set if the pipeline failed */
gboolean cudavision_python_reader_poll (
    CudaVisionReader *self, GstSample **sample, GError **warning, GError **error);
/* Frees @self, and gives a cudavisionwriter's file its name unless the pipeline failed. */
gboolean cudavision_python_reader_close (CudaVisionReader *self, GError **error);
