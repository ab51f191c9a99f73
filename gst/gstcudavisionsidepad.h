/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink pad for a second stream. It keeps a few frames, finds the one that goes with a frame of
 * the main stream, and lets none of its events through. */
#pragma once

#include <gst/video/video.h>

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_PAIRING_TIME,
  GST_CUDA_VISION_PAIRING_ORDER,
} GstCudaVisionPairing;

typedef struct
{
  GstBuffer *buffer;
  GstVideoInfo info;
  GstClockTime running_time;
  guint64 serial;
} GstCudaVisionSideFrame;

typedef struct
{
  GstCudaVisionPairing pairing;
  /* Of the main frame. Without a running time on either side, frames pair by order. */
  GstClockTime running_time;
  GstClockTime duration;
  /* 0 is half the shorter of the two frames' durations. */
  GstClockTime tolerance;
  /* Added to the second stream's running times. */
  GstClockTimeDiff offset;
  /* When to give up, on the monotonic clock, or 0 to wait for as long as it takes. */
  gint64 deadline;
} GstCudaVisionSideRequest;

#define GST_TYPE_CUDA_VISION_SIDE_PAD (gst_cuda_vision_side_pad_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaVisionSidePad, gst_cuda_vision_side_pad, GST, CUDA_VISION_SIDE_PAD, GstPad)

/* Waits until it is known whether the main frame has a partner. If so, @frame gets a reference to
 * its buffer; if not, frame->buffer is NULL. */
GstFlowReturn gst_cuda_vision_side_pad_pair (GstCudaVisionSidePad *self,
    const GstCudaVisionSideRequest *request, GstCudaVisionSideFrame *frame, GError **error);
/* For pairing by order: a main frame was dropped, so its partner must be too. */
void gst_cuda_vision_side_pad_skip (GstCudaVisionSidePad *self);

/* What the main stream is doing. While it flushes no pairing waits, and after its end no frame is
 * kept. */
void gst_cuda_vision_side_pad_set_main_flushing (GstCudaVisionSidePad *self, gboolean flushing);
void gst_cuda_vision_side_pad_set_main_ended (GstCudaVisionSidePad *self, gboolean ended);

/* Around a seek of the main stream. The second takes the side stream along if @main_moved. */
void gst_cuda_vision_side_pad_begin_seek (GstCudaVisionSidePad *self, GstEvent *seek);
void gst_cuda_vision_side_pad_end_seek (
    GstCudaVisionSidePad *self, GstEvent *seek, gboolean main_moved);

/* A number that no other picture in this process has. */
guint64 gst_cuda_vision_next_serial (void);
/* From the buffer, else from the frame rate, else GST_CLOCK_TIME_NONE. */
GstClockTime gst_cuda_vision_get_frame_duration (GstBuffer *buffer, const GstVideoInfo *info);

G_END_DECLS
