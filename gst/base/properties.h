/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties that analysers share. */
#pragma once

#include "gst/base/backend.h"
#include "gst/base/filter.h"
#include "gst/base/mask.h"
#include "gst/reference/reference.h"
#include "gst/reference/second-input.h"

G_BEGIN_DECLS

typedef struct
{
  GstCudaVisionBackendChoice backend, active_backend;
  gint device_id;
  GstCudaVisionDraw draw;
  guint overlay;
  gboolean post_messages;
  gchar *result_name;
  GstCudaVisionPairingSettings pairing;
  GstCudaVisionReferenceSettings reference;
  GstCudaVisionMaskSettings mask;
  /* The subclass's settings. */
  _Alignas(max_align_t) guint8 own[];
} GstCudaVisionProperties;

/* Each adds to @table: see settings.h. */
void gst_cuda_vision_properties_install_common (GArray *table, GObjectClass *klass,
    const gchar *algorithm, GType overlay_flags, guint default_overlay);
void gst_cuda_vision_properties_install_pairing (
    GArray *table, GObjectClass *klass, gboolean by_content);
void gst_cuda_vision_properties_install_reference (GArray *table, GObjectClass *klass);
void gst_cuda_vision_properties_install_mask (GArray *table, GObjectClass *klass);

gboolean gst_cuda_vision_properties_check (
    const GstCudaVisionProperties *properties, GError **error);

G_END_DECLS
