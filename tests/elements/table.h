/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of elements that every test in this folder runs over, on both back ends. */
#pragma once

#include "tests/support/element.h"

/* What an element does to the picture. Each takes in those before it. */
typedef enum
{
  TABLE_DRAWS,
  TABLE_WARPS,
  TABLE_RESIZES,
} TableEffect;

typedef struct
{
  /* Also the key of its result. */
  const gchar *name;
  /* What must come before it. */
  const gchar *upstream;
  /* How far apart two results are, on a scale where up to 1 is what coding a picture in another
   * format may cause. */
  gdouble (*distance) (const GstStructure *a, const GstStructure *b);
  TableEffect effect;
  /* What it always gets, or NULL. */
  const gchar *properties;
} TableRow;

typedef struct
{
  const TableRow *row;
  const gchar *backend;
} TableCase;

/* As @path/NAME/cpu and @path/NAME/cuda, for the elements that keep the frame's size. */
void table_add (const gchar *path, void (*func) (const TableCase *tested));
/* Takes in those that do not. */
void table_add_resizing (const gchar *path, void (*func) (const TableCase *tested));
/* Leaves out the elements that warp. */
void table_add_in_place (const gchar *path, void (*func) (const TableCase *tested));
void table_add_for_cuda (const gchar *path, void (*func) (const TableCase *tested));

/* Its part of a gst-launch line. The element is called "tested". */
gchar *table_describe (const TableCase *tested, const gchar *properties);
GstHarness *table_harness_new (const TableCase *tested, const gchar *properties);

/* Frame @frame of a scene that pans by (2, 2) pixels a frame. */
TestImage *table_scene (gint width, gint height, gint frame);
/* Sends the scene's first two frames, since some elements need a pair. Returns the second. */
GstBuffer *table_process_pair (GstHarness *harness, const GstVideoInfo *info);

/* Asserts that the result is of that size, and holds no NaN or infinity. */
void table_assert_sound (GstBuffer *buffer, const TableCase *tested, gint width, gint height);
/* A checksum of a result's scalars and arrays, timestamps left out. */
gchar *table_digest (GstBuffer *buffer, const gchar *name);
void table_assert_same_result (GstBuffer *a, GstBuffer *b, const gchar *name);

/* Whether GCV_TEST_QUICK asks for fewer rounds, as under a sanitizer. */
gboolean table_is_quick (void);
