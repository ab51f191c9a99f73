/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element compares with while its second input is not in use: a file, else an earlier
 * frame. It belongs to the streaming thread. */
#pragma once

#include "gst/reference/paired-frame.h"

G_BEGIN_DECLS

typedef struct
{
  gchar *location;
  /* Counts the writes of @location. Each has the file read again, even under the same name. */
  guint location_writes;
  GstCudaVisionPairSource against;
} GstCudaVisionReferenceSettings;

typedef struct _GstCudaVisionReference GstCudaVisionReference;

/* Of an earlier frame, it keeps the pixels if @keeps_pixels, and else the results. */
GstCudaVisionReference *gst_cuda_vision_reference_new (gboolean keeps_pixels);
void gst_cuda_vision_reference_free (GstCudaVisionReference *self);
void gst_cuda_vision_reference_forget (GstCudaVisionReference *self);

/* Forgets what is out of date, and with @load reads the file if there is one. That fails if @pad,
 * which may be NULL, starts flushing. */
gboolean gst_cuda_vision_reference_configure (GstCudaVisionReference *self,
    const GstCudaVisionReferenceSettings *settings, GcvStream *stream, gboolean load, GstPad *pad,
    GError **error);

/* Fills in @paired, unless the second input has. May record a copy of @frame on @stream. */
gboolean gst_cuda_vision_reference_find (GstCudaVisionReference *self, GcvStream *stream,
    const GcvFrame *frame, gboolean restart, GstCudaVisionPairedFrame *paired, GError **error);
/* Once that frame, which came in @buffer, has been analysed. */
void gst_cuda_vision_reference_advance (GstCudaVisionReference *self, GstBuffer *buffer);

G_END_DECLS
