/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures for tests and the benchmark. A failure ends the program. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/image/frame.h"

#include <gst/video/video.h>

typedef struct
{
  gint width, height;
  /* R, G, B for each pixel, by rows, without padding. */
  guint8 rgb[];
} TestImage;

/* Black. Free with g_free(), like all below. */
TestImage *test_image_new (gint width, gint height);
TestImage *test_image_load (const gchar *path);

/* A window at (@x, @y) on an endless scene of coloured, textured patches. */
TestImage *test_image_new_scene (gint width, gint height, gint x, gint y, guint32 seed);
/* A window at (@x, @y) on @image mirrored endlessly. */
TestImage *test_image_new_window (const TestImage *image, gint width, gint height, gint x, gint y);
/* Copies a rectangle of @from, at its top left corner, to (@x, @y). */
void test_image_paste (TestImage *image, const TestImage *from, gint x, gint y);
void test_image_add_noise (TestImage *image, gdouble sigma, guint32 seed);

static inline guint8 *
test_image_pixel (const TestImage *image, gint x, gint y)
{
  return (guint8 *) image->rgb + 3 * ((gsize) y * image->width + x);
}

/* Coded by GStreamer's converter, in @info's format and colorimetry. */
GstBuffer *test_image_to_buffer (const TestImage *image, const GstVideoInfo *info);
TestImage *test_image_from_buffer (GstBuffer *buffer, const GstVideoInfo *info);
/* In @arena's device memory. YUV is BT.709 of limited range. */
GcvFrame test_image_to_frame (const TestImage *image, GcvFormat format, GcvArena *arena);
/* The two halves of that. */
GstVideoInfo test_frame_info (GcvFormat format, gint width, gint height);
GcvFrame test_buffer_to_frame (
    GstBuffer *buffer, GcvFormat format, gint width, gint height, GcvArena *arena);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestImage, g_free)
