/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses an element's device, and shares its CUDA context with the pipeline. */
#pragma once

#include "gst/memory/interop.h"

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_BACKEND_AUTO,
  GST_CUDA_VISION_BACKEND_CUDA,
  GST_CUDA_VISION_BACKEND_CPU,
} GstCudaVisionBackendChoice;

#define GST_TYPE_CUDA_VISION_BACKEND (gst_cuda_vision_backend_get_type ())
GType gst_cuda_vision_backend_get_type (void);

typedef struct
{
  GstElement *element;
  /* What the user asked for when the element started. */
  GstCudaVisionBackendChoice choice;
  gint device_id;
  /* Under the element's object lock. */
  gboolean open;
  GstCudaContext *cuda_context;
} GstCudaVisionBackend;

/* Returns: (transfer full): the device to start on */
GcvDevice *gst_cuda_vision_backend_open (GstCudaVisionBackend *backend,
    GstCudaVisionBackendChoice choice, gint device_id, GError **error);
void gst_cuda_vision_backend_close (GstCudaVisionBackend *backend);

/* Returns: (transfer full): the CPU, with *@error cleared, if that says that CUDA is unavailable
 * and the user allows it. Warns once for each pipeline and reason. Otherwise NULL. */
GcvDevice *gst_cuda_vision_backend_fall_back (GstCudaVisionBackend *backend, GError **error);

/* Returns: (transfer full): the device to go on with: that of @buffer, if it is CUDA memory on a
 * GPU that the user allows, else @current. */
GcvDevice *gst_cuda_vision_backend_follow (
    GstCudaVisionBackend *backend, GcvDevice *current, GstBuffer *buffer, GError **error);

void gst_cuda_vision_backend_set_context (GstCudaVisionBackend *backend, GstContext *context);
gboolean gst_cuda_vision_backend_answer (GstCudaVisionBackend *backend, GstQuery *query);

G_END_DECLS
