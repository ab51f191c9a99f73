/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives elements through GstHarness, and reads what they leave on buffers and buses. */
#pragma once

#include "gst/meta/results.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

#include <gst/check/gstharness.h>

/* test_init(), and registers the elements that are linked into the test. */
void test_init_elements (gint *argc, gchar ***argv);
/* As @path/cpu and @path/cuda. @backend is a value for the property of that name. */
void test_add_for_elements (const gchar *path, void (*func) (const gchar *backend));

/* At 30 frames a second. */
GstVideoInfo test_video_info (GstVideoFormat format, gint width, gint height);

/* A harness, with a bus, around the bin that the gst-launch line describes. It is not live. */
GstHarness *test_harness_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
void test_harness_free (GstHarness *harness);
void test_harness_set_info (GstHarness *harness, const GstVideoInfo *info);
/* Sends @image as frame number @frame, after caps if @info is new, and returns what comes out. */
GstBuffer *test_harness_process (
    GstHarness *harness, const TestImage *image, const GstVideoInfo *info, gint frame);
/* The oldest message of @types that is still on the bus, or NULL. Older ones of other types are
 * lost. */
GstMessage *test_harness_pop (GstHarness *harness, GstMessageType types);

/* Both assert that it is there. */
const GstStructure *test_get_result (GstBuffer *buffer, const gchar *name);
gconstpointer test_read_array (const GstStructure *result, const gchar *name, gint *rows);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, test_harness_free)
