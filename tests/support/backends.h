/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers tests for each back end, and skips visibly what this machine cannot run. */
#pragma once

#include "cuda/core/stream.h"

/* g_test_init() and gst_init(). A failed assertion ends the program. */
void test_init (gint *argc, gchar ***argv);

/* As @path/cpu and @path/cuda. */
void test_add_for_backends (const gchar *path, void (*func) (GcvStream *stream));
/* For checking CUDA against the CPU. */
void test_add_comparison (const gchar *path, void (*func) (GcvStream *cpu, GcvStream *cuda));

/* FALSE, with the test marked as skipped, if there is no GPU. */
gboolean test_require_gpu (void);
/* The path of @name under GCV_TEST_DATA. NULL, with the test marked as skipped, if it is missing.
 */
gchar *test_require_data (const gchar *name);

/* Waits for @stream, and returns a host copy of its device memory. Free with g_free(). */
gpointer test_download (GcvStream *stream, gconstpointer data, gsize size);
/* The same without the rows' padding, which may never have been written. */
gpointer test_download_rows (
    GcvStream *stream, gconstpointer data, gsize stride, gsize row_size, gint rows);
