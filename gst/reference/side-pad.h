/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink pad for a second stream. It keeps a few frames, makes the two streams wait for each other,
 * and lets none of its events through. Its parent is a GstBaseTransform. */
#pragma once

#include "gst/reference/pairer.h"

G_BEGIN_DECLS

typedef struct
{
  /* When to give up, on the monotonic clock, or 0 to wait for as long as it takes. */
  gint64 deadline;
  /* The thread that waits also feeds the second stream, so a long wait is an error. */
  gboolean common_thread;
} GstCudaVisionTimeout;

typedef struct
{
  guint64 epoch;
  /* Those that have come in this epoch. */
  gint64 frames;
  gboolean is_still;
} GstCudaVisionSideStatus;

#define GST_TYPE_CUDA_VISION_SIDE_PAD (gst_cuda_vision_side_pad_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaVisionSidePad, gst_cuda_vision_side_pad, GST, CUDA_VISION_SIDE_PAD, GstPad)

/* @answer gets the queries that are the element's to answer or to add to. */
GstPad *gst_cuda_vision_side_pad_new (GstPadTemplate *pad_template, GstPadQueryFunction answer);

/* Waits until it is known whether the main frame has a paired frame. If so, @paired gets a
 * reference to its buffer; if not, paired->buffer is NULL. */
GstFlowReturn gst_cuda_vision_side_pad_pair (GstCudaVisionSidePad *self,
    const GstCudaVisionPairingRequest *request, GstCudaVisionTimeout timeout,
    GstCudaVisionSideFrame *paired, GError **error);
/* For a caller that does its own pairing: takes the next frame. frame->buffer is NULL if the stream
 * has ended, or at @deadline, which is on the monotonic clock. */
GstFlowReturn gst_cuda_vision_side_pad_take (
    GstCudaVisionSidePad *self, gint64 deadline, GstCudaVisionSideFrame *frame);
/* Waits for a seek to be over. */
GstCudaVisionSideStatus gst_cuda_vision_side_pad_get_status (GstCudaVisionSidePad *self);
/* For pairing by order: a main frame was dropped, so its paired frame must be too. */
void gst_cuda_vision_side_pad_skip (GstCudaVisionSidePad *self);

/* What the main stream is doing. While it flushes no pairing waits, and after its end no frame is
 * kept. */
void gst_cuda_vision_side_pad_set_main_flushing (GstCudaVisionSidePad *self, gboolean flushing);
void gst_cuda_vision_side_pad_set_main_ended (GstCudaVisionSidePad *self, gboolean ended);

/* Around a seek of the main stream. The first returns (transfer full) the seek to send in place of
 * @seek. The second takes the side stream along with that one, if @main_moved. */
GstEvent *gst_cuda_vision_side_pad_begin_seek (GstCudaVisionSidePad *self, GstEvent *seek);
void gst_cuda_vision_side_pad_end_seek (
    GstCudaVisionSidePad *self, GstEvent *seek, gboolean main_moved);

/* Deactivates the pad before it is released, which lets both threads go. */
void gst_cuda_vision_side_pad_retire (GstCudaVisionSidePad *self, GstPad *main_pad);

/* A number that no other picture in this process has. */
guint64 gst_cuda_vision_next_serial (void);

G_END_DECLS
