/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that are stored in a plain struct, so that the streaming thread can take all of them
 * at one instant. A table is a GArray of GstCudaVisionSetting. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct
{
  GParamSpec *pspec;
  gsize offset;
} GstCudaVisionSetting;

/* Installs @pspec as property number @table->len, counted after it is added. Without flags of its
 * own it is readable, writable while playing and, if it is a number, controllable. */
void gst_cuda_vision_settings_install (
    GArray *table, GObjectClass *klass, gsize offset, GParamSpec *pspec);

void gst_cuda_vision_settings_set (
    const GArray *table, gpointer settings, guint id, const GValue *value);
void gst_cuda_vision_settings_get (
    const GArray *table, gconstpointer settings, guint id, GValue *value);

/* Returns: (transfer container): the GParamSpec of each setting that differs */
GSList *gst_cuda_vision_settings_compare (const GArray *table, gconstpointer a, gconstpointer b);

/* @settings starts as zeros. */
void gst_cuda_vision_settings_init (const GArray *table, gpointer settings);
void gst_cuda_vision_settings_copy (
    const GArray *table, gpointer to, gconstpointer from, gsize size);
void gst_cuda_vision_settings_clear (const GArray *table, gpointer settings);

G_END_DECLS
